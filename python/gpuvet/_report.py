"""Reports as plain objects. `Report.data` has every field of the JSON report."""

import html
import json
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ._errors import Failure, Inconclusive, UsageError
from ._finding import Action, Finding, finding_from

Verdict = Literal["pass", "inconclusive", "fail"]
GIB = 1 << 30
log = logging.getLogger("gpuvet")


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["skip", "pass", "error", "fail", "hung"]
    reason: str | None
    seconds: float = field(repr=False)
    metrics: dict[str, float] = field(repr=False)


@dataclass(frozen=True, repr=False)
class Device:
    name: str
    uuid: str | None
    pci: str | None
    serial: str | None
    verdict: Verdict
    action: Action
    memory_bytes: int
    tested_bytes: int
    shared: bool | None  # with another program, so that its rates were not judged
    findings: tuple[Finding, ...]
    checks: tuple[Check, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        passed = sum(check.status == "pass" for check in self.checks)
        tried = sum(check.status != "skip" for check in self.checks)
        memory = f", on {size_text(self.tested_bytes)} of {size_text(self.memory_bytes)}" if self.tested_bytes else ""
        parts = [f"{passed} of {tried} checks passed{memory}" if self.checks else "not tested"]
        parts += [finding.code for finding in self.findings]
        return f"<{self.name}{f' at {self.pci}' if self.pci else ''}: {self.verdict}; {'; '.join(parts)}>"


@dataclass(frozen=True, repr=False)
class Report:
    verdict: Verdict
    host: str
    seconds: float
    devices: tuple[Device, ...]
    findings: tuple[Finding, ...]  # the machine's, then each device's
    data: dict[str, Any]
    html: str

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def raise_for_failure(self) -> None:
        """Raises Failure, or Inconclusive where a card could not be judged. Warnings raise nothing."""
        if self.passed:
            return
        causes = tuple(finding for finding in self.findings if finding.severity == self.verdict)
        message = f"on {self.host}, " + "\n".join(map(str, causes))
        raise Failure(message, causes) if self.verdict == "fail" else Inconclusive(message, causes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, which `gpuvet history` reads, or as HTML, by the extension."""
        texts = {".json": json.dumps(self.data, indent=2) + "\n", ".html": self.html}
        suffix = Path(path).suffix.lower()
        if suffix not in texts:
            raise UsageError(f"{path}: the extension names the format; use .json or .html")
        Path(path).write_text(texts[suffix], encoding="utf-8")

    def __repr__(self) -> str:
        lines = [f"<gpuvet.Report: {self.verdict} on {self.host}, in {self.seconds:.1f} s"]
        lines += [f"  {device!r}" for device in self.devices]
        if self.data["plan"].get("torch"):  # these say what was verified, and how fast the links are
            notes = [note for card in self.data["devices"] for check in card["checks"] for note in check["notes"]]
            lines += [f"  {note}" for note in dict.fromkeys(notes)]
        lines += [f"  {finding.severity} [{finding.code}] {finding.message}" for finding in self.findings]
        return "\n".join(lines) + ">"

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style stays out of the notebook."""
        style = "width:100%;height:40rem;border:0"
        return f'<iframe sandbox title="gpuvet report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def log_findings(findings: Iterable[Finding]) -> None:
    """A warning raises nothing, so without this a job that only calls raise_for_failure() would never show it."""
    for finding in findings:
        log.log(logging.INFO if finding.ignored else logging.WARNING, "%s", finding)


def size_text(size: int) -> str:
    return f"{size / GIB:.1f} GiB" if size >= GIB else f"{size >> 20} MiB"


def device_from(data: dict[str, Any]) -> Device:
    health = data["health"]
    return Device(
        name=data["name"],
        uuid=data["uuid"],
        pci=data["pci"],
        serial=health["serial"],
        verdict=data["verdict"],
        action=data["action"],
        memory_bytes=data["memory"]["total_bytes"],
        tested_bytes=data["memory"]["tested_bytes"],
        shared=health["shared"],
        findings=tuple(finding_from(one, data) for one in data["findings"]),
        checks=tuple(
            Check(one["name"], one["status"], one["reason"], one["seconds"], one["metrics"]) for one in data["checks"]
        ),
        notes=tuple(data["notes"]),
    )


def report_from(data: dict[str, Any], page: str) -> Report:
    devices = tuple(device_from(one) for one in data["devices"])
    findings = [finding_from(one, None) for one in data["findings"]]
    findings += [finding for device in devices for finding in device.findings]
    return Report(data["verdict"], data["host"]["name"], data["seconds"], devices, tuple(findings), data, page)
