"""Undoes what PyTorch changes in a call under a dispatch mode.

It turns off autocast and lazy conjugates for the operators that an operator calls, and gives some tensors as numbers.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch

Key = torch._C.DispatchKey
AUTOCAST_KEYS = (Key.AutocastCPU, Key.AutocastCUDA)
OTHER_KEYS = (Key.Conjugate, Key.Negative, Key.ZeroTensor, Key.PythonTLSSnapshot)


@contextmanager
def dispatch_of_job(function: Any) -> Iterator[None]:
    """Turns on again what the job had on. An operator with its own rule for autocast runs without it."""
    included, excluded = torch._C._dispatch_tls_local_include_set(), torch._C._dispatch_tls_local_exclude_set()
    with ExitStack() as stack:
        with suppress(RuntimeError):  # a call that Python dispatched has turned nothing off
            stack.enter_context(torch.overrides.enable_reentrant_dispatch())
        for key in (*AUTOCAST_KEYS, *OTHER_KEYS):
            has_rule = key in AUTOCAST_KEYS and torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), key)
            if not (has_rule or torch._C._dispatch_tls_is_dispatch_key_excluded(key)):
                excluded = excluded.remove(key)
        stack.enter_context(torch._C._ForceDispatchKeyGuard(included, excluded))
        yield


@contextmanager
def lazy_conjugates() -> Iterator[None]:
    """PyTorch's own kernels need only these. Autocast may have been off by the rule of an operator that calls them."""
    with torch._C._SetExcludeDispatchKeyGuard(Key.Conjugate, False):
        with torch._C._SetExcludeDispatchKeyGuard(Key.Negative, False):
            yield


def with_tensors_for_numbers(function: Any, args: Sequence[Any]) -> list[Any] | None:
    """torch.jit.trace keeps sizes in tensors, which reach a mode as numbers. Most operators refuse those at once.

    Returns nothing if that is not what the operator refused.
    """
    if torch._C._should_allow_numbers_as_tensors(function.overloadpacket.__name__):
        return None
    mended = list(args)
    for place, (value, declared) in enumerate(zip(args, function._schema.arguments)):
        if isinstance(value, (int, float)) and isinstance(declared.type, torch.TensorType):
            mended[place] = torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None, device="cpu")
    return mended if any(new is not old for new, old in zip(mended, args)) else None
