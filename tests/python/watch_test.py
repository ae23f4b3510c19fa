import json
import logging
import os
import queue
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import gpuvet
from support import FIRST, OnTwoGpus, descendants, eventually, is_running

logging.getLogger("gpuvet").addHandler(logging.NullHandler())


class Watch(OnTwoGpus):
    def test_a_sound_card_calls_nothing_and_the_program_ends_with_the_block(self):
        with gpuvet.watch(on_finding=self.fail) as watch:
            watch.raise_for_failure()
            self.assertNotEqual(descendants(os.getpid()), [])
        self.assertEqual((watch.findings, descendants(os.getpid())), ((), []))

    def test_a_finding_reaches_the_callback_and_the_loop(self):
        found = queue.Queue()
        with gpuvet.watch("cuda:1", on_finding=found.put, interval=0.05) as watch:
            self.set_readings("uncorrected=1")
            finding = found.get(timeout=60)
            self.assertEqual((finding.code, finding.action, finding.device), ("ecc-uncorrectable", "reset", FIRST))
            self.assertRaisesRegex(gpuvet.Failure, "ecc-uncorrectable", watch.raise_for_failure)

    def test_a_job_that_dies_gets_a_last_reading(self):
        with self.assertRaises(ZeroDivisionError), gpuvet.watch(FIRST, interval=60) as watch:
            self.set_readings("xid=48")
            raise ZeroDivisionError
        self.assertIn("Xid 48", watch.findings[0].message)

    def test_it_saves_a_failure_at_once_and_after_it_has_cleared(self):
        found = queue.Queue()
        with tempfile.TemporaryDirectory() as folder:
            with gpuvet.watch(FIRST, on_finding=found.put, interval=0.05) as watch:
                self.assertRaises(gpuvet.UsageError, watch.save, Path(folder, "early.json"))
                self.set_readings("pending=1")
                found.get(timeout=60)
                watch.save(Path(folder, "card.html"))
                self.set_readings("pending=0")
            watch.save(Path(folder, "card.json"))
            self.assertIn("row-remap-pending", Path(folder, "card.html").read_text())
            self.assertEqual(json.loads(Path(folder, "card.json").read_text())["verdict"], "fail")

    def test_what_is_ignored_is_only_listed(self):
        self.set_readings("pending=1")
        with gpuvet.watch(FIRST, on_finding=self.fail, ignore={"row-remap-pending"}) as watch:
            watch.raise_for_failure()
        self.assertEqual([finding.ignored for finding in watch.findings], [True])
        self.assertTrue(watch.report.passed)

    def test_what_the_callback_raises_is_not_lost(self):
        self.set_readings("life_uncorrected=1")
        with self.assertRaises(SystemExit), gpuvet.watch(FIRST, on_finding=sys.exit) as watch:
            watch.raise_for_failure()

    def test_it_says_why_it_does_not_test(self):
        self.set_readings("mode=3")
        with self.assertLogs("gpuvet", "WARNING") as logged, gpuvet.watch(FIRST, test=True) as watch:
            self.assertEqual((len(watch.notes), watch.findings), (1, ()))
        self.assertRegex("".join(logged.output), f"exclusive mode.*tested nothing on GPU {FIRST}")

    def test_a_watch_that_has_tested_does_not_warn(self):
        with self.assertNoLogs("gpuvet", "WARNING"), gpuvet.watch(FIRST, test=True, share="90%", memory="1M") as watch:
            self.assertTrue(eventually(lambda: watch.notes))

    def test_a_watch_that_cannot_start_raises(self):
        with self.assertRaisesRegex(gpuvet.UsageError, "--interval"), gpuvet.watch(interval="1h"):
            pass
        with self.assertRaisesRegex(gpuvet.Failure, "missing-device"), gpuvet.watch("0000:01:00.0"):
            pass

    def test_a_watch_that_is_killed_is_a_finding(self):
        found = queue.Queue()
        with gpuvet.watch(FIRST, on_finding=found.put):
            os.kill(int(descendants(os.getpid())[0]), signal.SIGKILL)
            self.assertEqual(found.get(timeout=60).code, "not-watched")

    def test_it_does_not_outlive_a_job_that_is_killed(self):
        script = "import gpuvet, time\nwith gpuvet.watch():\n print(flush=True)\n time.sleep(600)"
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as job:
            job.stdout.readline()
            started = descendants(job.pid)
            job.kill()
        self.assertEqual(len(started), 3)
        self.assertTrue(eventually(lambda: not any(map(is_running, started))))
