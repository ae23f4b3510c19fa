"""compare_ranks(): every rank runs the same step, and the digests of its operators' results are compared."""

import copy
import dataclasses
import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from .._errors import UsageError
from .._report import Report, log_findings
from ._call import Call
from ._card import Card, DeviceName
from ._checker import BY_DESIGN
from ._compiler import never_compiled
from ._judge import report_of_job
from ._ledger import Ledger
from ._meeting import Meeting, describe_error, packed, unpacked
from ._mode import VerifyingMode
from ._operators import Repeats
from ._options import Options
from ._settings import determinism, is_refused_as_random
from ._tensors import digest_of, is_plain, tensors_in
from ._verify import options_from

CHECK = "torch.ranks"


class TracedCall(NamedTuple):
    name: str
    module: str
    inputs: int
    results: int
    repeatable: bool


class TracingMode(VerifyingMode):
    """It verifies as it traces, so that one run of the step can decide between two ranks."""

    may_defer = False  # each digest waits for the card

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.trace: list[TracedCall] = []
        self.comparable: int | None = None  # the calls before the first that is not repeatable

    @never_compiled
    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return super().__torch_dispatch__(function, types, args, kwargs)
        except RuntimeError as error:
            if not is_refused_as_random(error):
                raise
        self.stop_comparing()
        with determinism(False):
            return super().__torch_dispatch__(function, types, args, kwargs)

    def stop_comparing(self) -> None:
        if self.comparable is None:
            self.comparable = len(self.trace)

    def run_twice(self, ledger: Ledger, call: Call, args: Any, kwargs: Any) -> Any:
        whole = copy.copy(call)  # what is traced must not depend on what fits in this rank's memory
        inputs = digest_of_inputs(call)
        unrepeatable = ledger.count_left_out(call.operator.name, BY_DESIGN)
        result = super().run_twice(ledger, call, args, kwargs)
        if ledger.count_left_out(call.operator.name, BY_DESIGN) > unrepeatable:
            self.stop_comparing()
        results = digest_of(filter(is_plain, whole.results_of_job(result)))
        repeatable = self.checker.repeats_of(call) is Repeats.ALWAYS
        self.trace.append(TracedCall(call.operator.name, self.modules.current(), inputs, results, repeatable))
        return result


def digest_of_inputs(call: Call) -> int:
    """Of all that may change a result on a sound card."""
    overwritten = "self" if call.operator.stem == "copy" else "out"
    values = [value for name, value in call.arguments.items() if name != overwritten]
    items = [item for value in values for item in (value if isinstance(value, (list, tuple)) else [value])]
    numbers = [item for item in items if isinstance(item, (int, float, complex, str, torch.dtype))]
    tensors = tensors_in(values)
    layouts = [(one.shape, one.stride(), one.dtype, one.data_ptr() % 64) for one in tensors]
    states = [generator.get_state() for generator in call.generators()]
    return short_digest(f"{numbers} {layouts} {digest_of([*tensors, *states])}")


def short_digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


@contextmanager
def same_on_every_rank(card: Card) -> Iterator[None]:
    """Deterministic algorithms that no timing chooses, and one seed. The job's own settings come back afterwards."""
    states = [(generator, generator.get_state()) for generator in card.generators()]
    benchmarks, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False
    is_tuning = card.is_gpu and torch.cuda.tunable.is_enabled()
    try:
        if is_tuning:
            torch.cuda.tunable.enable(False)
        for generator, _ in states:
            generator.manual_seed(0)
        with determinism(True):
            yield
    finally:
        torch.backends.cudnn.benchmark = benchmarks
        if is_tuning:
            torch.cuda.tunable.enable(True)
        for generator, state in states:
            generator.set_state(state)


def departure_from(usual: Sequence[TracedCall], own: Sequence[TracedCall]) -> dict[str, Any]:
    pairs = enumerate(zip(usual, own))
    at = next((at for at, (one, other) in pairs if (one.name, one.results) != (other.name, other.results)), None)
    if at is None:
        at = min(len(usual), len(own))
        call, what = max(usual, own, key=len)[at], "sequence"
    else:
        call = own[at]
        what = "sequence" if call.name != usual[at].name else "result" if call.inputs == usual[at].inputs else "inputs"
    return {"what": what, "call": at, "name": call.name, "module": call.module, "repeatable": call.repeatable}


