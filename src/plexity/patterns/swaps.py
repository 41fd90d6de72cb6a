"""Maren's protocol: swap a cell of each state, and keep the swap if the free energy falls.

A flip changes only clusters within the cell's ring, so a table of the 256 rings gives its effect.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Flags, Floats, Integers, kernel
from plexity.patterns.counting import counts
from plexity.patterns.lattices import beside, ring
from plexity.patterns.picture import Picture
from plexity.patterns.variables import DEGENERACY, FAMILY

Rings = NDArray[np.uint8]

_DRAWN = 1 << 15


def descend(
    cells: Flags, lattice: str, interaction: float, trials: int, rng: np.random.Generator
) -> Flags:
    """The wrapped pattern after so many trial swaps."""
    offsets = ring(lattice, len(cells), wrap=True)
    tallies = counts(Picture.of(cells), lattice, wrap=True).sum(axis=0)
    rings = np.zeros(cells.shape, dtype=np.uint8)
    for place in range(8):
        rings |= beside(cells, offsets, place, wrap=True).view(np.uint8) << place
    # The free energy times the cells, less a constant, is a sum of weights n log n and prices n.
    weights = np.array([0, -1, -0.5, 0.5])[FAMILY]
    prices = -weights * np.log(DEGENERACY) + 2 * interaction * (np.arange(14) == 3)
    numbers = np.arange(4.0 * cells.size + 1)
    terms = numbers * np.log(numbers.clip(1))
    active, rest = (np.flatnonzero(own).astype(np.int32) for own in (cells, ~cells))
    for done in range(0, trials * bool(active.size and rest.size), _DRAWN):
        draws = rng.random((min(_DRAWN, trials - done), 2))
        _try_swaps(active, rest, rings, offsets, tallies, _effects(), weights, prices, terms, draws)
    result = np.zeros(cells.shape, dtype=np.bool_)
    result.flat[active] = True
    return result


@cache
def _effects() -> NDArray[np.int8]:
    """The change in each count when a cell turns from B to A, for each ring around it."""
    triplets = np.array([[[13, 12], [11, 9]], [[12, 10], [9, 8]]])
    effects = np.zeros((256, 14), dtype=np.int8)
    for code, effect in enumerate(effects):
        around = [code >> place & 1 for place in range(8)]
        for state, sign in ((1, 1), (0, -1)):
            effect[1 - state] += sign
            for at in range(0, 8, 2):
                near, corner, following = around[at], around[at + 1], around[(at + 2) % 8]
                effect[4 - state - near] += sign
                effect[7 - state - corner] += sign
                for first, centre, last in (
                    (near, state, following),
                    (state, near, corner),
                    (state, following, corner),
                ):
                    effect[triplets[first, centre, last]] += sign
    return effects


@kernel
def _flip(rings: Rings, offsets: Integers, cell: int) -> None:
    rows, columns = rings.shape
    row, column = divmod(cell, columns)
    for place in range(8):
        down, across = offsets[row & 1, place, 0], offsets[row & 1, place, 1]
        rings[(row + down) % rows, (column + across) % columns] ^= 1 << (place + 4) % 8


@kernel
def _try_swaps(
    active: NDArray[np.int32],
    rest: NDArray[np.int32],
    rings: Rings,
    offsets: Integers,
    tallies: Integers,
    effects: NDArray[np.int8],
    weights: Floats,
    prices: Floats,
    terms: Floats,
    draws: Floats,
) -> None:
    flat, near = rings.ravel(), 3 * rings.shape[1]
    for trial in range(len(draws)):
        first, second = (
            np.uint64(draws[trial, 0] * active.size),
            np.uint64(draws[trial, 1] * rest.size),
        )
        leaving, coming = int(active[first]), int(rest[second])
        lost, gained = flat[leaving], flat[coming]
        if not near < abs(leaving - coming) < flat.size - near:  # One may lie in the other's ring.
            _flip(rings, offsets, leaving)
            gained = flat[coming]
            _flip(rings, offsets, leaving)
        rise = 0.0
        for kind in range(2, 14):
            change = np.int64(effects[gained, kind]) - effects[lost, kind]
            now = tallies[kind]
            rise += (
                weights[kind] * (terms[np.uint64(now + change)] - terms[np.uint64(now)])
                + prices[kind] * change
            )
        if rise < -1e-9:
            for kind in range(2, 14):
                tallies[kind] += effects[gained, kind] - effects[lost, kind]
            _flip(rings, offsets, leaving)
            _flip(rings, offsets, coming)
            active[first], rest[second] = coming, leaving
