"""How the ranks tell one another what they saw: through the job's store, which needs neither cards nor their links."""

import json
import os
import queue
import threading
import time
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import torch.distributed as dist

from .._errors import Inconclusive, UsageError
from ._card import Card

Result = TypeVar("Result")
STORE_GRACE_SECONDS = 10


class Overdue(Exception):
    pass


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Raises Overdue, and leaves the work to its thread, if it blocks for longer."""
    outcomes: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcomes.put((work(), None))
        except Exception as error:
            outcomes.put((None, error))

    threading.Thread(target=attempt, name="gpuvet", daemon=True).start()
    try:
        result: Result
        result, error = outcomes.get(timeout=max(seconds, 0))
    except queue.Empty:
        raise Overdue from None
    if error:
        raise error
    return result


def await_true(holds: Callable[[], object], seconds: float) -> bool:
    end = time.monotonic() + seconds
    pause = 0.001
    while not holds():
        if time.monotonic() >= end:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return True


def packed(value: Any) -> bytes:
    return zlib.compress(json.dumps(value).encode())


def unpacked(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


class Meeting:
    """The ranks of one check. One that does not answer in time is left behind, and the others go on."""

    def __init__(self, store: Any, rank: int, size: int, card: Card) -> None:
        self.began = time.monotonic()
        prefix = f"gpuvet/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"
        self.store = dist.PrefixStore(f"{prefix}/{store.add(f'{prefix}/calls/{rank}', 1)}", store)
        self.rank = rank
        self.size = size
        self.card = card
        self.present = list(range(size))
        self.ranks: dict[int, dict[str, Any]] = {}  # the evidence of those that joined
        self.gatherings = 0

    @classmethod
    def of_job(cls, caller: str, card: Card, timeout: float) -> "Meeting":
        if isinstance(timeout, str) or not 0 < timeout < 1e6:
            raise UsageError(f"timeout {timeout!r}: give a number of seconds above 0")
        if not dist.is_initialized():
            raise UsageError(f"{caller} needs the job's ranks; call torch.distributed.init_process_group first")
        return cls(dist.distributed_c10d._get_default_store(), dist.get_rank(), dist.get_world_size(), card)

    def join(self, seconds: float) -> None:
        self.ranks = self.gather(self.card.as_rank(self.rank, self.rank), seconds, "")

    def gather(self, value: Any, seconds: float, check: str) -> dict[int, Any]:
        """Every rank gets the same values, by rank. Those that gave none are noted as silent in that check."""
        self.gatherings += 1
        try:
            values = within(seconds + STORE_GRACE_SECONDS, lambda: self.agree(str(self.gatherings), value, seconds))
        except (Overdue, dist.DistError) as error:
            cause = describe_error(error) if isinstance(error, dist.DistError) else "it does not answer"
            raise Inconclusive(
                f"Rank {self.rank} lost the job's store, which is usually on rank 0's host: {cause}"
            ) from None
        if self.rank not in values:
            raise Inconclusive(f"Rank {self.rank} answered too late, and the other ranks went on without it.")
        for rank in set(self.present) - values.keys():
            if rank in self.ranks:
                self.ranks[rank].setdefault("silent_in", check)
        self.present = sorted(values)
        return values

    def agree(self, name: str, value: Any, seconds: float) -> dict[int, Any]:
        """The last rank to come, or else the first to run out of time, settles for all who was there."""
        store = self.store
        store.set(f"{name}/{self.rank}", packed(value))
        is_last = store.add(f"{name}/count", 1) == len(self.present)
        if is_last or not await_true(lambda: store.check([name]), seconds):
            ranks = [rank for rank in self.present if is_last or store.check([f"{name}/{rank}"])]
            values = map(unpacked, store.multi_get([f"{name}/{rank}" for rank in ranks]))
            store.compare_set(name, "", packed(list(zip(ranks, values))))
        return dict(unpacked(store.get(name)))

    def evidence(self) -> dict[str, Any]:
        return {
            "seconds": time.monotonic() - self.began,
            "ranks": list(self.ranks.values()),
            "absent": [rank for rank in range(self.size) if rank not in self.ranks],
        }

    def leave(self) -> None:
        """The store may end with rank 0, which therefore stays until the others have read it."""
        try:
            self.store.add("left", 1)
            if self.rank == 0:
                await_true(lambda: self.store.add("left", 0) >= len(self.present), STORE_GRACE_SECONDS)
        except dist.DistError:
            pass  # it has ended, and this rank needs no more of it
