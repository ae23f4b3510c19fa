"""Tests whether a GPU stores and computes correctly, before a job and beside it.

    report = gpuvet.check("cuda:0")
    report.raise_for_failure()
"""

from ._check import check, status
from ._devices import Devices
from ._errors import Error, Failure, Inconclusive, UsageError
from ._finding import Finding
from ._report import Check, Device, Report
from ._watch import Watch, watch

__version__ = "0.2.0"

__all__ = [
    "Check",
    "Device",
    "Devices",
    "Error",
    "Failure",
    "Finding",
    "Inconclusive",
    "Report",
    "UsageError",
    "Watch",
    "check",
    "status",
    "watch",
]
