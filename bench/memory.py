#!/usr/bin/env python3
"""Holds the memory checks to their targets, on the first GPU, beside whichever peers are given."""

import argparse
import re
import statistics

from harness import BIN, MIB, at_least, at_most, figures_of, gpuvet, output_of, peer_environment

# Sweeps over all memory that each of memtestCL's plain tests makes.
MEMTESTCL_SWEEPS = {
    "Moving Inversions (ones and zeros)": 4,
    "Memtest86 Walking 8-bit": 32,
    "True Walking ones (8-bit)": 16,
    "Memtest86 Walking ones (32-bit)": 64,
}


def against_clpeak(program: str, bare: float) -> None:
    with peer_environment() as env:
        text = output_of(program, "--global-bandwidth", env=env)
    best = max(float(rate) for rate in re.findall(r"float\d*\s*:\s*([\d.]+)", text))
    at_least(f"bare read kernel / clpeak ({best:.0f} GB/s)", bare / best, 1)


def against_memtestcl(program: str, size_mib: int) -> None:
    with peer_environment() as env:
        text = output_of(program, "-p", 0, "-g", 0, size_mib, 1, env=env)
    times = {label: int(ms) for label, ms in re.findall(r"\t(.+): \d+ errors \((\d+) ms\)", text)}
    theirs = max(sweeps * size_mib * MIB / times[label] / 1e6 for label, sweeps in MEMTESTCL_SWEEPS.items())
    name = "memory.walking.ones32"
    check = gpuvet("--only", name, "--level", "standard", "--memory", size_mib).check(name)
    ours = 2 * check["metrics"]["rounds"] * size_mib * MIB / check["seconds"] / 1e9
    at_least(f"plain sweeps ({ours:.0f} GB/s) / memtestCL's best ({theirs:.0f} GB/s)", ours / theirs, 1.5)


def against_cuda_memtest(program: str, size_mib: int) -> None:
    text = output_of(program, "--disable_all", "--enable_test", 2, "--num_passes", 1, "--max_num_blocks", size_mib)
    theirs = float(re.findall(r"Test2 finished in ([\d.]+)", text)[0])
    # The same sweeps: write, verify and invert, verify; twice.
    name = "memory.inversions.random"
    ours = gpuvet("--only", name, "--set", f"{name}.pattern=0", "--set", f"{name}.rounds=2", "--memory", size_mib)
    seconds = ours.check(name)["seconds"]
    at_least(f"cuda_memtest test 2 ({theirs} s) / moving inversions ({seconds:.4f} s)", theirs / seconds, 100)


def whole_runs() -> None:
    others = [word for family in {line.split(".")[0] for line in output_of(BIN / "gpuvet", "checks").splitlines()[1:]}
              if family != "memory" for word in ("--skip", family + ".*")]
    runs = [gpuvet(*others) for _ in range(3)]
    memory = runs[0].device["memory"]
    at_least(f"share of {memory['total_bytes'] // MIB} MiB tested, %", 100 * memory["tested_bytes"] / memory["total_bytes"], 99)
    at_most("quick level's memory checks, whole process, s", statistics.median(run.seconds for run in runs), 4)
    everything = gpuvet("--only", "memory.*", "--passes", 2)
    errors = sum(check["errors"] for check in everything.device["checks"])
    at_most(f"false alarms, all checks twice ({everything.seconds:.1f} s), buffers of {max(memory['buffer_bytes']) // 4} words", errors, 0)
    at_most("peak host memory, the driver's included, MiB", everything.peak_mib, 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in ("clpeak", "memtestcl", "cuda-memtest"):
        parser.add_argument(f"--{peer}", metavar="PROGRAM")
    options = parser.parse_args()
    rates = figures_of(BIN / "bench_memory")
    for sweep, limit, target in (("write", rates["bare_write"], 95), ("verify", rates["bare_read"], 95),
                                 ("rewrite", rates["bare_rewrite"], 98), ("ordered_rewrite", rates["bare_rewrite"], 95)):
        slower = min(rates[f"{sweep}_constant"], rates[f"{sweep}_random"])
        at_least(f"{sweep} sweep, % of the bare kernel", 100 * slower / limit, target)
    whole_runs()
    if options.clpeak:
        against_clpeak(options.clpeak, rates["bare_read"])
    if options.memtestcl:
        against_memtestcl(options.memtestcl, 16000)
    if options.cuda_memtest:
        against_cuda_memtest(options.cuda_memtest, 8000)


if __name__ == "__main__":
    main()
