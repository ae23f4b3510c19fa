#!/usr/bin/env python3
"""gpuvet.torch.verify on a sound card: false alarms, the weights that a job ends with, and what it costs."""

import argparse
import logging
import statistics
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import gpuvet.torch
import torch
from gpuvet.torch._model import Shape, make_model, make_step
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from harness import at_most

Job = tuple[Any, Callable[[], None]]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
SHRINK = 1 if DEVICE.type == "cuda" else 16


def job_of(model: Any, optimiser: Any, loss_of: Callable[[], Any], autocast: bool) -> Job:
    def step() -> None:
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=autocast):
            loss = loss_of()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()

    return model, step


def transformer(width: int = 512, layers: int = 1, batch: int = 4, length: int = 512, large: bool = False) -> Job:
    """The large one has bf16 weights and a fused optimiser; the other autocast, and PyTorch's default optimiser."""
    width, length, words = width // SHRINK, length // SHRINK, 8 * width // SHRINK
    with DEVICE:
        blocks = [
            nn.TransformerEncoderLayer(
                width, max(width // 128, 1), 4 * width, 0.1, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(layers)
        ]
        model = nn.Sequential(nn.Embedding(words, width), *blocks, nn.Linear(width, words))
    model.to(torch.bfloat16 if large else torch.float32)

    def loss_of() -> Any:
        tokens = torch.randint(words, (batch, length), device=DEVICE)
        return nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.roll(-1, 1).flatten())

    return job_of(model, torch.optim.AdamW(model.parameters(), 1e-4, fused=large or None), loss_of, not large)


def experts() -> Job:
    shape = Shape(batch=4, length=512 // SHRINK, width=512 // SHRINK, heads=4, layers=1, words=4096 // SHRINK)
    model = make_model(shape, DEVICE)
    return model, make_step(model, shape, DEVICE)


def convolutions() -> Job:
    def stage(before: int, after: int, stride: int) -> list[Any]:
        return [nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.ReLU(inplace=True)]

    width = 64 // SHRINK
    layers = [*stage(3, width, 1), nn.MaxPool2d(2), *stage(width, 2 * width, 2), *stage(2 * width, 4 * width, 1)]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 10))
    model.to(DEVICE, memory_format=torch.channels_last)

    def loss_of() -> Any:
        images = torch.randn(64 // SHRINK, 3, 64, 64, device=DEVICE).to(memory_format=torch.channels_last)
        return nn.functional.cross_entropy(model(images), torch.randint(10, (len(images),), device=DEVICE))

    return job_of(model, torch.optim.SGD(model.parameters(), 0.01, momentum=0.9), loss_of, True)


def scatters() -> Job:
    """As a graph network does, it adds atomically: from two to thousands of terms to an element, in three precisions."""
    model = nn.Linear(64, 64, device=DEVICE)

    def loss_of() -> Any:
        loss = torch.zeros((), device=DEVICE)
        for dtype in (torch.float32, torch.bfloat16, torch.float16):
            edges, nodes = (int(2 ** torch.randint(low, high, ())) for low, high in ((6, 15), (0, 12)))
            terms, ends = model(torch.randn(edges, 64, device=DEVICE)), torch.randint(nodes, (edges,), device=DEVICE)
            sums = torch.zeros(nodes, 64, dtype=dtype, device=DEVICE).index_add(0, ends, terms.to(dtype))
            sums = sums.scatter_add(0, ends[:, None].expand_as(terms), terms.to(dtype))
            loss = loss + sums.float().square().mean().log1p()
        return loss

    return job_of(model, torch.optim.SGD(model.parameters(), 0.001), loss_of, False)


def weights_after(make: Callable[[], Job], steps: int, block: Any) -> list[Any]:
    torch.manual_seed(1)
    model, step = make()
    for _ in range(steps):
        with block:
            step()
    return [*model.state_dict().values(), torch.rand(4, device=DEVICE)]


def show_notes(report: gpuvet.Report) -> None:
    for line in (*report.findings, *report.data["devices"][0]["checks"][0]["notes"]):
        print("   ", line, flush=True)


def show_sound(make: Callable[[], Job], steps: int, is_deterministic: bool) -> None:
    """Without deterministic algorithms, two plain runs may differ too."""
    torch.use_deterministic_algorithms(is_deterministic)
    verifier = gpuvet.torch.verify(raises=False)
    began = time.monotonic()
    plain, again, verified = (weights_after(make, steps, block) for block in (nullcontext(), nullcontext(), verifier))
    same = ["same" if all(map(torch.equal, plain, other)) else "other" for other in (verified, again)]
    print(
        f"{make.__name__}, {steps} steps{', deterministic' * is_deterministic}: {verifier.report.verdict},",
        f"{same[0]} weights (a second plain run: {same[1]}), {time.monotonic() - began:.0f} s",
    )
    show_notes(verifier.report)


def seconds_of(step: Callable[[], None], block: Any) -> float:
    began = time.monotonic()
    with block:
        step()
    float(torch.zeros(1, device=DEVICE))
    return time.monotonic() - began


class PassesOn(TorchDispatchMode):  # type: ignore[misc]
    """The least that it costs to see each operator from Python."""

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **(kwargs or {}))


