"""Rules that are made of other rules. Each can be undone, to leave terms that may be simpler."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from plexity.algorithmic.sequences import bits
from plexity.algorithmic.sequences.bits import Terms, differences, integer, natural
from plexity.algorithmic.sequences.language import Meter, Rule, opening, power, shifted, total

# A transform's numbers, and the terms of each of its parts.
Undone = Iterator[tuple[tuple[int, ...], list[Terms]]]

_MOST_GAPS = 64
# Transforms of transforms are rarer than their weights say.
_NESTING = 2.5
_MOST_TERM_BITS = 200


@dataclass(frozen=True)
class Transform(Rule):
    numbers: tuple[int, ...]
    parts: tuple[Rule, ...]
    keeps_all = True
    """Whether the terms can be had again from what `undo` leaves."""

    @classmethod
    @abstractmethod
    def undo(cls, terms: Terms) -> Undone: ...

    @abstractmethod
    def formula(self, name: str, *parts: str) -> str: ...

    def taken(self) -> int:
        return len(self.numbers)

    def own_bits(self) -> float:
        return sum(map(natural, self.numbers))

    def fitted(self) -> int:
        return self.taken() + sum(part.fitted() for part in self.parts)

    def body_bits(self) -> float:
        return self.own_bits() + sum(
            part.bits + _NESTING * isinstance(part, Transform) for part in self.parts
        )

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        names = [next(fresh) for _ in self.parts]
        parts = [part.spelled(own, fresh) for part, own in zip(self.parts, names, strict=True)]
        return f"{self.formula(name, *names)}, where {', and '.join(parts)}"


class Prefixed(Transform):
    """Some zeros, and then some other terms, before a rule."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        if zeros := next((at for at, term in enumerate(terms) if term), 0):
            yield (zeros,), [terms[zeros:]]
        for end in (zeros + 1, zeros + 2):
            yield (zeros, *terms[zeros:end]), [terms[end:]]

    def taken(self) -> int:
        return len(self._head)

    def own_bits(self) -> float:
        return natural(self.numbers[0]) + bits.head(self.numbers[1:])

    def run(self, count: int, meter: Meter) -> list[int]:
        return (self._head + self.parts[0].run(max(count - len(self._head), 1), meter))[:count]

    def formula(self, name: str, *parts: str) -> str:
        return f"{opening(name, self._head)}{name}(n) = {parts[0]}({shifted(-len(self._head))})"

    @property
    def _head(self) -> list[int]:
        return [0] * self.numbers[0] + list(self.numbers[1:])


