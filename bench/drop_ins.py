#!/usr/bin/env python3
"""Runs each drop-in beside its original, with the same flags, and reads both with the same parser."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BIN, MIB, at_least, output_of, peer_environment, with_power

Command = list[object]


def ours(name: str) -> Command:
    return [BIN / "gpuvet", "compat", name]


def timed_lines(command: Command, env: dict[str, str] | None = None, cwd: Path | None = None) -> list[tuple[float, str]]:
    """Every line of standard output, with the time at which it came."""
    with subprocess.Popen([str(word) for word in command], env=env, cwd=cwd, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        lines = [(time.monotonic(), line.rstrip("\n")) for line in process.stdout]
    print(f"  {' '.join(map(str, command))}: exit {process.returncode}", flush=True)
    return lines


def read_memtestcl(lines: list[tuple[float, str]]) -> tuple[dict[str, int], int]:
    """Milliseconds by label, and the final count of errors."""
    text = "\n".join(line for _, line in lines)
    for shape in (r"^Running 1 iterations of tests over \d+ MB of memory on device 0: .+$",
                  r"^\tEstimated bandwidth \d+\.\d\d MB/s$",
                  r"^Test iteration 1 on \d+ MiB of memory on device 0 \(.+\): 0 errors so far$",
                  r"^Test summary:\n-{41}\n1 iterations over \d+ MiB of memory on device .+$",
                  r"(^.{40}: \d+ failed iterations\n {41}\(-?\d+ total incorrect bits\)\n){13}"):
        if not re.search(shape, text, re.M):
            raise SystemExit(f"no line like {shape} in:\n{text}")
    times = {label: int(ms) for label, ms in re.findall(r"^\t(.+): \d+ errors \((\d+) ms\)$", text, re.M)}
    return times, int(re.findall(r"^Final error count: .*?(\d+) errors", text, re.M)[0])


def compare_memtestcl(program: Path, size_mib: int) -> None:
    modulo = "Memtest86 Modulo-20"
    with peer_environment() as env:
        theirs, their_errors = read_memtestcl(timed_lines([program, size_mib, 1], env))
    mine, errors = read_memtestcl(timed_lines([*ours("memtestCL"), size_mib, 1]))
    if list(mine) != list(theirs) or len(mine) != 13 or errors != 0:
        raise SystemExit(f"ours has {errors} errors and {mine}; theirs has {theirs}")
    print(f"  {size_mib} MiB: errors: ours {errors}, theirs {their_errors}; ms: {[(mine[one], theirs[one]) for one in mine]}")
    at_least(f"memtestCL {size_mib} MiB, modulo-20, speedup", theirs[modulo] / mine[modulo], 1.2)
    others = [sum(times.values()) - times[modulo] for times in (theirs, mine)]
    at_least(f"memtestCL {size_mib} MiB, the other 12, speedup", others[0] / others[1], 1.5)


def read_memtest(lines: list[tuple[float, str]], last_line: str) -> dict[str, float]:
    """Seconds by label. The printed times are too coarse, so they are taken from when the lines came."""
    prefix = r"\[\d\d/\d\d/\d{4} \d\d:\d\d:\d\d\]\[[^.\]]+\]\[0\]:"
    seconds, label, began = {}, "", 0.0
    for came, line in lines:
        if start := re.fullmatch(prefix + r"(Test\d+ \[.+\])", line):
            label, began = start[1], came
        elif end := re.fullmatch(prefix + r"(Test\d+) finished in \d+\.\d seconds", line):
            assert label.startswith(end[1] + " ")
            seconds[label] = came - began
    if not re.fullmatch(last_line, lines[-1][1]) or any("ERROR" in line for _, line in lines):
        raise SystemExit("it did not end clean:\n" + "\n".join(line for _, line in lines[-30:]))
    return seconds


def compare_cuda_memtest(program: Path) -> None:
    flags: Command = ["--device", 0, "--num_passes", 1, "--max_num_blocks", 8000, "--disable_all"]
    for test in range(1, 6):
        flags += ["--enable_test", test]
    last_line = "main thread: Program exits"
    theirs = read_memtest(timed_lines([program, *flags]), last_line)
    mine = read_memtest(timed_lines([*ours("cuda_memtest"), *flags]), last_line)
    assert list(mine) == list(theirs) and len(mine) == 5
    print(f"  seconds: {[(round(mine[one], 4), round(theirs[one], 2)) for one in mine]}")
    at_least("cuda_memtest 8000 MiB, tests 1 to 5, speedup", sum(theirs.values()) / sum(mine.values()), 50)


def compare_ocl_memtest(program: Path) -> None:
    """On a 64-bit driver the original faults in test 0, and above 2 GiB in test 5, so give a copy that avoids those."""
    flags: Command = ["--device", 0, "--num_passes", 1, "--num_iterations", 2]
    last_line = r"OpenCL memtest: 1 GPU\(s\) run \d+\.\d seconds with 1 passes"
    mine = read_memtest(timed_lines([*ours("ocl_memtest"), *flags]), last_line)
    with peer_environment() as env:
        theirs = read_memtest(timed_lines([program, *flags], env, program.parent), last_line)
    assert set(theirs) <= set(mine) and len(mine) == 10
    print(f"  seconds: {[(round(mine[one], 2), round(theirs[one], 2)) for one in theirs]}")


def burn_rate(command: Command, seconds: int, cwd: Path) -> float:
    """The mean TFLOP/s of the second half of the progress lines."""
    text = output_of(*command, "-i", 0, "-stts", 1, seconds, cwd=cwd)
    shape = r"^\d+\.\d%  proc'd: \d+ \((\d+) Gflop/s\)   errors: 0   temps: (?:\d+ C|--) $"
    rates = [float(rate) for rate in re.findall(shape, text, re.M)]
    if not rates or "\tSummary at:   " not in text or not text.endswith("Tested 1 GPUs:\n\tGPU 0: OK\n"):
        raise SystemExit(f"it did not end clean:\n{text[-2000:]}")
    return sum(rates[len(rates) // 2:]) / len(rates[len(rates) // 2:]) / 1e3


def compare_gpu_burn(program: Path, seconds: int) -> None:
    theirs, their_watts = with_power(lambda: burn_rate([program], seconds, program.parent))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        mine, watts = with_power(lambda: burn_rate([*ours("gpu_burn"), "--report", report], seconds, program.parent))
        metrics = json.loads(report.read_text())["devices"][0]["checks"][0]["metrics"]
    print(f"  {metrics['products']:.0f} products, {metrics['verified_bytes'] / MIB / metrics['products']:g} MiB verified of each")
    at_least(f"gpu_burn fp32, rate ({mine:.1f} against {theirs:.1f} TFLOP/s), %", 100 * mine / theirs, 100)
    at_least(f"gpu_burn fp32, power ({watts:.1f} against {their_watts:.1f} W), %", 100 * watts / their_watts, 97)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in ("--memtestcl", "--cuda-memtest", "--ocl-memtest", "--gpu-burn"):
        parser.add_argument(peer, metavar="PROGRAM", type=lambda path: Path(path).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", help="MiB for memtestCL (16000, and 97%% of the card)")
    parser.add_argument("--seconds", type=int, default=30, help="of each burn")
    options = parser.parse_args()
    if options.memtestcl:
        total = json.loads(output_of(BIN / "gpuvet", "devices", "--format", "json"))[0]["memory_bytes"]
        output_of(*ours("memtestCL"), 128, 1)  # a program that is built during a test would delay that test
        for size_mib in options.sizes or (16000, int(0.97 * total / MIB) // 1000 * 1000):
            compare_memtestcl(options.memtestcl, size_mib)
    if options.cuda_memtest:
        compare_cuda_memtest(options.cuda_memtest)
    if options.ocl_memtest:
        compare_ocl_memtest(options.ocl_memtest)
    if options.gpu_burn:
        compare_gpu_burn(options.gpu_burn, options.seconds)


if __name__ == "__main__":
    main()
