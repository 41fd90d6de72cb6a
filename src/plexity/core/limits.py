"""The limits of time and memory that a computation must keep."""

import time
from collections.abc import Callable

from plexity.core.errors import InputError

# Told what is being worked on, and the share of the whole job that is done.
Progress = Callable[[str, float], None]

MOST_PIXELS = 4_000_000_000
_ALWAYS_FREE = 1 << 27


class OutOfTimeError(Exception):
    """A deadline has passed. Solvers catch it, and return what they have as not converged."""


class Deadline:
    """A moment by which to stop, some seconds from now."""

    def __init__(self, seconds: float) -> None:
        if not seconds >= 0:
            raise InputError(f"The time limit must be a number of seconds, not {seconds}.")
        self.seconds, self._end = seconds, time.monotonic() + seconds

    def __reduce__(self) -> tuple[type["Deadline"], tuple[float]]:
        """Another machine has another clock, so what travels is the time that is left."""
        return Deadline, (self.left,)

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if self.passed:
            raise OutOfTimeError


def free_memory() -> int:
    """The bytes that can be taken without swapping."""
    import psutil

    return int(psutil.virtual_memory().available)


def fits_in_memory(size: float) -> bool:
    return size <= _ALWAYS_FREE or size <= free_memory()
