"""Exact copies, rolls, comparisons and digests of tensors, all on the tensors' own device."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

Pair = tuple[Tensor, Tensor]
INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
ALIGNMENT_BYTES = 256  # libraries choose their kernels by an address's alignment, up to this
JOINED_ELEMENTS = 1 << 16
SHORTEST_COPIED_LIST = 4  # for which one launch is quicker than one for each tensor
DIGEST_CHUNK = 1 << 21
WORD_MASK = (1 << 64) - 1


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    """Among an operator's arguments or results, which hold lists only one level deep."""
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += [item for item in value if isinstance(item, Tensor)]
    return found


def is_plain(tensor: Tensor) -> bool:
    return tensor.layout is torch.strided and not (
        tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor()
    )


def have_same_shapes(firsts: Sequence[Tensor], seconds: Sequence[Tensor]) -> bool:
    return [one.shape for one in firsts] == [one.shape for one in seconds]


def span_of(tensor: Tensor) -> int:
    """The elements from its first to its last, with those that its strides skip."""
    if tensor.is_contiguous():
        return int(tensor.numel())
    return int(1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride())))


def span_bytes(tensor: Tensor) -> int:
    return int(tensor.nbytes if tensor.is_contiguous() else span_of(tensor) * tensor.element_size())


def bytes_of(tensors: Iterable[Tensor]) -> int:
    return sum(map(span_bytes, tensors))


def overlaps_itself(tensor: Tensor) -> bool:
    """In any other way than by broadcasting, as the result of unfold() does."""
    if tensor.is_contiguous():
        return False
    reach = 1
    for stride, size in sorted(zip(tensor.stride(), tensor.shape)):
        if size > 1 and 0 < stride < reach:
            return True
        reach += (size - 1) * stride
    return False


def share_elements(first: Tensor, second: Tensor) -> bool:
    """Views that only interleave, as the halves of each row do, share none."""
    starts = first.data_ptr(), second.data_ptr()
    ends = starts[0] + span_bytes(first), starts[1] + span_bytes(second)
    if max(starts) >= min(ends):
        return False
    marks = first.new_zeros(max(ends) - min(starts), dtype=torch.bool)

    def marks_of(tensor: Tensor) -> Tensor:
        size = tensor.element_size()
        strides = [stride * size for stride in tensor.stride()]
        return marks.as_strided((*tensor.shape, size), (*strides, 1), tensor.data_ptr() - min(starts))

    marks_of(first).fill_(True)
    return bool(marks_of(second).any())


def is_dense(tensor: Tensor) -> bool:
    if tensor.is_contiguous():
        return True
    return span_of(tensor) == tensor.numel() and 0 not in tensor.stride() and not overlaps_itself(tensor)


def flat(tensor: Tensor) -> Tensor:
    """All of its span, in the order of memory."""
    return tensor.as_strided((span_of(tensor),), (1,))


def bits(tensor: Tensor) -> Tensor:
    tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    return tensor.view(INTEGERS[tensor.element_size()])


def blank_like(tensor: Tensor) -> Tensor:
    """With the same strides and alignment, so that an operator takes the same path for it."""
    offset = tensor.data_ptr() % ALIGNMENT_BYTES // tensor.element_size()
    if offset == 0:
        return tensor.new_empty_strided(tensor.shape, tensor.stride())
    return tensor.new_empty(offset + span_of(tensor)).as_strided(tensor.shape, tensor.stride(), offset)


def is_like_new(tensor: Tensor) -> bool:
    """Whether PyTorch gives a clone of it the same strides and alignment."""
    return tensor.data_ptr() % ALIGNMENT_BYTES == 0 and is_dense(tensor)


def copy_of(tensor: Tensor) -> Tensor:
    if is_like_new(tensor):
        return tensor.clone()
    copy = blank_like(tensor)
    flat(copy).copy_(flat(tensor))
    return copy


def copies_of(tensors: Sequence[Tensor]) -> list[Tensor]:
    """An optimiser's lists take a few launches, and not one for each tensor."""
    if len(tensors) < SHORTEST_COPIED_LIST or not all(map(is_like_new, tensors)):
        return list(map(copy_of, tensors))
    copies = list(map(torch.empty_like, tensors))
    torch._foreach_copy_(copies, list(tensors))
    return copies


def without_broadcast(tensor: Tensor) -> Tensor:
    if 0 not in tensor.stride():
        return tensor
    return tensor.as_strided(
        [size if stride else 1 for size, stride in zip(tensor.shape, tensor.stride())], tensor.stride()
    )


def word_bytes(tensor: Tensor, dim: int, sizes: Sequence[int]) -> int:
    """The widest word that no cut of a dense tensor into slices of these sizes splits."""
    stride = tensor.stride(dim)
    elements = math.gcd(tensor.storage_offset(), stride * math.gcd(*sizes))
    return math.gcd(8, tensor.data_ptr(), elements * tensor.element_size())


