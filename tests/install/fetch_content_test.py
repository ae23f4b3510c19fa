"""gpuvet as a part of another CMake project."""

import json
import os
import unittest
from pathlib import Path

from support import SOURCE, files_under, on_pocl, run, scratch


def configured_parent() -> Path:
    build = scratch()
    options = ["-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON", "-DCMAKE_BUILD_TYPE=", "-DCMAKE_CXX_FLAGS=-ffast-math"]
    run("cmake", "-S", SOURCE / "tests/install/parent", "-B", build, "-G", "Ninja", *options)
    return build


class FetchContent(unittest.TestCase):
    def test_a_parent_gets_the_library_and_nothing_else(self) -> None:
        build = configured_parent()
        compiles = [line for line in run("ninja", "-C", build, "-t", "commands").splitlines() if " -c " in line]
        for line in compiles:
            self.assertNotRegex(line, r"gpuvet_(cli|fleet|manual)\.dir|main\.cpp")
            if "check_first.c" in line:
                self.assertNotRegex(line, r" -(W|f|O|std|DFMT|DGPUVET)")
            else:
                self.assertRegex(line, "-ffast-math.*-fno-fast-math")
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", build, "--show-only"))
        self.assertEqual([*build.glob("CPack*"), *build.glob("compile_commands.json")], [])

    @unittest.skipUnless(os.environ.get("GPUVET_SLOW_TESTS") == "ON", "it compiles the library again; set GPUVET_SLOW_TESTS=ON")
    def test_a_parent_builds_runs_and_installs_only_its_own_program(self) -> None:
        build = configured_parent()
        run("cmake", "--build", build, "--parallel", "2")
        self.assertEqual(json.loads(run(build / "job", "cpu", **on_pocl()))["verdict"], "pass")

        prefix = scratch()
        run("cmake", "--install", build, "--prefix", prefix)
        self.assertEqual(files_under(prefix), ["bin/job"])


if __name__ == "__main__":
    unittest.main()
