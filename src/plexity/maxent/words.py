"""A basis of the functions that a ring's windows span: how often a cell holds each word."""

import numpy as np

from plexity.core.kernels import Floats, Integers, kernel
from plexity.maxent.windows import Held

_CACHED = 1 << 20


class Words:
    """All the words, which are not independent: what enters an overlap must leave it."""

    def __init__(self, held: Held, prefixes: Integers) -> None:
        self.held, self.prefixes = held, prefixes
        self.windows: int = held.shape[1]

    def __len__(self) -> int:
        return self.prefixes.size

    def moments(self, table: Floats) -> Floats:
        _moments(self.held, table, moments := np.empty(len(self)))
        return moments

    def combine(self, coefficients: Floats, out: Floats) -> None:
        _combine(self.held, coefficients, out)

    def product(self, weights: Floats, coefficients: Floats, out: Floats) -> None:
        """Write the moments of `weights` times a combination."""
        if len(self) <= _CACHED:
            _product(self.held, weights, coefficients, out)
        else:  # Two passes, so that each has the cache for one array.
            self.combine(coefficients, values := np.empty_like(weights))
            _moments(self.held, np.multiply(values, weights, out=values), out)

    def mismatch(self, difference: Floats) -> float:
        """The mass in a window's marginal of a difference of two tables, on average."""
        return float(np.abs(self.moments(difference)).sum()) / self.windows


class Chords:
    """The constant, and the words off a spanning forest of the overlaps. They span as much.

    The forest takes the commonest words, so that rare events keep parameters of their own.
    """

    def __init__(self, words: Words, marginals: Floats) -> None:
        self._words = words
        suffixes = np.empty(len(words), dtype=np.int64)
        suffixes[words.held] = words.prefixes[np.roll(words.held, -1, axis=1)]
        self._kept = _chords(words.prefixes, suffixes, np.argsort(-marginals, kind="stable"))

    def __len__(self) -> int:
        return 1 + self._kept.size

    def moments(self, table: Floats) -> Floats:
        return np.concatenate([[table.sum()], self._words.moments(table)[self._kept]])

    def combine(self, coefficients: Floats, out: Floats) -> None:
        every = np.zeros(len(self._words))
        every[self._kept] = coefficients[1:]
        self._words.combine(every, out)
        out += coefficients[0]

    def fill_gram(self, weights: Floats, gram: Floats) -> None:
        numbers = np.zeros(len(self._words), dtype=np.int64)
        numbers[self._kept] = np.arange(1, len(self))
        _fill_gram(self._words.held, numbers, weights, gram)


@kernel
def _moments(held: Held, table: Floats, moments: Floats) -> None:
    moments[:] = 0.0
    for cell in range(len(held)):
        mass = table[cell]
        if mass:
            for place in range(held.shape[1]):
                moments[held[cell, place]] += mass


@kernel
def _combine(held: Held, coefficients: Floats, out: Floats) -> None:
    for cell in range(len(held)):
        total = 0.0
        for place in range(held.shape[1]):
            total += coefficients[held[cell, place]]
        out[cell] = total


@kernel
def _product(held: Held, weights: Floats, coefficients: Floats, out: Floats) -> None:
    out[:] = 0.0
    for cell in range(len(held)):
        if weights[cell]:
            total = 0.0
            for place in range(held.shape[1]):
                total += coefficients[held[cell, place]]
            total *= weights[cell]
            for place in range(held.shape[1]):
                out[held[cell, place]] += total


@kernel
def _chords(sources: Integers, targets: Integers, order: Integers) -> Integers:
    """The edges that close a cycle when they are added in this order (Kruskal)."""
    roots = np.arange(sources[-1] + 1)
    closing = np.zeros(order.size, dtype=np.bool_)
    for edge in order:
        first, second = sources[edge], targets[edge]
        while roots[first] != first:
            roots[first] = first = roots[roots[first]]
        while roots[second] != second:
            roots[second] = second = roots[roots[second]]
        closing[edge], roots[first] = first == second, second
    return np.flatnonzero(closing)


@kernel
def _fill_gram(held: Held, numbers: Integers, weights: Floats, gram: Floats) -> None:
    gram[:] = 0.0
    own = np.zeros(held.shape[1] + 1, dtype=np.int64)
    for cell in range(len(held)):
        count = 1
        for word in held[cell]:
            own[count] = numbers[word]
            count += numbers[word] > 0
        for row in own[:count]:
            for column in own[:count]:
                if column <= row:
                    gram[row, column] += weights[cell]
