#!/usr/bin/env python3
"""What gpuvet watch costs. `week` needs no GPU; the other parts need an NVIDIA card and PyTorch."""

import argparse
import contextlib
import importlib
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import BIN, at_most

TESTS = BIN.parent / "tests"
FILTER = Path(__file__).resolve().parent.parent / "tests" / "ptx_defects" / "defects.py"
READINGS_A_DAY = 86_400 // 5


class Watch:
    def __init__(self, process: "subprocess.Popen[bytes]", folder: Path) -> None:
        self.process = process
        self.folder = folder

    def lines(self, kind: str) -> list[str]:
        notices = map(json.loads, (self.folder / "out").read_text().split("\n")[:-1])
        return [notice["message"] for notice in notices if notice["kind"] == kind]

    def wait_until(self, holds: Callable[[], object]) -> None:
        while not holds():
            if self.process.poll() is not None:
                raise SystemExit(f"the watch ended: {self.lines('finding')}")
            time.sleep(0.2)

    def processes(self) -> list[Path]:
        own = self.process.pid
        children = Path(f"/proc/{own}/task/{own}/children").read_text().split()
        return [Path(f"/proc/{number}") for number in [str(own), *children]]

    def resident_mib(self) -> float:
        pages = sum(int((process / "statm").read_text().split()[1]) for process in self.processes())
        return pages * os.sysconf("SC_PAGESIZE") / 2**20

    def cpu_seconds(self) -> float:
        fields = [(process / "stat").read_text().rpartition(")")[2].split() for process in self.processes()]
        return sum(int(one[11]) + int(one[12]) for one in fields) / os.sysconf("SC_CLK_TCK")

    def file_bytes(self) -> int:
        return sum((self.folder / name).stat().st_size for name in ("out", "watch.prom"))


@contextlib.contextmanager
def watching(*arguments: str, **variables: str) -> Iterator[Watch]:
    with tempfile.TemporaryDirectory() as scratch, (Path(scratch) / "out").open("w") as output:
        command = [str(BIN / "gpuvet"), "watch", "--format=json", f"--report={scratch}/watch.prom", *arguments]
        with subprocess.Popen(command, stdout=output, env=os.environ | variables) as process:
            watch = Watch(process, Path(scratch))
            try:
                watch.wait_until(lambda: watch.lines("started") and (watch.folder / "watch.prom").exists())
                yield watch
            finally:
                process.terminate()


def host_cost(watch: Watch, seconds: float) -> None:
    before = watch.cpu_seconds()
    time.sleep(seconds)
    at_most("passive watch, % of a core", 100 * (watch.cpu_seconds() - before) / seconds, 1)
    at_most("passive watch, resident MiB", watch.resident_mib(), 100)


def week() -> None:
    """A week's readings, a millisecond apart. Two readings of the stand-in NVML mark the first day and the last."""
    card = {"OPENCL_LAYERS": str(TESTS / "libfault_layer.so"), "FAULT_LAYER": "gpu",
            "LD_LIBRARY_PATH": str(TESTS / "fake_nvml")}
    with watching(**card) as watch:
        host_cost(watch, 60)
    marks = f"celsius=50:51@{READINGS_A_DAY} milliwatts=350000:351000@{7 * READINGS_A_DAY}"
    with watching("--interval=0.001", FAKE_NVML=marks, **card) as watch:
        def sizes_at(mark: str) -> tuple[float, int]:
            watch.wait_until(lambda: re.search(mark, (watch.folder / "watch.prom").read_text()))
            return watch.resident_mib(), watch.file_bytes()

        first, last = sizes_at(r"celsius{.*} 51"), sizes_at(r"power_watts{.*} 351")
    print(f"# after a day: {first[0]:.1f} MiB, {first[1]} bytes in files; after a week: {last[0]:.1f} MiB, {last[1]}")
    at_most("growth of memory in six days, MiB", last[0] - first[0], 1)
    at_most("growth of files in six days, bytes", last[1] - first[1], 0)


def training_loop() -> Callable[[float], float]:
    """Returns a function that trains in bf16 for some seconds, and gives the steps a second."""
    torch = importlib.import_module("torch")
    layers = [layer for _ in range(8) for layer in (torch.nn.Linear(4096, 4096), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).to("cuda", torch.bfloat16)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5)
    inputs = torch.randn(16384, 4096, device="cuda", dtype=torch.bfloat16)

    def train(seconds: float) -> float:
        start, steps = time.monotonic(), 0
        while time.monotonic() - start < seconds:
            optimiser.zero_grad()
            (model(inputs) - inputs).float().square().mean().backward()
            optimiser.step()
            torch.cuda.synchronize()
            steps += 1
        return steps / (time.monotonic() - start)

    return train


def job(seconds: float, parts: list[str]) -> None:
    """Each watched stretch is held against the unwatched ones before and after it, since the card warms up."""
    train = training_loop()
    train(seconds)
    alone = [train(seconds)]
    for name, option in (("passive", "--interval=5s"), ("testing", "--test")):
        if name not in parts:
            continue
        with watching(option) as watch:
            watched = train(2 * seconds)
            if name == "passive":
                host_cost(watch, 10)
                train(seconds)
            print("#", *watch.lines("note"), *watch.lines("coverage"))
            at_most(f"{name}: findings on a sound card", len(watch.lines("finding")), 0)
        alone.append(train(seconds))
        at_most(f"{name}: slowdown of the job, %", 100 * (1 - watched / statistics.mean(alone[-2:])), 1)
    print(f"# the job alone, steps a second: {', '.join(f'{rate:.3f}' for rate in alone)}")


def defect_beside_job(instruction: str) -> None:
    train = training_loop()
    defect = {"instruction": instruction, "unit": 37, "lane": 11, "trigger": "data", "rate_bits": 16, "key": 1}
    with tempfile.TemporaryDirectory() as cache:
        start = time.monotonic()
        with watching("--test", LD_PRELOAD=str(TESTS / "libptx_defects.so"), PTX_FILTER=str(FILTER),
                      PTX_DEFECTS=json.dumps([defect]), GPUVET_CACHE_DIR=cache) as watch:
            while not watch.lines("finding") and time.monotonic() - start < 310:
                train(1)
            print("#", *watch.lines("finding"))
            at_most(f"a defect in 1 of 65,536 results of {instruction}: found after, s", time.monotonic() - start, 300)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["week", "passive", "testing", "defect"])
    parser.add_argument("--seconds", type=float, default=15, help="of each unwatched stretch of the job")
    parser.add_argument("--instruction", default="fma.rn.f32", help="the one with the defect")
    options = parser.parse_args()
    if "week" in options.parts:
        week()
    if {"passive", "testing"} & set(options.parts):
        job(options.seconds, options.parts)
    if "defect" in options.parts:
        defect_beside_job(options.instruction)


if __name__ == "__main__":
    main()
