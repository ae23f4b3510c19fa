"""Two small GPU kernels that no operator can stand in for. PyTorch's jiterator builds them at their first use.

The jiterator calls a function once for each element of a tensor, which here holds the elements' own numbers.
"""

import functools
from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor

ITEMS_PER_BLOCK = 1024  # the jiterator gives a block no more
COPYING_ITEMS = 128 * ITEMS_PER_BLOCK
COPIES_PER_LAUNCH = 4

HOLD = f"""template <typename T> T gpuvet_hold(T item, int64_t cycles) {{
  if (item % {ITEMS_PER_BLOCK} == 0) {{
    const long long start = clock64();
    while (clock64() - start < cycles) {{}}
  }}
  return item;
}}"""

COPY_IF = f"""template <typename T> T gpuvet_copy_if(T item, int64_t flag,
    int64_t to0, int64_t from0, int64_t size0, int64_t to1, int64_t from1, int64_t size1,
    int64_t to2, int64_t from2, int64_t size2, int64_t to3, int64_t from3, int64_t size3) {{
  if (*(const char*)flag == 0) return item;
  for (int64_t at = item; at < size0; at += {COPYING_ITEMS}) ((char*)to0)[at] = ((const char*)from0)[at];
  for (int64_t at = item; at < size1; at += {COPYING_ITEMS}) ((char*)to1)[at] = ((const char*)from1)[at];
  for (int64_t at = item; at < size2; at += {COPYING_ITEMS}) ((char*)to2)[at] = ((const char*)from2)[at];
  for (int64_t at = item; at < size3; at += {COPYING_ITEMS}) ((char*)to3)[at] = ((const char*)from3)[at];
  return item;
}}"""
COPY_ARGUMENTS = [f"{name}{number}" for number in range(COPIES_PER_LAUNCH) for name in ("to", "from", "size")]


@functools.cache
def items(device: Any, count: int) -> Tensor:
    numbers = torch.arange(count, device=device)
    torch.cuda.current_stream(device).synchronize()  # any stream may read them
    return numbers


@functools.cache
def built(source: str, *arguments: str) -> Any:
    return torch.cuda.jiterator._create_jit_fn(source, **dict.fromkeys(arguments, 0))


def hold(device: Any, blocks: int, cycles: int) -> None:
    """Each of that many small blocks keeps its place for that long."""
    built(HOLD, "cycles")(items(device, blocks * ITEMS_PER_BLOCK), cycles=cycles)


def copy_if(flag: Tensor, copies: Sequence[tuple[int, int, int]]) -> None:
    """Each copy is an address to write to, one to read from, and a size in bytes. Without the flag it reads none."""
    kernel = built(COPY_IF, "flag", *COPY_ARGUMENTS)
    for start in range(0, len(copies), COPIES_PER_LAUNCH):
        values = chain.from_iterable(copies[start : start + COPIES_PER_LAUNCH])
        kernel(items(flag.device, COPYING_ITEMS), flag=flag.data_ptr(), **dict(zip(COPY_ARGUMENTS, values)))
