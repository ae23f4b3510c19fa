"""Runs a call a second time, compares the two runs, and enters the outcome in the card's ledger."""

import logging
import random
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from ._backlog import Comparison
from ._call import Call
from ._card import Timing
from ._ledger import Ledger, uses_compiler
from ._moves import move_for
from ._operators import Repeats
from ._options import Options, is_named
from ._reproducer import save_call
from ._room import bytes_to_defer, fit_second_run, has_room_to_settle, room_to_defer
from ._settings import is_deterministic, may_use_tf32
from ._settle import Harmless, Votes, is_suspect, settle
from ._tensors import any_differ, is_plain, same_bits

MOST_WRONG_CALLS = 8
NO_ROOM = "it did not fit in memory"
BY_DESIGN = "it is not repeatable"
OVERLAPS = "its operands overlap"
HAD_FAILED = "the card had already failed"
DEFERRED = "its runs have yet to be compared"
log = logging.getLogger("gpuvet")


def reason_for(error: Exception, call: Call) -> str:
    """Whatever a second run does, the job has its result."""
    if isinstance(error, torch.OutOfMemoryError):
        return NO_ROOM
    log.debug("The second run of %s raised", call.operator.name, exc_info=error)
    return f"its second run raised {type(error).__name__}"


def may_be_index(result: Tensor) -> bool:
    return result.dtype in (torch.int32, torch.int64)


def has_failed_enough(ledger: Ledger) -> bool:
    return bool(ledger.differences) and ledger.count_wrong() >= MOST_WRONG_CALLS


