"""gpuvet as a part of another CMake project."""

import json
import unittest

from support import SOURCE, files_under, on_pocl, run, scratch


class FetchContent(unittest.TestCase):
    def test_a_parent_gets_the_library_and_nothing_else(self) -> None:
        build = scratch()
        # No build type, so no optimisation: this is the longest of all the tests.
        options = ["-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON", "-DCMAKE_BUILD_TYPE=", "-DCMAKE_CXX_FLAGS=-ffast-math"]
        run("cmake", "-S", SOURCE / "tests/install/parent", "-B", build, "-G", "Ninja", *options)

        compiles = [line for line in run("ninja", "-C", build, "-t", "commands").splitlines() if " -c " in line]
        for line in compiles:
            self.assertNotRegex(line, r"gpuvet_(cli|fleet|manual)\.dir|main\.cpp")
            if "check_first.c" in line:
                self.assertNotRegex(line, r" -(W|f|O|std|DFMT|DGPUVET)")
            else:
                self.assertRegex(line, "-ffast-math.*-fno-fast-math")
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", build, "--show-only"))
        self.assertEqual([*build.glob("CPack*"), *build.glob("compile_commands.json")], [])

        run("cmake", "--build", build, "--parallel", "2")
        self.assertEqual(json.loads(run(build / "job", "cpu", **on_pocl()))["verdict"], "pass")

        prefix = scratch()
        run("cmake", "--install", build, "--prefix", prefix)
        self.assertEqual(files_under(prefix), ["bin/job"])


if __name__ == "__main__":
    unittest.main()
