"""Under a dispatch mode, PyTorch turns off autocast and lazy conjugates for the operators that an operator calls."""

from collections.abc import Iterator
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
