"""The rewriting changes results, and never an address, a branch or a barrier."""

import os
import re
import subprocess
import unittest
from typing import Any

from campaign import PRELOAD, PROGRAM, judge
from defects import Defect, with_defects

KERNEL = """.target sm_90
.entry sample(.param .u64 sample_param_0)
{
	.reg .pred %p<3>;
	.reg .b32 %r<12>;
	.reg .b64 %rd<4>;
	ld.param.u64 %rd1, [sample_param_0];
	add.s32 %r1, %r0, 1;
	mul.wide.u32 %rd2, %r1, 4;
	add.s64 %rd3, %rd1, %rd2;
$L__BB0_1:
	ld.global.u32 %r2, [%rd3];
	{ add.u32 %r3, %r2, 7; } // add.s32 %r9, %r9, 1;
	add.s32 %r4, %r4, 1;
	add.s32 %r5, %r2, 4;
	st.shared.u32 [%r0], %r5;
	ld.shared.u32 %r6, [%r0];
	st.shared.u32 [%r6], %r0;
	add.s32 %r7, %r0, 2;
	bar.sync %r7;
	mov.u32 %r10, 0;
	bar.sync %r10;
	xor.b32 %r10, %r3, 1;
	mul.f32 %r8, %r3, %r10;
	st.global.u32 [%rd3], %r8;
	setp.lt.u32 %p1, %r4, 9;
	@%p1 bra $L__BB0_1;
	ret;
}
"""


def spoiled_by(instruction: str) -> list[str]:
    return re.findall(r"@defect_strikes\w+ \S+ (%\w+)", with_defects(KERNEL, [Defect(instruction, 3, 4)]))


def report_with(unit: int, lane: int, name: str, quarter: int = 0, **more: Any) -> Any:
    where = {"unit": unit, "quarter": quarter, "lane": lane}
    form = {"name": name, "example": where, "lanes": [where], "needs": [], "warp_slot": None, "band": None} | more
    return {"checks": [{"metrics": {f"errors_on_unit_{unit}": 1}, "forms": {"faulty": [form]}}]}


class Rewriting(unittest.TestCase):
    def test_only_data_is_spoiled(self) -> None:
        self.assertEqual(spoiled_by("add.s32"), ["%r3"])
        self.assertEqual(spoiled_by("mul.rn.f32"), ["%r8"])
        self.assertEqual(spoiled_by("xor.b32"), ["%r10"])
        for steering in ("add.s64", "mul.wide.u32", "setp.lt.u32"):
            self.assertEqual(with_defects(KERNEL, [Defect(steering, 3, 4)]), KERNEL)

    def test_a_defect_counts_as_named_only_with_its_unit_lane_and_instruction(self) -> None:
        defect = Defect("mul.f32", 3, 4)
        self.assertEqual(judge(report_with(3, 4, "mul.rn.f32"), defect), "named")
        self.assertEqual(judge(report_with(2, 4, "mul.rn.f32"), defect), "missed")
        self.assertIn("misplaced", judge(report_with(3, 5, "mul.rn.f32"), defect))
        self.assertIn("misnamed", judge(report_with(3, 4, "mul.rz.f32"), defect))
        self.assertIn("misplaced", judge(report_with(3, 4, "mul.rn.f32", quarter=1), defect))
        self.assertIn("misnamed", judge(report_with(3, 4, "mul.rn.f32", needs=["products"]), defect))
        defect.only = "beside-matrix"
        self.assertEqual(judge(report_with(3, 4, "mul.rn.f32", needs=["products"]), defect), "named")

    def test_the_preloaded_library_sees_the_programs_builds(self) -> None:
        command = [str(PROGRAM), *"--device cpu --only logic.lcg.registers --quiet".split()]
        cases: list[tuple[dict[str, str], int]] = [({"PTX_FILTER": "true"}, 0), ({}, 3)]
        for filtering, status in cases:
            done = subprocess.run(command, env=os.environ | {"LD_PRELOAD": PRELOAD} | filtering, capture_output=True, check=False)
            self.assertEqual(done.returncode, status, done.stderr)


if __name__ == "__main__":
    unittest.main()
