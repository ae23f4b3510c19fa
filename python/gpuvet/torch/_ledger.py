"""What has been verified on one card, and what has not."""

import sys
from collections.abc import Hashable
from typing import Any

from ._backlog import Backlog
from ._card import Card, Timing

MOST_UNREAD_TIMINGS = 4096
MOST_LAYOUTS = 4096  # a job with experts has new sizes in every step


def uses_compiler() -> bool:
    compiler = sys.modules.get("torch._dynamo.utils")
    return bool(compiler and compiler.counters["stats"]["unique_graphs"])


class Ledger:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.backlog = Backlog(card)
        self.seconds = 0.0
        self.tallies: dict[tuple[str, str | None], dict[str, Any]] = {}  # by operator, and why it was left out
        self.differences: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self.undisplaced_calls = 0
        self.unread: list[tuple[dict[str, Any], Timing]] = []
        self.timings: dict[Hashable, tuple[int, Timing]] = {}  # by layout, with how many calls have had it

    def start_timing(self) -> Timing | None:
        return None if self.card.is_capturing() else Timing(self.card)

    def timing_for(self, layout: Hashable) -> Timing:
        """Timing a call takes as long as launching it. Of like calls, the 1st, 2nd, 4th and so on stand for all."""
        if len(self.timings) >= MOST_LAYOUTS:
            self.timings.clear()
        calls, timing = self.timings.get(layout, (0, None))
        if timing is None or timing.end is None or calls & (calls + 1) == 0:
            timing = Timing(self.card)
        self.timings[layout] = calls + 1, timing
        return timing

    def add(self, name: str, left_out: str | None, timing: Timing | None) -> None:
        if (tally := self.tallies.get((name, left_out))) is None:
            tally = self.tallies[name, left_out] = {"name": name, "left_out": left_out, "calls": 0, "seconds": 0}
        tally["calls"] += 1
        if timing:
            timing.stop()
            self.unread.append((tally, timing))
            if len(self.unread) >= MOST_UNREAD_TIMINGS:
                self.read_timings()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def read_timings(self) -> None:
        for tally, timing in self.unread:
            tally["seconds"] += timing.seconds
        self.unread.clear()

    def count_left_out(self, name: str, reason: str) -> int:
        return int(self.tallies.get((name, reason), {"calls": 0})["calls"])

    def count_verified(self) -> int:
        return sum(tally["calls"] for tally in self.tallies.values() if tally["left_out"] is None)

    def count_wrong(self) -> int:
        return sum([one["settled"] == "wrong" for one in self.differences])

    def evidence(self) -> dict[str, Any]:
        """It asks nothing of the card, which may have hung since. read_timings() brings the times up to date."""
        if uses_compiler():
            self.note("The job uses torch.compile. The kernels that it generated were neither verified nor counted.")
        if self.card.is_gpu:
            self.note("Kernels that are no operators, as in CUDA graphs or bare Triton, are not seen or counted.")
        undisplaced = (
            f"In {self.undisplaced_calls:,} of the calls, the second run may have used the same compute units, and so "
            "have repeated an error. That happens where a call waits for the card, as under CUDA_LAUNCH_BLOCKING=1."
        )
        return {
            "seconds": self.seconds,
            "operators": list(self.tallies.values()),
            "differences": self.differences,
            "notes": [*self.notes, undisplaced] if self.undisplaced_calls else self.notes,
        }
