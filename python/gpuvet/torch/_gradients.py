"""A few gradients have a second formula, which PyTorch takes under any dispatch mode, and which rounds otherwise.

It chooses before the mode sees an operator, so the mode is lifted for those nodes of the backward pass.
"""

import functools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch.utils._python_dispatch import _get_current_dispatch_mode, _pop_mode, _push_mode

from ._compiler import never_compiled

NODES_WITH_TWO_FORMULAS = frozenset({"ProdBackward0", "ProdBackward1", "CumprodBackward0", "MaskedFillBackward1"})


def nodes_behind(outputs: Sequence[Any]) -> Iterator[Any]:
    """`outputs` are tensors, or edges of the graph."""
    waiting = [one.grad_fn if isinstance(one, torch.Tensor) else one.node for one in outputs]
    seen = {None}
    while waiting:
        node = waiting.pop()
        if node not in seen:
            seen.add(node)
            yield node
            waiting += [edge[0] for edge in node.next_functions]


def has_two_formulas(node: Any) -> bool:
    """It is the gradient of the last operand that has them, which of masked_fill is the value."""
    return node.name() in NODES_WITH_TWO_FORMULAS and node.next_functions[-1][0] is not None


def recompute_checkpoint(node: Any) -> None:
    """A checkpoint runs its region again when the first of its tensors is unpacked, and the mode must see that.

    Each can be unpacked only once. So this asks for one that was never saved, which is refused after the region has run.
    """
    for saved in (getattr(node, name) for name in dir(node) if name.startswith("_raw_saved_")):
        if getattr(saved.unpack_hook, "__module__", None) == "torch.utils.checkpoint":
            with suppress(AssertionError):
                saved.unpack_hook(type(saved.data)())


def run_unseen(node: Any, mode: Any, hooks: ExitStack) -> None:
    """If the node raises, autograd itself puts the thread's modes back."""
    name = node.name()
    ends: list[Any] = []

    @never_compiled
    def before(gradients: Sequence[Any]) -> None:
        if _get_current_dispatch_mode() is mode:
            recompute_checkpoint(node)
            _pop_mode()
            ends.append(mode.begin_unseen(name, gradients))

    @never_compiled
    def after(*gradients: Any) -> None:
        if ends:
            _push_mode(mode)
            ends.pop()()

    hooks.enter_context(node.register_prehook(before))
    hooks.enter_context(node.register_hook(after))


@never_compiled
def hook_nodes(outputs: Sequence[Any], mode_type: type, hooks: ExitStack) -> None:
    mode = _get_current_dispatch_mode()
    if isinstance(mode, mode_type):
        for node in filter(has_two_formulas, nodes_behind(outputs)):
            run_unseen(node, mode, hooks)


@functools.cache
def wrap_backward(mode_type: type) -> None:
    """PyTorch has no hook for the start of a backward pass. Outside such a mode, the wrapper only passes the call on."""
    run_backward = torch.autograd._engine_run_backward

    @functools.wraps(run_backward)
    def wrapper(outputs: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as hooks:
            hook_nodes(outputs, mode_type, hooks)
            return run_backward(outputs, *args, **kwargs)

    # The job's own hooks and gradients are compiled as they would be without it.
    torch.autograd._engine_run_backward = never_compiled(wrapper, with_callees=False)
