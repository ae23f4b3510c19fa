"""Tells a defect from rounding, where the order of a sum goes by the position, as in a product's last tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from ._call import Call, MovedRun
from ._moves import Arguments
from ._tensors import blank_like, differing, without_broadcast

SCALES = (2.0**-12, 2.0**12)
SAFE_MAGNITUDE = 2.0**60  # within this factor of 1, those scales neither overflow nor underflow
EXACT_TERMS = 128  # a sum of this many ones is exact in any order, even in bf16
PIECE_ELEMENTS = 1 << 18  # work on this many takes a few MiB


def is_rounded(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


def widened(tensor: Tensor) -> Tensor:
    return tensor if tensor.is_complex() or tensor.dtype == torch.float64 else tensor.float()


def tolerance_of(tensor: Tensor) -> float:
    """Half of the digits, which is far more than any other order of adding changes."""
    return float(max(torch.finfo(tensor.dtype).eps, 2.0**-23) ** 0.5)


def largest_in(tensor: Tensor) -> float:
    """The largest finite magnitude."""
    return float(widened(tensor).abs().nan_to_num(0, 0, 0).max())


def exceeds_rounding(first: Tensor, second: Tensor, sources: Sequence[Tensor]) -> bool:
    """By the largest magnitude among `sources`, since a small result may be the difference of large terms."""
    if not is_rounded(first):
        return False
    return exceeds_rounding_at(first, second, max(map(largest_in, sources)))


def exceeds_rounding_at(first: Tensor, second: Tensor, scale: float) -> bool:
    if scale > torch.finfo(first.dtype).max / 16:
        return False  # one order may overflow where another does not
    is_close = (widened(first) - widened(second)).abs() <= tolerance_of(first) * scale
    return bool((differing(first, second) & ~is_close).any())


def is_mostly_other(first: Tensor, moved: Tensor) -> bool:
    """One bad unit spoils a small part. A result that a roll changes all over does not follow the roll."""
    tolerance = tolerance_of(first) if first.is_floating_point() else 0
    other = ~torch.isclose(widened(first), widened(moved), rtol=tolerance, atol=0, equal_nan=True)
    return bool(2 * other.sum() > widened(first).count_nonzero() + 4)


def with_values(call: Call, names: Sequence[str], change: Callable[[Tensor], Tensor]) -> Arguments:
    """Those of the operands that the call has, with other values in the same layout."""
    changed = {}
    for name in names:
        if isinstance(operand := call.before.get(name), Tensor):
            changed[name] = blank_like(operand)
            without_broadcast(changed[name]).copy_(change(widened(without_broadcast(operand))))
    return changed


def operand_names(call: Call) -> list[str]:
    return [name for name in call.before if name != "out"]


def changes_with_scale(call: Call, first: Tensor, moved: Tensor) -> bool:
    """A power of two changes no rounding, and takes the data out of a defect's band of values."""
    assert call.move is not None
    operand = call.before[call.move.linear_in[0]]
    if any(one.dtype not in (torch.bfloat16, torch.float32, torch.float64) for one in (operand, first)):
        return False
    magnitude = first.abs()
    suspects = differing(first, moved) & (magnitude < SAFE_MAGNITUDE) & (magnitude > 1 / SAFE_MAGNITUDE)
    for scale in SCALES:
        [scaled] = call.with_arguments(with_values(call, call.move.linear_in, partial(torch.mul, other=scale))).run()
        if ((scaled / scale != first) & suspects).any():
            return True
    return False


def moves_exact_sums(call: Call, fraction: float) -> bool:
    """With operands whose sums are exact, no order of adding changes a bit."""
    assert call.move is not None
    if call.operator.stem not in ("mm", "addmm", "bmm", "baddbmm") or {"alpha", "beta"} & call.before.keys():
        return False
    signs = with_values(call, operand_names(call), lambda one: one.nan_to_num().sign())
    left = without_broadcast(signs[call.move.linear_in[0]])
    if left.shape[-1] != signs[call.move.linear_in[0]].shape[-1]:
        return False
    left.mul_(torch.arange(left.shape[-1], device=left.device) % -(-left.shape[-1] // EXACT_TERMS) == 0)
    exact = call.with_arguments(signs)
    return bool((exact.run()[0] != exact.run_moved(fraction)[0]).any())


def exceeds_bound(call: Call, first: Tensor, moved: Tensor) -> bool:
    """The rounding errors of a sum are bounded by the sum of its terms' magnitudes."""
    if not first.is_floating_point():
        return True
    if {"alpha", "beta"} & call.before.keys():
        return False
    [magnitudes] = call.with_arguments(with_values(call, operand_names(call), torch.abs)).run()
    largest = widened(magnitudes).nan_to_num(torch.inf, torch.inf)
    if call.operator.stem == "convolution":
        largest = largest.max()  # Winograd's and Fourier's transforms spread the error
    is_close = (widened(first) - widened(moved)).abs() <= tolerance_of(first) * largest + torch.finfo(first.dtype).tiny
    return bool((differing(first, moved) & ~is_close & (largest < torch.finfo(first.dtype).max / 2)).any())


def pieces_of(tensor: Tensor) -> Iterator[Tensor]:
    """Views, which are cut alike for tensors of one shape."""
    if tensor.numel() > PIECE_ELEMENTS:
        for half in tensor.chunk(2, max(range(tensor.dim()), key=tensor.size)):
            yield from pieces_of(half)
    elif tensor.numel() > 0:
        yield tensor


def largest_by_pieces(tensor: Tensor) -> float:
    return max(map(largest_in, pieces_of(tensor)), default=0)


def largest_term(call: Call) -> float:
    """Of the sums that a call makes. They may cancel, and leave a result that is all rounding."""
    largest = {
        name: largest_by_pieces(one)
        for name in operand_names(call)
        if isinstance(one := call.before[name], Tensor) and is_rounded(one)
    }
    if not (call.operator.is_product or call.operator.stem == "convolution"):
        return max(largest.values(), default=0)
    added = largest.pop("self" if "add" in call.operator.stem else "bias", 0)
    return max(added, math.prod(largest.values()))


def is_far_apart(call: Call, first: Sequence[Tensor], moved: MovedRun) -> bool:
    """Whether two runs differ beyond rounding. It takes no further run, and hardly any memory."""
    term = largest_term(call)
    for one, (other, dim) in zip(first, moved.results):
        pairs = MovedRun([(other, dim)], moved.fraction).pairs_with([one])
        if not pairs:
            return True
        scale = max(term, min(largest_by_pieces(one), largest_by_pieces(other)))  # a wrong element may be huge
        for pair in pairs:
            for own, second in zip(*(pieces_of(words.view(one.dtype)) for words in pair)):
                if exceeds_rounding_at(own, second, scale) if is_rounded(one) else not torch.equal(own, second):
                    return True
    return False
