"""Keeps torch.compile from tracing this package, as it does any Python that runs within a compiled function.

These calls do not import the compiler, which takes seconds, and they add nothing to a call of the function.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

Function = TypeVar("Function", bound=Callable[..., Any])


def never_compiled(function: Function, *, with_callees: bool = True) -> Function:
    frames = torch._C._dynamo.eval_frame
    actions = frames._FrameAction
    strategy = frames._FrameExecStrategy(actions.SKIP, actions.SKIP if with_callees else actions.DEFAULT)
    frames.set_code_exec_strategy(function.__code__, strategy)
    return function
