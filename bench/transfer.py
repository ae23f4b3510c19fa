#!/usr/bin/env python3
"""Holds the rates that the transfer checks report against bare loops of the same size, on the first GPU."""

import argparse
import functools
import statistics

from harness import BIN, MIB, at_least, at_most, figures_of, gpuvet


@functools.cache
def bare(size_mib: int) -> dict[str, float]:
    """The median of three processes, since each may get its host memory at another distance from the card."""
    runs = [figures_of(BIN / "bench_transfer", size_mib) for _ in range(3)]
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    options = parser.parse_args()
    runs = [gpuvet("--device", options.device, "--only", "transfer.*") for _ in range(5)]

    def reported(check: str, metric: str) -> float:
        return statistics.median(float(run.check(f"transfer.{check}")["metrics"][metric]) for run in runs)

    for check in runs[-1].device["checks"]:
        figures = ", ".join(f"{name} {value:.4g}" for name, value in check["metrics"].items())
        print(f"# {check['name']}, {check['seconds']:.3f} s: {figures}")
    one_way = [(check, way) for check in ("pinned", "pageable") for way in ("to_device", "from_device")]
    rows = [(check, f"{way}_bytes_per_second", f"{check}_{way}") for check, way in one_way]
    rows += [(check, "bytes_per_second", check) for check in ("duplex", "copy")]
    limits = {loop: bare(int(reported(check, "transfer_bytes")) // MIB)[loop] for check, _, loop in rows}
    for check, metric, loop in rows:
        ours = reported(check, metric) / 1e9
        figure = f"{loop} ({ours:.1f} GB/s), % of the bare loop"
        if check in ("pinned", "pageable"):
            at_least(figure, 100 * ours / limits[loop], 95 if check == "pinned" else 90)
        else:
            print(f"{figure:<64} {100 * ours / limits[loop]:10.3f}")
    totals = [sum(check["seconds"] for check in run.device["checks"]) for run in runs]
    at_most("quick level's transfer checks, s", statistics.median(totals), 0.35)


if __name__ == "__main__":
    main()
