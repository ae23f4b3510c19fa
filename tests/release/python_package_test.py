"""Programs that were written against a release's Python package still work."""

import shutil
import sys
import unittest

from support import PROGRAM, SOURCE, on_stand_ins, output_of, releases_with, run, scratch


class PythonPackage(unittest.TestCase):
    def run_client(self, situation: str, nvml: str = "", cards: int = 1) -> None:
        # The package as its wheel lays it out, without the minutes that building one takes.
        folder = scratch()
        package = shutil.copytree(SOURCE / "python/gpuvet", folder / "gpuvet")
        (package / "bin").mkdir(exist_ok=True)
        (package / "bin/gpuvet").symlink_to(PROGRAM)
        environment = on_stand_ins(nvml=nvml, cards=cards) | {"PYTHONPATH": str(folder)}
        for release in releases_with("clients/python_package.py"):
            with self.subTest(release=release.name):
                client = release / "clients/python_package.py"
                output_of(run(sys.executable, "-B", client, situation, folder=folder, environment=environment))

    def test_a_sound_card(self) -> None:
        self.run_client("sound")

    def test_a_worn_out_card(self) -> None:
        self.run_client("worn_out", nvml="sram=1")

    def test_a_card_in_exclusive_mode(self) -> None:
        self.run_client("exclusive", nvml="mode=3")

    def test_the_names_of_eight_cards(self) -> None:
        self.run_client("eight_cards", cards=8)  # as many as the stand-in for CUDA lists


if __name__ == "__main__":
    unittest.main()
