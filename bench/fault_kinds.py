"""The kinds of fault that bench/detection.py plants, and how each is judged against the layer's log."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch

import fault_shapes as shapes
from fault_shapes import BUFFER_BYTES, Shape
from trials import Trial

SIZE = "4M"
DEVICE = "limits:buffer=2M"
# The quick level has no idle wait, and PoCL has no matrix units for its burn.
STAND_INS = {"burn.fp32": "--only burn.fp32 --set burn.fp32.time=0.5",
             "memory.fade": "--only memory.march,memory.fade --set memory.fade.wait=0.6"}


@dataclass(frozen=True)
class Kind:
    rule: str  # NTH stands for one of the occasions; KERNEL for one of `kernels`
    count: int  # in a whole campaign
    checks: str  # the quick level's checks that it is aimed at
    code: str  # the right finding, or several with spaces between them
    is_placed: Callable[[Trial], bool] | None = None
    kernels: str = ""
    evidence: str = "planted"  # how the log's line begins when the fault was really made
    in_quick: bool = True  # or else `checks` is one of STAND_INS
    shape: Callable[[random.Random], Shape] | None = None  # draws the rules, in the place of `rule`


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


def lists_only_spoiled_words(trial: Trial) -> bool:
    """A double is judged as a number, so either of its words is the right place."""
    spoiled = {int(line[1]) for line in trial.logged("corrupt") + trial.logged("wrong")}
    listed = [fault for check in trial.checks for fault in check["faults"]]
    return bool(listed) and all(
        fault["offset"] in spoiled or (re.search("(low|high) word", fault["detail"]) and fault["offset"] ^ 4 in spoiled)
        for fault in listed)


def in_memory(rule: str, count: int, code: str, is_placed: Callable[[Trial], bool]) -> Kind:
    return Kind(f"{rule},span={SIZE}", count, "memory.*", code, is_placed)


def shaped(shape: Callable[[random.Random], Shape], code: str) -> Kind:
    return Kind("", 40, "memory.*", code, shape=shape)


def in_transit(keys: str, count: int, code: str) -> Kind:
    # The transfer checks move 2 MiB at once. Less would hit the planted words, of which only some are read.
    return Kind(f"corrupt:least=2M,{keys}", count, "transfer.*", code, lists_only_spoiled_words, evidence="corrupt")


def in_result(keys: str, count: int, checks: str, kernels: str) -> Kind:
    return Kind(f"wrong:kernel=KERNEL,{keys}", count, checks, "wrong-data", lists_only_spoiled_words, kernels,
                "wrong", checks not in STAND_INS)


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
    "byte lane": shaped(shapes.byte_lane, "bit-lane"),
    "data lines": shaped(shapes.data_lines, "bit-lane"),
    "several cells": shaped(shapes.cells, "stuck-cell"),
    "block": shaped(shapes.block, "bad-block"),
    "stride": shaped(shapes.stride, "bad-stride"),
    "byte lane and cell": shaped(shapes.lane_and_cell, "bit-lane stuck-cell"),
    "scattered blocks": shaped(shapes.scattered_blocks, "wrong-data"),
    "fade": in_memory("fade:ms=80", 40, "retention", names_victim),
    "fade, against memory.fade": Kind(f"fade:ms=500,span={SIZE}", 20, "memory.fade", "retention", names_victim,
                                      in_quick=False),
    "misread in every third launch": in_memory("misread:every=3", 40, "bad-read", names_victim),
    "one write": in_transit("call=clEnqueueWriteBuffer,nth=NTH", 20, "host-link"),
    "one read": in_transit("call=clEnqueueReadBuffer,nth=NTH", 20, "host-link"),
    "one write that drops 64 bytes": Kind("corrupt:least=2M,call=clEnqueueWriteBuffer,nth=NTH,drop=64", 10, "transfer.*",
                                          "host-link", evidence="corrupt"),
    "every mapping": in_transit("call=*[Mm]ap*", 10, "host-link"),
    "one copy on the device": in_transit("direction=on_device,nth=NTH", 20, "wrong-data"),
    "one logic result": in_result("nth=NTH", 50, "logic.*", "logic_*"),
    "every BLAS product": in_result("span=4K", 30, "blas.*", "multiply"),
    "one BLAS product": in_result("changed=1,nth=NTH", 30, "blas.*", "multiply"),
    "every burn product": in_result("span=1K", 20, "burn.fp32", "multiply"),
    "one burn product": in_result("changed=1,nth=NTH", 20, "burn.fp32", "multiply"),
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
    def shape(self) -> Shape | None:
        shape = KINDS[self.kind].shape
        return shape(random.Random(f"{self.kind} {self.seed}")) if shape else None

    def is_placed_by(self, trial: Trial) -> bool:
        if self.shape:
            return all(phrase in message_of(trial) for phrase in self.shape.phrases)
        is_placed = KINDS[self.kind].is_placed
        return is_placed is None or is_placed(trial)

    @property
    def rules(self) -> str:
        if self.shape:
            return ";".join([DEVICE, *self.shape.rules])
        rule = KINDS[self.kind].rule.replace("KERNEL", self.kernel).replace("NTH", str(self.nth))
        return f"{DEVICE};{rule},seed={self.seed}"


def draw(name: str, seed: int, launches: dict[str, list[str]]) -> Planting:
    """`launches` has the kernels that a clean run of each family launched."""
    kind = KINDS[name]
    dice = random.Random(f"{name} {seed}")
    if not kind.kernels:
        return Planting(name, seed, kind.checks, nth=dice.randint(1, 3))
    family, kernel = dice.choice(sorted({(family, kernel) for family, kernels in launches.items() for kernel in kernels
                                         if fnmatch(family, kind.checks) and fnmatch(kernel, kind.kernels)}))
    return Planting(name, seed, family, kernel, dice.randint(1, launches[family].count(kernel)))
