#!/usr/bin/env python3
"""Plants seeded faults with the fault layer, on PoCL, and prints the share that was found and rightly named."""

import argparse
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache

import trials
from fault_kinds import DEVICE, KINDS, SIZE, STAND_INS, Planting, draw, message_of
from trials import Pool, Trial

from harness import BIN, output_of

FAMILIES = ["memory.*", "logic.*", "transfer.*", "api.*", "blas.*", "burn.fp32"]
TARGETS = {"stuck": 1, "transition": 1, "bridge": 1, "alias": 1, "coupling": 0.99}
MATRIX_KINDS = ["stuck", "transition", "bridge", "alias", "coupling", "coupling in 4 KiB", "fade"]


@cache
def catalog() -> dict[str, list[str]]:
    listed = json.loads(output_of(BIN / "gpuvet", "checks", "--format", "json"))
    return {check["name"]: check["levels"] for check in listed}


def quick_checks(glob: str) -> list[str]:
    return [name for name, levels in catalog().items() if "quick" in levels and fnmatch(name, glob)]


def selecting(family: str) -> str:
    return f"--memory {SIZE} " + STAND_INS.get(family, f"--only {','.join(quick_checks(family))}")


def warm_up(pool: Pool, families: list[str]) -> dict[str, list[str]]:
    """Compiles the kernels side by side, and returns those that each family launches."""
    if "blas.*" in families and pool.jobs > 2:
        list(pool.each(lambda name: trials.reference(DEVICE, selecting(name)), quick_checks("blas.*"), timed=False))
    clean = pool.each(lambda family: trials.reference(DEVICE + ";trace:call=none", selecting(family)), families,
                      timed=False)
    return {family: [line[0] for line in trial.logged("launch")] for family, trial in clean}


@dataclass
class Score:
    marks: Counter[str]
    remark: str = ""


