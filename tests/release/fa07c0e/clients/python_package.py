"""A program that uses every documented name of the Python package. Its argument says what the machine's cards are."""

import json
import logging
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gpuvet

UUID = "11111111-1111-1111-1111-111111111111"
PCI = "0000:f1:00.0"
BRIEF: dict[str, Any] = {"only": "api.fill", "case": "pattern.1"}


class TorchDevice:
    """Stands for torch.device("cuda:1")."""

    type = "cuda"
    index = 1

    def __str__(self) -> str:
        return "cuda:1"


class LogQueue(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: queue.Queue[str] = queue.Queue()
        logging.getLogger("gpuvet").addHandler(self)
        logging.getLogger("gpuvet").setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.put(record.getMessage())


def raised(kind: type[gpuvet.Error], call: Callable[[], object]) -> list[str]:
    """The codes of the exception's findings."""
    try:
        call()
    except gpuvet.Error as error:
        assert isinstance(error, kind), repr(error)
        return [finding.code for finding in error.findings]
    raise AssertionError(f"{kind.__name__} was not raised")


def sound() -> None:
    only = ["memory.march", "api.fill"]
    report: gpuvet.Report = gpuvet.check(UUID, level="quick", memory="4M", only=only, hang_timeout=240)
    report.raise_for_failure()
    assert report and report.passed and report.verdict == "pass" and not report.findings
    assert report.host == report.data["host"]["name"] and report.seconds > 0
    assert report.data["plan"]["hang_timeout_seconds"] == 240
    assert pickle.loads(pickle.dumps(report)).passed  # as torch.distributed.all_gather_object sends it

    device: gpuvet.Device = report.devices[0]
    assert (device.name, device.uuid, device.pci, device.serial) == ("Mock GPU", UUID, PCI, "serial-1")
    assert (device.verdict, device.action, device.shared) == ("pass", "none", False) and not device.findings
    assert (device.memory_bytes, device.tested_bytes) == (32 << 20, 4 << 20)
    assert list(device.notes) == report.data["devices"][0]["notes"]

    checks: dict[str, gpuvet.Check] = {check.name: check for check in device.checks}
    march = checks["memory.march"]
    assert sorted(checks) == sorted(only) and (march.status, march.reason) == ("pass", None)
    assert march.seconds > 0 and march.metrics["bytes_per_second"] > 0

    report.save("report.json")
    report.save(Path("report.html"))
    assert json.loads(Path("report.json").read_text(encoding="utf-8")) == report.data
    assert Path("report.html").read_text(encoding="utf-8") == report.html and "<html" in report.html
    assert report._repr_html_()  # what a notebook calls

    plan = gpuvet.check(PCI, strict=True, **BRIEF).data["plan"]
    assert (plan["level"], plan["memory"]["percent_of_free"], plan["strict"]) == ("quick", 90, True)
    assert gpuvet.status(UUID).passed

    rehearsal = gpuvet.check(UUID, only="memory.march", memory="4M", hang_timeout=240, inject="bit-flip")
    assert raised(gpuvet.Failure, rehearsal.raise_for_failure) and rehearsal.devices[0].checks[0].status == "fail"
    unmeasured = gpuvet.check(UUID, min_flops="1T", **BRIEF)
    assert not unmeasured and unmeasured.verdict == "inconclusive"
    assert raised(gpuvet.Inconclusive, unmeasured.raise_for_failure) == ["floor-not-measured"]
    raised(gpuvet.UsageError, lambda: gpuvet.check(UUID, level="no-such-level"))

    with gpuvet.watch(UUID) as watching:
        watching.raise_for_failure()
    assert not watching.findings


def worn_out() -> None:
    report = gpuvet.status(UUID, expect_devices=1)
    assert not report and not report.passed and report.verdict == "fail"
    assert raised(gpuvet.Failure, report.raise_for_failure) == ["worn-out"]
    finding: gpuvet.Finding = report.findings[0]
    assert (finding.code, finding.severity, finding.action, finding.device) == ("worn-out", "fail", "replace", UUID)
    assert finding.message and finding.next_step and finding.command is None
    assert finding in report.devices[0].findings and report.devices[0].action == "replace"

    log = LogQueue()
    calls: queue.Queue[tuple[str, threading.Thread]] = queue.Queue()

    def on_finding(found: gpuvet.Finding) -> None:
        calls.put((found.code, threading.current_thread()))

    with gpuvet.watch(UUID, on_finding=on_finding, interval="50ms") as watching:
        code, thread = calls.get(timeout=240)
        assert code == "worn-out" and thread is not threading.current_thread()
        assert [found.code for found in watching.findings] == ["worn-out"]
        assert raised(gpuvet.Failure, watching.raise_for_failure) == ["worn-out"]
    assert not log.messages.empty()

    def give_up(found: gpuvet.Finding) -> None:
        raise gpuvet.Failure(found.message)

    def watch_and_give_up() -> None:
        with gpuvet.watch(UUID, on_finding=give_up):
            pass

    raised(gpuvet.Failure, watch_and_give_up)


def exclusive() -> None:
    log = LogQueue()
    with gpuvet.watch(UUID, test=True, share="1%") as watching:
        log.messages.get(timeout=240)
        while not watching.notes:
            time.sleep(0.01)
    assert isinstance(watching.notes[0], str)


def eight_cards() -> None:
    def uuids(device: Any) -> list[str | None]:
        return [one.uuid for one in gpuvet.status(device).devices]

    assert len(gpuvet.status().devices) == 8
    (first,), (second,) = uuids("cuda:0"), uuids("cuda:1")
    assert first != second and uuids("cuda") == [first]
    assert uuids(1) == uuids(TorchDevice()) == [second]
    assert set(uuids(["cuda:0", second])) == {first, second}
    raised(gpuvet.UsageError, lambda: gpuvet.status("cuda:8"))


if __name__ == "__main__":
    {"sound": sound, "worn_out": worn_out, "exclusive": exclusive, "eight_cards": eight_cards}[sys.argv[1]]()
