"""The zip for Windows, under Wine. Wine's OpenCL.dll leads to PoCL, and so to the fault layer. scripts/windows runs this."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PREFIX = ROOT / "build-windows" / "wine"
SYSTEM = PREFIX / "drive_c" / "windows" / "system32"
WINE = {"WINEPREFIX": str(PREFIX), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=;dxgi=n", "LC_ALL": "C.UTF-8",
        "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd", "POCL_WORK_GROUP_SPECIALIZATION": "0",
        "OPENCL_LAYERS": str(ROOT / "build" / "tests" / "libfault_layer.so")}
BRIEF = ["--only", "memory.inversions.solid", "--memory", "4M"]
LONG = ["--only", "memory.stress", "--memory", "4M", "--set", "memory.stress.time=5m"]


def workers():
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_bytes()
            if b"gpuvet.exe" in words and b"--as-worker" in words:
                found.append(int(process.name))
    return found


def eventually(holds):
    end = time.monotonic() + 120
    while not holds() and time.monotonic() < end:
        time.sleep(0.1)
    return holds()


def codes(report):
    return [finding["code"] for part in [report, *report["devices"]] for finding in part["findings"]]


class Windows(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.unpacked = tempfile.TemporaryDirectory(suffix=" Проверка")
        cls.addClassCleanup(cls.unpacked.cleanup)
        with zipfile.ZipFile(next((ROOT / "build-windows").glob("gpuvet-*.zip"))) as archive:
            archive.extractall(cls.unpacked.name)
        cls.program = next(Path(cls.unpacked.name).glob("*/gpuvet.exe"))
        PREFIX.mkdir(exist_ok=True)
        # So that Wine's own services are not started by a test, and do not hold its pipes.
        for command in (["wineserver", "--persistent=60"], ["wine", "wineboot"]):
            subprocess.run(command, env=os.environ | WINE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        subprocess.run(["x86_64-w64-mingw32-g++-posix", "-shared", "-static", ROOT / "tests/windows/dxgi.cpp", "-o", SYSTEM / "dxgi.dll"],
                       check=True)

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def start(self, *arguments, faults="gpu", program=None, streams=None, **variables):
        streams = streams or {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(["wine", program or self.program, *arguments], cwd=self.folder, start_new_session=True,
                                   env=os.environ | WINE | {"FAULT_LAYER": faults} | variables, **streams)
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=600)
        return process.returncode, out.decode(), err.decode()

    def report(self, *arguments, **more):
        status, out, _ = self.finish(self.start(*arguments, "--format", "json", **more))
        return status, json.loads(out)

    def start_long(self):
        process = self.start(*LONG, "--format", "json")
        self.assertIn(b"device 0: ", process.stderr.readline())
        return process

    def test_it_needs_only_the_systems_libraries(self):
        for file in (self.program, self.program.parent / "lib" / "libgpuvet.dll"):
            lines = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", file], text=True).splitlines()
            needed = {line.split()[-1].lower() for line in lines if "DLL Name" in line}
            self.assertLessEqual(needed, {"kernel32.dll", "msvcrt.dll", "advapi32.dll", "opencl.dll"})

    def test_a_sound_card_passes_the_quick_level(self):
        status, report = self.report("--hang-timeout", "2m")
        self.assertEqual((status, codes(report)), (0, []))
        self.assertTrue(report["host"]["system"].startswith("Windows"))
        self.assertTrue(any((PREFIX / "drive_c").glob("users/*/AppData/Local/gpuvet/*")))

    def test_linux_reads_back_the_report_and_the_log_of_a_planted_fault(self):
        (self.folder / "отчёты").mkdir()
        names = ["отчёты/显卡.json", "отчёты/ημερολόγιο.jsonl"]
        status, out, _ = self.finish(self.start("--only", "memory.*", "--memory", "4M", "--report", names[0], "--log", names[1],
                                                faults="gpu:name=Ünï 显卡;stuck:offset=1M,bit=3,value=1"))
        self.assertEqual(status, 1)
        self.assertIn("FAIL: device 0 (Ünï 显卡): ", out)
        self.assertEqual(len(list((self.folder / "отчёты").iterdir())), 2)
        for name in names:
            on_linux = subprocess.run([ROOT / "build/bin/gpuvet", "report", self.folder / name], capture_output=True, text=True, check=False)
            self.assertEqual((on_linux.returncode, on_linux.stdout), (1, out))
            self.assertEqual(self.finish(self.start("report", name))[:2], (1, out))
        self.assertIn("Ünï 显卡", self.finish(self.start("history", "отчёты"))[1])

    def test_a_hung_worker_is_ended(self):
        status, report = self.report(*BRIEF, "--hang-timeout", "5", faults="gpu;stall")
        self.assertEqual((status, codes(report)), (1, ["hang"]))
        self.assertIn("Event Viewer", report["devices"][0]["findings"][0]["next_step"])
        self.assertTrue(eventually(lambda: not workers()))

    def test_a_killed_worker_costs_only_its_check(self):
        process = self.start_long()
        os.kill(workers()[0], signal.SIGKILL)
        status, out, _ = self.finish(process)
        self.assertEqual((status, codes(json.loads(out))), (3, ["worker-died"]))

    def test_no_worker_outlives_the_program(self):
        process = self.start_long()
        self.assertEqual(len(workers()), 1)
        process.kill()
        self.finish(process)
        self.assertTrue(eventually(lambda: not workers()))

    def test_the_deadline_and_control_c_end_in_a_report(self):
        status, report = self.report(*LONG, "--deadline", "8")
        self.assertEqual((status, codes(report)), (3, ["deadline"]))
        process = self.start_long()
        process.send_signal(signal.SIGINT)
        status, out, _ = self.finish(process)
        self.assertEqual((status, codes(json.loads(out))), (130, ["interrupted"]))

    def test_a_thread_does_no_work_before_it_is_detached(self):
        program = self.folder / "detach.exe"
        subprocess.run(["x86_64-w64-mingw32-g++-posix", "-std=c++20", "-static", "-I", ROOT / "src", "-Wl,--wrap=pthread_detach",
                        ROOT / "tests/windows/detach.cpp", "-o", program], check=True)
        self.assertEqual(self.finish(self.start(program=program))[0], 0)

    def test_a_glob_in_single_quotes_works_in_cmd(self):
        (self.folder / "test.bat").write_text("@gpuvet --only 'memory.address.*,memory.march' --memory 4M --format json\n")
        (self.folder / "gpuvet.exe").symlink_to(self.program)
        status, out, _ = self.finish(self.start("/c", "test.bat", program="cmd"))
        self.assertEqual(status, 0)
        self.assertEqual({check["name"] for check in json.loads(out)["devices"][0]["checks"]},
                         {"memory.address.bits", "memory.address.own", "memory.march"})

    def test_advice_after_a_freeze_names_the_log_that_windows_has(self):
        self.report(*BRIEF, "--log", "whole.log")
        events = (self.folder / "whole.log").read_text().splitlines(keepends=True)
        (self.folder / "cut.log").write_text("".join(events[:3]))
        status, report = self.report("report", "cut.log")
        self.assertEqual(status, 3)
        self.assertIn("Event Viewer", report["findings"][0]["next_step"])

    def test_doctor_names_that_log_for_a_broken_driver(self):
        _, out, _ = self.finish(self.start("doctor", faults="crash:call=clGetDeviceIDs"))
        self.assertIn("Event Viewer", " ".join(out.split()))
        self.assertNotIn("dmesg", out)

    def test_the_links_between_two_cards_are_tested(self):
        status, report = self.report("--only", "peer.*", "--hang-timeout", "2m", POCL_DEVICES="pthread pthread")
        self.assertEqual((status, codes(report), len(report["links"])), (0, [], 4))

    def test_memory_is_sized_by_the_budget_and_paging_is_noticed(self):
        budget = {"faults": "gpu:memory=64M,vendor_id=4098", "FAKE_VENDOR": "4098", "FAKE_BUDGET": "56"}
        _, report = self.report("--only", "memory.address.own", **budget)
        self.assertEqual((codes(report), report["devices"][0]["memory"]["tested_bytes"]), ([], 55 << 20))
        _, report = self.report("--only", "memory.address.own", FAKE_USED="60", **budget)
        self.assertEqual(codes(report), ["not-in-device-memory"])

    def test_doctor_names_the_drivers_in_the_registry(self):
        self.finish(self.start("add", r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors", "/v", r"C:\drivers\older64.dll", "/f", program="reg"))
        adapter = r"HKLM\SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}\0007"
        self.finish(self.start("add", adapter, "/v", "OpenCLDriverName", "/d", r"C:\drivers\newer64.dll", "/f", program="reg"))
        self.assertIn("older64.dll, newer64.dll", " ".join(self.finish(self.start("doctor"))[1].split()))

    def test_what_cannot_be_done_is_refused_with_its_cause(self):
        for arguments, cause in ((["fleet", "run", "--nodes", "a", "--output", "b"], "needs Slurm"),
                                 (["--report", "absent/r.json"], "No such file"), (["--report", "nul.json"], "device")):
            status, _, err = self.finish(self.start(*arguments))
            self.assertEqual(status, 2)
            self.assertIn(cause, err)

    def test_a_double_click_saves_a_page_in_colour_and_waits(self):
        ours, its = pty.openpty()
        process = self.start(faults="gpu;stuck:offset=1M,bit=3,value=1", streams={"stdin": its, "stdout": its, "stderr": its})
        os.close(its)
        shown = b""
        while b"close" not in shown:
            shown += os.read(ours, 65536)
        self.assertIn(b"\x1b[1;31mFAIL", shown)
        time.sleep(1)
        self.assertIsNone(process.poll())
        os.write(ours, b"\r")
        self.assertEqual(process.wait(60), 1)
        os.close(ours)
        page = max((PREFIX / "drive_c").glob("users/*/Documents/gpuvet-*.html"))
        self.assertIn("stuck-cell", page.read_text())
        page.unlink()

    def test_a_program_in_c_uses_the_library(self):
        # At exit Wine sends SIGQUIT to each thread still ending. PoCL's LLVM takes over the handler, and then two at once are fatal.
        self.addCleanup(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGQUIT}))
        library = self.program.parent / "lib"
        subprocess.run(["x86_64-w64-mingw32-gcc-posix", next((ROOT / "examples").glob("*.c")), "-I", self.program.parent / "include",
                        "-I", ROOT / "build-windows/libraries/include", "-L", library, "-L", ROOT / "build-windows/libraries",
                        "-lgpuvet", "-lOpenCL", "-o", library / "example.exe"], check=True)
        self.assertEqual(self.finish(self.start(program=library / "example.exe"))[0], 0)
        self.assertEqual(self.finish(self.start(program=library / "example.exe", faults="gpu;stuck:offset=1M,bit=3,value=1"))[0], 1)


if __name__ == "__main__":
    unittest.main(verbosity=2)
