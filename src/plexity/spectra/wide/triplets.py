"""Every triplet of a wide table, tested against the pairwise model of the whole.

Leaving variables out gives a triplet an interaction of its own even under that model. So the test
is whether the data's 2 x 2 x 2 table has the same three-way odds ratio as the model's draws.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc

from plexity.core.kernels import Floats, Integers, in_threads, kernel
from plexity.core.limits import Deadline
from plexity.maxent.wide.bits import Packed, Products, column, unpack
from plexity.maxent.wide.observations import Observations

FALSE_DISCOVERIES = 0.05

# Under a design, so many candidates get their own variance. The others count as no discovery.
_MOST_EXAMINED = 1000
_CHUNK = 1 << 10
_PARITY = np.array([1, -1, -1, 1, -1, 1, 1, -1])


@dataclass(frozen=True)
class Scan:
    """The discoveries, strongest first."""

    tested: int
    places: Integers
    deviances: Floats
    observed: Floats
    expected: Floats
    """The rows with all three active, as the data's pairs and the model's odds ratio have it."""
    q_values: Floats


def scan(data: Observations, draws: Packed, effect: float, deadline: Deadline) -> Scan:
    """`effect` is the design's on the model as a whole, and no triplet is granted a smaller one."""
    sites = data.terms.variables
    samples = (data.rows, data.weights * data.size), (draws, None)
    pairs = [_products(rows, weights) for rows, weights in samples]
    totals, least = (
        np.array([data.size, len(draws)], float),
        float(chdtri(1, FALSE_DISCOVERIES)) * effect,
    )

    def starting_at(first: int) -> Floats:
        deadline.check()
        triples = np.zeros((2, *pairs[0].shape))
        for sums, (rows, weights) in zip(triples, samples, strict=True):
            chosen, skip = np.flatnonzero(column(rows, first)), (first + 1) // 8
            some = None if weights is None else weights[chosen]
            sums[8 * skip :, 8 * skip :] = _products(rows[:, skip:], some, chosen)
        return _compare(first, sites, totals, moments, triples, least)

    moments = np.array(pairs)
    found = np.vstack([np.empty((0, 13)), *in_threads(starting_at, list(range(sites - 2)))])
    tested = math.comb(sites, 3)
    found = found[np.argsort(-found[:, 3], kind="stable")]
    p_values = chdtrc(1, found[:, 3] / effect)
    if data.design.blocks is not None:
        found = found[_q_values(p_values, tested) <= FALSE_DISCOVERIES][:_MOST_EXAMINED]
        scores = found[:, 3] / np.maximum([_own_effect(data, row) for row in found], effect)
        p_values = fdtrc(1, data.design.freedom, scores)
    order = np.argsort(p_values, kind="stable")
    q_values = _q_values(p_values[order], tested)
    found = found[order][q_values <= FALSE_DISCOVERIES]
    places = found[:, :3].astype(np.int64)
    return Scan(tested, places, found[:, 3], found[:, 12], found[:, 11], q_values[: len(found)])


def _products(rows: Packed, weights: Floats | None, chosen: Integers | None = None) -> Floats:
    products = Products(rows)
    for start in range(0, len(rows if chosen is None else chosen), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        some = np.ascontiguousarray(rows[chunk if chosen is None else chosen[chunk]])
        bits = unpack(some)
        if weights is not None:
            bits *= weights[chunk, None].astype(np.float32)
        products.add(some, bits)
    return products.total()


def _q_values(p_values: Floats, tested: int) -> Floats:
    """Benjamini and Hochberg's, for the smallest p-values of so many, in rising order."""
    return np.minimum.accumulate((p_values * tested / np.arange(1, len(p_values) + 1))[::-1])[::-1]


def _cells(rows: Packed, places: Integers) -> Packed:
    return column(rows, places[0]) * 4 + column(rows, places[1]) * 2 + column(rows, places[2])


def _own_effect(data: Observations, found: Floats) -> float:
    influences = _PARITY / found[4:12]
    scores = influences[_cells(data.rows, found[:3].astype(np.int64))]
    return data.design.effect(data.design.by_cell(scores))


@kernel
def _compare(
    first: int, sites: int, totals: Floats, pairs: Floats, triples: Floats, least: float
) -> Floats:
    """For each triplet past `least`: its places, its deviance, the data's fitted table, and
    its rows with all three active."""
    found, count, tables = np.empty(((sites - first) ** 2 // 2, 13)), 0, np.empty((2, 8))
    for second in range(first + 1, sites):
        for third in range(second + 1, sites):
            for side in range(2):
                table, pair = tables[side], pairs[side]
                table[0], table[7] = totals[side], triples[side, second, third]
                table[4], table[6] = pair[first, first], pair[first, second]
                table[2], table[3] = pair[second, second], pair[second, third]
                table[1], table[5] = pair[third, third], pair[first, third]
                for bit in (1, 2, 4):  # From sums over the cells above each, to the cells.
                    for cell in range(8):
                        if not cell & bit:
                            table[cell] = max(table[cell] - table[cell | bit], 0.0)
            shift = _common_odds(tables)
            # Half a row is the continuity correction, which keeps rare counts honest.
            rest, deviance = math.copysign(max(abs(shift) - 0.5, 0.0), shift), 0.0
            for side in range(2):
                for cell in range(8):
                    sign = _PARITY[cell] * (1 - 2 * side)
                    tables[side, cell] += sign * shift
                    seen = tables[side, cell] - sign * rest
                    if rest != 0 and seen > 0:
                        deviance += 2 * seen * math.log(seen / tables[side, cell])
            if deviance > least:
                found[count, 0], found[count, 1], found[count, 2] = first, second, third
                found[count, 3], found[count, 4:12] = deviance, tables[0]
                found[count, 12] = triples[0, second, third]
                count += 1
    return found[:count].copy()


@kernel
def _common_odds(tables: Floats) -> float:
    """The shift that gives both tables one odds ratio, and keeps their pairs and their sum."""
    rising, falling = np.empty(8), np.empty(8)
    for cell in range(8):
        side = int(_PARITY[cell] < 0)
        rising[cell], falling[cell] = tables[side, cell], tables[1 - side, cell]
    low, high = -rising.min(), falling.min()
    while high - low > 1e-4:
        shift, odds = (low + high) / 2, 1.0
        for cell in range(8):
            odds *= (rising[cell] + shift) / (falling[cell] - shift)
        low, high = (shift, high) if odds < 1 else (low, shift)
    return float(low + high) / 2
