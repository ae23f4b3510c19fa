"""Compares what a release gave with what the program gives now, which may have more."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

# Sentences for people, and hashes that matter only in that a baseline still matches.
FREE_TEXTS = {"message", "next_step", "settings", "conditions"}
OPEN_LISTS = {"findings", "groups"}


class Among(list[Any]):
    """Entries that must each be in a list, which may have others and any order."""


class Near(float):
    """A number that is computed again, so that its last digits may differ."""


class AnyText:
    """Stands for any string."""


def differences(then: Any, now: Any, path: str = "") -> Iterator[str]:
    """Names each JSON value of `then` that `now` lacks or has changed. Objects may gain fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(then, Among) and isinstance(now, list):
        for index, old in enumerate(then):
            comparisons = [list(differences(old, new, f"{path}[{index}]")) for new in now]
            yield from min(comparisons, key=len, default=[f"{path}[{index}] is gone"])
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{path} had {len(then)} entries, and now has {len(now)}"
        for index, (old, new) in enumerate(zip(then, now)):
            yield from differences(old, new, f"{path}[{index}]")
    elif isinstance(then, AnyText):
        if not isinstance(now, str):
            yield f"{path} was a string, and now is {now!r}"
    elif not is_same(then, now):
        yield f"{path} was {then!r}, and now is {now!r}"


def is_same(then: Any, now: Any) -> bool:
    if isinstance(then, bool) != isinstance(now, bool):  # in Python, True equals 1
        return False
    if isinstance(then, Near) and isinstance(now, (int, float)):
        return math.isclose(then, now, rel_tol=1e-9)
    return bool(then == now)


def judgement(then: Any, key: str = "") -> Any:
    """What stays of a result that the program works out anew: its codes and values, but not its wording."""
    if key == "notes":
        return Among()
    if isinstance(then, dict):
        return {name: judgement(value, name) for name, value in then.items()}
    if isinstance(then, list):
        entries = [judgement(entry) for entry in then]
        return Among(entries) if key in OPEN_LISTS else entries
    if isinstance(then, str) and key in FREE_TEXTS:
        return AnyText()
    return Near(then) if isinstance(then, float) else then


def require_fields(then: Any, now: Any) -> None:
    if found := list(differences(then, now)):
        raise AssertionError("\n".join(["released values have changed:", *found]))


def require_names(then: Iterable[str], now: Iterable[str]) -> None:
    if gone := sorted(set(then) - set(now)):
        raise AssertionError(f"released names are gone: {', '.join(gone)}")


def samples_in(text: str) -> dict[str, list[dict[str, Any]]]:
    """The samples of a Prometheus file by metric, each with its labels and its value."""
    samples: dict[str, list[dict[str, Any]]] = {}
    for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.MULTILINE):
        sample = {"labels": dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), "value": float(value)}
        samples.setdefault(name, []).append(sample)
    return samples


def require_samples(then: str, now: str, varying: Iterable[str] = ()) -> None:
    """Holds a Prometheus file to an earlier one. The `varying` metrics and labels must only be there."""
    expected = samples_in(then)
    assert expected, "the release's file has no sample"
    for name, samples in expected.items():
        for sample in samples:
            sample["labels"] |= {label: AnyText() for label in varying if label in sample["labels"]}
            sample["value"] = Near(sample["value"])
            if name in varying:
                del sample["value"]
    require_fields({name: Among(samples) for name, samples in expected.items()}, samples_in(now))
