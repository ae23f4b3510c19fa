"""The model that `python -m gpuvet.torch` trains: attention, experts and norms, in bf16 and fp8, under AdamW."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

EXPERTS = 4
CHOSEN_EXPERTS = 2


@dataclass(frozen=True)
class Shape:
    batch: int
    length: int
    width: int
    heads: int
    layers: int
    words: int


ON_GPU = Shape(batch=8, length=1024, width=1024, heads=8, layers=2, words=8192)  # many blocks for every unit
ON_PROCESSOR = Shape(batch=2, length=16, width=32, heads=2, layers=1, words=64)


def fp8_product(left: Tensor, right: Tensor) -> Tensor:
    """`left` times the transpose of `right`."""
    fp8 = torch.float8_e4m3fn
    scales = [one.abs().amax().float().clamp(min=1e-12) / torch.finfo(fp8).max for one in (left, right)]
    rows, columns = ((one.float() / scale).to(fp8) for one, scale in zip((left, right), scales))
    return torch._scaled_mm(rows, columns.t(), *scales, out_dtype=torch.bfloat16)


class Fp8Forward(torch.autograd.Function):  # type: ignore[misc]
    """A linear layer in fp8, with gradients in bf16."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(rows, weights)
        return fp8_product(rows, weights)

    @staticmethod
    def backward(context: Any, change: Tensor) -> tuple[Tensor, Tensor]:
        rows, weights = context.saved_tensors
        return change @ weights, change.t() @ rows


class Attention(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape, has_fp8: bool) -> None:
        super().__init__()
        self.heads = shape.heads
        self.linear = Fp8Forward.apply if has_fp8 else functional.linear
        self.split = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.join = nn.Linear(shape.width, shape.width)

    def forward(self, state: Tensor) -> Tensor:
        parts = self.linear(state.flatten(0, 1), self.split.weight).view(*state.shape[:2], 3, self.heads, -1)
        attended = functional.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4), is_causal=True)
        return functional.dropout(self.join(attended.transpose(1, 2).flatten(2)), 0.1)


def feed_forward(width: int) -> Any:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))


class Experts(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.router = nn.Linear(width, EXPERTS)
        self.experts = nn.ModuleList(feed_forward(width) for _ in range(EXPERTS))

    def forward(self, state: Tensor) -> Tensor:
        rows = state.flatten(0, 1)
        weights, chosen = self.router(rows).softmax(-1).topk(CHOSEN_EXPERTS)
        mixed = torch.zeros_like(rows)
        for number, expert in enumerate(self.experts):
            tokens, places = (chosen == number).nonzero(as_tuple=True)
            mixed = mixed.index_add(0, tokens, expert(rows[tokens]) * weights[tokens, places, None])
        return mixed.view_as(state)


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape, has_fp8: bool) -> None:
        super().__init__()
        self.first_norm = nn.LayerNorm(shape.width)
        self.attention = Attention(shape, has_fp8)
        self.second_norm = nn.RMSNorm(shape.width)
        self.experts = Experts(shape.width)

    def forward(self, state: Tensor) -> Tensor:
        state = state + self.attention(self.first_norm(state))
        return state + self.experts(self.second_norm(state))


def make_model(shape: Shape, device: Any) -> Any:
    # AMD's cards before gfx950 have another format of fp8, and none of them has run this.
    has_fp8 = device.type == "cuda" and not torch.version.hip and torch.cuda.get_device_capability(device) >= (8, 9)
    has_bf16 = device.type == "cpu" or torch.cuda.is_bf16_supported(including_emulation=False)
    with device:
        layers = [Layer(shape, has_fp8) for _ in range(shape.layers)]
        model = nn.Sequential(nn.Embedding(shape.words, shape.width), *layers, nn.Linear(shape.width, shape.words))
    return model.to(torch.bfloat16 if has_bf16 else torch.float32)


def make_step(model: Any, shape: Shape, device: Any) -> Callable[[], None]:
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)

    def step() -> None:
        tokens = torch.randint(shape.words, (shape.batch, shape.length), device=device)
        loss = functional.cross_entropy(model(tokens).flatten(0, 1).float(), tokens.roll(-1, 1).flatten())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()

    return step
