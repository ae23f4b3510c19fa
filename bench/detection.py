#!/usr/bin/env python3
"""Plants seeded faults with the fault layer, on PoCL, and prints the share that each check finds."""

import argparse
import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, output_of

KINDS = {
    "stuck": "stuck:",
    "transition": "transition:",
    "bridge": "bridge:",
    "alias": "alias:",
    "coupling": "coupling:",
    "coupling in 4 KiB": "coupling:near=4K",
    "fade": "fade:ms=80",
}
SIZE = "4M"


def failing_checks(rule: str, seed: int, arguments: list[str]) -> list[str]:
    env = {**os.environ, "OPENCL_LAYERS": str(BIN.parent / "tests" / "libfault_layer.so"),
           "FAULT_LAYER": f"limits:buffer=2M;{rule},span={SIZE},seed={seed}"}
    command = [str(BIN / "gpuvet"), "--device", "cpu", "--memory", SIZE, "--seed", str(seed), "--format", "json", "-q"]
    report = json.loads(subprocess.run(command + arguments, env=env, stdout=subprocess.PIPE, check=False).stdout)
    return [check["name"] for check in report["devices"][0]["checks"] if check["errors"] > 0]


def campaign(rule: str, seeds: int, arguments: list[str]) -> list[list[str]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda seed: failing_checks(rule, seed, arguments), range(1, seeds + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["matrix", "quick"], help="each check by itself, or the quick level as a whole")
    parser.add_argument("--seeds", type=int, default=20, help="faults of each kind")
    options = parser.parse_args()
    checks = json.loads(output_of(BIN / "gpuvet", "checks", "memory.*", "--format", "json"))
    if options.what == "quick":
        quick = ",".join(check["name"] for check in checks if "quick" in check["levels"])
        for kind, rule in KINDS.items():
            if kind != "fade":
                found = sum(map(bool, campaign(rule, options.seeds, ["--only", quick, "--stop-on-error"])))
                print(f"{kind}: {found} of {options.seeds}", flush=True)
        return
    arguments = ["--only", "memory.*", "--skip", "memory.retention", "--set", "memory.stress.time=0"]
    counts = {kind: Counter(name for names in campaign(rule, options.seeds, arguments) for name in names)
              for kind, rule in KINDS.items()}
    print("| Check | " + " | ".join(KINDS) + " |\n|---|" + "--:|" * len(KINDS))
    for name in (check["name"] for check in checks if check["name"] != "memory.retention"):
        print(f"| `{name}` | " + " | ".join(f"{100 * counts[kind][name] / options.seeds:.0f}" for kind in KINDS) + " |")


if __name__ == "__main__":
    main()
