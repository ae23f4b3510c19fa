#!/usr/bin/env python3
"""Gives lanes of a healthy NVIDIA card random defects, and prints the share that gpuvet found and rightly named."""

import argparse
import json
import os
import random
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from defects import FIELDS, Defect, types_of
from ptx import instruction_of

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
PROGRAM = Path(os.environ.get("GPUVET_BIN", BUILD / "bin")) / "gpuvet"
PRELOAD = os.environ.get("GPUVET_PTX_DEFECTS", str(BUILD / "tests" / "libptx_defects.so"))
KINDS = {"quick": ["always", "band", "subnormal", "data 16", "clock 16"], "standard": ["data 24", "clock 24"]}
# What the report must say of a defect that is always wrong, but only there.
NEEDS = {"slot": [], "divergent": ["divergence"], "beside-matrix": ["products"]}

# The instructions through which logic.parts reads a part of the chip, and the start of that form's name.
PARTS = {"not.b32": "cl.mov.registers", "ld.global.ca.v4.b32": "cl.ld.cached", "ld.const.v4.u32": "cl.ld.constant",
         "ld.local.v4.u32": "cl.ld.spilled", "tex.2d.v4.f32.f32": "cl.tex"}


def draw(rng: random.Random, instructions: list[str], kind: str, unit: int) -> Defect:
    """Only defects that some operands can bring out."""
    if kind == "part":
        instruction = rng.choice(list(PARTS))
        return Defect(instruction, unit, rng.randrange(32), rng.randrange(4), rng.randrange(32),
                      register=rng.randrange(200) if instruction == "not.b32" else -1)
    trigger, _, rate = kind.partition(" ")
    only, trigger = (kind, "always") if kind in NEEDS else ("", trigger)
    while True:
        defect = Defect(rng.choice(instructions), unit, rng.randrange(32), rng.randrange(4), rng.randrange(64), trigger,
                        rate_bits=int(rate or 16), key=rng.getrandbits(32), only=only, slot=rng.randrange(16))
        if only == "divergent" and (".sync" in defect.instruction or "wgmma" in defect.instruction):
            continue  # it needs its whole warp
        if only == "beside-matrix" and "mma" in defect.instruction:
            continue
        result, operand = types_of(defect.instruction)
        if trigger == "data" and defect.instruction.endswith(".pred"):
            continue
        if kind == "data 24" and operand.endswith("16") and "x2" not in defect.instruction and "mma" not in defect.instruction:
            continue
        if trigger not in ("band", "subnormal"):
            return defect
        operation = defect.instruction.split(".")[0]
        # Other operations give only some exponents.
        gives_all = operation in ("add", "sub", "mul", "fma", "div", "mma", "wgmma") and not {"ftz", "sat"} & set(defect.instruction.split("."))
        defect.of = "result" if gives_all and ("mma" in operation or rng.random() < 0.5) else "operand"
        number = result if defect.of == "result" else operand
        if number in FIELDS and operation not in ("atom", "red"):
            defect.exponent = rng.randrange(1, (1 << FIELDS[number][1]) - 8)
            return defect


def run(arguments: list[str], defects: list[Defect]) -> Any:
    planting = {"LD_PRELOAD": PRELOAD, "PTX_FILTER": f"'{sys.executable}' -B '{HERE / 'defects.py'}'",
                "PTX_DEFECTS": json.dumps([asdict(defect) for defect in defects])}
    done = subprocess.run([str(PROGRAM), *arguments, "--format", "json", "--quiet"], env=os.environ | (planting if defects else {}),
                          stdout=subprocess.PIPE, check=False)
    device = json.loads(done.stdout)["devices"][0]
    if done.returncode not in ((0, 1) if defects else (0,)) or any(check["status"] in ("error", "hung") for check in device["checks"]):
        raise SystemExit(f"gpuvet exited with {done.returncode} under {defects}: {device['findings']}")
    return device


def is_form_of(name: str, defect: Defect) -> bool:
    if defect.instruction in PARTS and name.startswith(PARTS[defect.instruction]):
        return True
    return instruction_of(name.removesuffix(".shared") if name.startswith("wgmma") else name) == instruction_of(defect.instruction)


