"""What the package raises."""

from ._finding import Finding


class Error(RuntimeError):
    """The base of them all. `findings` are those that caused it, if any did."""

    __module__ = "gpuvet"

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class Failure(Error):
    """A card failed."""

    __module__ = "gpuvet"


class Inconclusive(Error):
    """A card could not be judged."""

    __module__ = "gpuvet"


class UsageError(Error, ValueError):
    """An argument is wrong, and nothing was run."""

    __module__ = "gpuvet"
