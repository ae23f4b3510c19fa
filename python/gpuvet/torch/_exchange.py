"""Some ranks run each collective on known data, in a process group of their own, so that a hang spares the job's."""

import contextlib
import threading
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ._card import Card
from ._meeting import Overdue, describe_error, within

COLLECTIVES = ("all_reduce", "all_gather", "all_to_all")
MOST_REPEATS = 6
POISON = 0x5A5A5A5A


def as_word(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def scrambled(places: Tensor, salt: int) -> Tensor:
    words = (places + as_word(salt * 0x9E3779B1)) * as_word(0x85EBCA6B)
    return (words ^ (words >> 15)) * as_word(0xC2B2AE35)


def words_of(places: Tensor, owners: Tensor | int, salt: int) -> Tensor:
    """What a rank holds. It is linear in the rank, so the sum over any number of ranks has a closed form."""
    return scrambled(places, 2 * salt) + owners * (scrambled(places, 2 * salt + 1) | 1)


class Exchange:
    def __init__(self, store: Any, ranks: Sequence[int], rank: int, card: Card, size_bytes: int) -> None:
        self.store = store
        self.card = card
        self.ranks = ranks
        self.place = ranks.index(rank)
        self.rank = rank
        self.count = len(ranks)
        self.chunk = max(size_bytes // 16 // self.count, 1) * 4  # words for each rank, in whole 16 bytes
        self.group: Any = None
        self.stage = "connecting"
        self.seen: dict[str, Any] = {"ending": "right", "wrong_words": 0, "bytes": 4 * self.chunk * self.count}

    def run(self, seconds: float) -> dict[str, Any]:
        """What this rank saw. It comes back in time, whatever the library does."""
        try:
            within(seconds, lambda: self.work(seconds))
            return self.seen
        except Overdue:
            trouble = {"ending": "hung", "detail": f"rank {self.rank} waited {seconds:.3g} s in {self.stage}"}
        except Exception as error:
            trouble = {"ending": "error", "detail": f"{self.stage} on rank {self.rank}: {describe_error(error)}"}
        if self.group is not None and self.card.is_gpu:
            threading.Thread(target=self.group.abort, daemon=True).start()  # or its kernels would wait for ever
        return dict(self.seen) if self.seen["wrong_words"] else self.seen | trouble

    def work(self, seconds: float) -> None:
        enough = time.monotonic() + seconds / 4
        store = self.store.clone()  # a wait holds its connection
        with contextlib.ExitStack() as stack:
            if self.card.is_gpu:
                torch.cuda.set_device(self.card.device)
                stack.enter_context(torch.cuda.stream(torch.cuda.Stream()))
                # At its own timeout, NCCL's watchdog would end the process.
                self.group = dist.ProcessGroupNCCL(store, self.place, self.count, timedelta(days=365))
            else:
                self.group = dist.ProcessGroupGloo(store, self.place, self.count, timedelta(seconds=2 * seconds))
            # The first run of each also connects, so there are always two.
            for repeat in range(MOST_REPEATS):
                for name in COLLECTIVES:
                    self.stage = name
                    self.verify(name, repeat * len(COLLECTIVES) + COLLECTIVES.index(name))
                if repeat > 0 and self.any_rank(time.monotonic() > enough):
                    break
            self.stage = "closing"
            self.group.shutdown()

    def any_rank(self, holds: bool) -> bool:
        """Also a barrier. A word that was spoiled counts as true."""
        flag = torch.tensor([int(holds)], dtype=torch.int32, device=self.card.device)
        self.group.allreduce([flag]).wait()
        return bool(flag.item())

    def verify(self, name: str, salt: int) -> None:
        count, chunk = self.count, self.chunk
        places = torch.arange(count * chunk, dtype=torch.int32, device=self.card.device)
        sent = words_of(places[:chunk] if name == "all_gather" else places, self.place, salt)
        received = sent if name == "all_reduce" else torch.full_like(places, POISON)
        self.any_rank(False)
        start = self.card.mark()
        if name == "all_reduce":
            dist.all_reduce(sent, group=self.group)
        elif name == "all_gather":
            dist.all_gather_into_tensor(received, sent, group=self.group)
        else:
            dist.all_to_all_single(received, sent, group=self.group)
        seconds = self.card.seconds_between(start, self.card.mark())
        self.seen[name] = min(self.seen.get(name, seconds), seconds)
        if name == "all_reduce":
            expected = words_of(places, as_word(count * (count - 1) // 2), salt)
            expected += (count - 1) * scrambled(places, 2 * salt)
        else:
            first = 0 if name == "all_gather" else self.place * chunk
            expected = words_of(first + places % chunk, places // chunk, salt)
        self.compare(name, received, expected)

    def compare(self, name: str, received: Tensor, expected: Tensor) -> None:
        wrong = received != expected
        count = int(wrong.sum())
        if count and not self.seen["wrong_words"]:
            at = int(wrong.byte().argmax())
            actual, wanted = (int(words[at]) % 2**32 for words in (received, expected))
            detail = f"word {at} of {name} reached rank {self.rank} as {actual:#010x}, not {wanted:#010x}"
            self.seen |= {"ending": "wrong", "detail": detail}
        self.seen["wrong_words"] += count
