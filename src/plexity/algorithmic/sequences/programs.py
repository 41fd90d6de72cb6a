"""Rules that are a short program: scaled and shifted, rounded, or reduced to remainders."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from plexity.algorithmic.sequences.bank import EXACT, SEEN, short_programs
from plexity.algorithmic.sequences.bits import Terms, differences, integer, natural
from plexity.algorithmic.sequences.expressions import Expression, evaluate, spell
from plexity.algorithmic.sequences.language import (
    Meter,
    Rule,
    UndefinedError,
    grouped,
    over,
    quotient,
    total,
)
from plexity.core.kernels import Floats, Integers, kernel

_START_BITS = (1.3, 1.3, 3.0, 4.0)
_KEPT, _BITS_A_TERM = 3, 4
# Only this many of the shortest programs are rounded or reduced.
_SIMPLEST = 400


@dataclass(frozen=True)
class Program(Rule):
    """(scale * expression + shift) / divisor, with n counted from `start`."""

    expression: Expression
    length: int
    start: int
    scale: int
    shift: int
    divisor: int

    @classmethod
    def guess(cls, terms: Terms, budget: float) -> Iterator[Rule]:
        seen = list(itertools.takewhile(lambda term: abs(term) < EXACT, terms[: SEEN - 3]))
        if len(set(seen)) < 2 or len(seen) < 4:
            return
        bank = short_programs()
        count = int(np.searchsorted(bank.bits, budget))
        count = count if any(differences(differences(seen))) else min(count, 1)  # A line is n.
        other = next(at for at, term in enumerate(seen) if term != seen[0])
        for start in range(len(_START_BITS)):
            rules = []
            for at in _matches(bank.values[start:], np.array(seen, np.float64), other, count)[:20]:
                first, second = map(int, bank.values[[start, start + other], at])
                scale, divisor = Fraction(seen[other] - seen[0], second - first).as_integer_ratio()
                shift = seen[0] * divisor - scale * first
                rules += [
                    cls(bank.expression(at), int(bank.bits[at]), start, scale, shift, divisor)
                ]
            yield from sorted(rules, key=lambda rule: rule.bits)[:_KEPT]

    def run(self, count: int, meter: Meter) -> list[int]:
        values = evaluate(self.expression, self.start + count, meter)[self.start :]
        if not all(isinstance(value, int) for value in values):
            raise UndefinedError
        meter.spend(count * ((self.scale != 1) + (self.shift != 0) + (self.divisor != 1)))
        return [quotient(self.scale * value + self.shift, self.divisor) for value in values]

    def fitted(self) -> int:
        return self.length // _BITS_A_TERM + (self.scale != 1) + (self.shift != 0)

    def body_bits(self) -> float:
        scaling = natural(abs(self.scale) - 1) + 1 + integer(self.shift) + natural(self.divisor - 1)
        plain = (self.scale, self.shift, self.divisor) == (1, 0, 1)
        return self.length + _START_BITS[self.start] + 1 + (0 if plain else scaling)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        if self.expression is None and self.start:
            moved = replace(self, start=0, shift=self.shift + self.scale * self.start)
            return moved.spelled(name, fresh)
        scaled = spell(self.expression, self.start) if self.scale == 1 else self.factor
        return f"{name}(n) = {over(total([(self.scale, scaled), (self.shift, '')]), self.divisor)}"

    @property
    def factor(self) -> str:
        return grouped(spell(self.expression, self.start), "+-/ ")


@dataclass(frozen=True)
class Rounded(Rule):
    """An expression times a fraction or its square root, rounded down."""

    program: Program
    ratio: Fraction
    root: bool

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        for start, values, seen in _simplest_programs(terms):
            with np.errstate(all="ignore"):
                lows, highs = np.fmax.reduce(seen / values), ((seen + 1) / values).min(axis=0)
            for at in np.flatnonzero((lows > 0) & (lows < highs))[:_KEPT]:
                for degree in (1, 2):
                    low, high = (own[at] ** degree * (1 - 1e-15) for own in (lows, highs))
                    ratio = _simplest(low, high)
                    if ratio.denominator > 1 or math.isqrt(int(ratio)) ** 2 < ratio * (degree - 1):
                        yield cls(_plain(at, start), ratio, degree == 2)

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(count * (2 + 8 * self.root))
        values = self.program.run(count, meter)
        if self.root:
            return [math.isqrt(math.floor(own * own * self.ratio)) for own in values]
        return [math.floor(own * self.ratio) for own in values]

    def fitted(self) -> int:
        return self.program.fitted() + self.ratio.denominator.bit_length()

    def body_bits(self) -> float:
        ratio = sum(natural(own - 1) for own in self.ratio.as_integer_ratio())
        return self.program.body_bits() - 1 + ratio + (2.5 if self.root else 0.3)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        inner = self.program.factor
        above, below = self.ratio.as_integer_ratio()
        text = f"sqrt({self.ratio})*{inner}" if self.root else over(total([(above, inner)]), below)
        return f"{name}(n) = floor({text})"


@dataclass(frozen=True)
class Reduced(Rule):
    """An expression's remainders."""

    program: Program
    modulus: int

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        for start, values, seen in _simplest_programs(terms):
            moduli = np.gcd.reduce(np.nan_to_num(values - seen).astype(np.int64))
            for at in np.flatnonzero(moduli > seen.max())[:_KEPT]:
                yield cls(_plain(at, start), int(moduli[at]))

    def run(self, count: int, meter: Meter) -> list[int]:
        return [meter.spend(1, own % self.modulus) for own in self.program.run(count, meter)]

    def fitted(self) -> int:
        return self.program.fitted() + 1

    def body_bits(self) -> float:
        return self.program.body_bits() - 1 + natural(self.modulus - 2)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        inner = self.program.factor
        return f"{name}(n) = {inner} mod {self.modulus}"


def _simplest_programs(terms: Terms) -> Iterator[tuple[int, Floats, Integers]]:
    """For each start, their values, and the terms as a column beside them."""
    seen = terms[: SEEN - len(_START_BITS)]
    if min(seen) >= 0 and 1 < max(seen) < 2**40 and len(seen) > 3:
        for start in range(len(_START_BITS)):
            yield (
                start,
                short_programs().values[start : start + len(seen), :_SIMPLEST],
                np.array(seen)[:, None],
            )


def _plain(at: int, start: int) -> Program:
    return Program(short_programs().expression(at), int(short_programs().bits[at]), start, 1, 0, 1)


def _simplest(low: float | Fraction, high: float | Fraction) -> Fraction:
    """The fraction with the least denominator from `low` to `high`, which are positive."""
    whole = math.floor(low)
    if whole == low or whole + 1 <= high:
        return Fraction(math.ceil(low))
    return whole + 1 / _simplest(1 / (Fraction(high) - whole), 1 / (Fraction(low) - whole))


@kernel
def _matches(values: Floats, terms: Floats, other: int, count: int) -> Integers:
    """The programs that lie on one straight line with the terms, wherever they are known."""
    found, matched, rise = np.empty(count, np.int64), 0, terms[other] - terms[0]
    probe = min(len(terms) - 1, 7) - (other == min(len(terms) - 1, 7))
    for at in range(count):
        first = values[0, at]
        run = values[other, at] - first
        if run * (terms[probe] - terms[0]) == rise * (values[probe, at] - first) and run != 0:
            for n in range(len(terms)):
                if abs(run * (terms[n] - terms[0]) - rise * (values[n, at] - first)) > 1e-14 * abs(
                    run * (terms[n] - terms[0])
                ):
                    break
            else:
                found[matched], matched = at, matched + 1
    return found[:matched]