def cut_in_words(tensor: Tensor, dim: int, sizes: Sequence[int], word: int) -> Sequence[Tensor]:
    """Of a dense tensor, as matrices in the order of memory. Kernels move wide words several times as fast."""
    stride = tensor.stride(dim)
    row = stride * tensor.shape[dim]
    words = tensor.as_strided((tensor.numel() // row, row), (row, 1)).view(INTEGERS[word])
    slice_bytes = stride * tensor.element_size()
    parts: Sequence[Tensor] = words.split_with_sizes([size * slice_bytes // word for size in sizes], 1)
    return parts


def roll(tensor: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """A copy with the same layout. It is cut along that dimension, and the first two parts change places."""
    if tensor.stride(dim) == 0:
        return copy_of(tensor)
    if is_like_new(tensor):
        front, back, *rest = cut_in_words(tensor, dim, sizes, word_bytes(tensor, dim, sizes))
        return torch.cat([back, front, *rest], 1).view(tensor.dtype).as_strided(tensor.shape, tensor.stride())
    front, back, *rest = without_broadcast(tensor).split_with_sizes(sizes, dim)
    copy = blank_like(tensor)
    for place, part in zip(without_broadcast(copy).split_with_sizes(swapped(sizes), dim), (back, front, *rest)):
        place.copy_(part)
    return copy


def swapped(parts: Sequence[Any]) -> list[Any]:
    return [parts[1], parts[0], *parts[2:]]


def pairs_across_roll(first: Tensor, second: Tensor, dim: int, sizes: Sequence[int]) -> list[Pair]:
    """The parts that must be equal if `second` is roll(first, dim, sizes). This saves rolling it back."""
    if first.stride() == second.stride() and is_dense(first):
        word = min(word_bytes(first, dim, sizes), word_bytes(second, dim, sizes))
        firsts, seconds = cut_in_words(first, dim, sizes, word), cut_in_words(second, dim, swapped(sizes), word)
    else:
        firsts, seconds = first.split_with_sizes(sizes, dim), second.split_with_sizes(swapped(sizes), dim)
    return list(zip(firsts, swapped(seconds)))


def widest_words(first: Tensor, second: Tensor) -> Pair:
    """Comparing eight bytes at a time writes an eighth of the flags."""
    if first.dtype is second.dtype is torch.int64:
        return first, second
    if first.stride() == second.stride() and is_dense(first):
        if (first.nbytes | first.data_ptr() | second.data_ptr()) % 8 == 0:
            return flat(first).view(torch.int64), flat(second).view(torch.int64)
    return bits(first), bits(second)


def joined_where_small(pairs: Sequence[Pair]) -> list[Pair]:
    """An optimiser's many small tensors would otherwise take a launch each."""
    joined = []
    small: dict[Any, list[Pair]] = {}
    for pair in pairs:
        if pair[0].numel() <= JOINED_ELEMENTS:
            small.setdefault(pair[0].dtype, []).append(pair)
        else:
            joined.append(pair)
    for alike in small.values():
        first, second = (torch._utils._flatten_dense_tensors(list(side)) for side in zip(*alike))
        joined.append((first, second))
    return joined


def any_differ(pairs: Sequence[Pair]) -> Tensor:
    """A flag on the device. The tensors of a pair have one shape."""
    flags = [torch.ne(*widest_words(*pair)) for pair in (joined_where_small(pairs) if len(pairs) > 4 else pairs)]
    return (flags[0] if len(flags) == 1 else torch._utils._flatten_dense_tensors(flags)).any()


def same_bits(pairs: Sequence[Pair]) -> bool:
    """Waits for the device, once."""
    return bool(torch.equal(*widest_words(*pairs[0]))) if len(pairs) == 1 else not any_differ(pairs)


def differing(first: Tensor, second: Tensor) -> Tensor:
    """Which elements differ. A NaN's other bits depend on the order of the operands, so any two NaNs are alike."""
    if first.is_complex():
        return differing(torch.view_as_real(first), torch.view_as_real(second)).any(-1)
    unequal = bits(first) != bits(second)
    return unequal & ~(first.isnan() & second.isnan()) if first.is_floating_point() else unequal


@functools.cache
def digest_weights(device: Any) -> Tensor:
    """Odd, so that a change to any one word changes the sum."""
    places = torch.arange(DIGEST_CHUNK, device=device) * 0x1E3779B97F4A7C15
    return (places ^ (places >> 29)) * 0x3F58476D1CE4E5B9 | 1


def chunks_of(tensor: Tensor) -> Iterator[Tensor]:
    """Its bits as words of at most 32 bits, a few at a time, so that a digest takes little memory."""
    if 4 * tensor.numel() > DIGEST_CHUNK:
        for half in tensor.chunk(2, max(range(tensor.dim()), key=tensor.size)):
            yield from chunks_of(half)
    else:
        words = bits(tensor).reshape(-1)
        yield (
            words.clone(memory_format=torch.contiguous_format).view(torch.int32) if words.element_size() == 8 else words
        )


def digest_of(tensors: Iterable[Tensor]) -> int:
    """Of their elements' bits, in order. Sums of integers are the same in any order of adding."""
    digest = 0
    for tensor in tensors:
        if tensor.numel() == 0:
            continue
        weights = digest_weights(tensor.device)
        sums = torch.stack([(chunk * weights[: len(chunk)]).sum() for chunk in chunks_of(without_broadcast(tensor))])
        for part in sums.tolist():
            digest = (digest * 0x100000001B3 + part + 1) & WORD_MASK
    return digest
