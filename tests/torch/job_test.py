"""What verify() does to the job around it, and what it tells the person who runs it."""

import contextlib
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import gpuvet.torch
import torch
from gpuvet.torch._card import Card
from gpuvet.torch._model import ON_PROCESSOR, make_model, make_step
from gpuvet.torch._verify import Sampler
from support import Defect, Seeded, aten, check_of, codes_of, in_one_unit, left_out_of, once, run_gpuvet, verified
from torch import nn
from torch.utils.checkpoint import checkpoint

CPU = torch.device("cpu")
library = torch.library.Library("job", "DEF")
for name in ("square", "square_in_fp32"):
    library.impl(library.define(f"{name}(Tensor x) -> Tensor"), lambda x: x @ (x * x.conj()), "CPU")
torch.library.register_autocast("job::square_in_fp32", "cpu", torch.float32, lib=library)


def experts():
    model = make_model(ON_PROCESSOR, CPU)
    return model, make_step(model, ON_PROCESSOR, CPU)


def trained(model, *shape):
    optimiser = torch.optim.AdamW(model.parameters(), foreach=True)

    def step():
        with torch.autocast("cpu"):
            loss = model(torch.randn(shape)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    return model, step


def transformer():
    return trained(nn.TransformerEncoderLayer(16, 2, 32, dropout=0.1, batch_first=True), 2, 8, 16)


def convolutions():
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2), nn.Dropout2d(0.2)
    return trained(nn.Sequential(*layers), 4, 3, 10, 10)


def state_after(make, block):
    torch.manual_seed(1)
    model, step = make()
    for _ in range(3):
        with block:
            step()
    return [*model.state_dict().values(), *(one.grad for one in model.parameters()), torch.get_rng_state()]


