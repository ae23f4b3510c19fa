# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-incomplete-defs
"""Triton kernels with a defect in one multiprocessor, for torch_defects.py. Triton reads annotations as its own."""

from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl

ALWAYS, IN_BAND, ON_HASH = range(3)
SETTINGS = ["unit", "trigger", "bit"]


@dataclass
class Defect:
    unit: int = -1
    trigger: int = ALWAYS
    bit: int = 0


@triton.jit
def this_unit():
    return tl.inline_asm_elementwise("mov.u32 $0, %smid;", "=r", [], dtype=tl.int32, is_pure=False, pack=1)


@triton.jit
def spoiled(values, lanes, unit, trigger, bit):
    """In bf16, with one bit flipped in one lane of 32, where the value sets the defect off."""
    words = values.to(tl.bfloat16).to(tl.int16, bitcast=True).to(tl.int32)
    in_band = (tl.abs(values) >= 1.0) & (tl.abs(values) < 1.25)
    on_hash = (((words * 40503) >> 7) & 31) == 5
    fires = (trigger == 0) | ((trigger == 1) & in_band) | ((trigger == 2) & on_hash)
    words = tl.where(fires & (lanes % 32 == 7) & (this_unit() == unit), words ^ (1 << bit), words)
    return words.to(tl.int16).to(tl.bfloat16, bitcast=True)


@triton.jit(do_not_specialize=SETTINGS)
def product_kernel(a, b, out, width, depth, unit, trigger, bit):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    sums = tl.zeros((128, 128), tl.float32)
    for start in range(0, depth, 64):
        inner = start + tl.arange(0, 64)
        sums = tl.dot(tl.load(a + rows * depth + inner[None, :]), tl.load(b + inner[:, None] * width + columns), sums)
    tl.store(out + rows * width + columns, spoiled(sums, columns, unit, trigger, bit))


@triton.jit(do_not_specialize=SETTINGS)
def attention_kernel(q, k, v, out, unit, trigger, bit):
    """For heads of 256 tokens by 64."""
    head = tl.program_id(1) * 256 * 64
    columns = tl.arange(0, 64)[None, :]
    queries = head + (tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]) * 64 + columns
    keys = head + tl.arange(0, 256)[:, None] * 64 + columns
    scores = tl.dot(tl.load(q + queries), tl.trans(tl.load(k + keys))) * 0.125
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    values = tl.dot(weights.to(tl.bfloat16), tl.load(v + keys)) / tl.sum(weights, 1)[:, None]
    tl.store(out + queries, spoiled(values, columns, unit, trigger, bit))


@triton.jit(do_not_specialize=SETTINGS)
def norm_kernel(x, out, means, scales, unit, trigger, bit):
    """For rows of 1,024."""
    row = tl.program_id(0)
    columns = tl.arange(0, 1024)
    values = tl.load(x + row * 1024 + columns).to(tl.float32)
    mean = tl.sum(values, 0) / 1024
    scale = tl.rsqrt(tl.sum((values - mean) * (values - mean), 0) / 1024 + 1e-5)
    tl.store(out + row * 1024 + columns, spoiled((values - mean) * scale, columns, unit, trigger, bit))
    tl.store(means + row, mean)
    tl.store(scales + row, scale)


@triton.jit
def units_kernel(out):
    tl.store(out + tl.program_id(0), this_unit())


def product(a: Any, b: Any, defect: Defect) -> Any:
    out = a.new_empty(a.shape[0], b.shape[1])
    grid = out.shape[0] // 128, out.shape[1] // 128
    product_kernel[grid](a, b, out, b.shape[1], b.shape[0], defect.unit, defect.trigger, defect.bit, num_warps=8)
    return out


def attention(q: Any, k: Any, v: Any, defect: Defect) -> Any:
    out = torch.empty_like(q)
    attention_kernel[4, q.shape[0] * q.shape[1]](q, k, v, out, defect.unit, defect.trigger, defect.bit)
    return out


def layer_norm(x: Any, defect: Defect) -> tuple[Any, Any, Any]:
    means, scales = (x.new_empty(len(x), 1, dtype=torch.float32) for _ in range(2))
    out = torch.empty_like(x)
    norm_kernel[(len(x),)](x, out, means, scales, defect.unit, defect.trigger, defect.bit)
    return out, means, scales


def units_of_blocks(blocks: int) -> Any:
    out = torch.empty(blocks, dtype=torch.int32, device="cuda")
    units_kernel[(blocks,)](out)
    return out
