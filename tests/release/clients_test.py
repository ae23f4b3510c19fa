"""Programs that were written against a release's public headers still build, and still work."""

import unittest

from compiler import compile_source
from support import LIBRARY, on_pocl, output_of, releases_with, run, scratch


class Clients(unittest.TestCase):
    def build_and_run(self, name: str, standard: str) -> None:
        for release in releases_with(f"clients/{name}"):
            with self.subTest(release=release.name):
                program = scratch() / "client"
                libraries = [str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}", "-lOpenCL"]
                compile_source(release / "clients" / name, standard, "-o", program, *libraries)
                output_of(run(program, environment=on_pocl()))

    def test_the_c_interface(self) -> None:
        self.build_and_run("c_interface.c", "c99")

    def test_the_cpp_interface(self) -> None:
        self.build_and_run("cpp_interface.cpp", "c++17")

    def test_the_blas_interface(self) -> None:
        self.build_and_run("blas_interface.cpp", "c++17")

    def test_the_memtestcl_interface(self) -> None:
        self.build_and_run("memtestcl_interface.cpp", "c++98")


if __name__ == "__main__":
    unittest.main()
