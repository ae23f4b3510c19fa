"""Eight ranks by the real clock. A busy machine can fail these, so they run only with GPUVET_SLOW_TESTS=ON."""

import os
import time
import unittest

import gpuvet.torch
from ranks import blocks, collectives_with, freezes, named_by, new_step, run_ranks

TIMEOUT = 40


@unittest.skipUnless(os.environ.get("GPUVET_SLOW_TESTS") == "ON", "GPUVET_SLOW_TESTS is not ON")
class EightRanks(unittest.TestCase):
    def test_sound_ranks_pass_twenty_times_of_twenty(self):
        def work(rank):
            step = new_step()
            return [(gpuvet.torch.check_collectives(), gpuvet.torch.compare_ranks(step)) for _ in range(20)]

        for turns in run_ranks(8, work).values():
            self.assertEqual(
                [(report.verdict, report.findings) for turn in turns for report in turn], [("pass", ())] * 40
            )

    def test_a_slow_rank_is_named_alone(self):
        outcomes = run_ranks(8, collectives_with({4}, lambda data, group: time.sleep(0.05), size=None))
        self.assertEqual(named_by(outcomes), [(4, "rank-slow")])

    def test_a_rank_that_hangs_is_named_alone_and_on_time(self):
        for fault, code in (blocks, "rank-link"), (freezes, "rank-hung"):
            outcomes = run_ranks(8, collectives_with({3}, fault, timeout=TIMEOUT))
            self.assertEqual(named_by(outcomes), [(3, code)])
            self.assertLess(max(report.seconds for report in outcomes.values()), TIMEOUT)
