"""The dispatch mode that runs each of the job's operators a second time."""

import fnmatch
import logging
import random
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from ._call import Call, MovedRun
from ._card import Card, is_deterministic
from ._dispatch import dispatch_of_job, lazy_conjugates, with_tensors_for_numbers
from ._gradients import wrap_backward
from ._ledger import Ledger, Timing
from ._modules import ModuleNames
from ._moves import move_for
from ._operators import Operator, Repeats, operator_of
from ._reproducer import save_call
from ._room import fit_before_run, fit_second_run, has_room_to_settle
from ._settle import Harmless, Votes, settle
from ._tensors import tensors_in

MOST_WRONG_CALLS = 8
NO_ROOM = "it did not fit in memory"
BY_DESIGN = "it is not repeatable"
OVERLAPS = "its operands overlap"
OTHER_FORMULA = "PyTorch would then take another formula for it"
log = logging.getLogger("gpuvet")


@dataclass(frozen=True)
class Options:
    device: Any  # without an index, every card of its type
    memory: int | None = None
    skip: Sequence[str] = ()
    repeatable: Sequence[str] = ()
    save: Path | None = None


def is_named(operator: Operator, patterns: Sequence[str]) -> bool:
    """A pattern need not name the overload, as `Tensor` in aten.add.Tensor."""
    return bool(patterns) and any(fnmatch.fnmatchcase(f"{operator.name}.", f"{pattern}.*") for pattern in patterns)


def is_plain(tensor: Tensor) -> bool:
    return tensor.layout is torch.strided and not (
        tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor()
    )


def layout_of(call: Call) -> tuple[Any, ...]:
    return call.operator.name, *[(one.shape, one.stride(), one.dtype) for one in tensors_in(call.arguments.values())]


