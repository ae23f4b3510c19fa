#!/usr/bin/env python3
"""Holds the checks of the links to their targets. `schedule` simulates eight cards; `copy` needs an NVIDIA card."""

import argparse
import os
import statistics

from harness import BIN, at_least, at_most, figures_of, gpuvet


def schedule(open_ms: int) -> None:
    """The whole program with and without the checks, behind a stand-in for CUDA that takes a real link's time."""
    tests = BIN.parent / "tests"
    node = {"OPENCL_LAYERS": str(tests / "libfault_layer.so"), "FAULT_LAYER": "gpu:vendor=NVIDIA,memory=8G",
            "POCL_DEVICES": " ".join(["pthread"] * 8), "LD_LIBRARY_PATH": str(tests / "fake_cuda")}

    def seconds(only: str, rate: int) -> float:
        env = os.environ | node | {"FAKE_CUDA": f"rate={rate} open={open_ms}"}
        return statistics.median(gpuvet("--only", only, env=env).seconds for _ in range(5))

    own = "transfer.latency"
    alone = seconds(own, 370)
    for name, rate in (("NVLink", 370), ("PCIe 4.0", 25)):
        at_most(f"eight cards on {name}, {rate} GB/s: added to the quick level, s", seconds(own + ",peer.*", rate) - alone, 1)


def copy() -> None:
    rates = figures_of(BIN / "bench_peer")
    at_least(f"verified copy ({rates['verified']:.0f} GB/s), % of the bare loop", 100 * rates["verified"] / rates["bare"], 95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["schedule", "copy"])
    parser.add_argument("--open-ms", type=int, default=300, help="the time that a simulated card takes to give a context")
    options = parser.parse_args()
    if options.what == "schedule":
        schedule(options.open_ms)
    else:
        copy()


if __name__ == "__main__":
    main()
