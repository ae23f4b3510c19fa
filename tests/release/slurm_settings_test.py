"""A site's gpuvet.conf from a release still steers today's Slurm scripts. Slurm's commands are stand-ins."""

import os
import shutil
import unittest
from pathlib import Path

from support import PROGRAM, SOURCE, on_stand_ins, output_of, read_json, releases_with, run, scratch

# What a site would change. The seed shows that the file can read $context and $node.
SITE_SETTINGS = """
PATH={folder}/bin:{path}
program={program}
export SLURM_CONF={folder}/slurm.conf
options=(--only api.fill --case pattern.1)
[[ $context == epilog && $node == node7 ]] && options+=(--seed 4242)
deadline_seconds=177
reports={folder}/reports
lock={folder}/lock
"""

COMMANDS = {
    "scontrol": 'echo "$SLURM_CONF $*" >>"${0%/*}/../scontrol-calls"',
    "sinfo": "echo idle",
    "logger": ":",
    "nvidia-smi": ":",
}


def install(release: Path) -> Path:
    """Today's deploy/ folder, with the release's settings."""
    folder = scratch()
    shutil.copytree(SOURCE / "deploy", folder / "deploy")
    settings = (release / "stored/gpuvet.conf").read_text(encoding="utf-8")
    settings += SITE_SETTINGS.format(folder=folder, path=os.environ["PATH"], program=PROGRAM)
    (folder / "deploy/slurm/gpuvet.conf").write_text(settings, encoding="utf-8")
    (folder / "bin").mkdir()
    (folder / "scontrol-calls").touch()
    for name, text in COMMANDS.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / "bin" / name).chmod(0o755)
    return folder


def drains(folder: Path, script: str, status: int, nvml: str = "", job_gpus: str = "0") -> list[str]:
    """Runs a script on a node with one card, and gives the calls of scontrol that drain the node."""
    slurm = {"SLURMD_NODENAME": "node7", "SLURM_JOB_ID": "1", "SLURM_JOB_GPUS": job_gpus}
    environment = on_stand_ins(nvml=nvml) | slurm | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
    output_of(run(folder / "deploy/slurm" / script, environment=environment), status)
    return [call for call in (folder / "scontrol-calls").read_text().splitlines() if "state=drain" in call.lower()]


class SlurmSettings(unittest.TestCase):
    def test_each_setting_takes_effect_when_a_card_fails(self) -> None:
        for release in releases_with("stored/gpuvet.conf"):
            with self.subTest(release=release.name):
                folder = install(release)
                (drain,) = drains(folder, "epilog", 1, nvml="sram=1")
                for part in (f"{folder}/slurm.conf", "node7", "worn-out", "replace", "0000:f1:00.0", "serial-1"):
                    self.assertIn(part, drain)
                (report,) = map(read_json, (folder / "reports").glob("*.json"))
                self.assertEqual((report["verdict"], report["seed"]), ("fail", "4242"))
                self.assertIn("177", " ".join(report["command"]))
                self.assertTrue((folder / "lock").exists())

    def test_the_prolog_drains_only_a_node_that_lacks_one_of_the_jobs_cards(self) -> None:
        for release in releases_with("stored/gpuvet.conf"):
            with self.subTest(release=release.name):
                self.assertEqual(drains(install(release), "prolog", 0), [])
                (drain,) = drains(install(release), "prolog", 1, job_gpus="0,1")
                self.assertIn("missing-device", drain)


if __name__ == "__main__":
    unittest.main()
