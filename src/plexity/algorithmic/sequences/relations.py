"""Small integer relations among columns, found modulo a prime."""

import math

import numpy as np

from plexity.core.kernels import Floats, Integers, kernel

# Small enough that a float gives a product's quotient to within one.
PRIME = 2**50 - 27
_MOST_DIVISOR, _MOST_COEFFICIENT = 1 << 14, 1 << 32


@kernel
def _times(first: int, second: int) -> int:
    """Products wrap around, but their small difference is exact."""
    rest = first * second - np.int64(float(first) * second / PRIME) * PRIME
    return int(rest + PRIME if rest < 0 else rest - PRIME if rest >= PRIME else rest)


@kernel
def _euclid(residue: int, smallest: int) -> int:
    """The least multiplier, of either sign, that takes a residue down to `smallest` or below."""
    high, low, before, multiplier = PRIME, residue, 0, 1
    while low > smallest:
        times = high // low
        high, low, before, multiplier = (
            low,
            high - times * low,
            multiplier,
            before - times * multiplier,
        )
    return multiplier


@kernel
def _product(row: Integers, columns: Integers, vector: Integers) -> int:
    value = 0
    for at in range(len(columns)):
        value += _times(row[columns[at]], vector[at])
    return int(value % PRIME)


@kernel
def _lift(vector: Integers) -> bool:
    """Turn residues into the small integers that they are a multiple of, the first one positive."""
    scale = _euclid(vector[np.argmax(vector != 0)], 1) % PRIME
    divisor = 1
    for value in vector:
        factor = abs(_euclid(_times(value, scale), _MOST_COEFFICIENT))
        if factor > _MOST_DIVISOR // divisor:
            return False
        divisor, scale = divisor * factor, _times(scale, factor)
    for at in range(len(vector)):
        vector[at] = (_times(vector[at], scale) + PRIME // 2) % PRIME - PRIME // 2
    return True


@kernel
def relations(
    residues: Integers, weights: Integers, indices: Integers, shapes: Integers, lengths: Integers
) -> tuple[Floats, Integers]:
    """For each shape, the relation that the last rows force, with roughly the bits of it and of the
    rows where it fails; infinite if there is none."""
    rows = np.empty_like(weights)
    for n in range(len(rows)):
        for part in range(rows.shape[1]):
            rows[n, part] = _times(weights[n, part], residues[indices[n, part]])
    scores, solutions = np.full(len(shapes), math.inf), np.zeros_like(shapes)
    most = shapes.shape[1]
    basis, products = np.empty((most, most), np.int64), np.empty(most, np.int64)
    for at, shape in enumerate(shapes):
        columns = shape[: np.argmin(shape)]
        size = free = len(columns)
        if size > len(rows):
            continue
        for first, second in np.ndindex(size, size):
            basis[first, second] = first == second
        n = len(rows) - 1
        while n >= 0 and free > 1:
            pivot = -1
            for own in range(free):
                products[own] = _product(rows[n], columns, basis[own])
                pivot = own if products[own] and pivot < 0 else pivot
            n -= 1
            if pivot >= 0:
                for own in range(pivot + 1, free):
                    for place in range(size):
                        value = _times(basis[own, place], products[pivot]) - _times(
                            basis[pivot, place], products[own]
                        )
                        basis[own, place] = value + PRIME * (value < 0)
                free -= 1
                for place in range(size):
                    basis[pivot, place] = basis[free, place]
        forced = n
        while n >= 0 and not _product(rows[n], columns, basis[0]):
            n -= 1
        lead = 0
        for place, column in enumerate(columns):
            lead |= basis[0, place] * (indices[-1, column] == len(rows) - 1)
        if free == 1 and n < forced and lead and _lift(basis[0, :size]):
            solutions[at, :size], scores[at] = basis[0, :size], lengths[n + 1]
            for value in basis[0, :size]:
                scores[at] += 1 + math.log2(1 + 2 * abs(value))
    return scores, solutions