def forms_of(defects: list[Defect]) -> list[str]:
    checks = json.loads(subprocess.check_output([PROGRAM, "checks", "--format", "json"]))
    names = next(check["cases"] for check in checks if check["name"] == "burn.search")
    return [name for name in names if any(is_form_of(name, defect) for defect in defects)]


def judge(device: Any, defect: Defect) -> str:
    """The defects of one run are on different units, and one counts as found only if errors are laid to its unit."""
    if not any(f"errors_on_unit_{defect.unit}" in check["metrics"] for check in device["checks"]):
        return "missed"
    # As in the verdict, the first form with an example leads, and otherwise the first.
    named = [(form.get("example") is None, form, lane)
             for check in device["checks"] for form in (check.get("forms") or {}).get("faulty", [])
             for lane in [form["example"]] * bool(form.get("example")) + form["lanes"] if lane["unit"] == defect.unit]
    if not named:
        return "unplaced"
    _, form, where = min(named, key=lambda one: one[0])
    name = form["name"]
    if (where["quarter"], where["lane"]) != (defect.quarter, defect.lane):
        return f"misplaced as {name} in quarter {where['quarter']}, lane {where['lane']}"
    if not is_form_of(name, defect):
        return f"misnamed as {name}"
    slot = 4 * defect.slot + defect.quarter if defect.only == "slot" else None
    if (form["needs"], form["warp_slot"]) != (NEEDS.get(defect.only, []), slot):
        return f"misnamed as needing {form['needs']} and slot {form['warp_slot']}, from {form['example']}"
    return "named" if form["band"] is None or defect.trigger in ("band", "subnormal") else f"misnamed as the band {form['band']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to gpuvet.", allow_abbrev=False)
    parser.add_argument("--level", choices=list(KINDS), default="quick")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=1, help="defects in one run, each on a unit of its own")
    parser.add_argument("--draw", type=int, default=1, help="the seed of the defects")
    parser.add_argument("--kinds", help=f"in place of the level's, such as 'data 16,clock 16' or '{','.join(NEEDS)},part'")
    parser.add_argument("--drawn-forms", action="store_true", help="try only the forms of the instructions with a defect, which is faster")
    options, more = parser.parse_known_args()
    instructions = [line for line in (HERE / "workload.txt").read_text().splitlines() if not line.startswith("#")]
    units = run(["--only", "logic.int32"], [])["compute_units"]
    rng = random.Random(options.draw)
    kinds = options.kinds.split(",") if options.kinds else KINDS[options.level]
    scores: dict[str, Counter[str]] = defaultdict(Counter)
    for number in range(options.runs):
        chosen = [kinds[(number * options.at_once + index) % len(kinds)] for index in range(options.at_once)]
        defects = [draw(rng, instructions, kind, unit) for kind, unit in zip(chosen, rng.sample(range(units), options.at_once))]
        seed = rng.getrandbits(30)
        cases = ["--case", ",".join(forms_of(defects))] if options.drawn_forms else []
        device = run(["--level", options.level, "--seed", str(seed), *cases, *more], defects)
        blamed = {int(name.split("_")[-1]) for check in device["checks"] for name in check["metrics"] if name.startswith("errors_on_unit_")}
        scores["all"]["sound units blamed"] += len(blamed - {defect.unit for defect in defects})
        for kind, defect in zip(chosen, defects):
            outcome = judge(device, defect)
            for row in (kind, "all"):
                scores[row].update(planted=1, found=int(outcome != "missed"),
                                   placed=int(outcome.startswith(("named", "misnamed"))), named=int(outcome == "named"))
            if outcome != "named":
                print(f"{outcome}, with --seed {seed}: {json.dumps(asdict(defect))}", flush=True)
    for row in [*kinds, "all"]:
        print(f"{row:<14}", ", ".join(f"{what} {count}" for what, count in scores[row].items()))


if __name__ == "__main__":
    main()
