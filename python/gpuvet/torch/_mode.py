"""The dispatch mode that runs each of the job's operators a second time."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack, _pop_mode_temporarily

from ._call import Call
from ._card import Card, Timing
from ._checker import BY_DESIGN, HAD_FAILED, NO_ROOM, Checker, has_failed_enough
from ._compiler import never_compiled
from ._dispatch import dispatch_of_job, lazy_conjugates, with_tensors_for_numbers
from ._gradients import wrap_backward
from ._ledger import Ledger
from ._modules import ModuleNames
from ._operators import Operator, operator_of
from ._options import Options, is_named
from ._room import fit_before_run
from ._settings import is_deterministic
from ._tensors import is_plain, tensors_in

OTHER_FORMULA = "PyTorch would then take another formula for it"


def is_compiler_tracing() -> bool:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None


class VerifyingMode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True
    may_defer = True

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.checker = Checker(options, self.may_defer)
        self.ledgers: dict[Any, Ledger] = {}  # by device
        self.modules = ModuleNames()
        self.lock = threading.RLock()  # autograd has a thread for each card, and determinism is set for them all

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Otherwise torch.compile would fall back to eager kernels, and the job would get other bits."""
        return True

    def __enter__(self) -> Any:
        self.modules = ModuleNames()
        wrap_backward(VerifyingMode)
        return super().__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: Any) -> None:
        super().__exit__(kind, error, trace)
        if error is None:
            self.catch_up()
        elif isinstance(error, Exception):
            with suppress(RuntimeError):  # the job's error may have been the end of the card's context
                self.catch_up()

    def catch_up(self) -> bool:
        """Reads the deferred comparisons, which frees their memory. Returns whether there were any."""
        with self.lock:
            behind = [one for one in self.ledgers.values() if one.backlog.waiting and not one.card.is_capturing()]
            if not behind or is_compiler_tracing():
                return False
            for ledger in behind:
                self.checker.catch_up(ledger)
            return True

    def catch_up_within_block(self) -> None:
        """For the job's own code, where the mode would otherwise take the further runs for the job's."""
        with ExitStack() as lifted:
            while self in _get_current_dispatch_mode_stack():
                lifted.enter_context(_pop_mode_temporarily())
            self.catch_up()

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

    @never_compiled
    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if isinstance(function, torch._ops.HigherOrderOperator):
            self.catch_up()
            device = self.device_of(tensors_in(args), {})
            if device is None:
                return function(*args, **kwargs)
            return self.leave_out(self.ledger_for(device), function, args, kwargs, "it runs a function of the job's")
        operator = operator_of(function, is_deterministic())
        try:
            if operator.is_view and not types:
                return function(*args, **kwargs)
            if not operator.may_overtake:
                self.catch_up()
            return self.dispatch_as_job(function, operator, types, args, kwargs)
        except torch.OutOfMemoryError:
            if not (operator.may_overtake and self.catch_up()):
                raise
        except RuntimeError:
            if (mended := with_tensors_for_numbers(function, args)) is None:
                raise
            args = mended
        return self.dispatch_as_job(function, operator, types, args, kwargs)

    def dispatch_as_job(self, function: Any, operator: Operator, types: Any, args: Any, kwargs: Any) -> Any:
        subclasses = [one for one in types if one.__torch_dispatch__ is not torch._C._disabled_torch_dispatch_impl]
        if subclasses and any(hasattr(one, "__tensor_flatten__") for one in subclasses):
            return NotImplemented  # a DTensor or its like, whose operators on plain tensors come here next
        tensors = tensors_in((*args, *kwargs.values()) if kwargs else args)
        if operator.is_composite or not (operator.stem or operator.is_ignored):
            keys = dispatch_of_job(function)
        elif any(map(Tensor.is_complex, tensors)):
            keys = lazy_conjugates()
        else:
            return self.dispatch(function, operator, bool(subclasses), tensors, args, kwargs)
        with keys:
            return self.dispatch(function, operator, bool(subclasses), tensors, args, kwargs)

    def dispatch(
        self, function: Any, operator: Operator, has_subclasses: bool, tensors: list[Tensor], args: Any, kwargs: Any
    ) -> Any:
        if operator.is_ignored:
            return self.pass_on(function, args, kwargs)
        device = self.device_of(tensors, kwargs)
        is_transfer = operator.stem == "copy" and tensors[0].device != tensors[-1].device
        if device is None or is_transfer or is_compiler_tracing():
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
                if operator.is_random:
                    self.catch_up()  # its generators are not saved, so it could not be tried again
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
        if operator.name in self.checker.varying:
            return BY_DESIGN
        return HAD_FAILED if has_failed_enough(ledger) else None

    def pass_on(self, function: Any, args: Any, kwargs: Any) -> Any:
        for ledger in list(self.ledgers.values()):
            ledger.card.forget_free_bytes()
        return function(*args, **kwargs)

    def leave_out(self, ledger: Ledger, function: Any, args: Any, kwargs: Any, reason: str) -> Any:
        timing = ledger.start_timing()
        result = self.pass_on(function, args, kwargs)
        ledger.add(str(function).removesuffix(".default"), reason, timing)
        self.modules.current()
        return result

    def begin_unseen(self, name: str, gradients: Sequence[Any]) -> Callable[[], None]:
        """Lists a node of the backward pass that runs without the mode. Returns what to call at its end."""
        device = self.device_of(tensors_in(gradients), {})
        if device is None:
            return lambda: None
        ledger = self.ledger_for(device)
        self.catch_up()
        ledger.card.forget_free_bytes()
        return partial(ledger.add, name, OTHER_FORMULA, ledger.start_timing())

    def run_twice(self, ledger: Ledger, call: Call, args: Any, kwargs: Any) -> Any:
        try:
            has_room = fit_before_run(call, self.options.memory, self.checker.random)
            if has_room:
                call.remember()
        except torch.OutOfMemoryError:
            has_room = False
        if not has_room:
            return self.leave_out(ledger, call.function, args, kwargs, NO_ROOM)
        if call.is_part:
            ledger.note(f"Only some tensors of {call.operator.name} fitted in memory. Each step takes others.")
        timing: Timing | None = ledger.timing_for(call.layout)
        try:
            result = call.run_as_job(args, kwargs)
        except torch.OutOfMemoryError:
            has_copies = call.before is not call.arguments and bool(call.operator.stem)
            if has_copies or any(one.backlog.waiting for one in self.ledgers.values()):
                call.rewind_generators()  # it will be tried again, here or once the backlog has made way
            if not has_copies:
                raise
            call.before = call.arguments  # the saved copies may have taken what it needs
            timing = None
        if timing is None:
            return self.leave_out(ledger, call.function, args, kwargs, NO_ROOM)
        timing.stop()
        self.checker.check(ledger, call, result, self.modules.current(), timing)
        return result
