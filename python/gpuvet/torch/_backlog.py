"""Comparisons that a card has yet to make. The job goes on meanwhile, so that the card does not wait for the host.

The job may overwrite or free a call's tensors at once, even by kernels that no dispatch mode sees. So the card itself
copies them where two runs differ, before it does the job's next work.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ._call import Call, MovedRun, each_tensor
from ._card import Card, Timing
from ._settings import Settings
from ._tensors import blank_like

MOST_DEFERRED_CALLS = 64


@dataclass
class Comparison:
    """Of the job's run of a call with a second run."""

    call: Call
    module: str
    timing: Timing
    first: list[Tensor]
    second: MovedRun


@dataclass
class Deferred:
    comparison: Comparison  # its tensors are blank unless the runs differ
    differs: Tensor
    settings: Settings


def keep_tensors_if(flag: Tensor, comparison: Comparison) -> None:
    """Puts tensors of its own in place of the job's, which the card fills only if the flag is set."""
    call = comparison.call
    copies = []

    def own(tensor: Tensor) -> Tensor:
        if tensor.device != flag.device:
            return tensor.clone()  # a scalar on the processor
        copies.append((blank_like(tensor), tensor))
        return copies[-1][0]

    arguments = {name: each_tensor(value, own) for name, value in call.arguments.items()}
    first = list(map(own, comparison.first))
    call.card.copy_if(flag, copies)
    call.arguments = call.before = call.all_arguments = arguments
    comparison.first = first


class Backlog:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.waiting: list[Deferred] = []
        self.size_bytes = 0
        self.stream: Any = None

    def takes(self, size_bytes: int, room_bytes: int) -> bool:
        """Whether one more call fits. The flags are read in one stream, so all must come from it."""
        fits = self.size_bytes + size_bytes <= room_bytes and len(self.waiting) < MOST_DEFERRED_CALLS
        return fits and (not self.waiting or self.card.stream() is self.stream)

    def add(self, comparison: Comparison, differs: Tensor, size_bytes: int) -> None:
        keep_tensors_if(differs, comparison)
        if not self.waiting:
            self.stream = self.card.stream()
        self.waiting.append(Deferred(comparison, differs, Settings.now(comparison.call.operator)))
        self.size_bytes += size_bytes

    def take_all(self) -> list[tuple[Deferred, bool]]:
        """Waits for the card. Gives each call, and whether its runs differ."""
        if self.stream is not None:
            self.stream.synchronize()
        self.card.forget_free_bytes()
        try:
            flags = torch.stack([one.differs for one in self.waiting]).tolist()
        except torch.OutOfMemoryError:
            flags = [bool(one.differs) for one in self.waiting]  # slower, but it takes no memory
        waiting, self.waiting, self.size_bytes = self.waiting, [], 0
        return list(zip(waiting, flags))
