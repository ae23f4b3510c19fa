"""What has been verified on one card, and what has not."""

import sys
from typing import Any

from ._card import Card

MOST_UNREAD_MARKS = 4096


class Ledger:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.seconds = 0.0
        self.tallies: dict[tuple[str, str | None], dict[str, Any]] = {}  # by operator, and why it was left out
        self.differences: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self.unread: list[tuple[dict[str, Any], Any, Any]] = []

    def add(self, name: str, left_out: str | None, marks: tuple[Any, Any] | None) -> None:
        """`marks` are the card's, from before and after the job's own run."""
        tally = self.tallies.setdefault(
            (name, left_out), {"name": name, "left_out": left_out, "calls": 0, "seconds": 0}
        )
        tally["calls"] += 1
        if marks:
            self.unread.append((tally, *marks))
        if marks and len(self.unread) >= MOST_UNREAD_MARKS:
            self.read_marks()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def read_marks(self) -> None:
        for tally, start, end in self.unread:
            tally["seconds"] += self.card.seconds_between(start, end)
        self.unread.clear()

    def count_left_out(self, name: str, reason: str) -> int:
        return int(self.tallies.get((name, reason), {"calls": 0})["calls"])

    def count_verified(self) -> int:
        return sum(tally["calls"] for tally in self.tallies.values() if tally["left_out"] is None)

    def count_wrong(self) -> int:
        return sum(one["settled"] == "wrong" for one in self.differences)

    def evidence(self) -> dict[str, Any]:
        """It asks nothing of the card, which may have hung since. read_marks() brings the times up to date."""
        compiler = sys.modules.get("torch._dynamo.utils")
        if compiler and compiler.counters["stats"]["unique_graphs"]:
            self.note("The job uses torch.compile. The kernels that it generated were neither verified nor counted.")
        if self.card.is_gpu:
            self.note("Kernels that are no operators, as in CUDA graphs or bare Triton, are not seen or counted.")
        return {
            "seconds": self.seconds,
            "operators": list(self.tallies.values()),
            "differences": self.differences,
            "notes": self.notes,
        }