class Summed(Transform):
    """The numbers are the first terms; each later one adds to the term that many before it."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        for lag in (1, 2):
            yield tuple(terms[:lag]), [differences(terms, lag)]

    def own_bits(self) -> float:
        return (0.3, 2.5)[len(self.numbers) - 1] + bits.values(self.numbers)

    def run(self, count: int, meter: Meter) -> list[int]:
        terms = list(self.numbers)
        for at, step in enumerate(self.parts[0].run(max(count - len(terms), 1), meter)):
            terms.append(meter.spend(1, terms[at] + step))
        return terms[:count]

    def formula(self, name: str, *parts: str) -> str:
        later = shifted(len(self.numbers))
        return f"{opening(name, self.numbers)}{name}({later}) = {name}(n) + {parts[0]}(n)"


class Multiplied(Transform):
    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        if all(terms) and not any(b % a for a, b in itertools.pairwise(terms)):
            yield (terms[0],), [[b // a for a, b in itertools.pairwise(terms)]]

    def own_bits(self) -> float:
        return integer(self.numbers[0])

    def run(self, count: int, meter: Meter) -> list[int]:
        terms = list(self.numbers)
        for factor in self.parts[0].run(max(count - 1, 1), meter):
            terms.append(meter.spend(1, terms[-1] * factor))
        return terms[:count]

    def formula(self, name: str, *parts: str) -> str:
        return f"{opening(name, self.numbers)}{name}(n + 1) = {name}(n)*{parts[0]}(n)"


class Interleaved(Transform):
    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        for ways in (2, 3, 4):
            yield (ways - 2,), [terms[first::ways] for first in range(ways)]

    def run(self, count: int, meter: Meter) -> list[int]:
        runs = [part.run(-(-count // len(self.parts)), meter) for part in self.parts]
        return [term for turn in zip(*runs, strict=True) for term in turn][:count]

    def formula(self, name: str, *parts: str) -> str:
        return f"{name} takes turns from {', '.join(parts[:-1])} and {parts[-1]}"


class Euler(Transform):
    """The number of partitions of n, where a part of size k comes in b(k - 1) kinds."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        if terms[0] == 1 and max(map(abs, terms)).bit_length() < _MOST_TERM_BITS:
            sums: list[int] = []
            for n in range(1, len(terms)):
                sums.append(n * terms[n] - sum(c * terms[n - j] for j, c in enumerate(sums, 1)))
            yield (), [[weighted // k for k, weighted in enumerate(undivided(sums, 0), 1)]]

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(count * count)
        kinds = self.parts[0].run(max(count - 1, 1), meter)
        sums, terms = _divided([k * own for k, own in enumerate(kinds, 1)], 0), [1]
        for n in range(1, count):
            terms.append(meter.spend(1, sum(map(int.__mul__, sums, terms[::-1])) // n))
        return terms

    def formula(self, name: str, *parts: str) -> str:
        product = f"product((1 - x^k)^-{parts[0]}(k - 1), k = 1, 2, ...)"
        return f"{name}(n) = the coefficient of x^n in {product}"


class DivisorSum(Transform):
    """Its number is the power of the complementary divisor."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        for degree in range(3):
            yield (degree,), [undivided(terms, degree)]

    def run(self, count: int, meter: Meter) -> list[int]:
        meter.spend(count * count.bit_length())
        return _divided(self.parts[0].run(count, meter), self.numbers[0])

    def formula(self, name: str, *parts: str) -> str:
        term = "*".join(filter(None, (power("((n + 1)/d)", self.numbers[0]), f"{parts[0]}(d - 1)")))
        return f"{name}(n) = sum({term}, d divides n + 1)"


class Weighted(Transform):
    """Times (-1)^n or, by its number, a power of n + 1."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        for degree in range(min(terms) >= 0, 4):
            pairs = [divmod(term, cls._weight(n, degree)) for n, term in enumerate(terms)]
            if not any(rest for _, rest in pairs):
                yield (degree,), [[whole for whole, _ in pairs]]

    def run(self, count: int, meter: Meter) -> list[int]:
        terms = self.parts[0].run(count, meter)
        return [meter.spend(2, own * self._weight(n, *self.numbers)) for n, own in enumerate(terms)]

    def formula(self, name: str, *parts: str) -> str:
        return f"{name}(n) = {power('(n + 1)', self.numbers[0]) or '(-1)^n'}*{parts[0]}(n)"

    @staticmethod
    def _weight(n: int, degree: int) -> int:
        return int((n + 1) ** degree if degree else (-1) ** n)


class Scaled(Transform):
    """A scale and a shift."""

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        for shift in dict.fromkeys((0, terms[0])):
            if (scale := math.gcd(*(term - shift for term in terms))) > 1:
                yield (scale, shift), [[(term - shift) // scale for term in terms]]

    def own_bits(self) -> float:
        return natural(self.numbers[0] - 2) + integer(self.numbers[1])

    def run(self, count: int, meter: Meter) -> list[int]:
        scale, shift = self.numbers
        return [meter.spend(2, scale * own + shift) for own in self.parts[0].run(count, meter)]

    def formula(self, name: str, *parts: str) -> str:
        return f"{name}(n) = {total(zip(self.numbers, (f'{parts[0]}(n)', ''), strict=True))}"


class Positions(Transform):
    """Each k, as many times as a rule says; so also the numbers that have some property."""

    keeps_all = False

    @classmethod
    def undo(cls, terms: Terms) -> Undone:
        if terms[0] >= 0 and min(differences(terms)) >= 0 and terms[-1] > 1:
            yield (), [[terms.count(k) for k in range(min(terms[-1], _MOST_GAPS))]]

    def run(self, count: int, meter: Meter) -> list[int]:
        for size in (16 << doublings for doublings in itertools.count()):
            meter.spend(size)
            times = [min(max(own, 0), count) for own in self.parts[0].run(size, meter)]
            if sum(times) >= count:
                break
        repeats = itertools.chain.from_iterable(map(itertools.repeat, itertools.count(), times))
        return list(itertools.islice(repeats, count))

    def formula(self, name: str, *parts: str) -> str:
        return f"{name} lists each k from 0, {parts[0]}(k) times"


TRANSFORMS: list[type[Transform]] = [
    Summed,
    Prefixed,
    Euler,
    Scaled,
    Weighted,
    Multiplied,
    DivisorSum,
    Interleaved,
    Positions,
]


def _divided(terms: Terms, degree: int) -> list[int]:
    sums = [0] * len(terms)
    for divisor, term in enumerate(terms, 1):
        for multiple in range(divisor, len(terms) + 1, divisor):
            sums[multiple - 1] += term * (multiple // divisor) ** degree
    return sums


def undivided(sums: Terms, degree: int) -> list[int]:
    terms = list(sums)
    for divisor in range(1, len(terms) + 1):
        for multiple in range(2 * divisor, len(terms) + 1, divisor):
            terms[multiple - 1] -= terms[divisor - 1] * (multiple // divisor) ** degree
    return terms
