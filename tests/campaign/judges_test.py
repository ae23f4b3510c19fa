"""The campaigns notice what they are there to notice."""

import copy
import subprocess
import unittest

import calls
import trials
from schema import violations

SHORT = calls.RUNS["memory"].options


class Judges(unittest.TestCase):
    clean: trials.Trial

    @classmethod
    def setUpClass(cls) -> None:
        cls.clean = trials.reference("stuck:offset=64", SHORT)

    def test_the_layer_says_that_a_small_buffer_got_no_fault(self) -> None:
        self.assertTrue(self.clean.logged("unplanted"))
        self.assertFalse(self.clean.logged("planted"))

    def test_a_report_that_breaks_the_schema_is_refused(self) -> None:
        for key, value in [("status", "fine"), ("errors", -1), ("passes", True), ("totals", {}), ("metrics", {"a": "1"}),
                           ("cases", [{"name": "a"}])]:
            spoiled = copy.deepcopy(self.clean)
            spoiled.checks[0][key] = value
            self.assertIn(f"checks.0.{key}", next(violations(spoiled.report)))

    def test_a_pass_on_less_work_and_an_error_count_are_refused(self) -> None:
        fault = calls.Fault(calls.Call("memory", "clFlush", "", 1), "fail", 5)
        self.assertFalse(list(calls.misjudgements(fault, self.clean, self.clean)))
        for key, value in [("metrics", {"verified_bytes": 4}), ("status", "skip"), ("errors", 1)]:
            spoiled = copy.deepcopy(self.clean)
            spoiled.checks[0][key] = value
            self.assertTrue(list(calls.misjudgements(fault, spoiled, self.clean)), key)

    def test_a_late_end_and_a_process_left_behind_are_noticed(self) -> None:
        for script, deadline, problem in [("sleep 60 &", 30, "left a process"), ("exec sleep 60", -2, "outlasted")]:
            process = subprocess.Popen(["sh", "-c", script], start_new_session=True)
            self.assertIn(problem, "".join(trials.see_out(process, deadline, lambda: None)))


if __name__ == "__main__":
    unittest.main()