def show_cost(width: int, layers: int, batch: int, length: int) -> None:
    torch.use_deterministic_algorithms(False)
    _, step = transformer(width, layers, batch, length, large=True)
    verifier = gpuvet.torch.verify(raises=False)
    plain, seen, verified = (
        statistics.median(seconds_of(step, block) for _ in range(5)) for block in (nullcontext(), PassesOn(), verifier)
    )
    at_most(
        f"A verified step, width {width}, {batch * length} tokens, in steps of {1000 * plain:.0f} ms",
        verified / plain,
        3,
    )
    print(f"    A dispatch mode that only passes each operator on takes {seen / plain:.1f} times as long.")
    show_notes(verifier.report)


def show_sampled(seconds: float) -> None:
    """What a long run pays. The first step, which is always verified, is left out."""
    _, step = transformer(2048, 1, 4, 2048, large=True)
    verifier = gpuvet.torch.verify(share="1%")
    for _ in range(3):
        seconds_of(step, gpuvet.torch.verify())
    seconds_of(step, verifier)
    plain: list[float] = []
    verified: list[float] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        before = verifier.steps
        taken = seconds_of(step, verifier)
        (verified if verifier.steps > before else plain).append(taken)
    if not verified:
        raise SystemExit("No later step was verified; allow more with --seconds.")
    extra = sum(verified) - len(verified) * statistics.median(plain)
    at_most(f"Sampled: % of the time, with {len(verified)} of {len(plain)} steps verified", 100 * extra / seconds, 1)


def show_compiled() -> None:
    """The same bits under torch.compile, and no pass for a CUDA graph's replay."""
    layers = nn.Sequential(nn.Linear(512, 512), nn.GELU(), nn.LayerNorm(512)).to(DEVICE)
    compiled, rows = torch.compile(layers), torch.randn(512, 512, device=DEVICE)
    with gpuvet.torch.verify(raises=False) as verifier:
        verified = compiled(rows)
    print("torch.compile:", verifier.report.verdict, "with the same bits:", torch.equal(verified, compiled(rows)))
    show_notes(verifier.report)


def show_graph() -> None:
    rows, graph = torch.randn(512, 512, device=DEVICE), torch.cuda.CUDAGraph()
    with gpuvet.torch.verify(raises=False) as capturing, torch.cuda.graph(graph):
        rows.sin()
    with gpuvet.torch.verify(raises=False) as replaying:
        graph.replay()
    print("A CUDA graph's capture:", capturing.report.verdict, "and its replay:", replaying.report.verdict)


def show_little_memory() -> None:
    """The process is limited to room for one result, which the job itself takes."""
    rows = torch.randn(16384, 16384, device=DEVICE)
    torch.cuda.empty_cache()
    total = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 1.5 * rows.nbytes) / total)
    try:
        with gpuvet.torch.verify(raises=False) as verifier:
            rows.sin().sum()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    refusals = torch.cuda.memory_stats()["num_ooms"]
    print(f"With room for one result: {verifier.report.verdict}, and {refusals} allocations were refused")
    show_notes(verifier.report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=120, help="of the sampled run")
    parser.add_argument("parts", nargs="*", help="the first words of the cases' names; the default is all")
    arguments = parser.parse_args()
    logging.getLogger("gpuvet").setLevel(logging.CRITICAL)
    cases: dict[str, Callable[[], None]] = {
        **{
            f"{make.__name__}-{mode}": partial(show_sound, make, arguments.steps, mode == "deterministic")
            for make in (transformer, experts, convolutions, scatters)
            for mode in ("usual", "deterministic")
        },
        "cost-large": partial(show_cost, 4096, 2, 4, 4096),
        "cost-medium": partial(show_cost, 2048, 4, 8, 2048),
        "cost-small": partial(show_cost, 1024, 4, 8, 1024),
        "sampled": partial(show_sampled, arguments.seconds),
        "graph": show_graph,
        "memory": show_little_memory,
        "compiled": show_compiled,
    }
    for part in arguments.parts or cases:
        names = [name for name in cases if name.startswith(part)]
        if not names:
            parser.error(f"{part}: the cases are {', '.join(cases)}")
        for name in names:
            try:
                cases[name]()
            except Exception:
                print(name, traceback.format_exc(limit=-4), flush=True)


if __name__ == "__main__":
    main()
