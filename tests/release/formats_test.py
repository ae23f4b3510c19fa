"""What scripts read from the formats for machines stays, even when the renderings are rewritten."""

import csv
import json
import unittest
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from inclusion import require_fields, require_samples
from support import STATUS_OF, gpuvet, output_of, read_json, releases_with


def converted(report: Path, format_name: str) -> str:
    return output_of(gpuvet("report", report, "--format", format_name), STATUS_OF[read_json(report)["verdict"]])


def reports_with_metrics() -> Iterator[tuple[Path, Path]]:
    for release in releases_with("outputs/metrics"):
        for metrics in sorted((release / "outputs/metrics").iterdir()):
            yield release / "stored/reports" / f"{metrics.stem}.json", metrics


class Formats(unittest.TestCase):
    def test_a_report_gives_every_prometheus_sample(self) -> None:
        for report, metrics in reports_with_metrics():
            with self.subTest(report=report):
                require_samples(metrics.read_text(encoding="utf-8"), converted(report, "prometheus"))

    def test_ocp_junit_and_piglit_give_a_devices_action(self) -> None:
        for report, _ in reports_with_metrics():
            with self.subTest(report=report):
                action = read_json(report)["devices"][0]["action"]
                lines = map(json.loads, converted(report, "ocp").splitlines())
                measurements = [line.get("testStepArtifact", {}).get("measurement", {}) for line in lines]
                self.assertIn(("action", action), [(one.get("name"), one.get("value")) for one in measurements])
                properties = ElementTree.fromstring(converted(report, "junit")).iter("property")
                self.assertIn(("action", action), [(one.get("name"), one.get("value")) for one in properties])
                self.assertIn(f"# device0/action: {action}", converted(report, "piglit").splitlines())

    def test_the_overview_in_csv_keeps_its_columns(self) -> None:
        for release in releases_with("outputs/fleet.csv"):
            with self.subTest(release=release.name):
                then = list(csv.DictReader((release / "outputs/fleet.csv").read_text(encoding="utf-8").splitlines()))
                output = output_of(gpuvet("fleet", "merge", "fleet", "--format", "csv", folder=release / "stored"))
                now = list(csv.DictReader(output.splitlines()))
                # The column `findings` has their messages.
                require_fields([row | {"findings": ""} for row in then], [row | {"findings": ""} for row in now])
                self.assertIn("findings", now[0])


if __name__ == "__main__":
    unittest.main()
