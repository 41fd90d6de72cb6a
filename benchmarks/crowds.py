"""Wide binary populations. Each gives rows, and its C_2 in nats where that is known exactly."""

import numpy as np
from scipy.special import entr, ndtri

from benchmarks import populations, tables


def _entropy(chances):
    return entr(chances) + entr(1 - chances)


def independent(variables, rows, rng, rates=(0.002, 0.2)):
    chances = np.exp(rng.uniform(*np.log(rates), variables))
    return np.column_stack([rng.random(rows) < chance for chance in chances]).view(np.uint8), 0.0


def tree(variables, rows, rng, rate=0.4, copying=0.6):
    """Each variable copies an earlier one, or else is drawn afresh."""
    columns, information = [rng.random(rows) < rate], 0.0
    for _ in range(variables - 1):
        parent, share = columns[rng.integers(len(columns))], copying * rng.uniform(0.5, 1.3)
        columns.append(np.where(rng.random(rows) < share, parent, rng.random(rows) < rate))
        given = (1 - share) * rate + np.array([0, share])
        information += _entropy(rate) - _entropy(given) @ [1 - rate, rate]
    return np.column_stack(columns).view(np.uint8), information


def blocks(variables, rows, rng, make=populations.balanced, width=10):
    """Independent blocks, each an exact table."""
    every = [make(width, rng) for _ in range(variables // width)]
    drawn = [populations.independent_rows(table, rows, rng)[0].astype(np.uint8) for table in every]
    return np.hstack(drawn), sum(populations.truth(t, 2).orders[0].information for t in every)


def copies(width, rng):
    """A block of noisy copies of one hidden bit, which single flips are slow to turn over."""
    active = np.indices([2] * width).sum(axis=0)
    return tables.normalised(np.logaddexp(-3.0 * active, -3.0 * (width - active)))


def driven(variables, rows, rng, rates=(0.003, 0.1), correlation=0.15):
    """Neurons with a common input. Their pairwise model has a second, nearly all-active mode."""
    levels = ndtri(np.exp(rng.uniform(*np.log(rates), variables)))
    drive = rng.normal(0, correlation**0.5, rows)
    columns = [drive + rng.normal(0, (1 - correlation) ** 0.5, rows) < level for level in levels]
    return np.column_stack(columns).view(np.uint8), None


def glass(variables, rows, rng, strength=0.6, triplets=()):
    """Couplings between all pairs, and a term for each of `triplets`; by plain Gibbs sampling."""
    couplings = np.triu(rng.normal(0, strength / variables**0.5, (variables, variables)), 1)
    couplings, fields = (couplings + couplings.T).astype("f"), rng.normal(-0.4, 0.3, variables)
    spins = -np.ones((variables, rows), dtype="f")
    for site in [*range(variables)] * 20:
        field = couplings[site] @ spins + fields[site]
        for triplet in (triplet for triplet in triplets if site in triplet):
            field += 0.1 * spins[[other for other in triplet if other != site]].prod(axis=0)
        spins[site] = np.where(rng.random(rows) * (1 + np.exp(-2 * field)) < 1, 1, -1)
    return np.ascontiguousarray(spins.T > 0).view(np.uint8), None