class VerifyingMode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.ledgers: dict[Any, Ledger] = {}  # by device
        self.modules = ModuleNames()
        self.random = random.Random()  # not the job's
        self.lock = threading.RLock()  # autograd has a thread for each card, and determinism is set for them all
        self.unrollable: set[tuple[Any, ...]] = set()
        self.varying: set[str] = set()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Otherwise torch.compile would fall back to eager kernels, and the job would get other bits."""
        return True

    def __enter__(self) -> Any:
        self.modules = ModuleNames()
        wrap_backward(VerifyingMode)
        return super().__enter__()

    def ledger_for(self, device: Any) -> Ledger:
        if (ledger := self.ledgers.get(device)) is None:
            card = Card(device)
            return self.ledgers.setdefault(card.device, Ledger(card))
        return ledger

    def device_of(self, tensors: Sequence[Tensor], kwargs: dict[str, Any]) -> Any:
        """Nothing for a copy between devices, or for work on one that is not verified."""
        wanted = self.options.device
        for tensor in tensors:
            device = tensor.device
            if device.type == wanted.type:
                is_wanted = wanted.index is None or wanted.index == device.index
                return device if is_wanted and (kwargs.get("device") or device) == device else None
        return None

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if isinstance(function, torch._ops.HigherOrderOperator):
            device = self.device_of(tensors_in(args), {})
            if device is None:
                return function(*args, **kwargs)
            return self.leave_out(self.ledger_for(device), function, args, kwargs, "it runs a function of the job's")
        try:
            return self.dispatch_as_job(function, types, args, kwargs)
        except RuntimeError:
            if (mended := with_tensors_for_numbers(function, args)) is None:
                raise
        return self.dispatch_as_job(function, types, mended, kwargs)

    def dispatch_as_job(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        operator = operator_of(function, is_deterministic())
        if operator.is_view and not types:
            return function(*args, **kwargs)
        subclasses = [one for one in types if one.__torch_dispatch__ is not torch._C._disabled_torch_dispatch_impl]
        if subclasses and any(hasattr(one, "__tensor_flatten__") for one in subclasses):
            return NotImplemented  # a DTensor or its like, whose operators on plain tensors come here next
        if operator.is_composite or not (operator.stem or operator.is_ignored):
            keys = dispatch_of_job(function)
        elif any(map(Tensor.is_complex, tensors_in(args))):
            keys = lazy_conjugates()
        else:
            return self.dispatch(function, operator, bool(subclasses), args, kwargs)
        with keys:
            return self.dispatch(function, operator, bool(subclasses), args, kwargs)

    def dispatch(self, function: Any, operator: Operator, has_subclasses: bool, args: Any, kwargs: Any) -> Any:
        if operator.is_ignored:
            return self.pass_on(function, args, kwargs)
        tensors = tensors_in((*args, *kwargs.values()))
        device = self.device_of(tensors, kwargs)
        is_traced = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None
        if device is None or is_traced or (operator.stem == "copy" and tensors[0].device != tensors[-1].device):
            return self.pass_on(function, args, kwargs)
        if operator.is_composite and not has_subclasses:
            TorchDispatchMode.__enter__(self)
            try:
                return function._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
            finally:
                TorchDispatchMode.__exit__(self, None, None, None)
        with self.lock:
            ledger = self.ledger_for(device)
            reason = self.reason_to_leave_out(operator, ledger, not has_subclasses and all(map(is_plain, tensors)))
            if reason:
                return self.leave_out(ledger, function, args, kwargs, reason)
            return self.run_twice(ledger, Call(function, operator, args, kwargs, ledger.card), args, kwargs)

    def reason_to_leave_out(self, operator: Operator, ledger: Ledger, has_plain_tensors: bool) -> str | None:
        if ledger.card.is_capturing():
            return "a CUDA graph was capturing it"
        if is_named(operator, self.options.skip):
            return "`skip` names it"
        if operator.is_stateful:
            return "a second run would change its state"
        if not has_plain_tensors:
            return "its tensors are sparse, or of another special kind"
        if operator.name in self.varying:
            return BY_DESIGN
        return "the card had already failed" if ledger.count_wrong() >= MOST_WRONG_CALLS else None

    def pass_on(self, function: Any, args: Any, kwargs: Any) -> Any:
        for ledger in list(self.ledgers.values()):
            ledger.card.forget_free_bytes()
        return function(*args, **kwargs)

    def leave_out(self, ledger: Ledger, function: Any, args: Any, kwargs: Any, reason: str) -> Any:
        timing = ledger.start_timing()
        result = self.pass_on(function, args, kwargs)
        ledger.add(str(function).removesuffix(".default"), reason, timing)
        self.modules.remember()
        return result

    def begin_unseen(self, name: str, gradients: Sequence[Any]) -> Callable[[], None]:
        """Lists a node of the backward pass that runs without the mode. Returns what to call at its end."""
        device = self.device_of(tensors_in(gradients), {})
        if device is None:
            return lambda: None
        ledger = self.ledger_for(device)
        ledger.card.forget_free_bytes()
        return partial(ledger.add, name, OTHER_FORMULA, ledger.start_timing())

    def run_twice(self, ledger: Ledger, call: Call, args: Any, kwargs: Any) -> Any:
        try:
            has_room = fit_before_run(call, self.options.memory, self.random)
            if has_room:
                call.remember()
        except torch.OutOfMemoryError:
            has_room = False
        if not has_room:
            return self.leave_out(ledger, call.function, args, kwargs, NO_ROOM)
        if call.is_part:
            ledger.note(f"Only some tensors of {call.operator.name} fitted in memory. Each step takes others.")
        timing: Timing | None = ledger.timing_for(layout_of(call))
        try:
            result = call.run_as_job(args, kwargs)
        except torch.OutOfMemoryError:
            if call.before is call.arguments or not call.operator.stem:
                raise
            call.before = call.arguments  # the saved copies may have taken what it needs
            timing = None
        if timing is None:
            return self.leave_out(ledger, call.function, args, kwargs, NO_ROOM)
        timing.stop()
        self.modules.remember()
        try:
            left_out = self.check(ledger, call, call.results_of_job(result))
        except torch.OutOfMemoryError:
            left_out = NO_ROOM
        except Exception as error:  # whatever a second run does, the job has its result
            log.debug("The second run of %s raised", call.operator.name, exc_info=True)
            left_out = f"its second run raised {type(error).__name__}"
        call.card.await_holders()
        ledger.add(call.operator.name, left_out, timing)
        return result

    def repeats_of(self, call: Call) -> Repeats:
        repeats = call.operator.repeats
        is_strict = is_deterministic()
        if is_named(call.operator, self.options.repeatable):
            return Repeats.ALWAYS
        if repeats is Repeats.UNKNOWN and is_strict:
            return Repeats.ROUGHLY
        return Repeats.ALWAYS if repeats is Repeats.ON_REQUEST and (is_strict or call.card.is_serial()) else repeats

    def check(self, ledger: Ledger, call: Call, first: list[Tensor]) -> str | None:
        """Returns why the call was not verified, if it was not."""
        if not first:
            return "it had no result"
        if not all(map(is_plain, first)):
            return "its results are sparse, or of another special kind"
        if call.random_states:
            call.forget_unused_generators()
        if not (self.unrollable and layout_of(call) in self.unrollable):
            call.move = move_for(call.operator, call.before, first, call.card)
        if not fit_second_run(call, first, self.options.memory):
            return NO_ROOM
        moved = call.start_moved(self.random.uniform(0.3, 0.7))
        if moved.matches(first):
            if call.operator.unrepeatable_part:
                ledger.note(f"Of {call.operator.name}, {call.operator.unrepeatable_part}, and was not verified.")
            return None
        return self.explain(ledger, call, first, moved)

    def explain(self, ledger: Ledger, call: Call, first: list[Tensor], moved: MovedRun) -> str | None:
        name, module = call.operator.name, self.modules.current()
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
            if repeats is Repeats.ALWAYS and (call.move is None or call.move.is_exact):
                ledger.differences.append(difference | {"settled": "unfinished"})
            self.unrollable.add(layout_of(call))
            raise
        if outcome is Harmless.ORDER:
            self.unrollable.add(layout_of(call))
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
