"""The tarball and the .deb, unpacked and run by an ordinary user."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from support import BUILD, LINKS, SOURCE, VERSION, dynamic_entries, files_under, run, run_as_user, scratch

NOTICES = {"CLI11.txt", "fmt.txt", "OpenCL-CLHPP.txt", "OpenCL-Headers.txt",
           "RapidJSON.txt", "utfcpp.txt"}


@unittest.skipUnless(shutil.which("dpkg-deb"), "packages are made on Debian or Ubuntu")
class Packages(unittest.TestCase):
    folder: Path
    tarball: str
    deb: str
    tree: Path
    usr: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = scratch()
        # The strictest umask must not keep users out of the result.
        made = run("sh", "-c", 'umask 077 && "$@"', "sh", SOURCE / "scripts/package", BUILD, cls.folder)
        cls.tarball, cls.deb = made.splitlines()
        run("tar", "-xpf", cls.tarball, "-C", cls.folder)
        cls.tree = Path(cls.tarball.removesuffix(".tar.gz")).rename(cls.folder / "moved here")
        run("dpkg-deb", "--extract", cls.deb, cls.folder / "root")
        cls.usr = cls.folder / "root/usr"

    def expect_a_pass(self, program: Path, **variables: str) -> None:
        arguments = "--device cpu --memory 4M --only memory.march,memory.random --format json".split()
        report = json.loads(run_as_user(self.folder / "home", program, *arguments, **variables))
        self.assertEqual(report["verdict"], "pass")
        self.assertEqual([check["status"] for check in report["devices"][0]["checks"]], ["pass", "pass"])

    def test_the_deb_runs_for_an_ordinary_user(self) -> None:
        self.expect_a_pass(self.usr / "bin/gpuvet")

    def test_the_tarball_runs_for_an_ordinary_user_on_its_own_loader(self) -> None:
        # The dynamic linker writes one file a process, so this covers the workers too.
        self.expect_a_pass(self.tree / "bin/gpuvet", LD_DEBUG="libs", LD_DEBUG_OUTPUT=f"{self.folder}/home/ld")
        lines = [line for log in self.folder.glob("home/ld.*") for line in log.read_text().splitlines()]
        loaders = [line.split("init: ")[1] for line in lines if "calling init: " in line and "libOpenCL" in line]
        self.assertGreater(len(loaders), 1)
        self.assertEqual({Path(path).resolve() for path in loaders}, {self.loader()})

    def test_the_tarballs_links_find_its_loader(self) -> None:
        for name in LINKS:
            listing = run(self.tree / "lib/gpuvet/compat" / name, LD_TRACE_LOADED_OBJECTS="1")
            self.assertIn(f"{self.tree}/bin/../lib/gpuvet/loader/libOpenCL.so.1", listing)

    def loader(self) -> Path:
        return self.tree / "lib/gpuvet/loader/libOpenCL.so.1"

    def test_each_carries_the_licences_of_what_is_in_it(self) -> None:
        for licence in [self.tree / "share/doc/gpuvet/LICENSE", self.usr / "share/doc/gpuvet/copyright"]:
            self.assertEqual(licence.read_text(), (SOURCE / "LICENSE").read_text())
        self.assertEqual(set(files_under(self.usr / "share/doc/gpuvet/third-party")), NOTICES)
        notices = self.tree / "share/doc/gpuvet/third-party"
        self.assertEqual(set(files_under(notices)), NOTICES | {"ocl-icd.txt", "Apache-2.0.txt"})
        self.assertIn("Redistribution and use", (notices / "ocl-icd.txt").read_text())

    def test_the_deb_depends_on_the_systems_loader(self) -> None:
        depends = run("dpkg-deb", "--field", self.deb, "Depends")
        self.assertIn("ocl-icd-libopencl1", depends)
        self.assertIn("libc6 (>=", depends)
        self.assertEqual(run("dpkg-deb", "--field", self.deb, "Version").strip(), VERSION)
        self.assertEqual(list(self.usr.rglob("libOpenCL*")), [])
        self.assertEqual(dynamic_entries(self.usr / "bin/gpuvet", "R(?:UN)?PATH"), [])

    def test_the_deb_puts_files_where_debian_looks(self) -> None:
        self.assertEqual(files_under(self.usr / "bin"), ["gpuvet"])
        for file in ["man/man1/gpuvet.1.gz", "bash-completion/completions/gpuvet", "zsh/vendor-completions/_gpuvet"]:
            self.assertTrue((self.usr / "share" / file).is_file(), file)
        for name in LINKS:
            self.assertEqual((self.usr / "lib/gpuvet/compat" / name).resolve(), self.usr / "bin/gpuvet")

    def test_an_unknown_option_gets_the_usage(self) -> None:
        result = subprocess.run([SOURCE / "scripts/package", "--deb"], capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("Usage:", result.stderr)


if __name__ == "__main__":
    unittest.main()
