"""How a second run is put on other compute units, with a mock in place of CUDA."""

from unittest import mock

import torch
from gpuvet.torch._card import Card, side_stream
from support import Seeded, check_of, verified


class Displacement(Seeded):
    def test_units_are_held_by_one_kernel_or_by_a_stream_each_if_that_cannot_be_built(self):
        self.addCleanup(side_stream.cache_clear)
        for error, holds, sleeps in (None, 2, 0), (RuntimeError("nvrtc"), 1, 6):
            side_stream.cache_clear()
            card = Card(torch.device("cpu"))
            card.is_gpu, card.facts["compute_units"] = True, 16
            card.stream, card.released = mock.Mock(), mock.Mock(query=lambda: False)
            with mock.patch("torch.cuda") as cuda, mock.patch("gpuvet.torch._kernels.hold", side_effect=error) as hold:
                for _ in range(2):
                    self.assertEqual(card.launch_displaced(lambda: "result", 3, 1e-4), ("result", True))
            self.assertEqual((hold.call_count, cuda._sleep.call_count), (holds, sleeps))
            self.assertEqual(cuda.Stream.call_count, 3 if error else 1)
            cuda.set_stream.assert_called_with(card.stream())

    def test_the_report_counts_the_calls_that_missed_the_hold_twice(self):
        rows = torch.randn(8, 8)
        for held, counts in ([False, True, True, True], []), ([False, False, False, True, False, False], ["2"]):
            answers = iter(held)
            with mock.patch.object(Card, "launch_displaced", lambda _, run, *how, held=answers: (run(), next(held))):
                notes = check_of(verified(lambda: rows.tril().triu().tril()))["notes"]
            self.assertEqual([one.split()[1] for one in notes if "same compute units" in one], counts)
