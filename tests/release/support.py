"""Where the tests find the build and the releases, and how they run the program. CTest sets the variables."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
INCLUDE = SOURCE / "include"
PROGRAM = Path(os.environ["GPUVET_PROGRAM"]).resolve()
LIBRARY = Path(os.environ["GPUVET_LIBRARY"]).absolute()
CACHES = Path(os.environ["GPUVET_CACHES"]).resolve()
STAND_INS = Path(os.environ["GPUVET_STAND_INS"]).resolve()
RELEASES = sorted(folder.parent for folder in HERE.glob("*/stored"))
assert RELEASES, f"{HERE} holds no release"

STATUS_OF = {"pass": 0, "fail": 1, "inconclusive": 3}

Outcome = subprocess.CompletedProcess[str]


def scratch() -> Path:
    """An empty folder that goes away with the module's tests."""
    folder = Path(tempfile.mkdtemp(prefix="gpuvet-test-")).resolve()
    unittest.addModuleCleanup(shutil.rmtree, folder)
    return folder


def read_json(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def releases_with(name: str) -> list[Path]:
    """A release's folder has only what that release added, but some release must have the file."""
    found = [release for release in RELEASES if (release / name).exists()]
    assert found, f"no release has {name}"
    return found


def held(name: str) -> list[tuple[Path, Any]]:
    """The folder of each release that has a JSON file of that name, with the file's contents."""
    return [(release, read_json(release / name)) for release in releases_with(name)]


def own_caches() -> dict[str, str]:
    return {"GPUVET_CACHE_DIR": str(CACHES / "program-cache"), "POCL_CACHE_DIR": str(CACHES / "pocl-cache")}


def sanitizer_options() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


def without_devices() -> dict[str, str]:
    """An environment with no OpenCL driver and no other program, such as Slurm's. A run ends at once."""
    empty = str(scratch())
    return own_caches() | sanitizer_options() | {"OCL_ICD_VENDORS": empty, "PATH": empty}


def on_pocl() -> dict[str, str]:
    """An environment with PoCL alone, which needs the linker from PATH."""
    registration = Path("/etc/OpenCL/vendors/pocl.icd")
    driver = registration.read_text().strip() if registration.exists() else "libpocl.so.2"
    return own_caches() | sanitizer_options() | {"OCL_ICD_VENDORS": driver, "PATH": os.environ["PATH"]}


def on_stand_ins(faults: str = "", nvml: str = "", cuda: str = "", cards: int = 1) -> dict[str, str]:
    """An environment with simulated GPUs, which hides the machine's own cards, records and kernel log."""
    # PoCL renamed its threaded device in version 4, whose library is 2.11.
    environment = on_pocl()
    version = re.search(r"\.so\.2\.(\d+)", environment["OCL_ICD_VENDORS"])
    device = "pthread" if version and int(version[1]) < 11 else "cpu"
    return environment | {
        "OPENCL_LAYERS": str(STAND_INS / "libfault_layer.so"),
        "FAULT_LAYER": f"gpu:name=Mock GPU,vendor=NVIDIA;{faults}".rstrip(";"),
        "POCL_DEVICES": " ".join([device] * cards),
        "POCL_MAX_PTHREAD_COUNT": "2",
        "LD_LIBRARY_PATH": f"{STAND_INS / 'fake_nvml'}:{STAND_INS / 'fake_cuda'}",
        "FAKE_NVML": nvml,
        "FAKE_CUDA": cuda,
        "GPUVET_SYSTEM_ROOT": str(scratch()),
    }


def wait_until(holds: Callable[[], object], process: "subprocess.Popen[Any]") -> None:
    """Waits for something that a running program does. The limit only keeps a broken build from hanging the test."""
    limit = time.monotonic() + 240
    while not holds():
        if process.poll() is not None or time.monotonic() > limit:
            process.kill()
            raise AssertionError(f"{process.args!r} did not do what was awaited; its status is {process.wait()}")
        time.sleep(0.02)


def run(*command: str | Path, folder: Path | None = None, environment: dict[str, str] | None = None) -> Outcome:
    return subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )


def gpuvet(*arguments: str | Path, folder: Path | None = None) -> Outcome:
    """Runs the program without devices."""
    return run(PROGRAM, *arguments, folder=folder, environment=without_devices())


def output_of(outcome: Outcome, status: int = 0) -> str:
    """The standard output of a command that must have exited with that status."""
    if outcome.returncode != status:
        command = " ".join(map(str, outcome.args))
        raise AssertionError(
            f"{command:.500} exited with {outcome.returncode}, not {status}:\n{outcome.stdout:.2000}{outcome.stderr}"
        )
    return outcome.stdout


def planned_checks(*arguments: str) -> list[str]:
    """The checks that this command line would run, if there were a device."""
    plan = json.loads(output_of(gpuvet(*arguments, "--format", "json"), 3))["plan"]
    return [step["check"] for step in plan["steps"] + plan["peer_steps"]]
