"""The reports, logs, overviews and histories that releases wrote still open, and still say the same."""

import functools
import json
import shlex
import unittest
from pathlib import Path
from typing import Any

from inclusion import Among, judgement, require_fields
from support import RELEASES, STATUS_OF, gpuvet, held, output_of, read_json


@functools.cache
def work_of(command: str) -> Any:
    """What a finding's command would run, however it is spelt."""
    plan = json.loads(gpuvet(*shlex.split(command)[1:], "--format", "json").stdout)["plan"]
    steps = [[step["check"], step["settings"], step["cases"]] for step in plan["steps"] + plan["peer_steps"]]
    devices = [value for option, value in zip(command.split(), command.split()[1:]) if option == "--device"]
    return [devices, steps, plan["level"], plan["seed"], plan["memory"], plan["passes"], plan["duration_seconds"]]


def with_work_for_commands(value: Any) -> Any:
    if isinstance(value, list):
        return [with_work_for_commands(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("command"), str):
        return value | {"command": work_of(value["command"])}
    return {key: with_work_for_commands(entry) for key, entry in value.items()}


def require_judgement(release: Path, command: str, expected: Any) -> None:
    outcome = gpuvet(*command.split(), "--format", "json", folder=release / "stored")
    now = json.loads(output_of(outcome, STATUS_OF[expected["verdict"]]))
    require_fields(judgement(with_work_for_commands(expected)), with_work_for_commands(now))


def finished_runs(log: Path) -> list[Any]:
    lines = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if "schema" in line]


class StoredFiles(unittest.TestCase):
    def test_a_report_keeps_every_value_and_its_exit_status(self) -> None:
        for release in RELEASES:
            for file in sorted((release / "stored").glob("*/*.json")):
                with self.subTest(file=file):
                    stored = read_json(file)
                    output = output_of(gpuvet("report", file, "--format", "json"), STATUS_OF[stored["verdict"]])
                    require_fields(stored, json.loads(output))

    def test_a_finished_run_of_a_log_keeps_every_value(self) -> None:
        for release in RELEASES:
            for log in sorted((release / "stored/logs").iterdir()):
                for number, stored in enumerate(finished_runs(log), start=1):
                    with self.subTest(log=log, run=number):
                        outcome = gpuvet("report", log, "--run", str(number), "--format", "json")
                        report = json.loads(output_of(outcome, STATUS_OF[stored["verdict"]]))
                        # A note may be added to say which run of the log this is.
                        require_fields(stored | {"notes": Among(stored["notes"])}, report)

    def test_logs_baselines_and_histories_are_judged_as_the_release_judged_them(self) -> None:
        for release, readings in held("readings.json"):
            for kind in ("logs", "baselines", "histories"):
                for command, expected in readings.get(kind, {}).items():
                    with self.subTest(release=release.name, command=command):
                        require_judgement(release, command, expected)

    def test_merging_the_reports_gives_the_overview(self) -> None:
        for release, readings in held("readings.json"):
            with self.subTest(release=release.name):
                require_judgement(release, readings["overview"], read_json(release / "stored/overview.json"))

    def test_following_a_card_gives_the_history(self) -> None:
        for release, history in held("stored/history.json"):
            with self.subTest(release=release.name):
                require_judgement(release, "history card", history)


if __name__ == "__main__":
    unittest.main()
