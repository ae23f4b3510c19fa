"""The Python package, installed outside the checkout from its wheel and from a git URL.

Both take the program that is built already. With GPUVET_SLOW_TESTS=ON, the second compiles it, as a user's does.
"""

import os
import shutil
import unittest
import zipfile
from pathlib import Path

from support import BUILD, SOURCE, VERSION, on_pocl, run, scratch

TOOLS = BUILD / "wheel-tools"
PIP: list[str | Path] = [TOOLS / "bin/python", "-m", "pip", "--disable-pip-version-check", "--no-cache-dir", "--quiet"]
OFFLINE = ["--no-index", "--no-build-isolation"]
PREBUILT = f"--config-settings=cmake.define.GPUVET_WHEEL_PROGRAM={BUILD / 'bin/gpuvet'}"


def setUpModule() -> None:
    """Debian 12 has no package of scikit-build-core."""
    if (TOOLS / "bin/python").exists():
        return
    if not shutil.which("micromamba"):
        raise unittest.SkipTest("micromamba, which fetches scikit-build-core, is not installed")
    run("micromamba", "create", "-q", "-y", "--prefix", TOOLS, "--channel", "conda-forge", "scikit-build-core", "pip")


class Wheel(unittest.TestCase):
    def test_it_holds_the_typed_package_and_the_command_and_they_work(self) -> None:
        folder = scratch()
        run(*PIP, "wheel", *OFFLINE, PREBUILT, "--wheel-dir", folder, SOURCE)
        [wheel] = folder.glob(f"gpuvet-{VERSION}-py3-none-linux_*.whl")
        with zipfile.ZipFile(wheel) as archive:
            self.assertIn("gpuvet/py.typed", archive.namelist())
            self.assertIn("gpuvet/torch/__main__.py", archive.namelist())
            self.assertNotIn(b"Requires-Dist", archive.read(f"gpuvet-{VERSION}.dist-info/METADATA"))

        # Another Python than the one that built it.
        run("/usr/bin/python3", "-m", "venv", "--without-pip", folder / "venv")
        python = folder / "venv/bin/python"
        run(*PIP, "--python", python, "install", "--no-index", wheel)
        self.assertEqual(run(folder / "venv/bin/gpuvet", "--version"), f"gpuvet {VERSION}\n")
        script = "import gpuvet, sys; print(gpuvet.__version__, 'torch' in sys.modules)"
        self.assertEqual(run(python, "-c", script), f"{VERSION} False\n")
        cases = shutil.copytree(SOURCE / "tests/python", folder / "cases")
        run(python, "-B", "-W", "error", "-m", "unittest", "discover", "-s", cases, "-p", "*_test.py", **on_pocl())

    def test_it_installs_from_a_git_url(self) -> None:
        folder = scratch()
        clone = folder / "clone"
        for name in ("cmake", "include", "python", "src"):
            shutil.copytree(SOURCE / name, clone / name)
        for name in ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"):
            shutil.copy(SOURCE / name, clone)
        git: list[str | Path] = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "All"]):
            run(*git, *words)
        how = [] if os.environ.get("GPUVET_SLOW_TESTS") == "ON" else [PREBUILT]
        run(*PIP, "install", *OFFLINE, *how, "--target", folder / "site", f"git+file://{clone}")
        script = "import gpuvet; print(gpuvet.check('cpu', memory='8M', only='memory.march').verdict)"
        self.assertEqual(run("/usr/bin/python3", "-c", script, PYTHONPATH=str(folder / "site"), **on_pocl()), "pass\n")


if __name__ == "__main__":
    unittest.main()
