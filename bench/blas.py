#!/usr/bin/env python3
"""Holds the BLAS routines to their targets at n = 4096, beside CLBlast and, through PyTorch, cuBLAS."""

import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial

from harness import BIN, at_least, figures_of

ORDER = 4096


def cublas_rates() -> dict[str, float]:
    torch = importlib.import_module("torch")
    torch.backends.cuda.matmul.allow_tf32 = False

    def teraflops(operations: float, work: Callable[[], object]) -> float:
        times = []
        for _ in range(8):
            torch.cuda.synchronize()
            start = time.perf_counter()
            work()
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return operations / statistics.median(times[1:]) / 1e12

    rates = {}
    for letter, dtype in zip("sdcz", (torch.float32, torch.float64, torch.complex64, torch.complex128)):
        a, b, c = (torch.randn(ORDER, ORDER, dtype=dtype, device="cuda").T for _ in range(3))
        triangle = (a / ORDER + torch.eye(ORDER, device="cuda")).T.contiguous().T
        cube = ORDER**3 * (4 if dtype.is_complex else 1)
        rates[f"{letter}gemm_cublas"] = teraflops(2 * cube, partial(torch.matmul, a, b, out=c))
        solve = partial(torch.linalg.solve_triangular, triangle, b, upper=False, out=c)
        rates[f"{letter}trsm_cublas"] = teraflops(cube, solve)
    return rates


def main() -> None:
    rates = figures_of(BIN / "bench_blas") | cublas_rates()

    def hold(routine: str, ours: str, theirs: str, target: float) -> None:
        one, other = rates[f"{routine}_{ours}"], rates[f"{routine}_{theirs}"]
        at_least(f"{routine} {ours} ({one:.1f}) / {theirs} ({other:.1f})", one / other, target)

    for letter in "sdcz":
        if letter in "sc":
            hold(f"{letter}gemm", "buffer", "clblast", 1.3)
            hold(f"{letter}gemm", "buffer", "cublas", 0.98)
        else:
            hold(f"{letter}gemm", "portable", "clblast", 2)
            hold(f"{letter}gemm", "buffer", "cublas", 0.95)
        hold(f"{letter}trmm", "buffer", "clblast", 2)
        hold(f"{letter}trsm", "buffer", "clblast", 3)
        hold(f"{letter}trsm", "buffer", "cublas", 1)
        for routine in ("gemm", "trmm", "trsm"):
            hold(letter + routine, "image", "portable", 0.8)


if __name__ == "__main__":
    main()