class Job(Seeded):
    def assert_same(self, firsts, seconds):
        self.assertEqual([torch.equal(*pair) for pair in zip(firsts, seconds, strict=True)], [True] * len(firsts))

    def test_a_sound_job_passes_with_the_same_weights_gradients_statistics_and_random_state(self):
        for make in (experts, transformer, convolutions):
            with self.subTest(make.__name__):
                verifier = gpuvet.torch.verify()
                self.assert_same(state_after(make, verifier), state_after(make, contextlib.nullcontext()))
                self.assertEqual(
                    (verifier.steps, codes_of(verifier.report), left_out_of(verifier.report)), (3, [], set())
                )

    def test_a_given_generator_and_operands_that_share_memory_end_as_without_it(self):
        def work():
            generator = torch.Generator().manual_seed(3)
            rows = torch.empty(4, 256).normal_(generator=generator)
            rows[0].add_(rows[1]).mul_(rows[0])
            torch.add(rows[2], rows[3], out=rows[2])
            torch.mm(rows[:, :4], rows, out=torch.empty(0))
            return rows, generator.get_state()

        with gpuvet.torch.verify() as verifier:
            checked = work()
        self.assert_same(checked, work())
        self.assertEqual(left_out_of(verifier.report), set())

    def test_what_an_operator_calls_keeps_autocast_and_conjugates(self):
        rows, waves = torch.randn(32, 32), torch.randn(8, 8, dtype=torch.complex64)

        def work():
            results = [torch.ops.job.square(rows), torch.ops.job.square(waves), torch.linalg.pinv(waves)]
            with torch.autocast("cpu"):
                results += [torch.ops.job.square(rows), torch.ops.job.square_in_fp32(rows)]
                with torch.inference_mode():
                    return [*results, torch.linalg.multi_dot([rows] * 3), torch.cdist(rows, rows)]

        with gpuvet.torch.verify():
            checked = work()
        self.assert_same(checked, work())

    def test_gradients_that_have_another_formula_under_a_mode_are_the_same_and_are_listed(self):
        rows = (1 + torch.randn(64, 48) / 10).requires_grad_()
        value, change = torch.tensor(2.0, requires_grad=True), torch.randn(64, 48)
        earlier = rows.cumprod(0)

        def work():
            return [
                *torch.autograd.grad(rows[:4].prod(), rows),
                *torch.autograd.grad(rows.prod(1), rows, change[:, 0]),
                *torch.autograd.grad(rows.masked_fill(change > 0, value), value, change),
                *torch.autograd.grad(earlier, rows, change, retain_graph=True),
            ]

        with gpuvet.torch.verify() as verifier:
            checked = work()
        self.assert_same(checked, work())
        self.assertEqual(
            left_out_of(verifier.report), {"ProdBackward0", "ProdBackward1", "CumprodBackward0", "MaskedFillBackward1"}
        )
        with Defect(aten.tanh_backward, once()):
            self.assertEqual(verified(lambda: rows.tanh().prod(1).sum().backward()).verdict, "fail")

    def test_a_checkpoint_that_such_a_gradient_recomputes_is_verified(self):
        rows = (1 + torch.randn(16, 16) / 10).requires_grad_()

        def work():
            result = checkpoint(lambda x: x.tanh().cumprod(1), rows, use_reentrant=False)
            return torch.autograd.grad(result.sum(), rows)

        with gpuvet.torch.verify():
            checked = work()
        self.assert_same(checked, work())
        with Defect(aten.tanh, once(launch=2)):
            self.assertEqual(codes_of(verified(work)), [("operator-wrong", "retest")])

    def test_a_function_that_reads_sizes_can_be_traced_and_is_verified_meanwhile(self):
        def halves(rows):
            return rows.view(rows.size(0) // 2, -1).softmax(-1) / rows.shape[1]

        self.enterContext(warnings.catch_warnings(action="ignore", category=DeprecationWarning))
        rows, longer = torch.randn(8, 16), torch.randn(12, 20)
        with gpuvet.torch.verify():
            traced = torch.jit.trace(halves, rows)
        self.assert_same([traced(longer)], [halves(longer)])
        with Defect(aten._softmax, once()):
            self.assertEqual(verified(lambda: torch.jit.trace(halves, rows, check_trace=False)).verdict, "fail")

    def test_under_inference_mode_a_layer_is_verified_by_its_parts(self):
        layer, rows = nn.Linear(16, 8), torch.randn(2, 12, 16)
        with torch.inference_mode(), Defect(aten.addmm, once()):
            self.assertEqual(codes_of(verified(lambda: layer(rows))), [("operator-wrong", "retest")])

    def test_what_does_not_fit_is_listed_with_its_share_and_runs_once(self):
        large, small = torch.randn(256, 256), torch.randn(16)
        with Defect(aten.mm, once(launch=1)) as defect:
            report = verified(lambda: (large @ large, small.sin()), memory="64K")
        self.assertEqual((report.verdict, left_out_of(report), defect.launches), ("pass", {"aten.mm"}, 1))
        metrics = check_of(report)["metrics"]
        self.assertEqual((metrics["calls"], metrics["verified_calls"]), (2, 1))
        self.assertTrue(0 < metrics["verified_share"] < 1)

    def test_it_asks_for_no_memory_that_may_not_be_there(self):
        rows = torch.randn(1024, 1024)
        for free_mib, launches, verdict in (40, 1, "inconclusive"), (60, 2, "inconclusive"), (400, 9, "fail"):
            with mock.patch.object(Card, "free_bytes", return_value=free_mib << 20):
                with Defect(aten.tril, once()) as defect:
                    self.assertEqual((verified(rows.tril).verdict, defect.launches), (verdict, launches))

    def test_it_asks_again_what_is_free_once_the_job_has_allocated_or_much_was_wanted(self):
        rows = torch.randn(1024, 1024)
        for taking in (lambda: torch.empty(1), lambda: [rows.triu() for _ in range(4)]):
            with (
                mock.patch.object(Card, "free_bytes", return_value=800 << 20) as free,
                gpuvet.torch.verify() as verifier,
            ):
                rows.neg()
                free.return_value = 40 << 20
                taking()
                rows.tril()
            self.assertIn("aten.tril", left_out_of(verifier.report))

    def test_a_second_run_that_runs_out_of_memory_leaves_the_job_its_result(self):
        def exhaust(output, launch):
            if launch > 0:
                raise torch.OutOfMemoryError

        rows = torch.randn(8, 8)
        with Defect(aten.mm, exhaust), gpuvet.torch.verify() as verifier:
            result = (rows @ rows).neg()
        self.assert_same([result], [-(rows @ rows)])
        self.assertEqual(left_out_of(verifier.report), {"aten.mm"})

    def test_a_difference_that_there_is_no_room_to_settle_is_no_pass(self):
        def spoil_then_exhaust(output, launch):
            once()(output, launch)
            if launch > 1:
                raise torch.OutOfMemoryError

        rows = torch.randn(16, 16)
        with Defect(aten.gelu, spoil_then_exhaust):
            report = verified(lambda: nn.functional.gelu(rows).neg())
        self.assertEqual(codes_of(report), [("operator-suspect", "retest")])

    def test_of_an_update_that_does_not_fit_a_part_is_verified(self):
        def work():
            weights = [torch.full((256,), float(number)) for number in range(10)]
            torch._foreach_add_(weights, [torch.ones(256)] * 10)
            return weights

        with gpuvet.torch.verify(memory="12K") as verifier:
            checked = work()
        self.assert_same(checked, work())
        self.assertEqual(left_out_of(verifier.report), set())
        with Defect(aten._foreach_add_, in_one_unit()):
            self.assertEqual(verified(work, memory="12K").verdict, "fail")

    def test_compiled_code_stays_compiled_and_is_no_pass_if_nothing_was_seen(self):
        def backend(graph, inputs):
            return lambda rows: (torch.from_numpy(rows.numpy() + 1),)  # as a generated kernel, it calls no operator

        compiled = torch.compile(torch.sin, backend=backend, fullgraph=True)
        rows = torch.zeros(4)
        with self.assertRaisesRegex(gpuvet.Inconclusive, "nothing-verified"), gpuvet.torch.verify():
            result = compiled(rows)
        self.assertEqual(result.tolist(), [1] * 4)
        self.assertIn("torch.compile", " ".join(check_of(verified(lambda: compiled(rows).neg()))["notes"]))

    def test_a_compiled_step_that_holds_its_backward_pass_is_verified(self):
        rows = (1 + torch.randn(8, 8) / 10).requires_grad_()

        @torch.compile(backend="eager")
        def step():
            (rows @ rows).tanh().prod(1).sum().backward()

        with Defect(aten.tanh_backward, once()):
            report = verified(step)
        self.assertEqual((codes_of(report), left_out_of(report)), ([("operator-wrong", "retest")], {"ProdBackward1"}))


class Telling(Seeded):
    def test_a_failure_names_the_operator_the_module_and_the_elements(self):
        _, step = experts()
        places = {
            aten.addmm: r"aten.addmm in 1.attention.join \(Linear\)",
            aten.native_layer_norm_backward: r"in the backward pass of 1.first_norm \(LayerNorm\)",
            aten._fused_adamw_: "in the optimiser",
        }
        for operator, place in places.items():
            with (
                self.assertRaisesRegex(gpuvet.Failure, rf"{place}.* 1 element: \[(0, )+5\] was"),
                Defect(operator, once()),
            ):
                with gpuvet.torch.verify():
                    step()

    def test_a_fault_is_raised_even_if_the_job_then_raises_and_a_jobs_own_error_is_left_alone(self):
        rows = torch.randn(8, 8)
        with self.assertRaises(gpuvet.Failure), Defect(aten.mm, once()), gpuvet.torch.verify():
            raise FloatingPointError(rows @ rows)
        with self.assertRaises(FloatingPointError), gpuvet.torch.verify():
            raise FloatingPointError

    def test_a_later_step_that_verifies_nothing_is_told(self):
        with gpuvet.torch.verify() as verifier:
            torch.ones(8).sin()
        with self.assertLogs("gpuvet", "WARNING"), verifier:
            pass
        self.assertIn("CUDA graph", " ".join(check_of(verifier.report)["notes"]))

    def test_the_saved_script_repeats_the_call(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "it's here")
        rows = torch.randn(24, 16)
        with Defect(aten.mm, in_one_unit()):
            [finding] = verified(lambda: rows @ rows.t(), save=folder).findings
            [script] = folder.glob("*.py")
            with self.assertRaisesRegex(gpuvet.Failure, "aten.mm"):
                exec(script.read_text(), {"__file__": str(script)})
        self.assertTrue(torch.equal(torch.load(script.with_suffix(".pt"))[1][0], rows))
        done = subprocess.run(
            finding.command.replace("python", sys.executable, 1), shell=True, capture_output=True, text=True
        )
        self.assertIn("pass", done.stdout, done.stderr)

    def test_reports_are_ordinary_and_only_the_same_operator_clears_a_failure(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        rows = torch.randn(8, 8)

        def save(day, report):
            (folder / f"{day}.json").write_text(json.dumps(report.data | {"started": f"2025-01-0{day}T00:00:00Z"}))

        with Defect(aten.mm, in_one_unit()):
            save(1, verified(lambda: rows @ rows))
        save(2, verified(rows.sin))
        self.assertEqual([run_gpuvet("report", folder / name).returncode for name in ("1.json", "2.json")], [1, 0])
        self.assertIn("operator-wrong", run_gpuvet("fleet", "merge", folder).stdout)
        self.assertIn("standing-failure", run_gpuvet("history", folder, "--format=json").stdout)
        save(3, verified(lambda: rows @ rows))
        self.assertEqual(run_gpuvet("history", folder).returncode, 0)

    def test_in_a_merge_a_steps_pass_does_not_hide_an_earlier_run_of_the_checks(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        earlier = verified(lambda: None).data
        earlier["plan"]["torch"] = False
        (folder / "run.json").write_text(json.dumps(earlier | {"started": "2025-01-01T00:00:00Z"}))
        verified(torch.ones(8).sin).save(folder / "step.json")
        self.assertEqual(run_gpuvet("fleet", "merge", folder).returncode, 3)

    def test_bad_arguments_are_named(self):
        for name, value in ("share", "2"), ("share", 0), ("memory", "lots"), ("device", "tpu"), ("save", "/dev/null/x"):
            self.assertRaisesRegex(gpuvet.UsageError, name, gpuvet.torch.verify, **{name: value})
        self.assertRaisesRegex(gpuvet.UsageError, "init_process_group", gpuvet.torch.check_collectives)
        self.assertRaisesRegex(gpuvet.UsageError, "step is a Tensor", gpuvet.torch.compare_ranks, torch.ones(1))


class Sampling(Seeded):
    def steps_taken(self, verified_seconds, steps=20_000):
        """Of a job whose plain step takes a second."""
        sampler, now, taken = Sampler(0.01), 0, set()
        for step in range(steps):
            if sampler.takes_next(now):
                sampler.charge(now, now + verified_seconds)
                taken.add(step)
            now += verified_seconds if step in taken else 1
        return taken

    def test_it_keeps_to_its_share_even_when_ranks_have_other_clocks_and_wait_for_one_another(self):
        for seconds in (1.5, 3, 10):
            taken = set().union(*(self.steps_taken(seconds * drift) for drift in (0.8, 0.9, 1, 1.1)))
            self.assertTrue(0.002 < len(taken) * (seconds - 1) / 20_000 <= 0.01, (seconds, len(taken)))

    def test_it_reaches_every_step_of_an_accumulation_of_gradients(self):
        for seconds, accumulated in (1.5, 2), (3, 4), (3, 8):
            self.assertEqual({step % accumulated for step in self.steps_taken(seconds)}, set(range(accumulated)))

    def test_a_step_between_samples_runs_once_and_a_later_sample_finds_a_fault(self):
        rows, clock = torch.randn(8, 8), [0]
        verifier = gpuvet.torch.verify(share="10%")
        with mock.patch("time.monotonic", lambda: clock[0]), Defect(aten.mm, in_one_unit()) as defect:
            with self.assertRaises(gpuvet.Failure):
                for step in range(100):
                    with verifier:
                        clock[0] += 1
                        rows @ rows if step > 0 else rows.sin()
                    self.assertEqual(defect.launches, step)
        self.assertEqual((step, verifier.steps), (16, 2))

    def test_a_full_disk_does_not_stop_the_run(self):
        with mock.patch.object(Path, "write_text", side_effect=OSError("No space left on device")):
            with self.assertLogs("gpuvet", "WARNING"), gpuvet.torch.verify(share="1%"):
                torch.ones(8).sin()

    def test_a_sample_that_verifies_nothing_warns_and_does_not_stop_the_run(self):
        with self.assertLogs("gpuvet", "WARNING"), gpuvet.torch.verify(share="1%") as verifier:
            pass
        self.assertEqual(verifier.report.verdict, "inconclusive")
