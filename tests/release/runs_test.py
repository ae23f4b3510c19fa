"""A run of today's build finds what a release found on the same simulated cards, and takes its files as baselines."""

import json
import unittest
from pathlib import Path
from typing import Any

from inclusion import Among, require_fields
from support import PROGRAM, STATUS_OF, gpuvet, held, on_stand_ins, output_of, run, scratch


def run_again(stored: Any, environment: dict[str, str], *more: str | Path, folder: Path | None = None) -> Any:
    """Runs a stored report's command line, and requires the same verdict."""
    arguments = [*stored["command"][1:], "--hang-timeout", "4m", *more]  # PoCL compiles inside a first launch
    outcome = run(PROGRAM, *arguments, folder=folder or scratch(), environment=environment)
    return json.loads(output_of(outcome, STATUS_OF[stored["verdict"]]))


def only(value: Any, *keys: str) -> dict[str, Any]:
    return {key: value[key] for key in keys}


def blame_in(report: Any) -> list[Any]:
    return [
        only(device, "verdict", "action")
        | {"findings": Among(only(finding, "code", "severity", "action") for finding in device["findings"])}
        for device in report["devices"]
    ]


class Runs(unittest.TestCase):
    def test_a_bad_lane_is_named_and_gets_a_reproducer(self) -> None:
        faults = "units:count=4;defect:form=cl.fma.rn.f32,unit=2,lane=11,bit=3,exponent=79"
        for release, stored in held("stored/reports/search-lane.json"):
            with self.subTest(release=release.name):
                folder = scratch()
                report = run_again(stored, on_stand_ins(faults), "--reproducer", "evidence", folder=folder)
                require_fields(blame_in(stored), report["devices"])
                (form,) = stored["devices"][0]["checks"][0]["forms"]["faulty"]
                expected = only(form, "name", "everywhere") | {"example": only(form["example"], "unit", "lane")}
                require_fields([expected], report["devices"][0]["checks"][0]["forms"]["faulty"])
                self.assertTrue((folder / f"evidence/{report['host']['name']}-device0-logic.instructions.c").exists())

    def test_each_link_is_listed_and_a_bad_one_fails_its_two_cards(self) -> None:
        for name, cuda in {"links-sound": "", "links-bad": "flip=0>2"}.items():
            for release, stored in held(f"stored/reports/{name}.json"):
                with self.subTest(release=release.name, report=name):
                    report = run_again(stored, on_stand_ins(cuda=cuda, cards=len(stored["devices"])))
                    require_fields(blame_in(stored), report["devices"])
                    links = Among(only(link, "check", "from", "to", "status") for link in stored["links"])
                    require_fields(links, report["links"])

    def test_a_report_and_an_overview_are_baselines_for_a_new_run(self) -> None:
        # An unused baseline is inconclusive. A card that is slower than it only gets a warning, so load does no harm.
        for release, stored in held("stored/fleet/node11.json"):
            with self.subTest(release=release.name):
                good, folder = release / "stored/fleet/node11.json", scratch()
                run_again(stored, on_stand_ins(), "--baseline", good, "--report", "new.json", folder=folder)
                output_of(gpuvet("fleet", "merge", folder / "new.json", "--baseline", release / "stored/overview.json"))


if __name__ == "__main__":
    unittest.main()
