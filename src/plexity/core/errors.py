"""The two ways in which plexity declines to answer, and how its messages name an option."""

import re
from collections.abc import Sequence
from numbers import Integral


class InputError(ValueError):
    """The input is malformed, ambiguous or past a limit. The message gives cause and remedy."""


class ConvergenceError(RuntimeError):
    """A fit ended with its bracket open, and something was asked that needs a closed one."""


def check_whole(name: str, value: object, least: int) -> None:
    """Raise unless a value is None, or a whole number of at least `least`."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number, {least} or more, not {value}.")


def option(name: str, value: object = True) -> str:
    """An option as a message names it: in Python's spelling, which `as_flags` can translate."""
    return f"`{name}={value!r}`"


def as_flags(message: str) -> str:
    """A message with its options spelled as on the command line."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2]
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        return f"--{name} " + re.sub(r"^'([\w.,:+-]+)'$", r"\1", value)

    return re.sub(r"`(\w+)=([^`]*)`", flag, message)


def listing(items: Sequence[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"
