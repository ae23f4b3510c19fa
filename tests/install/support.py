"""What the installation tests share. CTest sets GPUVET_BUILD and GPUVET_VERSION."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["GPUVET_BUILD"])
VERSION = os.environ["GPUVET_VERSION"]
LINKS = ["cuda_memtest", "gpu-burn", "gpu_burn", "memtestCL", "memtestcl", "ocl_memtest"]
NOBODY = 65534


def scratch() -> Path:
    """A folder that anyone may read, and that goes away with the module's tests."""
    folder = Path(tempfile.mkdtemp(prefix="gpuvet-test-")).resolve()
    folder.chmod(0o755)
    unittest.addModuleCleanup(shutil.rmtree, folder)
    return folder


def checked(result: "subprocess.CompletedProcess[str]") -> str:
    if result.returncode != 0:
        raise AssertionError(f"{result.args} gave {result.returncode}:\n{result.stdout}\n{result.stderr}")
    return result.stdout


def run(*command: str | Path, **variables: str) -> str:
    return checked(subprocess.run(command, env=os.environ | variables, capture_output=True, text=True))


def on_pocl() -> dict[str, str]:
    """PoCL alone, with the caches of the other tests."""
    registration = Path("/etc/OpenCL/vendors/pocl.icd")
    return {
        "OCL_ICD_VENDORS": registration.read_text().strip() if registration.exists() else "libpocl.so.2",
        "GPUVET_CACHE_DIR": str(BUILD / "tests/program-cache"),
        "POCL_CACHE_DIR": str(BUILD / "tests/pocl-cache"),
    }


def run_as_user(home: Path, *command: str | Path, **variables: str) -> str:
    """Runs from / with a bare environment, and as nobody if this is root."""
    home.mkdir(exist_ok=True)
    user = NOBODY if os.geteuid() == 0 else None
    if user:
        os.chown(home, user, user)
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "OCL_ICD_VENDORS": on_pocl()["OCL_ICD_VENDORS"]}
    return checked(
        subprocess.run(
            command,
            env=environment | variables,
            cwd="/",
            user=user,
            group=user,
            extra_groups=[] if user else None,
            capture_output=True,
            text=True,
        )
    )


def install() -> Path:
    """Installs the build and then moves it, so that nothing can lean on the prefix."""
    folder = scratch()
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def dynamic_entries(file: Path, tag: str) -> list[str]:
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", file, LC_ALL="C"))


def files_under(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())
