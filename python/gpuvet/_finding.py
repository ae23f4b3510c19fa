"""Findings, which both reports and errors carry."""

from dataclasses import dataclass, field
from typing import Any, Literal

Action = Literal["none", "retest", "change-driver", "check-cooling", "reseat", "reset", "reboot", "replace"]


@dataclass(frozen=True)
class Finding:
    """Why a verdict is not a plain pass, and what to do."""

    code: str
    severity: Literal["warning", "inconclusive", "fail"]
    action: Action
    message: str
    next_step: str = field(repr=False)
    command: str | None = field(default=None, repr=False)  # repeats it
    device: str | None = None  # its UUID, PCI address or index; None for the machine

    def __str__(self) -> str:
        place = f"GPU {self.device}: " if self.device else ""
        return f"{place}[{self.code}] {self.message} {self.next_step}"


def finding_from(data: dict[str, Any], device: dict[str, Any] | None) -> Finding:
    name = str(device["uuid"] or device["pci"] or device["index"]) if device else None
    return Finding(
        data["code"], data["severity"], data["action"], data["message"], data["next_step"], data["command"], name
    )
