"""Every short program, run once on floats, and kept if its values are new."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from plexity.algorithmic.sequences.expressions import Expression, or_nan
from plexity.algorithmic.sequences.primitives import (
    BINARY,
    CONSTANT_BITS,
    DIFFERENCE,
    INDEX_BITS,
    UNARY,
    WHOLE,
    Operation,
)
from plexity.core.kernels import Floats, Integers

SEEN, EXACT = 32, 2.0**52
_MOST_BITS = 24
# Functions without a form for floats are tried only on small arguments, and where they are quick.
_MOST_ARGUMENT, _MOST_STEPS = 1100, 64


class Bank(NamedTuple):
    """Programs from the shortest, with a column of values each: NaN where unknown."""

    values: Floats
    bits: Integers
    recipes: Integers
    """The operation's number, and its arguments' places; of a leaf, -1 and its constant or 0."""

    def expression(self, at: int) -> Expression:
        operation, *places = self.recipes[at].tolist()
        if operation < 0:
            return int(places[0]) or None
        return (_OPERATIONS[operation], *(self.expression(own) for own in places if own >= 0))


_OPERATIONS = [*BINARY, *UNARY, *WHOLE, DIFFERENCE]


@functools.cache
def short_programs() -> Bank:
    values, recipes = np.empty((0, SEEN)), np.empty((0, 3), np.int64)
    levels, known = [np.empty(0, np.int64)], np.empty(0, np.uint64)
    weights = np.random.default_rng(0).integers(2**64, size=SEEN, dtype=np.uint64) | np.uint64(1)
    for bits in range(1, _MOST_BITS + 1):
        with np.errstate(all="ignore"):
            found = list(_of_length(bits, levels, values, recipes))
            new, made = (np.concatenate(part) for part in zip(*found, strict=True))
            new = np.where((np.abs(new) < EXACT) & (new == np.rint(new)), new + 0.0, np.nan)
        words = new.view(np.uint64)
        keys, first = np.unique((words ^ words >> np.uint64(32)) @ weights, return_index=True)
        # A program that is constant adds nothing, unless it is a leaf.
        middle = new[first, 2:9]
        useful = ~np.isnan(middle).any(axis=1) & ~np.isin(keys, known)
        useful &= (np.fmax.reduce(new[first], 1) > np.fmin.reduce(new[first], 1)) | (
            made[first, 0] < 0
        )
        kept, known = np.sort(first[useful]), np.append(known, keys[useful])
        levels.append(len(values) + np.arange(len(kept)))
        values, recipes = np.vstack([values, new[kept]]), np.vstack([recipes, made[kept]])
    lengths = np.repeat(np.arange(len(levels)), [len(level) for level in levels])
    return Bank(values.T.copy(), lengths, recipes)


def _of_length(
    bits: int, levels: list[Integers], values: Floats, recipes: Integers
) -> Iterator[tuple[Floats, Integers]]:
    """The values and recipes of the programs of so many bits, from the shorter ones."""
    leaves = [leaf for leaf, own in {0: INDEX_BITS, **CONSTANT_BITS}.items() if own == bits]
    rows = [np.full(SEEN, leaf) if leaf else np.arange(SEEN) for leaf in leaves]
    yield (
        np.reshape(rows, (-1, SEEN)),
        np.array([(-1, own, -1) for own in leaves], int).reshape(-1, 3),
    )
    varies = (recipes[:, 0] >= 0) | (recipes[:, 1] == 0)
    for number, operation in enumerate(_OPERATIONS):
        if (rest := bits - operation.bits) < INDEX_BITS:
            continue
        if operation in BINARY:
            grids = [np.meshgrid(levels[own], levels[rest - own]) for own in range(1, rest)]
            first, second = np.hstack([np.reshape(grid, (2, -1)) for grid in grids])
            wanted = varies[first] | varies[second]
            wanted &= ~varies[second] if "base" in operation.spelling else True
            first, second = first[wanted], second[wanted]
            arguments = [values[first], values[second]]
        else:
            first, second = levels[rest], np.full_like(levels[rest], -1)
            arguments = [values[first]]
        whole = operation.on_floats or operation is DIFFERENCE or operation in WHOLE
        result = operation.function(*arguments) if whole else _tabulated(operation, arguments)
        yield result, np.column_stack([np.full_like(first, number), first, second])


def _tabulated(operation: Operation, arguments: list[Floats]) -> Floats:
    """An exact function on arrays, called once for each distinct set of small arguments."""
    table, sides = _table(operation), (_MOST_ARGUMENT,) * len(arguments)
    small = np.logical_and.reduce([(own >= 0) & (own < _MOST_ARGUMENT) for own in arguments])
    keys = np.ravel_multi_index([own[small].astype(np.int64) for own in arguments], sides)
    distinct, places = np.unique(keys, return_inverse=True)
    results = np.full(small.shape, np.nan)
    results[small] = np.array([*map(table, distinct.tolist())])[places]
    return results


@functools.cache
def _table(operation: Operation) -> Any:
    @functools.cache
    def value(key: int) -> float:
        numbers = divmod(key, _MOST_ARGUMENT) if operation in BINARY else (key,)
        result = or_nan(operation, numbers) if operation.steps(*numbers) < _MOST_STEPS else math.nan
        return float(result) if abs(result) < EXACT else math.nan

    return value