class Checker:
    def __init__(self, options: Options, may_defer: bool) -> None:
        self.options = options
        self.may_defer = may_defer
        self.random = random.Random()  # not the job's
        self.unrollable: set[tuple[Any, ...]] = set()
        self.varying: set[str] = set()

    def check(self, ledger: Ledger, call: Call, result: Any, module: str, timing: Timing) -> None:
        try:
            left_out = self.compare(ledger, call, call.results_of_job(result), module, timing)
        except Exception as error:
            left_out = reason_for(error, call)
        call.card.await_holder()
        if left_out is not DEFERRED:
            self.enter(ledger, call, left_out, timing)

    def enter(self, ledger: Ledger, call: Call, left_out: str | None, timing: Timing) -> None:
        operator = call.operator
        ledger.add(operator.name, left_out, timing)
        if operator.unrepeatable_part and left_out is None:
            ledger.note(f"Of {operator.name}, {operator.unrepeatable_part}, and was not verified.")

    def compare(self, ledger: Ledger, call: Call, first: list[Tensor], module: str, timing: Timing) -> str | None:
        """Returns why the call was not verified, if it was not."""
        if not first:
            return "it had no result"
        if not all(map(is_plain, first)):
            return "its results are sparse, or of another special kind"
        if call.random_states:
            call.forget_unused_generators()
        if call.layout not in self.unrollable:
            call.move = move_for(call.operator, call.before, first, call.card)
        deferred_bytes = self.make_room_to_defer(ledger, call, first)
        if not (deferred_bytes or fit_second_run(call, first, self.options.memory)):
            return NO_ROOM
        comparison = Comparison(call, module, timing, first, call.start_moved(self.random.uniform(0.3, 0.7)))
        ledger.undisplaced_calls += call.missed_hold
        pairs = comparison.second.pairs_with(first)
        if pairs and deferred_bytes and call.card.has_jiterator and call.card.is_behind():
            with suppress(torch.OutOfMemoryError), call.card.trying_jiterator():  # it can still be compared at once
                ledger.backlog.add(comparison, any_differ(pairs), deferred_bytes)
                return DEFERRED
        if pairs and same_bits(pairs):
            return None
        self.catch_up(ledger)
        return self.explain(ledger, comparison)

    def make_room_to_defer(self, ledger: Ledger, call: Call, first: list[Tensor]) -> int:
        """Returns the bytes that the call would hold in the backlog, or 0 if it must be compared at once.

        A wrong index may crash the job before its comparison is read. Compiled code takes its memory unseen, so the
        backlog could not make way for it. The gradients of linalg turn TF32 off where `Settings` cannot see it, so a
        later run might have another precision.
        """
        is_deferrable = self.may_defer and call.operator.is_deferrable and not may_use_tf32(call.operator, first[0])
        if not is_deferrable or any(map(may_be_index, first)) or uses_compiler():
            self.catch_up(ledger)
            return 0
        size_bytes = bytes_to_defer(call, first)
        room_bytes = room_to_defer(call, size_bytes, self.options.memory)
        if not ledger.backlog.takes(size_bytes, room_bytes):
            self.catch_up(ledger)
        return size_bytes if size_bytes <= room_bytes else 0

    def catch_up(self, ledger: Ledger) -> None:
        """Waits for the deferred comparisons, and settles their differences."""
        if not ledger.backlog.waiting:
            return
        differing = []
        for deferred, differs in ledger.backlog.take_all():
            if differs:
                differing.append(deferred)
            else:
                self.enter(ledger, deferred.comparison.call, None, deferred.comparison.timing)
        while differing:
            deferred = differing.pop(0)  # so that each has the memory of those before it
            comparison = deferred.comparison
            try:
                with deferred.settings.again():
                    left_out = HAD_FAILED if has_failed_enough(ledger) else self.explain(ledger, comparison)
            except Exception as error:
                left_out = reason_for(error, comparison.call)
            ledger.card.await_holder()
            self.enter(ledger, comparison.call, left_out, comparison.timing)

    def repeats_of(self, call: Call) -> Repeats:
        repeats = call.operator.repeats
        is_strict = is_deterministic()
        if is_named(call.operator, self.options.repeatable):
            return Repeats.ALWAYS
        if repeats is Repeats.UNKNOWN and is_strict:
            return Repeats.ROUGHLY
        return Repeats.ALWAYS if repeats is Repeats.ON_REQUEST and (is_strict or call.card.is_serial()) else repeats

    def explain(self, ledger: Ledger, comparison: Comparison) -> str | None:
        call, first, moved = comparison.call, comparison.first, comparison.second
        name, module = call.operator.name, comparison.module
        repeats = self.repeats_of(call)
        difference: dict[str, Any] = {"name": name, "module": module, "repeatable": repeats is Repeats.ALWAYS}
        try:
            if not has_room_to_settle(call, first):
                raise torch.OutOfMemoryError
            overlaps = call.reads_what_it_wrote()
            if overlaps:
                first = call.run()  # the job's result cannot be judged, but the card still can
            outcome = settle(call, repeats, first, moved.in_order(), moved.fraction)
        except Exception:
            if is_suspect(call, repeats, first, moved):
                ledger.differences.append(difference | {"settled": "unfinished"})
            self.unrollable.add(call.layout)
            raise
        if outcome is Harmless.ORDER:
            self.unrollable.add(call.layout)
            ledger.note(f"Some calls of {name} round otherwise when their operands are rolled, and ran without that.")
        if outcome is Harmless.BY_DESIGN and repeats is Repeats.ROUGHLY:
            self.varying.add(name)  # each call would take all the further runs again
        if isinstance(outcome, Votes):
            outcome.in_job &= not overlaps
            self.record(
                ledger, call, outcome, difference | {"repeatable": repeats in (Repeats.ALWAYS, Repeats.ON_REQUEST)}
            )
            return BY_DESIGN if outcome.is_only_rounding else None
        if overlaps:
            return OVERLAPS
        is_verified = outcome is Harmless.SAME or (outcome is Harmless.ORDER and repeats is not Repeats.ON_REQUEST)
        return None if is_verified else BY_DESIGN

    def record(self, ledger: Ledger, call: Call, votes: Votes, difference: dict[str, Any]) -> None:
        difference["settled"] = "varied-once" if votes.is_only_rounding else "wrong"
        difference |= {
            name: getattr(votes, name) for name in ("in_job", "runs", "wrong_runs", "wrong_elements", "elements")
        }
        ledger.differences.append(difference)
        if votes.is_only_rounding:
            self.varying.add(call.operator.name)
        elif ledger.count_wrong() == 1:
            # At once, since the job may crash or hang before the block ends.
            log.error("On %s, runs of %s differ: %s", call.card.device, call.operator.name, votes.elements)
            if self.options.save:  # settling has left room for the copies
                try:
                    difference["script"] = str(save_call(call, self.options.save))
                except (OSError, RuntimeError) as error:
                    ledger.note(f"The wrong call's inputs could not be saved: {error}")
