#!/usr/bin/env python3
"""Holds the burn and the quick level to their targets, beside cuBLAS (through PyTorch) and gpu-burn."""

import argparse
import importlib
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

from harness import at_least, at_most, gpuvet, output_of, with_power


def cublas_bf16(seconds: float) -> float:
    torch = importlib.import_module("torch")
    order = 8192
    a, b, c = (torch.randn(order, order, dtype=torch.bfloat16, device="cuda") for _ in range(3))
    torch.matmul(a, b, out=c)
    torch.cuda.synchronize()
    products, start = 0, time.monotonic()
    while time.monotonic() - start < seconds:
        for _ in range(100):
            torch.matmul(a, b, out=c)
        torch.cuda.synchronize()
        products += 100
    return products * 2 * order**3 / (time.monotonic() - start) / 1e12


def gpu_burn(program: Path, seconds: int, *flags: str) -> float:
    text = output_of(program, *flags, "-stts", 2, seconds, cwd=program.parent)
    return float(re.findall(r"\((\d+) Gflop/s\)", text)[-1]) / 1e3


def quick_level() -> None:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "GPUVET_CACHE_DIR": folder + "/gpuvet", "CUDA_CACHE_PATH": folder + "/driver"}
        at_most("quick level with empty caches, the driver's too, s", gpuvet(env=env).seconds, 20)
        at_most("quick level, warm, s", statistics.median(gpuvet(env=env).seconds for _ in range(3)), 6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-burn", metavar="PROGRAM", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=int, default=60, help="of our burn and of cuBLAS")
    parser.add_argument("--peer-seconds", type=int, default=20, help="of each run of gpu-burn")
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
    # Last, since PyTorch keeps its memory.
    cublas = cublas_bf16(options.seconds)
    at_least(f"verified rate ({ours:.0f} TFLOP/s) / cuBLAS bf16 ({cublas:.0f})", ours / cublas, 0.8)


if __name__ == "__main__":
    main()
