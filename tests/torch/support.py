"""Simulated defects for the processor's operators. scripts/test fetches PyTorch, and runs these through `run`."""

import logging
import subprocess
import unittest

import gpuvet.torch
import torch
from gpuvet._program import PROGRAM
from gpuvet.torch._compiler import never_compiled
from torch.utils._python_dispatch import TorchDispatchMode

logging.getLogger("gpuvet").addHandler(logging.NullHandler())
aten = torch.ops.aten
INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def flip(tensor, place, bit=0):
    """`place` counts the elements in the order of memory."""
    tensor.view(INTEGERS[tensor.element_size()]).as_strided((tensor.numel(),), (1,))[place] ^= 1 << bit


class Defect(TorchDispatchMode):
    """Spoils what one operator gives or writes. It lies under verify(), as a card does."""

    def __init__(self, operator, spoil, result=0):
        super().__init__()
        self.operator, self.spoil, self.result, self.launches = operator, spoil, result, 0

    @classmethod
    def ignore_compile_internals(cls):
        return True

    @never_compiled
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if self.operator in (function, function.overloadpacket):
            output = args[0] if result is None else result
            self.spoil(output[self.result] if isinstance(output, (list, tuple)) else output, self.launches)
            self.launches += 1
        return result


def once(launch=0, place=5, bit=0):
    return lambda output, number: flip(output, place, bit) if number == launch else None


def in_one_unit(place=5, bit=0):
    """A unit that always gets the same elements, so that a plain second run repeats its error."""
    return lambda output, number: flip(output, place, bit) if output.numel() > place else None


def in_band(low, high, places=16):
    """The same, but only for results within a band of values."""

    def spoil(output, number):
        for place, value in enumerate(output.flatten()[:places].tolist()):
            if low <= abs(value) < high:
                flip(output, place)

    return spoil


def codes_of(report):
    return [(finding.code, finding.action) for finding in report.findings]


def check_of(report, name="torch.verify"):
    return next(check for check in report.data["devices"][0]["checks"] if check["name"] == name)


def left_out_of(report):
    return {case["name"].split()[0] for case in check_of(report)["cases"] if case["status"] == "skip"}


def verified(work, **options):
    with gpuvet.torch.verify(raises=False, **options) as verifier:
        work()
    return verifier.report


class Seeded(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)


def run_gpuvet(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True)
