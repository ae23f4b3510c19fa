"""`gpuvet watch` still gives the lines, the metrics and the variables that a release gave for the same cards."""

import json
import subprocess
import unittest
from collections.abc import Callable
from typing import Any

from inclusion import Among, AnyText, judgement, require_fields, require_samples, samples_in
from support import PROGRAM, on_stand_ins, releases_with, scratch, wait_until

READINGS = "fan=40 memory_celsius=61 corrected=3 life_corrected=7 rows=1"
ON_FINDING = (
    'printf "%s\\t" "$GPUVET_CODE" "$GPUVET_SEVERITY" "$GPUVET_ACTION" "$GPUVET_UUID" "$GPUVET_PCI" "$GPUVET_MESSAGE"'
    ' >>commands; printf "%s\\n" "$GPUVET_JSON" >>commands'
)
VARYING = ["version", "host", "gpuvet_watch_time_seconds"]
COVERAGE = [f"gpuvet_watch_{name}" for name in ("rounds", "forms", "results_per_lane", "test_memory_bytes")]


class RunningWatch:
    """A watch of one simulated card, whose readings a test changes."""

    def __init__(self, readings: str, *options: str) -> None:
        self.folder = scratch()
        self.set_readings(readings)
        command = [str(PROGRAM), "watch", "--interval=0.05", "--hang-timeout=4m", "--format=json", *options]
        environment = on_stand_ins(nvml=f"file={self.folder / 'readings'}")
        with (self.folder / "lines").open("w") as lines:
            self.process = subprocess.Popen(
                [*command, "--report=watch.prom"], cwd=self.folder, env=environment, stdout=lines
            )
        unittest.addModuleCleanup(self.process.kill)

    def set_readings(self, readings: str) -> None:
        (self.folder / "draft").write_text(f"{READINGS} {readings}")
        (self.folder / "draft").rename(self.folder / "readings")

    def text(self, name: str) -> str:
        """The file's whole lines."""
        file = self.folder / name
        text = file.read_text(encoding="utf-8") if file.exists() else ""
        return text[: text.rfind("\n") + 1]

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.text("lines").splitlines()]

    def wait_until(self, holds: Callable[[], object]) -> None:
        wait_until(holds, self.process)

    def wait_for(self, kind: str, code: str | None = None) -> None:
        self.wait_until(
            lambda: (kind, code) in [(line["kind"], (line["finding"] or {}).get("code")) for line in self.lines()]
        )

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()


def watch_a_card_wear_out() -> RunningWatch:
    """The card is in exclusive mode, so a note says that it is not tested. A second card is missing."""
    watch = RunningWatch("mode=3 retired=1", "--test", "--expect-devices=2", f"--on-finding={ON_FINDING}")
    watch.wait_for("started")
    watch.wait_for("note")
    watch.set_readings("mode=3 retired=1 error=9")  # the driver is unloaded
    watch.wait_for("finding", "not-watched")
    watch.set_readings("mode=3 retired=1")
    watch.wait_for("cleared", "not-watched")
    watch.set_readings("mode=3 retired=1 sram=1")
    watch.wait_until(lambda: "worn-out" in watch.text("commands") and "worn-out" in watch.text("watch.prom"))
    return watch


def watch_and_test_a_sound_card() -> RunningWatch:
    watch = RunningWatch("", "--test", "--share=90%", "--memory=2M", "--seed=1")
    watch.wait_for("coverage")
    watch.wait_until(lambda: len(samples_in(watch.text("watch.prom")).get("gpuvet_watch_rounds", [])) >= 2)
    return watch


class Watch(unittest.TestCase):
    def require_outputs(self, name: str, lines: list[Any], metrics: str) -> None:
        for line in lines:
            self.assertRegex(line["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$")
        for release in releases_with(f"outputs/{name}.jsonl"):
            with self.subTest(release=release.name):
                stored = (release / f"outputs/{name}.jsonl").read_text(encoding="utf-8").splitlines()
                expected = [judgement(json.loads(line)) | {"time": AnyText(), "host": AnyText()} for line in stored]
                require_fields(Among(expected), lines)
                then = (release / f"outputs/{name}.prom").read_text(encoding="utf-8")
                require_samples(then, metrics, VARYING + COVERAGE)

    def test_findings_reach_the_lines_the_metrics_and_the_command(self) -> None:
        watch = watch_a_card_wear_out()
        metrics = watch.text("watch.prom")
        self.assertEqual(watch.stop(), 1)
        self.require_outputs("watch-findings", watch.lines(), metrics)

        expected = []
        for line in watch.lines():
            if line["kind"] == "finding":
                finding, card = line["finding"], line["device"] or {"uuid": "", "pci": ""}
                variables = [finding["code"], finding["severity"], finding["action"], card["uuid"], card["pci"]]
                expected.append([*variables, finding["message"], line])
        commands = [line.split("\t") for line in watch.text("commands").splitlines()]
        self.assertEqual([[*words[:-1], json.loads(words[-1])] for words in commands], expected)

    def test_the_coverage_of_its_tests_reaches_the_lines_and_the_metrics(self) -> None:
        watch = watch_and_test_a_sound_card()
        metrics = watch.text("watch.prom")
        self.assertEqual(watch.stop(), 0)
        self.require_outputs("watch-tests", watch.lines(), metrics)


if __name__ == "__main__":
    unittest.main()
