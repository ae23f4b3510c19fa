"""verify(): a block whose operators run twice, at every step or at a share of the steps."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

import torch

from .._errors import Error, UsageError
from .._report import Report, log_findings
from ._card import DeviceName, device_named
from ._checker import log
from ._judge import report_of_job
from ._mode import VerifyingMode
from ._options import Options

# The sampled steps shift by one this often, or they would miss what a job does at every fourth step, say.
SHIFT_STEPS = 251
IDLE_STEPS = "In some later steps no operator was verified, as happens when a CUDA graph is replayed."


class Sampler:
    """Chooses the steps to verify, so that they take at most a share of the time. The first is one."""

    def __init__(self, share: float) -> None:
        self.share = share
        self.step = -1
        self.last_verified = 0
        self.rest_until = 0.0

    def takes_next(self, now: float) -> bool:
        self.step += 1
        if self.step == 0 or self.share == 1:
            return True
        # Ranks wait for the slowest, so they must verify the same steps, though their clocks differ. Multiples of
        # powers of two coincide.
        period = 1 << ((self.step - self.last_verified).bit_length() - 1)
        return now >= self.rest_until and (self.step - self.step // SHIFT_STEPS) % period == 0

    def charge(self, began: float, now: float) -> None:
        self.last_verified = self.step
        self.rest_until = began + (now - began) / self.share


class Verifier:
    """What verify() returns. It can be entered at each step, and its report covers them all."""

    def __init__(self, options: Options, share: float, raises: bool) -> None:
        self._mode = VerifyingMode(options)
        self._sampler = Sampler(share)
        self._raises = raises
        self._began: float | None = None  # of the verified step that is running
        self._is_entered = False
        self._judged: tuple[object, Report] | None = None
        self._verified_calls = 0
        self.steps = 0  # that were verified

    def __enter__(self) -> "Verifier":
        if self._is_entered:
            raise UsageError("this verify() is already running; enter it once for each step")
        self._is_entered = True
        now = time.monotonic()
        if self._sampler.takes_next(now):
            self._began = now
            self._mode.__enter__()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._is_entered = False
        began, self._began = self._began, None
        if began is None:
            return
        self._mode.__exit__(kind, error, trace)
        self.steps += 1
        ledgers = self._mode.ledgers.values()
        for ledger in ledgers:
            if error is None and not ledger.card.is_capturing():
                ledger.read_timings()
            ledger.seconds += time.monotonic() - began
        if error is not None and not (isinstance(error, Exception) and any(one.differences for one in ledgers)):
            return
        self._warn_of_idle_step()
        # Only new kinds of evidence can change the verdict, and most steps bring none.
        state = [(len(ledger.tallies), len(ledger.differences)) for ledger in ledgers]
        if self._judged is None or self._judged[0] != state:
            known = self._judged[1].findings if self._judged else ()
            try:
                self._judged = state, self.report
            except (OSError, Error) as trouble:
                if self._sampler.share == 1 or any(one.differences for one in ledgers):
                    raise
                log.warning("No runs of a verified step differed, but its report could not be made: %s", trouble)
                self._sampler.charge(began, time.monotonic())
                return
            log_findings(
                one for one in self._judged[1].findings if one not in known and not self._is_raised(one.severity)
            )
        self._sampler.charge(began, time.monotonic())
        report = self._judged[1]
        if self._is_raised(report.verdict) and (error is None or report.verdict == "fail"):
            report.raise_for_failure()

    def _warn_of_idle_step(self) -> None:
        """The verdict would otherwise rest on the first steps of a run, with no word of it."""
        ledgers = list(self._mode.ledgers.values())
        before, self._verified_calls = self._verified_calls, sum(one.count_verified() for one in ledgers)
        if 0 < before == self._verified_calls and IDLE_STEPS not in ledgers[0].notes:
            log.warning(IDLE_STEPS)
            for ledger in ledgers:
                ledger.note(IDLE_STEPS)

    def _is_raised(self, severity: str) -> bool:
        """A long run is stopped for a failure alone."""
        return self._raises and (severity == "fail" or (severity == "inconclusive" and self._sampler.share == 1))

    @property
    def report(self) -> Report:
        """Of all the steps so far."""
        mode = self._mode
        if self._began is not None:
            mode.catch_up_within_block()
        ledgers = list(mode.ledgers.values()) or [mode.ledger_for(mode.options.device)]
        is_rank = torch.distributed.is_available() and torch.distributed.is_initialized()
        rank = torch.distributed.get_rank() if is_rank else 0
        ranks = [
            one.card.as_rank(rank, rank if is_rank and len(ledgers) == 1 else one.card.device.index or 0)
            | {"verification": one.evidence()}
            for one in ledgers
        ]
        return report_of_job({"seconds": max(one.seconds for one in ledgers), "ranks": ranks})


def parse_share(share: str | float) -> float:
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?%", share) if isinstance(share, str) else None
    value = float(match[1]) / 100 if match else share
    if isinstance(value, str) or not 0 < value <= 1:
        raise UsageError(f'share {share!r}: give a part of the time above 0 and up to all, such as "1%" or 0.01')
    return value


def parse_size(name: str, size: str | int | None) -> int | None:
    if size is None:
        return None
    match = re.fullmatch(r"([0-9]+)([KMG]?)", str(size).upper())
    if not match or int(match[1]) == 0:
        raise UsageError(f'{name} {size!r}: give a number of bytes above 0, or a size such as "512M" or "4G"')
    return int(match[1]) << 10 * ("", "K", "M", "G").index(match[2])


def options_from(
    device: DeviceName,
    memory: str | int | None,
    skip: str | Sequence[str],
    repeatable: str | Sequence[str],
    save: str | os.PathLike[str] | None,
) -> Options:
    skip, repeatable = ([one] if isinstance(one, str) else list(one) for one in (skip, repeatable))
    folder = None if save is None else made_folder("save", save)
    return Options(device_named(device), parse_size("memory", memory), skip, repeatable, folder)


def made_folder(name: str, path: str | os.PathLike[str]) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{name} {path}: it cannot be made a folder: {error.strerror}") from None
    return Path(path).absolute()


def verify(
    device: DeviceName = None,
    *,
    share: str | float = 1,
    save: str | os.PathLike[str] | None = None,
    memory: str | int | None = None,
    skip: str | Sequence[str] = (),
    repeatable: str | Sequence[str] = (),
    raises: bool = True,
) -> Verifier:
    """Runs each operator of a `with` block again on other compute units, and compares the bits.

    The block raises Failure for a wrong result, and Inconclusive if it verified nothing. With share="1%", make it once
    and enter it at every step: it verifies as many steps as that share of the time allows. `save` is a folder for a
    wrong call's inputs, and `memory` limits what a second run takes. `skip` names operators that must not run twice,
    and `repeatable` those of a library that owe the same bits each time, both by patterns such as "mylib.*".
    """
    return Verifier(options_from(device, memory, skip, repeatable, save), parse_share(share), raises)