def compare_traces(meeting: Meeting, mode: TracingMode, outcome: dict[str, Any], timeout: float) -> None:
    """Adds every rank's evidence to the meeting's. `outcome` has this rank's `verification`, or why it has none."""
    own = {"evidence": outcome, "comparable": mode.comparable, "kind": meeting.card.kind()}
    seen = meeting.gather(own, timeout, CHECK)
    for rank, one in seen.items():
        meeting.ranks[rank] |= one["evidence"]
    seen = {rank: one for rank, one in seen.items() if one["evidence"].keys() == {"verification"}}
    peers = [rank for rank, one in seen.items() if one["kind"] == own["kind"]]
    # An operator that varies on one rank alone may have a bad card to blame, so it takes two to end the comparison.
    limits = sorted(seen[rank]["comparable"] for rank in peers if seen[rank]["comparable"] is not None)
    trace = mode.trace[: limits[1]] if len(limits) > 1 else mode.trace
    digest = f"{short_digest(repr([(call.name, call.results) for call in trace])):016x}"
    digests = meeting.gather(digest, timeout, CHECK)

    # The program counts the votes. This only chooses a trace against which to find the place.
    peers = [rank for rank in peers if rank in digests]
    has_differences = {
        rank: any(one["settled"] == "wrong" for one in seen[rank]["evidence"]["verification"]["differences"])
        for rank in peers
    }
    counts = Counter(digests[rank] for rank in peers if not has_differences[rank])
    usual = max(peers, key=lambda rank: counts[digests[rank]], default=meeting.rank)
    if usual == meeting.rank and any(digests[rank] != digest for rank in peers):
        meeting.store.set(f"trace/{usual}", packed(trace))
    meeting.gather(None, timeout, CHECK)
    comparison = None
    if meeting.rank in peers:
        seconds = outcome["verification"]["seconds"]
        comparison = {
            "seconds": seconds,
            "kind": own["kind"],
            "digest": digest,
            "calls": len(mode.trace),
            "compared_calls": len(trace),
            "operators": sorted({call.name for call in trace}),
        }
        if digests[usual] != digest and usual in meeting.present:
            theirs = [TracedCall(*call) for call in unpacked(meeting.store.get(f"trace/{usual}"))]
            comparison["departure"] = departure_from(theirs, trace)
    for rank, one in meeting.gather(comparison, timeout, CHECK).items():
        meeting.ranks[rank]["comparison"] = one


def compare_ranks(
    step: Callable[[], object],
    device: DeviceName = None,
    *,
    timeout: float = 300,
    save: str | os.PathLike[str] | None = None,
    skip: str | Sequence[str] = (),
    repeatable: str | Sequence[str] = (),
) -> Report:
    """Every rank calls this, with a step on the same weights and data. It names a rank whose results differ.

    The step runs once, deterministically and from one seed, and is also verified. All ranks get the same verdict and
    findings. `timeout` is how many seconds a rank waits for the others. The rest is as for verify().
    """
    if not callable(step):
        raise UsageError(f"step is a {type(step).__name__}; give a function that runs one step, and do not call it")
    options = options_from(device, None, skip, repeatable, save)
    card = Card(options.device)
    meeting = Meeting.of_job("compare_ranks", card, timeout)
    meeting.join(timeout)
    mode = TracingMode(dataclasses.replace(options, device=card.device))
    ledger = mode.ledger_for(card.device)
    began = time.monotonic()
    try:
        with same_on_every_rank(card), mode:
            step()
        ledger.read_timings()
    except Exception as error:
        evidence = {"verification": ledger.evidence()} if ledger.differences else {}
        compare_traces(meeting, mode, evidence | {"error": describe_error(error)}, timeout)
        meeting.leave()
        raise
    ledger.seconds = time.monotonic() - began
    compare_traces(meeting, mode, {"verification": ledger.evidence()}, timeout)
    meeting.leave()
    report = report_of_job(meeting.evidence())
    log_findings(report.findings)
    return report
