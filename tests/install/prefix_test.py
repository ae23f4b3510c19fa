"""cmake --install, and programs built against what it installs."""

import re
import shlex
import unittest
from pathlib import Path

from support import BUILD, LINKS, SOURCE, VERSION, dynamic_entries, install, on_pocl, run, scratch

GLIBC = r"lib(c|m|dl|pthread|rt)\.so\.\d+|ld-linux.*"
PUBLIC = (
    r"(void |typeinfo for |typeinfo name for |vtable for )?"
    r"(gpuvet_\w+@|gpuvet::library::(\w+[(\[]|Report::(?!State))|gpuvet::blas::(Blas::(?!State)|Error\b)"
    r"|memtest(Functions|State|Multi|TesterBase)|descriptionOfError|getTimeMilliseconds|softwaitForEvents|GPUVET_0)"
)


class Prefix(unittest.TestCase):
    prefix: Path
    library: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.prefix = install()
        [cls.library] = cls.prefix.rglob("libgpuvet.so")

    def test_the_program_needs_only_glibc(self) -> None:
        program = self.prefix / "bin/gpuvet"
        needed = [name for name in dynamic_entries(program, "NEEDED") if not re.fullmatch(GLIBC, name)]
        self.assertEqual(needed, [])
        self.assertEqual(dynamic_entries(program, "R(?:UN)?PATH"), [])
        self.assertEqual(run(program, "--version"), f"gpuvet {VERSION}\n")

    def test_the_old_names_are_links_in_a_folder_of_their_own(self) -> None:
        self.assertEqual([path.name for path in (self.prefix / "bin").iterdir()], ["gpuvet"])
        links = sorted((self.prefix / "lib/gpuvet/compat").iterdir())
        self.assertEqual([link.name for link in links], LINKS)
        self.assertEqual({link.resolve() for link in links}, {self.prefix / "bin/gpuvet"})

    def test_the_examples_that_the_manual_names_lie_beside_it(self) -> None:
        manual = self.prefix / "share/doc/gpuvet"
        pages = "".join(page.read_text() for page in (manual / "docs").rglob("*.md"))
        named = set(re.findall(r"examples/\w+\.\w+", pages))
        self.assertTrue(named)
        self.assertEqual([name for name in named if not (manual / name).is_file()], [])

    def test_the_units_name_the_prefix_even_where_it_is_the_path_that_they_had(self) -> None:
        root = scratch()
        run("cmake", "--install", BUILD, "--prefix", "/opt/gpuvet", DESTDIR=str(root))
        unit = (root / "opt/gpuvet/lib/systemd/system/gpuvet.service").read_text()
        self.assertIn("=/opt/gpuvet/bin/gpuvet ", unit)
        self.assertIn("=/opt/gpuvet/share/gpuvet/gpus-idle", unit)

    def test_the_library_exports_only_the_public_api(self) -> None:
        self.assertEqual(dynamic_entries(self.library, "SONAME"), ["libgpuvet.so.0"])
        listing = run("nm", "--dynamic", "--defined-only", "--demangle", self.library)
        symbols = [line.split(maxsplit=2)[2] for line in listing.splitlines()]
        self.assertEqual([symbol for symbol in symbols if not re.match(PUBLIC, symbol)], [])
        for name, count in [("gemm<", 5), ("trmm<", 4), ("trsm<", 4), ("typeinfo for gpuvet::blas::Error", 1)]:
            self.assertEqual(listing.count(name), count, name)

    def test_no_build_file_names_the_checkout_or_a_private_dependency(self) -> None:
        for file in [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]:
            self.assertNotRegex(file.read_text(), f"{re.escape(str(SOURCE))}/|fmt|rapidjson|utf8|CLI11", file)

    def test_every_example_builds_through_find_package_and_passes(self) -> None:
        build = scratch()
        flags = [f"-DCMAKE_{language}_FLAGS=-Wall -Wextra -Werror" for language in ("C", "CXX")]
        run("cmake", "-S", SOURCE / "examples", "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}", *flags)
        run("cmake", "--build", build)
        examples = [path for path in (SOURCE / "examples").iterdir() if path.suffix in (".c", ".cpp")]
        self.assertTrue(examples)
        for example in examples:
            with self.subTest(example.name):
                program = build / example.name.replace(".", "_")
                self.assertIn(str(self.library), run("ldd", program))
                self.assertTrue(run(program, "cpu", **on_pocl()))

    def test_examples_build_through_pkg_config_and_pass(self) -> None:
        folder = self.library.parent
        for package, compiler, example in [
            ("gpuvet", "cc", "check_first.c"),
            ("gpuvet-memtestCL", "c++", "memtestcl_embed.cpp"),
        ]:
            with self.subTest(package):
                wanted = f"{package} = {VERSION}"
                flags = run("pkg-config", "--cflags", "--libs", wanted, PKG_CONFIG_PATH=f"{folder}/pkgconfig")
                program = scratch() / "job"
                run(compiler, SOURCE / "examples" / example, "-o", program, *shlex.split(flags))
                self.assertTrue(run(program, "cpu", LD_LIBRARY_PATH=str(folder), **on_pocl()))


if __name__ == "__main__":
    unittest.main()