def plant(planting: Planting, whole: bool) -> Trial:
    arguments = f"--memory {SIZE}" if whole else selecting(planting.checks)
    trial = trials.run(planting.rules, f"{arguments} --seed {planting.seed}")
    if trial.logged(KINDS[planting.kind].evidence):
        return trial
    # The number of launches and transfers depends on the clock, so the chosen one may not have come.
    if planting.nth > 1 and not trial.problems:
        return plant(replace(planting, nth=planting.nth // 2), whole)
    trial.problems.append("the layer planted nothing")
    return trial


def score(planting: Planting, whole: bool) -> Score:
    kind = KINDS[planting.kind]
    trial = plant(planting, whole)
    if trial.report is not None and (other := {"hang", "deadline", "worker-died", "driver-error"} & set(trial.codes)):
        trial.problems.append(f"the run was spoiled by {sorted(other)}")
    if trial.problems:
        return Score(Counter(errors=1), f"ERROR: {'; '.join(trial.problems)}\n  {trial.command}")
    found = trial.report["verdict"] == "fail"
    named = found and trial.codes == kind.code.split()
    placed = found and planting.is_placed_by(trial)
    marks = Counter(planted=1, whole=int(whole), found=int(found), named=int(named), placed=int(placed))
    if named and placed:
        return Score(marks)
    what = "missed" if not found else "misplaced" if named else f"called {' and '.join(trial.codes)}"
    return Score(marks, f"{planting.kind}, {what}: {message_of(trial)[:240]}\n  {trial.command}")


def share(part: int, whole: int) -> str:
    return f"{part} ({100 * part / whole:.1f}%)" if whole else "-"


def campaign(pool: Pool, options: argparse.Namespace) -> bool:
    counts = {name: options.each or kind.count for name, kind in KINDS.items()
              if any(fnmatch(name, glob) for glob in options.kinds)}
    launches = warm_up(pool, [family for family in FAMILIES if options.whole_every
                              or any(fnmatch(family, KINDS[name].checks) for name in counts)])
    # The kinds advance together, so that a campaign that runs out of time has some of each.
    order = sorted((index / count, name, index) for name, count in counts.items() for index in range(count))
    tasks = [(planting, KINDS[name].in_quick and planting.checks not in STAND_INS
              and options.whole_every > 0 and index % options.whole_every == 0)
             for _, name, index in order for planting in [draw(name, options.seed + index, launches)]]
    marks: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (planting, _), result in pool.each(lambda task: score(*task), tasks):
        mine = marks[planting.kind]
        mine.update(result.marks, remarks=int(bool(result.remark)))
        if result.remark and (mine["remarks"] <= options.remarks or result.marks["errors"]):
            print(result.remark, flush=True)

    trials.print_table(["Fault", "Planted", "In the whole level", "Found", "Of those, right code", "Right place"], [
        [name, mine["planted"], mine["whole"], share(mine["found"], mine["planted"]), share(mine["named"], mine["found"]),
         share(mine["placed"], mine["found"]) if KINDS[name].is_placed or KINDS[name].shape else "-"]
        for name in counts for mine in [marks[name]]])
    total = sum(marks.values(), Counter[str]())
    print(f"{total['planted']} faults, and {total['errors']} errors of the campaign. {total['whole']} met the whole "
          f"quick level; the rest met only its checks of their family, or {' or '.join(STAND_INS)}.")
    good = total["planted"] > 0 and total["errors"] == 0
    for start, target in TARGETS.items():
        mine = sum((marks[name] for name in counts if name.startswith(start)), Counter[str]())
        if mine["found"] < target * mine["planted"]:
            print(f"MISSED: at least {target:.0%} of {start} faults must be found.")
            good = False
    for name in counts:
        if KINDS[name].shape and marks[name]["named"] < 0.95 * marks[name]["planted"]:
            print(f"MISSED: at least 95% of {name} faults must be rightly named.")
            good = False
    return good and not (options.strict and total["remarks"])


def false_alarm(seed: int) -> str:
    # Two threads, so that a race between work-groups could show.
    trial = trials.run("", f"--memory {4 + seed % 5}M --seed {seed}", threads=2)
    if trial.problems or trial.findings:
        return f"FALSE ALARM: {trial.problems or message_of(trial)}\n  {trial.command}"
    return ""


def clean_runs(pool: Pool, options: argparse.Namespace) -> bool:
    if pool.jobs > 2:
        warm_up(pool, FAMILIES)
    runs = alarms = 0
    for _, alarm in pool.each(false_alarm, range(options.seed, options.seed + (options.each or 200))):
        runs += 1
        alarms += bool(alarm)
        if alarm:
            print(alarm, flush=True)
    print(f"{runs} clean runs of the whole quick level, {alarms} false alarms.")
    return runs > 0 and alarms == 0


def matrix(pool: Pool, options: argparse.Namespace) -> bool:
    arguments = f"--memory {SIZE} --only memory.* --skip memory.retention --set memory.stress.time=0"
    names = [check["name"] for check in trials.reference(DEVICE, arguments).checks]
    plantings = [Planting(kind, options.seed + index, "") for index in range(options.each or 20) for kind in MATRIX_KINDS]
    planted: Counter[str] = Counter()
    found: Counter[tuple[str, str]] = Counter()
    for planting, trial in pool.each(lambda one: trials.run(one.rules, f"{arguments} --seed {one.seed}"), plantings):
        if trial.problems or not trial.logged("planted"):
            raise SystemExit(f"{trial.problems or 'the layer planted nothing'}\n  {trial.command}")
        planted[planting.kind] += 1
        found.update((check["name"], planting.kind) for check in trial.checks if check["errors"] > 0)
    kinds = [kind for kind in MATRIX_KINDS if planted[kind]]
    trials.print_table(["Check", *kinds], [
        [f"`{name}`", *(f"{100 * found[name, kind] / planted[kind]:.0f}" for kind in kinds)] for name in names])
    return True


def main() -> None:
    modes = {"faults": campaign, "clean": clean_runs, "matrix": matrix}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=list(modes),
                        help="faults against the quick level; that level without faults; each memory check by itself")
    trials.add_options(parser)
    parser.add_argument("--each", type=int, help="faults of each kind, or clean runs")
    parser.add_argument("--kinds", nargs="+", default=["*"], metavar="GLOB", help=f"of: {', '.join(KINDS)}")
    parser.add_argument("--whole-every", type=int, default=1, metavar="N",
                        help="only every Nth fault meets the whole level, and the others their family's checks; 0: none")
    parser.add_argument("--remarks", type=int, default=5, help="missed or misnamed faults to print of each kind")
    parser.add_argument("--strict", action="store_true", help="fail if any fault was missed, misnamed or misplaced")
    options = parser.parse_args()
    pool = Pool(options)
    catalog()
    good = modes[options.mode](pool, options)
    print(pool.cost())
    raise SystemExit(0 if good else 1)


if __name__ == "__main__":
    main()
