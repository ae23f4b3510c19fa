"""compare_ranks(), check_collectives() and the command, with real ranks on gloo."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import gpuvet.torch
import torch
import torch.distributed as dist
from gpuvet.torch import __main__ as command
from gpuvet.torch._card import Card
from ranks import (
    COLLECTIVES,
    blocks,
    collectives_with,
    comparing,
    named_by,
    new_step,
    on_every_unit,
    run_ranks,
    spoils,
    without_waiting,
)
from support import Defect, aten, check_of, flip, in_one_unit, once, run_gpuvet


class Comparing(unittest.TestCase):
    def test_the_majority_names_the_one_of_eight_that_repeats_its_own_error(self):
        outcomes = run_ranks(8, comparing({5}, Defect(aten.gelu, on_every_unit)), hosts=2)
        self.assertEqual(named_by(outcomes), [(5, "rank-differs")])
        self.assertRegex(
            outcomes[0].findings[0].message, r"rank 5 .* on node1.* aten.gelu in 1.experts.experts.0.1 \(GELU"
        )
        # Every rank stops, and each host's own report judges only its own cards.
        self.assertEqual(
            [(outcomes[rank].verdict, outcomes[rank].data["verdict"]) for rank in (0, 7)],
            [("fail", "pass"), ("fail", "fail")],
        )

    def test_sound_ranks_pass_and_keep_their_random_state_and_settings(self):
        def work(rank):
            step = new_step()
            before = torch.manual_seed(rank).get_state()
            report = gpuvet.torch.compare_ranks(step)
            assert torch.equal(torch.get_rng_state(), before) and not torch.are_deterministic_algorithms_enabled()
            return report

        self.assertEqual(named_by(run_ranks(3, work)), [])

    def test_of_two_ranks_their_own_second_runs_decide(self):
        for bad in (0, 1):
            outcomes = run_ranks(2, comparing({bad}, Defect(aten.addmm, once())))
            self.assertEqual(named_by(outcomes), [(bad, "operator-wrong"), (bad, "rank-differs")])
        outcomes = run_ranks(2, comparing({1}, Defect(aten.gelu, on_every_unit)))
        self.assertEqual(named_by(outcomes), [(0, "ranks-differ"), (1, "ranks-differ")])

    def test_an_all_reduce_in_the_step_does_not_spread_the_blame(self):
        def work(rank):
            model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(32, 32).bfloat16())
            with Defect(aten.mm, on_every_unit) if rank == 1 else contextlib.nullcontext():
                return gpuvet.torch.compare_ranks(
                    lambda: model(torch.randn(8, 32).bfloat16()).square().sum().backward()
                )

        self.assertEqual(named_by(run_ranks(3, work)), [(1, "rank-differs")])

    def test_other_data_or_another_step_fails_no_card(self):
        def with_data(rank):
            return gpuvet.torch.compare_ranks(lambda: torch.full((8,), float(rank == 2)).sin())

        def with_logging(rank):
            return gpuvet.torch.compare_ranks(lambda: [torch.ones(8).sin() for _ in range(1 + (rank == 0))])

        self.assertEqual(named_by(run_ranks(3, with_data)), [(2, "ranks-differ")])
        self.assertEqual(named_by(run_ranks(3, with_logging)), [(0, "ranks-differ")])

    def test_a_rank_with_another_precision_of_products_fails_no_card(self):
        def work(rank):
            if rank == 2:
                torch.set_float32_matmul_precision("high")
            return comparing({2}, Defect(aten.addmm, on_every_unit))(rank)  # as TF32, it repeats its other bits

        self.assertEqual(named_by(run_ranks(3, work)), [(2, "nothing-verified")])

    def test_an_operator_that_is_wrong_on_every_rank_fails_no_card(self):
        outcomes = run_ranks(3, comparing({0, 1, 2}, Defect(aten.addmm, in_one_unit())))
        self.assertEqual(named_by(outcomes), [(rank, "operator-suspect") for rank in range(3)])

    def test_the_comparison_ends_at_an_operator_that_has_no_deterministic_form(self):
        def work(rank):
            def step():
                rows = torch.ones(8).sin().put_(torch.tensor([0]), torch.ones(1))
                flip(rows, rank)
                rows.cos()

            return gpuvet.torch.compare_ranks(step)

        self.assertEqual(named_by(run_ranks(3, work)), [])

    def test_a_rank_that_hangs_or_raises_in_its_step_is_named(self):
        def work(trouble):
            return lambda rank: gpuvet.torch.compare_ranks(trouble if rank == 1 else torch.ones(8).sin)

        self.assertEqual(named_by(run_ranks(3, without_waiting(3, 1, 2, work(torch.ones(8).sin)))), [(1, "rank-hung")])
        outcomes = run_ranks(3, work(lambda: 1 / 0))
        self.assertIsInstance(outcomes.pop(1), ZeroDivisionError)
        self.assertEqual(named_by(outcomes), [(1, "rank-missing")])

    def test_one_rank_alone_or_an_empty_step_is_no_pass(self):
        self.assertEqual(named_by(run_ranks(1, comparing((), None))), [(0, "nothing-verified")])
        self.assertEqual(run_ranks(2, lambda rank: gpuvet.torch.compare_ranks(lambda: None))[0].verdict, "inconclusive")


def with_times(seconds_of_rank, work):
    """Each rank's collectives take what the test says, however busy the machine is."""

    def timed(rank):
        with mock.patch.object(Card, "seconds_between", return_value=seconds_of_rank(rank)):
            return work(rank)

    return timed


