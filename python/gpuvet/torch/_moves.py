"""How a call's operands are rolled, so that other compute units get each part of its work.

Rolling the rows of a product rolls the rows of its result, and changes nothing else. Each rule here finds such a
dimension for one family of operators. A call that has none is moved by Card.launch_displaced alone.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from ._card import Card
from ._operators import ATTENTION, Operator, names
from ._tensors import Pair, copy_of, flat, is_dense, overlaps_itself, pairs_across_roll, roll, swapped, tensors_in

Arguments = dict[str, Any]
MEMORY_ORDER = 1000  # stands for a dimension: all of a dense tensor's elements
# A larger tensor takes many waves of blocks, which a GPU places as units come free, and so anew in each run.
MOST_ROLLED_ELEMENTS = 1 << 22
# Rows of a multiple of this many elements are all aligned alike, and so are added up in one order.
ALIGNED_ROW = 16
# A side this long has several of the largest tiles, so that a roll along it takes every element to another tile.
LONG_SIDE = 1024


@dataclass(frozen=True)
class Move:
    inputs: dict[str, int]  # the dimension that is rolled, by the argument's name
    outputs: Sequence[int | None]  # the last goes for any more; None for a result that sums over that dimension
    is_exact: bool  # whether the order of every sum is sure to stay
    is_enough: bool = True  # or else a block may keep most of its data, and the launch is displaced too
    linear_in: tuple[str, ...] = ()  # of a product: doubling these doubles its result
    rotates_lists: bool = False

    def output_dim(self, place: int) -> int | None:
        return self.outputs[min(place, len(self.outputs) - 1)]


ROTATION = Move({}, [], is_exact=True, is_enough=False, rotates_lists=True)


def shift_for(size: int, fraction: float) -> int:
    """No multiple of a tile. Along a long side it is one of 4, so that whole words of 8 bytes move."""
    step = 4 if size >= LONG_SIDE else 1
    return min((int(size * fraction) // step | 1) * step, size - 1)


def tail_elements(tensor: Tensor) -> int:
    """Elementwise kernels have other code for the last elements, which may round otherwise. Those stay in place."""
    return 4096 if tensor.is_cuda else 64


def is_worth_rolling(tensor: Tensor) -> bool:
    return bool(2 * tail_elements(tensor) <= tensor.numel() <= MOST_ROLLED_ELEMENTS)


def cuts_for(tensor: Tensor, dim: int, fraction: float) -> list[int]:
    """The sizes of the two parts that change places, and of one that stays, if there is one."""
    if dim != MEMORY_ORDER:
        size = tensor.shape[dim]
        shift = shift_for(size, fraction)
        return [size - shift, shift]
    block = tail_elements(tensor)
    blocks, tail = divmod(tensor.numel(), block)
    shift = block * shift_for(blocks, fraction) if tensor.is_cuda else shift_for(blocks * block, fraction)
    return [blocks * block - shift, shift, *([tail] if tail else [])]


def rolled(tensor: Tensor, dim: int, fraction: float, *, is_back: bool = False) -> Tensor:
    """A copy with the same layout."""
    if dim == MEMORY_ORDER and not is_worth_rolling(tensor):
        return copy_of(tensor)
    sizes = cuts_for(tensor, dim, fraction)
    sizes = swapped(sizes) if is_back else sizes
    if dim != MEMORY_ORDER:
        return roll(tensor, dim, sizes)
    return roll(flat(tensor), 0, sizes).as_strided(tensor.shape, tensor.stride())


def pairs_across(first: Tensor, second: Tensor, dim: int, fraction: float) -> list[Pair]:
    """The parts that must be equal if `second` is rolled(first, dim, fraction)."""
    if dim != MEMORY_ORDER:
        return pairs_across_roll(first, second, dim, cuts_for(first, dim, fraction))
    if not is_worth_rolling(first):
        return [(first, second)]
    if first.stride() != second.stride():
        return [(first, rolled(second, dim, fraction, is_back=True))]
    return pairs_across_roll(flat(first), flat(second), 0, cuts_for(first, dim, fraction))


def along(arguments: Arguments, dim: int, size: int, *wanted: str) -> dict[str, int]:
    """Those of the arguments that have that dimension, and are not broadcast along it. It counts from the end."""
    present = {name: arguments[name] for name in wanted if isinstance(arguments.get(name), Tensor)}
    return {name: dim for name, one in present.items() if one.dim() >= -dim and one.shape[dim] == size}


def move_product(operator: Operator, arguments: Arguments, card: Card) -> Move | None:
    factors = [name for name in ("self", "mat1", "batch1", "mat2", "batch2") if name in arguments]
    *added, left, right = factors
    *batch, rows, _ = arguments[left].shape
    columns = arguments[right].shape[-1]
    if operator.stem == "_scaled_mm":
        scale = arguments["scale_a"]
        if scale.numel() != 1 and scale.shape != (rows, 1):
            return None
        return Move({left: -2, **along(arguments, -2, rows, "scale_a")}, [-2], False, linear_in=(left, "bias"))
    if batch and batch[0] > 1:
        dim, size, moved = -3, batch[0], [left, right]
    else:
        # The shorter side has the smaller operand to copy, but it may lie within one tile.
        is_by_rows = rows <= columns if min(rows, columns) >= 2 * LONG_SIDE else rows >= columns
        dim, size, moved = (-2, rows, [left]) if is_by_rows else (-1, columns, [right])
    return Move(along(arguments, dim, size, *added, *moved), [dim], False, linear_in=(left, *added))


def move_convolution(operator: Operator, arguments: Arguments, card: Card) -> Move | None:
    return Move({"input": 0}, [0], False, linear_in=("input", "bias"))


def move_attention(operator: Operator, arguments: Arguments, card: Card) -> Move | None:
    query, key = arguments["query"], arguments["key"]
    if arguments.get("dropout_p") or not operator.stem.startswith("_scaled") or query.dim() != 4:
        return None  # dropout's mask goes by the position
    dim = 0 if query.shape[0] > 1 else 1
    if key.shape[dim] != query.shape[dim]:
        return None
    wanted = ("query", "key", "value", "grad_out", "grad_out_", "out", "logsumexp")
    inputs = {name: dim for name in wanted if name in arguments}
    inputs |= along(arguments, dim - 4, query.shape[dim], "attn_bias", "attn_mask")
    # A vendor's kernel may split the sums of some heads, to fill the card.
    is_own = not torch.version.hip and "cudnn" not in operator.stem and "backward" not in operator.stem
    is_exact = is_own if card.is_gpu else card.is_serial()
    return Move(inputs, [dim], is_exact and query.shape[-1] % ALIGNED_ROW == 0)


def move_rows(operator: Operator, arguments: Arguments, card: Card) -> Move | None:
    """Norms, softmax, and sums over the last dimension."""
    wanted = ("self", "input", "grad_out", "grad_output", "output", "mean", "rstd")
    inputs = [name for name in wanted if name in arguments]
    rows = arguments[inputs[0]]
    if "normalized_shape" in arguments:
        leading = rows.dim() - len(arguments["normalized_shape"])
    else:
        leading = rows.dim() - 1
        if arguments.get("dim") not in (-1, leading, [-1], [leading]) or not rows.is_contiguous():
            return None
    if leading < 1 or (card.is_gpu and rows.shape[-1] % ALIGNED_ROW != 0):
        return None
    dim = max(range(leading), key=rows.size)
    if any(arguments[name].shape[:leading] != rows.shape[:leading] for name in inputs):
        return None
    outputs = [dim, None] if "norm_backward" in operator.stem else [dim]
    return Move(dict.fromkeys(inputs, dim), outputs, card.is_gpu or card.is_serial())


def move_scatter(operator: Operator, arguments: Arguments, card: Card) -> Move | None:
    """Columns are rolled, so that each element still gets the same terms in the same order."""
    if operator.stem == "embedding_dense_backward":
        return Move({"grad_output": -1}, [-1], card.is_serial(), is_enough=False)
    target = arguments["self"]
    if "indices" in arguments:
        indices = arguments["indices"]
        is_last_free = len(indices) < target.dim() and all(one is None or one.dim() == 1 for one in indices)
        moved = ["self", "values"]
    else:
        is_last_free = target.dim() > 1 and arguments["dim"] % target.dim() < target.dim() - 1
        moved = ["self", "source"] if "source" in arguments else ["self", "index", "src"]
    inputs = along(arguments, -1, target.shape[-1], *moved) if is_last_free else {}
    if len(inputs) < len(moved):
        return None
    return Move(inputs, [-1], card.is_serial() and "alpha" not in arguments, is_enough=False)


def move_elements(operator: Operator, arguments: Arguments, results: Sequence[Tensor], card: Card) -> Move | None:
    if operator.is_random:
        return None
    if not any(map(is_worth_rolling, results)):
        return None
    operands = {name: tensors_in([value]) for name, value in arguments.items()}
    operands = {name: tensors for name, tensors in operands.items() if any(one.numel() != 1 for one in tensors)}
    if not operands:
        return None
    layouts = [[(one.shape, one.stride()) for one in tensors] for tensors in operands.values()]
    if any(layout != layouts[0] for layout in layouts) or not all(map(is_dense, next(iter(operands.values())))):
        return None
    if "memory_format" in arguments or not {(one.shape, one.stride()) for one in results} <= set(layouts[0]):
        return None
    return Move(dict.fromkeys(operands, MEMORY_ORDER), [MEMORY_ORDER], card.is_gpu or card.is_serial())


Rule = Callable[[Operator, Arguments, Card], Move | None]
RULES: tuple[tuple[Any, Rule], ...] = (
    (names("mm addmm bmm baddbmm _scaled_mm"), move_product),
    (names("convolution"), move_convolution),
    (ATTENTION, move_attention),
    (names("native_layer_norm* _fused_rms_norm* _softmax* _log_softmax* _safe_softmax sum mean"), move_rows),
    (names("scatter scatter_add index_add index_put _index_put_impl embedding_dense_backward"), move_scatter),
)


@functools.cache
def rule_for(stem: str) -> Rule | None:
    return next((rule for pattern, rule in RULES if pattern.match(stem)), None)


def move_for(operator: Operator, arguments: Arguments, results: Sequence[Tensor], card: Card) -> Move | None:
    if any(map(Tensor.is_complex, results)):
        return None  # compilers fuse the parts of a complex product differently from one lane to the next
    if operator.takes_lists:
        # On a GPU one launch does the whole list. The processor has a loop for each tensor.
        elements = (
            move_elements(operator, arguments, results, card) if operator.is_elementwise and not card.is_gpu else None
        )
        return replace(elements, is_enough=False, rotates_lists=True) if elements else ROTATION
    if operator.is_elementwise:
        return move_elements(operator, arguments, results, card)
    rule = rule_for(operator.stem)
    move = rule(operator, arguments, card) if rule else None
    if move is None or not move.inputs:
        return None
    for name, dim in move.inputs.items():
        tensor = arguments[name]
        if tensor.numel() == 0 or tensor.shape[dim] < 2 or overlaps_itself(tensor):
            return None
    return move
