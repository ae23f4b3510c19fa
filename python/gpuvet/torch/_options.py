"""What the caller of verify() or compare_ranks() has chosen."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._operators import Operator


@dataclass(frozen=True)
class Options:
    device: Any  # without an index, every card of its type
    memory: int | None = None
    skip: Sequence[str] = ()
    repeatable: Sequence[str] = ()
    save: Path | None = None


def is_named(operator: Operator, patterns: Sequence[str]) -> bool:
    """A pattern need not name the overload, as `Tensor` in aten.add.Tensor."""
    return bool(patterns) and any(fnmatch.fnmatchcase(f"{operator.name}.", f"{pattern}.*") for pattern in patterns)
