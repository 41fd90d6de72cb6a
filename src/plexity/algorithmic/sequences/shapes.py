"""The shapes of recurrence that the language has, and their bits."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plexity.algorithmic.sequences.language import (
    grouped,
    power,
    shifted,
    total,
)
from plexity.core.kernels import Floats, Integers


class Part(NamedTuple):
    """An earlier term, or 1, times a weight. A term outside the sequence or its triangle is 0."""

    source: str = "one"
    """`lag`, `half`, `above` or `one`."""
    first: int = 0
    second: int = 0
    degree: int = 0
    """Of n or, in a triangle, of the row."""
    across: int = 0
    """The degree of the column."""
    parity: int | None = None
    """That n must have."""
    triangular: bool = False

    def at(self, n: int) -> tuple[int, int]:
        """The weight, and the index of the term: -1 for the number 1."""
        row = (math.isqrt(8 * n + 1) - 1) // 2 if self.triangular else n
        column = n - row * (row + 1) // 2
        weight = row**self.degree * column**self.across * (self.parity in (None, n % 2))
        if self.source == "one":
            return weight, -1
        if self.source == "above":
            row, column = row - self.first, column - self.second
            return (weight, row * (row + 1) // 2 + column) if 0 <= column <= row else (0, -1)
        index = n - self.first if self.source == "lag" else (n + self.first) // 2 + self.second
        return (weight, index) if 0 <= index < n + (self.source == "lag") else (0, -1)

    @property
    def leads(self) -> bool:
        return self[:2] == ("lag", 0)

    def term(self, name: str) -> str:
        if self.source == "above":
            return f"{name}({shifted(-self.first, 'r')}, {shifted(-self.second, 'k')})"
        if self.source == "half":
            return (
                f"{name}({total([(1, grouped(shifted(self.first)) + '//2'), (self.second, '')])})"
            )
        return "" if self.source == "one" else f"{name}({shifted(-self.first)})"

    def weight(self) -> str:
        parity = "" if self.parity is None else f"[n {('even', 'odd')[self.parity]}]"
        factors = power("r" if self.triangular else "n", self.degree), power("k", self.across)
        return "*".join(filter(None, (*factors, parity)))


Shape = tuple[Part, ...]


def _families() -> Iterator[tuple[float, list[Shape]]]:
    """Each family's probability, and its shapes from the likeliest."""
    itself, one = Part("lag"), Part()

    def lags(*which: int, degree: int = 0) -> Shape:
        return tuple(Part("lag", lag, degree=d) for lag in which for d in range(degree, -1, -1))

    def polynomial(size: int) -> Shape:
        return tuple(Part(degree=degree) for degree in range(size))

    for size, share in enumerate((0.3, 0.1, 0.03, 0.02)):
        yield share, [lags(*range(order + 1)) + polynomial(size) for order in range(1, 21)]
    for count, most, share in ((1, 16, 0.03), (2, 14, 0.04), (3, 10, 0.02)):
        chosen = sorted(itertools.combinations(range(1, most + 1), count), key=max)
        chosen = [own for own in chosen if own[-1] > count + 1 - (count == 1)]
        yield share, [lags(0, *own) for own in chosen]
        yield share / 2, [(*lags(0, *own), one) for own in chosen]
    orders = sorted(
        itertools.product(range(1, 7), (1, 2, 3)), key=lambda own: (own[0] + 1) * (own[1] + 1)
    )
    yield 0.08, [lags(*range(order + 1), degree=degree) for order, degree in orders]
    yield 0.02, [lags(*range(order + 1), degree=degree) + polynomial(1) for order, degree in orders]
    yield 0.02, [lags(0, 2, degree=degree) for degree in (1, 2, 3)]

    for first, second in ((0, 0), (1, -1)):
        half, other = Part("half", first, second), Part("half", 1 - first, -second - first)
        even, odd = (
            [own._replace(parity=p) for own in (half, one, Part(degree=1))] for p in (0, 1)
        )
        extras = [(), (other._replace(parity=1 - first),), (Part("lag", 1),)]
        yield (
            0.04,
            [(itself, *even[:size], *odd[:size], *extra) for size in (1, 2, 3) for extra in extras],
        )

    def above(*places: tuple[int, int], degree: int = 0) -> Shape:
        """With no place, the number 1."""
        sources = [Part("above", *place) for place in places] or [one]
        return tuple(
            source._replace(degree=both - across, across=across, triangular=True)
            for source in sources
            for both in range(degree + 1)
            for across in range(both + 1)
        )

    pascal, left, higher = ((1, 0), (1, 1)), (0, 1), ((2, 0), (2, 1), (2, 2))
    sets = [pascal, (*pascal, left), (*pascal, (1, -1)), (*pascal, higher[1]), (*pascal, *higher)]
    shapes = [above(degree=degree) for degree in (1, 2, 3)]
    shapes += [above(*own) + extra for extra in ((), above()) for own in sets]
    yield 0.08, [(itself, *own) for own in (*shapes, above(*pascal, degree=1))]


@functools.cache
def shape_bits() -> dict[Shape, float]:
    prices: dict[Shape, float] = {}
    for share, shapes in _families():
        weights = np.arange(2, len(shapes) + 2) ** -1.5
        prices |= dict(zip(shapes, -np.log2(share * weights / weights.sum()), strict=True))
    return prices


@functools.cache
def _parts() -> list[Part]:
    return list(dict.fromkeys(part for shape in shape_bits() for part in shape))


@functools.cache
def catalogue() -> tuple[list[Shape], Floats, Integers]:
    """The shapes, their bits, and the numbers of their parts, filled up with -1."""
    shapes, numbers = list(shape_bits()), {part: at for at, part in enumerate(_parts())}
    columns = np.full((len(shapes), max(map(len, shapes)) + 1), -1)
    for row, shape in zip(columns, shapes, strict=True):
        row[: len(shape)] = [numbers[part] for part in shape]
    return shapes, np.array(list(shape_bits().values())), columns


@functools.cache
def layout(count: int) -> tuple[Integers, Integers]:
    """The weight and the index of every part, for each n."""
    weights, indices = np.array([_row(n) for n in range(count)]).transpose(2, 0, 1).copy()
    return weights, indices


@functools.cache
def _row(n: int) -> list[tuple[int, int]]:
    return [part.at(n) for part in _parts()]
