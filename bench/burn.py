#!/usr/bin/env python3
"""Holds the burn and the quick level to their targets, beside cuBLAS (through PyTorch) and gpu-burn."""

import argparse
import importlib
import os
import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import at_least, at_most, gpuvet, output_of, with_power


def cublas_rate(load: str, seconds: float) -> float:
    torch = importlib.import_module("torch")
    order = 8192
    a, b, c = (torch.randn(order, order, dtype=torch.bfloat16, device="cuda") for _ in range(3))
    multiply = partial(torch.matmul, a, b, out=c)
    if load == "fp8":
        one = torch.ones((), device="cuda")
        a, b = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn)
        multiply = partial(torch._scaled_mm, a, b.T, one, one, out_dtype=torch.bfloat16)
    multiply()
    torch.cuda.synchronize()
    products, start = 0, time.monotonic()
    while time.monotonic() - start < seconds:
        for _ in range(100):
            multiply()
        torch.cuda.synchronize()
        products += 100
    return products * 2 * order**3 / (time.monotonic() - start) / 1e12


def burn(seconds: int, *options: str) -> tuple[float, float]:
    """TFLOP/s and watts."""
    run, watts = with_power(lambda: gpuvet("burn", seconds, *options))
    return run.check("burn.power")["metrics"]["flops_per_second"] / 1e12, watts


def gpu_burn(program: Path, seconds: int, *flags: str) -> float:
    text = output_of(program, *flags, "-stts", 2, seconds, cwd=program.parent)
    return float(re.findall(r"\((\d+) Gflop/s\)", text)[-1]) / 1e3


def quick_level() -> None:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "GPUVET_CACHE_DIR": folder + "/gpuvet", "CUDA_CACHE_PATH": folder + "/driver"}
        at_most("quick level with empty caches, the driver's too, s", gpuvet(env=env).seconds, 5.5)
        at_most("quick level, warm, s", statistics.median(gpuvet(env=env).seconds for _ in range(3)), 3.6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-burn", metavar="PROGRAM", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=int, default=60, help="of our burn and of cuBLAS")
    parser.add_argument("--peer-seconds", type=int, default=20, help="of the other burns, and of gpu-burn")
    options = parser.parse_args()
    quick_level()
    limit = float(output_of("nvidia-smi", "--id=0", "--query-gpu=enforced.power.limit", "--format=csv,noheader,nounits"))
    run, watts = with_power(lambda: gpuvet("burn", options.seconds))
    metrics = run.check("burn.power")["metrics"]
    ours = metrics["flops_per_second"] / 1e12
    at_least(f"power ({watts:.1f} W), % of the limit", 100 * watts / limit, 97)
    at_most("share of the burn spent verifying, %", 100 * metrics["verifying_share"], 5)
    if options.gpu_burn:
        _, plain_watts = with_power(lambda: gpu_burn(options.gpu_burn, options.peer_seconds))
        theirs, tensor_watts = with_power(lambda: gpu_burn(options.gpu_burn, options.peer_seconds, "-tc"))
        at_least(f"power / gpu_burn's ({plain_watts:.1f} W)", watts / plain_watts, 1)
        at_least(f"power / gpu_burn -tc's ({tensor_watts:.1f} W)", watts / tensor_watts, 1)
        at_least(f"verified rate ({ours:.0f} TFLOP/s) / gpu_burn -tc ({theirs:.0f})", ours / theirs, 1.5)
    portable, portable_watts = burn(options.peer_seconds, "--load", "bf16", "--set", "burn.power.instruction=mma.sync")
    at_least(f"mma.sync ({portable:.0f} TFLOP/s): power, % of the limit", 100 * portable_watts / limit, 95)
    fp8, _ = burn(options.peer_seconds, "--load", "fp8")
    # Last, since PyTorch keeps its memory.
    for load, rate, seconds, target in (("bf16", ours, options.seconds, 1), ("fp8", fp8, options.peer_seconds, 0.9)):
        cublas = cublas_rate(load, seconds)
        at_least(f"verified rate ({rate:.0f} TFLOP/s) / cuBLAS {load} ({cublas:.0f})", rate / cublas, target)


if __name__ == "__main__":
    main()
