"""Rules that are read straight off the terms, in exact arithmetic."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from plexity.algorithmic.sequences import bits
from plexity.algorithmic.sequences.bits import Terms, constant, differences, integer, natural
from plexity.algorithmic.sequences.language import Meter, Rule, opening, over, power, total
from plexity.algorithmic.sequences.transforms import undivided

_MOST_DEGREE = 20
_MOST_FACTOR, _MOST_LEVEL = 1000, 120


@dataclass(frozen=True)
class Polynomial(Rule):
    leading: tuple[int, ...]
    """The first term, the first difference, and so on."""

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        leading = []
        for _ in range(min(max(len(terms) - 1, 1), _MOST_DEGREE + 1)):
            leading.append(terms[0])
            if not any(terms := differences(terms)):
                yield cls(tuple(leading))
                return

    def run(self, count: int, meter: Meter) -> list[int]:
        terms = [self.leading[-1]] * count
        for first in self.leading[-2::-1]:
            terms = list(itertools.accumulate(terms[:-1], initial=first))
        meter.spend(count * len(self.leading), terms[-1])
        return terms

    def fitted(self) -> int:
        return len(self.leading)

    def body_bits(self) -> float:
        if len(self.leading) == 1:
            return natural(0) + constant(self.leading[0])[0]
        divisor, powers = self._powers()
        by_powers = natural(divisor - 1) + sum(map(integer, powers))
        return natural(len(powers) - 1) + 1 + min(bits.values(self.leading[::-1]), by_powers)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        if len(self.leading) == 1:
            return f"{name}(n) = {constant(self.leading[0])[1]}"
        divisor, powers = self._powers()
        parts = [(times, power("n", degree)) for degree, times in enumerate(powers)]
        return f"{name}(n) = {over(total(parts[::-1]), divisor)}"

    def _powers(self) -> tuple[int, list[int]]:
        """A common divisor, and the coefficients of the powers of n."""
        powers: list[int] = []
        divisor = math.factorial(len(self.leading) - 1)
        for order, first in reversed(list(enumerate(self.leading))):
            powers = [a - order * b for a, b in zip([0, *powers], [*powers, 0], strict=True)]
            powers[0] += first * divisor // math.factorial(order)
        common = math.gcd(divisor, *powers)
        return divisor // common, [own // common for own in powers]


@dataclass(frozen=True)
class Cycle(Rule):
    head: tuple[int, ...]
    cycle: tuple[int, ...]

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        shortest = len(terms) - 1
        for period in range(1, len(terms) - 1):
            start = len(terms) - period
            while start and terms[start - 1] == terms[start - 1 + period]:
                start -= 1
            if start + period < shortest:
                shortest = start + period
                yield cls(tuple(terms[:start]), tuple(terms[start:shortest]))

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(count)
        return list(
            itertools.islice(itertools.chain(self.head, itertools.cycle(self.cycle)), count)
        )

    def fitted(self) -> int:
        return len(self.head) + len(self.cycle)

    def body_bits(self) -> float:
        apart = bits.head(self.head) + bits.sized(self.cycle)
        together = (
            bits.head(self.head) - bits.values(self.head) + bits.sized(self.head + self.cycle)
        )
        return min(0.2 + apart, 3 + together)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        subject = opening(name, self.head) + ("it" if self.head else name)
        return f"{subject} repeats {', '.join(map(str, self.cycle))}"


@dataclass(frozen=True)
class Divisible(Rule):
    """The sum of a weight for each divisor of a level that also divides n + 1."""

    level: int
    weights: tuple[int, ...]
    """For the level's divisors, from the least; the rest have none."""

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        weights = undivided(terms, 0)
        level = math.lcm(*(divisor for divisor, own in enumerate(weights, 1) if own))
        if 2 < level <= _MOST_LEVEL:
            yield cls(
                level, tuple(weights[own - 1] for own in _divisors(level) if own <= len(terms))
            )

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(count * len(self.weights))
        pairs = list(zip(_divisors(self.level), self.weights, strict=False))
        return [sum(own for divisor, own in pairs if not n % divisor) for n in range(1, count + 1)]

    def fitted(self) -> int:
        return len(self.weights) + 1

    def body_bits(self) -> float:
        unseen = len(_divisors(self.level)) - len(self.weights)
        return natural(self.level - 3) + 1 + unseen + bits.values(self.weights)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        marks = ["", *(f"[{own} divides n + 1]" for own in _divisors(self.level)[1:])]
        return f"{name}(n) = {total(zip(self.weights, marks, strict=False))}"


def _divisors(number: int) -> list[int]:
    return [own for own in range(1, number + 1) if not number % own]


@dataclass(frozen=True)
class Remainders(Rule):
    """A linear congruential generator."""

    first: int
    factor: int
    shift: int
    modulus: int

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        if min(terms) < 0 or len(terms) < 4:
            return
        for shifts in (False, True):
            steps = differences(terms) if shifts else terms
            triples = zip(steps, steps[1:], steps[2:], strict=False)
            multiple = math.gcd(*(a * c - b * b for a, b, c in triples))
            for part in range(1, min(multiple // (max(terms) + 1), _MOST_FACTOR) + 1):
                modulus, rest = divmod(multiple, part)
                if rest:
                    continue
                common = math.gcd(steps[0], modulus)
                factor = steps[1] // common * pow(steps[0] // common, -1, modulus // common)
                factor %= modulus // common
                shift = (terms[1] - factor * terms[0]) % modulus
                if all((factor * a + shift) % modulus == b for a, b in itertools.pairwise(terms)):
                    yield cls(terms[0], factor, shift, modulus)

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(3 * count, self.modulus)
        terms = [self.first]
        while len(terms) < count:
            terms.append((self.factor * terms[-1] + self.shift) % self.modulus)
        return terms

    def fitted(self) -> int:
        return 3 + (self.shift != 0)

    def body_bits(self) -> float:
        return sum(constant(own)[0] for own in (self.first, self.factor, self.shift, self.modulus))

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        step = f"{constant(self.factor)[1]}*" * (self.factor != 1) + f"{name}(n - 1)"
        step = f"({step} + {constant(self.shift)[1]})" if self.shift else step
        return f"{opening(name, [self.first])}{name}(n) = {step} mod {constant(self.modulus)[1]}"


@dataclass(frozen=True)
class Digits(Rule):
    """Those of a fraction, after the point."""

    fraction: Fraction
    base: int

    @classmethod
    def guess(cls, terms: Terms) -> Iterator[Rule]:
        for base in (2, 10):
            if 0 <= min(terms) < max(terms) < base:
                number = sum(term * base**at for at, term in enumerate(reversed(terms)))
                scale = base ** len(terms)
                near = Fraction(2 * number + 1, 2 * scale).limit_denominator(math.isqrt(scale))
                if math.floor(near * scale) == number:
                    yield cls(near, base)

    def run(self, count: int, meter: Meter) -> list[int]:
        rest, divisor = self.fraction.as_integer_ratio()
        meter.spend(3 * count, divisor)
        terms = []
        for _ in range(count):
            digit, rest = divmod(rest * self.base, divisor)
            terms.append(digit)
        return terms

    def fitted(self) -> int:
        return math.ceil(2 * math.log(self.fraction.denominator, self.base))

    def body_bits(self) -> float:
        base = 0.2 if self.base == 10 else 3
        return base + sum(natural(own - 1) for own in self.fraction.as_integer_ratio())

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        return f"{name} is the digits of {self.fraction} after the point, in base {self.base}"
