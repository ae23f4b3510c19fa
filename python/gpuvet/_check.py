"""One run of the program, to its report."""

import json
import tempfile
from pathlib import Path

from ._devices import Devices
from ._program import Option, arguments_for, error_for, start
from ._report import Report, log_findings, report_from


def check(device: Devices = None, *, level: str = "quick", memory: str | int = "90%", **options: Option) -> Report:
    """Tests the GPUs, in a child process.

    `device` is "cuda:0", a torch.device, an index, a UUID, a PCI address, or a list of them. The default is every GPU
    that this process sees. `memory` is a share of what is free, or a size such as "4G". Other keywords are the
    command line's options: only="logic.*", duration="2m", strict=True, ignore=["power-capped"].
    """
    return run("run", device, arguments_for({"level": level, "memory": memory, "quiet": True, **options}))


def status(device: Devices = None, **options: Option) -> Report:
    """Judges the cards' records and sensors. It puts no load on them, and takes none of their memory."""
    return run("status", device, arguments_for(options))


def run(command: str, devices: Devices, arguments: list[str]) -> Report:
    with tempfile.TemporaryDirectory(prefix="gpuvet-") as folder, tempfile.TemporaryFile() as errors:
        page = Path(folder) / "report.html"
        with start(command, devices, [*arguments, f"--report={page}"], errors) as child:
            try:
                output, _ = child.communicate()
            finally:
                child.kill()  # its workers die with it, and it is never stuck in a driver itself
        try:
            data = json.loads(output)
        except json.JSONDecodeError:
            raise error_for(child.returncode, errors) from None
        report = report_from(data, page.read_text(encoding="utf-8") if page.exists() else "")
    log_findings(report.findings)
    return report