def run_links(count, work, hosts=1):
    return run_ranks(count, with_times(lambda rank: 0.001, work), hosts)


class Collectives(unittest.TestCase):
    def test_eight_sound_ranks_pass_with_the_bus_bandwidth_of_nccl_tests(self):
        outcomes = run_links(8, collectives_with((), None))
        self.assertEqual(named_by(outcomes), [])
        self.assertIn("all-reduce 0.1", repr(outcomes[0]))
        metrics = check_of(outcomes[0], "torch.collectives")["metrics"]
        for name, factor in ("all_reduce", 2 * 7 / 8), ("all_gather", 7 / 8), ("all_to_all", 7 / 8):
            self.assertAlmostEqual(metrics[f"{name}_bus_bytes_per_second"], 65536 / 0.001 * factor, delta=1)

    def test_one_bit_that_a_rank_spoils_in_any_collective_names_it_alone(self):
        for name, count, hosts in zip(COLLECTIVES, (8, 3, 6), (1, 1, 2)):
            with self.subTest(name):
                self.assertEqual(
                    named_by(run_links(count, collectives_with({2}, spoils, [name]), hosts)), [(2, "rank-link")]
                )

    def test_a_bad_host_and_two_bad_ranks_are_named_alone(self):
        self.assertEqual(
            named_by(run_links(6, collectives_with({2, 3}, spoils), hosts=3)), [(2, "rank-link"), (3, "rank-link")]
        )
        self.assertEqual(named_by(run_links(8, collectives_with({0, 6}, spoils))), [(0, "rank-link"), (6, "rank-link")])

    def test_wrong_data_that_singles_out_no_rank_is_no_pass(self):
        self.assertEqual(named_by(run_links(2, collectives_with({1}, spoils))), [(0, "pair-link"), (1, "pair-link")])
        only_together = collectives_with({1}, lambda data, group: group.size() > 2 and spoils(data, group))
        self.assertEqual(named_by(run_links(3, only_together)), [(rank, "collectives-failed") for rank in range(3)])

    def test_only_a_run_between_hosts_clears_a_fault_between_hosts(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        statuses = []
        for day, (count, hosts, bad) in enumerate([(3, 3, {0}), (1, 1, ()), (2, 1, ()), (2, 2, ())], start=1):
            report = run_links(count, collectives_with(bad, spoils), hosts)[0]
            (folder / f"{day}.json").write_text(json.dumps(report.data | {"started": f"2025-01-0{day}T00:00:00Z"}))
            statuses.append(run_gpuvet("history", folder).returncode)
        self.assertEqual(statuses, [1, 1, 1, 0])

    def test_a_slow_rank_is_named_alone(self):
        outcomes = run_ranks(
            8, with_times(lambda rank: 0.006 if rank == 6 else 0.001 + rank / 10_000, collectives_with((), None))
        )
        self.assertEqual((named_by(outcomes), outcomes[0].verdict), ([(6, "rank-slow")], "pass"))

    def test_a_rank_whose_link_hangs_is_named_alone_and_the_jobs_own_group_still_works(self):
        def work(rank):
            report = collectives_with({3}, blocks)(rank)
            dist.barrier()
            return report

        self.assertEqual(named_by(run_links(8, without_waiting(8, 3, None, work))), [(3, "rank-link")])

    def test_a_rank_that_freezes_is_named_alone(self):
        self.assertEqual(
            named_by(run_links(4, without_waiting(4, 0, 3, collectives_with((), None)))), [(0, "rank-hung")]
        )

    def test_a_rank_that_never_comes_is_no_pass(self):
        outcomes = run_links(3, without_waiting(3, 1, 1, collectives_with((), None)))
        self.assertEqual(named_by(outcomes), [(None, "rank-missing")])


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_under_torchrun_it_writes_a_report_that_a_fleet_reads(self):
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
        torchrun += ["--rdzv-endpoint=localhost:0", "--local-addr=localhost"]
        words = [*torchrun, "-m", "gpuvet.torch", "--device=cpu", "--steps=3", f"--output={self.folder}"]
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads((self.folder / f"{socket.gethostname()}.json").read_text())
        checks = [[(check["name"], check["status"]) for check in card["checks"]] for card in report["devices"]]
        self.assertEqual(
            checks, [[("torch.collectives", "pass"), ("torch.verify", "pass"), ("torch.ranks", "pass")]] * 2
        )
        self.assertEqual(run_gpuvet("fleet", "merge", self.folder).returncode, 0)

    def test_a_later_run_replaces_a_pass_and_keeps_a_failure(self):
        report = self.folder / f"{socket.gethostname()}.json"
        run_gpuvet("--device", "cpu", "--only", "memory.march", "--memory=4M", "--inject=bit-flip", "--report", report)
        failure = report.read_text()
        subprocess.run(["touch", "--date=2025-01-31T14:00:00Z", report], check=True)
        for _ in range(2):
            self.assertEqual(command.run(mock.Mock(output=self.folder, device="cpu", steps=1, timeout=300)), "pass")
        kept = {file.name: file.read_text() for file in self.folder.glob("*.old")}
        self.assertEqual(kept, {f"{report.stem}-failed-20250131T140000Z.json.old": failure})
        self.assertEqual(run_gpuvet("fleet", "merge", self.folder).returncode, 0)

    def test_a_host_that_freezes_gets_its_report_from_another(self):
        def work(rank):
            meeting = dist.distributed_c10d._get_default_store(), rank, 3
            with (
                mock.patch.dict(os.environ, RANK=str(rank)),
                mock.patch.object(dist, "rendezvous", return_value=iter([meeting])),
            ):
                return command.run(mock.Mock(output=self.folder, device="cpu", steps=1, timeout=300))

        self.assertEqual(run_links(3, without_waiting(3, 2, 3, work), hosts=3), {0: "fail", 1: "fail"})
        verdicts = [json.loads((self.folder / f"node{host}.json").read_text())["verdict"] for host in range(3)]
        self.assertEqual(verdicts, ["pass", "pass", "fail"])
