"""Has the program judge what the ranks saw."""

import dataclasses
import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .._program import PROGRAM, error_for
from .._report import Report, report_from

VERDICTS = ("pass", "inconclusive", "fail")


def judge(evidence: dict[str, Any], host: str | None, *options: str) -> Report:
    """The report of one host. Without one, it has the ranks of any host that have findings."""
    with tempfile.TemporaryDirectory(prefix="gpuvet-") as folder, tempfile.TemporaryFile() as errors:
        source, page = Path(folder, "evidence.json"), Path(folder, "report.html")
        source.write_text(json.dumps({**evidence, "host": host, "command": sys.argv}))
        words = [str(PROGRAM), "--judge-torch", str(source), "--format=json", f"--report={page}", *options]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        if not done.stdout:
            raise error_for(done.returncode, errors)
        return report_from(json.loads(done.stdout), page.read_text(encoding="utf-8") if page.exists() else "")


def report_of_job(evidence: dict[str, Any]) -> Report:
    """This host's report, with the verdict and the findings of all hosts, so that every rank does the same next."""
    host = socket.gethostname()
    report = judge(evidence, host)
    if all(rank["host"] == host for rank in evidence["ranks"]):
        return report
    whole = judge(evidence, None)
    return dataclasses.replace(
        report, verdict=max(report.verdict, whole.verdict, key=VERDICTS.index), findings=whole.findings
    )
