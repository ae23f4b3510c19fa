"""The kinds of fault that bench/detection.py plants, and how each is judged against the layer's log."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch

from harness import MIB
from trials import Trial

SIZE = "4M"
BUFFER_BYTES = 2 * MIB
DEVICE = "limits:buffer=2M"


@dataclass(frozen=True)
class Kind:
    rule: str  # NTH stands for one of the occasions; KERNEL for one of `kernels`
    count: int  # in a whole campaign
    checks: str  # the quick level's checks that it is aimed at
    code: str  # the right finding
    is_placed: Callable[[Trial], bool] | None = None
    kernels: str = ""
    evidence: str = "planted"  # how the log's line begins when the fault was really made
    in_quick: bool = True  # whether the quick level on PoCL has anything for it to hit


def message_of(trial: Trial) -> str:
    return " ".join(one["message"] for one in trial.findings)


def cells_of(trial: Trial) -> list[tuple[int, int]]:
    """The offset and bit of each cell, the victim first."""
    return [(int(line[1]), int(line[2])) for line in trial.log if len(line) == 3 and line[1].isdigit()]


def named_offset(trial: Trial) -> int | None:
    """The first that the findings give a user."""
    place = re.search(r"buffer (\d+) offset (0x\w+)", message_of(trial))
    return int(place[1]) * BUFFER_BYTES + int(place[2], 16) if place else None


def names_victim(trial: Trial) -> bool:
    return named_offset(trial) == cells_of(trial)[0][0]


def names_cell(trial: Trial) -> bool:
    return names_victim(trial) and f"bit {cells_of(trial)[0][1]} of buffer" in message_of(trial)


def names_either(trial: Trial) -> bool:
    return named_offset(trial) in [offset for offset, _ in cells_of(trial)]


def names_lane(trial: Trial) -> bool:
    return f"bit {cells_of(trial)[0][1]} and no other" in message_of(trial)


def names_pages(trial: Trial) -> bool:
    named = re.search(r"offset (0x\w+) of the region held what was written to (0x\w+)\.", message_of(trial))
    pages = {offset for offset, _ in cells_of(trial)}
    return named is not None and {int(text, 16) // 4096 * 4096 for text in named.groups()} == pages


def lists_word(evidence: str) -> Callable[[Trial], bool]:
    def is_placed(trial: Trial) -> bool:
        listed = {fault["offset"] for check in trial.checks for fault in check["faults"]}
        return bool(listed) and listed <= {int(line[1]) for line in trial.logged(evidence)}

    return is_placed


def in_memory(rule: str, count: int, code: str, is_placed: Callable[[Trial], bool]) -> Kind:
    return Kind(f"{rule},span={SIZE}", count, "memory.*", code, is_placed)


def in_transit(keys: str, count: int, code: str) -> Kind:
    return Kind(f"corrupt:least=1M,nth=NTH,{keys}", count, "transfer.*", code, lists_word("corrupt"), evidence="corrupt")


def in_result(keys: str, count: int, checks: str, kernels: str, in_quick: bool = True) -> Kind:
    return Kind(f"wrong:kernel=KERNEL,{keys}", count, checks, "wrong-data", lists_word("wrong"), kernels, "wrong", in_quick)


def in_launch(kind: str, count: int) -> Kind:
    return Kind(f"{kind}:kernel=KERNEL,nth=NTH", count, "*", "launch-did-not-run", kernels="*", evidence=kind)


# No code names a bridge or coupling, so the right finding for those is the one that claims no cause.
KINDS = {
    "stuck": in_memory("stuck:", 100, "stuck-cell", names_cell),
    "transition": in_memory("transition:", 100, "stuck-cell", names_cell),
    "bridge": in_memory("bridge:", 100, "wrong-data", names_either),
    "alias": in_memory("alias:", 100, "address-aliasing", names_pages),
    "coupling": in_memory("coupling:", 100, "wrong-data", names_victim),
    "coupling in 4 KiB": in_memory("coupling:near=4K", 100, "wrong-data", names_victim),
    "lane": in_memory("lane:", 30, "bit-lane", names_lane),
    "fade": in_memory("fade:ms=80", 40, "retention", names_victim),
    "misread in every third launch": in_memory("misread:every=3", 40, "bad-read", names_victim),
    "one transfer to the device": in_transit("direction=to_device", 30, "host-link"),
    "one transfer from the device": in_transit("direction=from_device", 30, "host-link"),
    "one copy on the device": in_transit("direction=on_device", 20, "wrong-data"),
    "one logic result": in_result("nth=NTH", 50, "logic.*", "logic_*"),
    "every BLAS product": in_result("span=4K", 30, "blas.*", "multiply"),
    "one BLAS product": in_result("span=4K,nth=NTH", 30, "blas.*", "multiply"),
    "every burn product": in_result("span=1K", 20, "burn.fp32", "multiply", in_quick=False),
    "one idle launch": in_launch("idle", 50),
    "one partial launch": in_launch("partial", 50),
}


@dataclass(frozen=True)
class Planting:
    kind: str
    seed: int
    checks: str
    kernel: str = ""
    nth: int = 1

    @property
    def rules(self) -> str:
        rule = KINDS[self.kind].rule.replace("KERNEL", self.kernel).replace("NTH", str(self.nth))
        return f"{DEVICE};{rule},seed={self.seed}"


def draw(name: str, seed: int, launches: dict[str, list[str]]) -> Planting:
    """`launches` has the kernels that a clean run of each family launched."""
    kind = KINDS[name]
    dice = random.Random(f"{name} {seed}")
    if not kind.kernels:
        return Planting(name, seed, kind.checks, nth=dice.randint(1, 8))
    family, kernel = dice.choice(sorted({(family, kernel) for family, kernels in launches.items() for kernel in kernels
                                         if fnmatch(family, kind.checks) and fnmatch(kernel, kind.kernels)}))
    return Planting(name, seed, family, kernel, dice.randint(1, launches[family].count(kernel)))
