import html
import os
import pickle
import signal
import subprocess
import sys

import gpuvet
from support import BRIEF, FIRST, OnTwoGpus, descendants, eventually, is_running


class Check(OnTwoGpus):
    def test_a_sound_card_passes_and_its_report_is_a_plain_object(self):
        report = gpuvet.check("cuda:1", **BRIEF)
        report.raise_for_failure()
        self.assertTrue(report)
        self.assertRegex(repr(report), "0000:f1:00.0: pass.* 8 MiB.* 32 MiB")
        self.assertEqual(pickle.loads(pickle.dumps(report)), report)
        self.assertIn("<h1", html.unescape(report._repr_html_()))
        self.assertNotIn("<style", report._repr_html_())
        report.save(self.folder / "saved.json")
        history = subprocess.run([sys.executable, "-m", "gpuvet", "history", self.folder / "saved.json"], capture_output=True)
        self.assertEqual(history.returncode, 0)

    def test_a_fault_raises_with_its_finding(self):
        os.environ["FAULT_LAYER"] = "gpu;stuck:offset=4096,bit=3,value=1"
        report = gpuvet.check(FIRST, **BRIEF)
        self.assertFalse(report)
        with self.assertRaisesRegex(gpuvet.Failure, rf"GPU {FIRST}: \[stuck-cell\]") as caught:
            report.raise_for_failure()
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).findings[0].action, "replace")

    def test_an_unfinished_run_raises_and_a_warning_does_not(self):
        self.assertRaises(gpuvet.Inconclusive, gpuvet.check(FIRST, deadline=0.01, **BRIEF).raise_for_failure)
        self.set_readings("life_uncorrected=1")
        with self.assertLogs("gpuvet", "WARNING") as logged:
            gpuvet.check(FIRST, **BRIEF).raise_for_failure()
        self.assertIn("[earlier-errors]", logged.output[0])
        self.assertRaises(gpuvet.Failure, gpuvet.check(FIRST, strict=True, **BRIEF).raise_for_failure)

    def test_a_card_that_is_owed_a_reset_fails_whatever_since_says(self):
        self.set_readings("uncorrected=2 pending=1")
        [device] = gpuvet.check(FIRST, since="now", **BRIEF).devices
        self.assertEqual((device.verdict, device.action), ("fail", "reset"))

    def test_beside_a_job_that_holds_most_of_the_memory_it_tests_the_rest(self):
        self.set_readings(f"free={6 << 20} processes=2 busy=90")
        [device] = gpuvet.check(FIRST, only=["memory.march", "blas.sgemm.*"]).devices
        self.assertEqual((device.verdict, device.findings, device.shared), ("pass", (), True))
        self.assertTrue(4 << 20 <= device.tested_bytes < 6 << 20)

    def test_a_hung_driver_is_a_failure_and_not_a_hung_job(self):
        os.environ["FAULT_LAYER"] = "gpu;stall"
        self.assertEqual(gpuvet.check(FIRST, hang_timeout=2, **BRIEF).findings[0].code, "hang")

    def test_bad_options_raise(self):
        self.assertRaisesRegex(ValueError, "--level fast: ", gpuvet.check, FIRST, level="fast")
        self.assertRaisesRegex(gpuvet.UsageError, "--colour", gpuvet.check, FIRST, colour=True)

    def test_ctrl_c_ends_it_and_leaves_no_process(self):
        os.environ["FAULT_LAYER"] = "gpu;stall"
        log = self.folder / "log"
        script = f"import gpuvet; gpuvet.check('{FIRST}', hang_timeout='1h', log='{log}')"
        with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as job:
            self.assertTrue(eventually(lambda: log.exists() and "check_started" in log.read_text()))
            started = descendants(job.pid)
            job.send_signal(signal.SIGINT)
            self.assertIn("KeyboardInterrupt", job.communicate(timeout=60)[1])
        self.assertGreaterEqual(len(started), 2)
        self.assertTrue(eventually(lambda: not any(map(is_running, started))))
