#!/usr/bin/env python3
"""Shows where a run's time goes on an NVIDIA card: each check's time, power, clock and idle share."""

import argparse
import json
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import BIN, output_of

QUERY = ["nvidia-smi", "--id=0", "--format=csv,noheader,nounits"]


@dataclass
class Sample:
    seconds: float
    watts: float
    core_mhz: float
    busy_percent: float  # the share of the time in which a kernel ran


def stretches_of(log: Path) -> Iterator[tuple[str, float, float]]:
    """Each check's name, start and end, in seconds from the start of the run."""
    start = 0.0
    for event in map(json.loads, log.read_text().splitlines()):
        if event.get("event") == "check_started":
            if start == 0:
                yield "before the checks", 0, event["time"]
            start = event["time"]
        elif event.get("event") == "check_finished":
            yield event["check"], start, event["time"]


def print_row(name: str, start: float, end: float, samples: list[Sample], limit_watts: float) -> None:
    row = f"{name:<26}{end - start:8.3f} s"
    if own := [sample for sample in samples if start <= sample.seconds < end]:
        row += (f"{statistics.mean(sample.watts for sample in own) / limit_watts:6.0%} of the limit"
                f"{statistics.mean(sample.core_mhz for sample in own):6.0f} MHz"
                f"{100 - statistics.mean(sample.busy_percent for sample in own):6.1f}% idle")
    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to gpuvet.", allow_abbrev=False)
    _, more = parser.parse_known_args()
    limit_watts = float(output_of(*QUERY, "--query-gpu=enforced.power.limit"))
    samples: list[Sample] = []
    meter_command = [*QUERY, "--query-gpu=power.draw.instant,clocks.sm,utilization.gpu", "--loop-ms=100"]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(meter_command, stdout=subprocess.PIPE, text=True) as meter:
        assert meter.stdout is not None
        lines = iter(meter.stdout)
        next(lines)  # the meter has started
        began = time.monotonic()

        def read_meter() -> None:
            for line in lines:
                samples.append(Sample(time.monotonic() - began, *map(float, line.split(","))))

        reader = threading.Thread(target=read_meter)
        reader.start()
        log = Path(folder) / "log"
        try:
            subprocess.run([BIN / "gpuvet", *more, "--quiet", "--log", log], check=False)
            seconds = time.monotonic() - began
        finally:
            meter.terminate()
            reader.join()
        stretches = list(stretches_of(log))
    for stretch in [*stretches, ("after the checks", stretches[-1][2], seconds), ("the whole run", 0, seconds)]:
        print_row(*stretch, samples, limit_watts)


if __name__ == "__main__":
    main()
