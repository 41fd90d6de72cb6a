"""What every rule has: a length in bits, a way to run, and a spelling."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from plexity.algorithmic.sequences.bits import Terms

# How often each kind of rule is expected. A rule's code begins with its kind.
WEIGHTS = {
    "Polynomial": 12,
    "Cycle": 12,
    "Recurrence": 16,
    "Series": 12,
    "Program": 12,
    "Remainders": 2,
    "Digits": 1,
    "Rounded": 3,
    "Reduced": 1,
    "Divisible": 4,
    "Prefixed": 4,
    "Summed": 8,
    "Multiplied": 1,
    "Interleaved": 3,
    "Euler": 6,
    "DivisorSum": 4,
    "Weighted": 2,
    "Scaled": 2,
    "Positions": 1,
}

_MOST_BITS = 1 << 20


class UndefinedError(ArithmeticError):
    """A rule gives no whole number for some term, or none within its allowance of steps."""


class Meter:
    """Counts steps: arithmetic operations, each once for every 64 bits of its result."""

    def __init__(self, allowance: float) -> None:
        self.steps, self._allowance = 0, allowance

    def spend(self, steps: int, result: int = 0) -> int:
        self.steps += steps * (1 + result.bit_length() // 64)
        if self.steps > self._allowance or result.bit_length() > _MOST_BITS:
            raise UndefinedError
        return result


class Rule(ABC):
    """An endless sequence, whose index runs from 0."""

    @abstractmethod
    def run(self, count: int, meter: Meter) -> list[int]: ...

    @abstractmethod
    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        """A definition of the sequence `name`, which may take `fresh` names for its parts."""

    @abstractmethod
    def body_bits(self) -> float: ...

    @abstractmethod
    def fitted(self) -> int:
        """How many terms it takes to fix the rule's numbers. The other terms are its test."""

    @functools.cached_property
    def bits(self) -> float:
        return self.kind_bits() + self.body_bits()

    @classmethod
    def kind_bits(cls) -> float:
        return math.log2(sum(WEIGHTS.values()) / WEIGHTS[cls.__name__])

    def __str__(self) -> str:
        return self.spelled("a", iter("bcefghijlmopqsuvwyz"))


def quotient(dividend: int, divisor: int) -> int:
    if not divisor or dividend % divisor:
        raise UndefinedError
    return dividend // divisor


def total(terms: Iterable[tuple[int, str]]) -> str:
    """A sum of multiples of things, as it is written by hand."""
    parts = [
        ("- " if times < 0 else "+ ")
        + ("*".join([str(abs(times))] * (abs(times) != 1) + [thing]) if thing else str(abs(times)))
        for times, thing in terms
        if times
    ]
    text = " ".join(parts) or "0"
    return "-" + text[2:] if text.startswith("-") else text.removeprefix("+ ")


def power(base: str, exponent: int) -> str:
    return "" if not exponent else base if exponent == 1 else f"{base}^{exponent}"


def grouped(text: str, signs: str = "+-") -> str:
    """In brackets, if one of `signs` stands outside all of them."""
    depth = 0
    for at, mark in enumerate(text):
        depth += (mark == "(") - (mark == ")")
        if not depth and at and mark in signs:
            return f"({text})"
    return text


def over(text: str, divisor: int) -> str:
    return text if divisor == 1 else f"{grouped(text)} / {divisor}"


def shifted(by: int, index: str = "n") -> str:
    return total([(1, index), (by, "")])


def opening(name: str, head: Terms) -> str:
    return f"{name} starts {', '.join(map(str, head))}; then " if head else ""
