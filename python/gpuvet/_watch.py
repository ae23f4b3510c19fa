"""gpuvet watch, for as long as a `with` block lasts."""

import json
import logging
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ._devices import Devices
from ._errors import Failure, Inconclusive, UsageError
from ._finding import Finding, finding_from
from ._program import Option, arguments_for, error_for, start
from ._report import Report, log, log_findings, report_from

STOPPING_SECONDS = 10


def read_report(folder: Path) -> Report | None:
    pages = sorted(folder.glob("watch-failed-*.html"), key=os.path.getmtime) or list(folder.glob("watch.html"))
    if not pages:
        return None
    # The program writes the page after the JSON.
    data = json.loads(pages[-1].with_suffix(".json").read_text(encoding="utf-8"))
    return report_from(data, pages[-1].read_text(encoding="utf-8"))


class Watch:
    """What a watch has found so far. Any thread may look at it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder  # where the program writes its reports, while it runs
        self._last_report: Report | None = None
        self.findings: tuple[Finding, ...] = ()  # in the order in which they came, with those that have cleared
        self.notes: tuple[str, ...] = ()  # such as the coverage, or why a card is not tested

    def raise_for_failure(self) -> None:
        """Raises Failure once a card has failed. It costs too little to matter in a training step."""
        causes = tuple(finding for finding in self.findings if finding.severity == "fail")
        if causes:
            raise Failure("\n".join(map(str, causes)), causes)

    @property
    def report(self) -> Report | None:
        """That of the latest failure, or else of the whole watch. There is none before a failure or the block's end."""
        return read_report(self._folder) if self._last_report is None else self._last_report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves that report as JSON, which `gpuvet history` reads, or as HTML, by the extension."""
        report = self.report
        if report is None:
            raise UsageError("a watch has no report until a card has failed or its block has ended")
        report.save(path)

    def __repr__(self) -> str:
        return f"<gpuvet.Watch: {', '.join(finding.code for finding in self.findings) or 'no finding'}>"


class Listener(threading.Thread):
    """Reads the program's lines, and calls back."""

    def __init__(
        self,
        child: "subprocess.Popen[str]",
        errors: IO[bytes],
        on_finding: Callable[[Finding], object] | None,
        folder: Path,
    ) -> None:
        super().__init__(name="gpuvet watch", daemon=True)
        self.child = child
        self.errors = errors
        self.on_finding = on_finding
        self.watch = Watch(folder)
        self.raised: BaseException | None = None
        self.is_stopping = False

    def next_finding(self) -> Finding | str:
        """Or else the kind of the next line, which is empty at the end."""
        assert self.child.stdout is not None
        line = self.child.stdout.readline()
        if not line.endswith("\n"):
            return ""
        notice = json.loads(line)
        if notice["kind"] == "finding":
            return finding_from(notice["finding"], notice["device"])
        if notice["kind"] in ("note", "coverage"):
            # A note says that a card is not being tested, or is again.
            log.log(logging.WARNING if notice["kind"] == "note" else logging.INFO, "%s", notice["message"])
            self.watch.notes = (*self.watch.notes[-99:], notice["message"])
        return str(notice["kind"])

    def await_start(self) -> None:
        while (item := self.next_finding()) not in ("started", ""):
            if isinstance(item, Finding):
                self.watch.findings += (item,)
        if item == "started":
            return
        error = error_for(self.child.wait(), self.errors)
        early = self.watch.findings
        if not early:
            raise error
        kind = Failure if any(finding.severity == "fail" for finding in early) else Inconclusive
        raise kind("\n".join(map(str, early)), early)

    def tell(self, finding: Finding) -> None:
        log_findings([finding])
        try:
            if self.on_finding and not finding.ignored:
                self.on_finding(finding)
        except BaseException as error:
            log.exception("on_finding raised, and the watch goes on")
            self.raised = self.raised or error

    def record(self, finding: Finding) -> None:
        self.watch.findings += (finding,)
        self.tell(finding)

    def run(self) -> None:
        for finding in self.watch.findings:  # from before the start
            self.tell(finding)
        while item := self.next_finding():
            if isinstance(item, Finding):
                self.record(item)
        if not self.is_stopping:
            cause = f"The watch has stopped: {error_for(self.child.wait(), self.errors)}"
            self.record(Finding("not-watched", "inconclusive", "retest", cause, "Start it again."))


@contextmanager
def watch(
    device: Devices = None,
    *,
    on_finding: Callable[[Finding], object] | None = None,
    test: bool = False,
    **options: Option,
) -> Iterator[Watch]:
    """Follows the cards' records and sensors beside a job, and with `test` also tests them in short bursts.

    `on_finding` gets each new finding, warnings too, on another thread. What it raises is raised again when the block
    ends. `device` is as for check(). Other keywords are the options of `gpuvet watch`: interval=2, share="0.5%".
    """
    arguments = arguments_for({"test": test, **options})
    with tempfile.TemporaryDirectory(prefix="gpuvet-") as name, tempfile.TemporaryFile() as errors:
        folder = Path(name)
        arguments += [f"--report={folder / file}" for file in ("watch.json", "watch.html")]
        child = start("watch", device, arguments, errors, apart=True)
        listener = Listener(child, errors, on_finding, folder)
        try:
            listener.await_start()
            listener.start()
            try:
                yield listener.watch
            except Exception:
                finish(listener)  # the last reading may say why the job failed
                raise
            finish(listener)
        finally:
            listener.is_stopping = True
            child.kill()
            child.wait()
            listener.watch._last_report = read_report(folder)
            if child.stdout and not listener.is_alive():
                child.stdout.close()
        if test:
            warn_of_untested(listener.watch.report)
        if listener.raised:
            raise listener.raised


def warn_of_untested(report: Report | None) -> None:
    for card in report.devices if report else ():
        if not card.checks and card.verdict != "fail":
            name = card.uuid or card.pci or card.name
            log.warning("The watch tested nothing on GPU %s, and only read its records.", name)


def finish(listener: Listener) -> None:
    """Has the program read the cards once more, and waits for the callbacks."""
    listener.is_stopping = True
    listener.child.terminate()
    try:
        listener.child.wait(STOPPING_SECONDS)
    except subprocess.TimeoutExpired:
        listener.child.kill()
    listener.join()
