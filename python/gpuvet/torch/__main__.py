"""torchrun ... -m gpuvet.torch: all three checks on a built-in model, with a report for each host."""

import argparse
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

import torch
import torch.distributed as dist

from .._errors import Error, Inconclusive, UsageError
from .._program import PROGRAM
from ._card import Card, device_named
from ._collectives import run_rounds
from ._compare import CHECK, TracingMode, compare_traces, same_on_every_rank
from ._judge import judge, report_of_job
from ._meeting import Meeting, Overdue, await_true, describe_error, within
from ._mode import VerifyingMode
from ._model import ON_GPU, ON_PROCESSOR, make_model, make_step
from ._options import Options
from ._verify import made_folder

COMPARED_STEPS = 2
EXIT_STATUSES = {"pass": 0, "fail": 1, "usage": 2, "inconclusive": 3}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "torchrun ... -m gpuvet.torch",
        description="Tests the links between the ranks, and trains a small model twice over and on every rank alike.",
        epilog="Exit status of each rank: 0 pass, 1 fail, 2 bad usage, 3 inconclusive.",
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for HOST.json and HOST.html")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cuda is also ROCm (cuda)")
    parser.add_argument("--steps", type=int, default=20, metavar="N", help="how many steps are verified (20)")
    parser.add_argument(
        "--timeout", type=float, default=300, metavar="SECONDS", help="for the links, and again for the steps (300)"
    )
    arguments = parser.parse_args()
    if arguments.steps < 1 or not 0 < arguments.timeout < 1e6:
        parser.error("--steps and --timeout must be above 0")
    return arguments


def train(tracer: TracingMode, card: Card, steps: int) -> None:
    """The first steps are deterministic, so that the ranks can be compared. The rest use a job's usual kernels."""
    if card.is_gpu:
        torch.cuda.set_device(card.device)
    shape = ON_GPU if card.is_gpu else ON_PROCESSOR
    with same_on_every_rank(card):
        step = make_step(make_model(shape, card.device), shape, card.device)
        with tracer:
            for _ in range(min(steps, COMPARED_STEPS)):
                step()
    verifier = VerifyingMode(tracer.options)
    verifier.ledgers = tracer.ledgers
    for _ in range(steps - COMPARED_STEPS):
        with verifier:
            step()
    tracer.ledger_for(card.device).read_timings()


def check_steps(meeting: Meeting, folder: Path, steps: int, timeout: float) -> None:
    card = meeting.card
    tracer = TracingMode(Options(card.device, save=folder))
    ledger = tracer.ledger_for(card.device)
    began = time.monotonic()
    outcome: dict[str, Any] = {}
    try:
        within(timeout, lambda: train(tracer, card, steps))
    except Overdue:
        outcome = {"silent_in": CHECK}
    except Exception as error:
        outcome = {"error": describe_error(error)}
    ledger.seconds = time.monotonic() - began
    if ledger.differences or not outcome:
        outcome["verification"] = ledger.evidence()
    if meeting.size == 1:
        meeting.ranks[0] |= outcome
    else:
        compare_traces(meeting, tracer, outcome, 1.2 * timeout - min(ledger.seconds, timeout))


def write_reports(meeting: Meeting, evidence: dict[str, Any], folder: Path) -> None:
    """A host's first rank writes its report. The job's first does so for hosts that no longer answer."""
    writers = {one["host"]: meeting.present[0] for one in meeting.ranks.values()}
    writers |= {meeting.ranks[rank]["host"]: rank for rank in reversed(meeting.present)}
    for host in (host for host, writer in writers.items() if writer == meeting.rank):
        stem = folder / quote(host, safe="")
        report = judge(evidence, host, f"--report={stem}.json", f"--report={stem}.html")
        if len(writers) == 1:
            subprocess.run([PROGRAM, "report", f"{stem}.json"], check=False)
        else:
            lines = "".join(f"  {finding}\n" for finding in report.findings)
            print(f"{host}: {report.verdict}, in {stem}.json\n{lines}", end="", flush=True)  # whole, among other hosts'


def run(arguments: argparse.Namespace) -> str:
    folder = made_folder("--output", arguments.output)
    is_gpu = arguments.device == "cuda"
    if is_gpu and not torch.cuda.is_available():
        raise UsageError(f"PyTorch sees no GPU on {socket.gethostname()}; run `gpuvet doctor`, or give --device cpu")
    card = Card(device_named(int(os.environ.get("LOCAL_RANK", 0)) if is_gpu else "cpu"))
    # No process group is made, since that would wait for a rank whose link is down.
    store, rank, size = next(dist.rendezvous("env://")) if "RANK" in os.environ else (dist.HashStore(), 0, 1)
    meeting = Meeting(store, rank, size, card)
    try:
        meeting.join(arguments.timeout)
        collectives = run_rounds(meeting, None, time.monotonic() + arguments.timeout)
        check_steps(meeting, folder, arguments.steps, arguments.timeout)
    except Inconclusive as error:
        # torchrun ends all ranks when one fails, and the others have yet to write their reports.
        print(f"gpuvet: {error}", file=sys.stderr, flush=True)
        within(2 * arguments.timeout, lambda: await_true(lambda: meeting.store.check(["left"]), 2 * arguments.timeout))
        return "inconclusive"
    evidence = meeting.evidence() | {"collectives": collectives}
    try:
        write_reports(meeting, evidence, folder)
        return report_of_job(evidence).verdict
    finally:
        meeting.gather(None, arguments.timeout, "")
        meeting.leave()


def main() -> None:
    arguments = parse_arguments()
    try:
        outcome = run(arguments)
    except (Error, Overdue, OSError, dist.DistError) as error:
        print(f"gpuvet: {error or 'the other ranks did not finish'}", file=sys.stderr)
        outcome = "usage" if isinstance(error, UsageError) else "inconclusive"
    sys.stdout.flush()
    os._exit(EXIT_STATUSES[outcome])  # a thread may be stuck in the driver


if __name__ == "__main__":
    main()
