"""A wide model's partition function, by annealing to it from independent variables and back.

The two directions err on opposite sides (Grosse et al., 2015), so they check each other. Only the
main mode is annealed, since a second one would be reached by a jump; its weight is added after.
"""

import math

import numpy as np
from scipy.special import logsumexp

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.wide.bits import Packed, active
from plexity.maxent.wide.chains import Chains, Records, UnmixedError
from plexity.maxent.wide.sweeps import CHAINS

_FIRST_SWEEPS, _MOST_SWEEPS, _STRETCH = 64, 1 << 14, 256
# In nats. Further apart than this, the two directions share too few paths.
_WIDEST_GAP = 1.0


def log_partition(
    chains: Chains, records: Records, precision: float, deadline: Deadline
) -> tuple[float, float]:
    """The logarithm and its standard error, which is about `precision` or less."""
    terms, rng, wall = chains.terms, chains.rng, records.wall
    weights = records.weights * np.exp(wall)[records.counts]
    weights /= weights.sum()
    rates = np.clip(terms.rates(records.rows, weights), 1e-6, 1 - 1e-6)
    base = terms.independent(rates)
    rest = terms.split(chains.values - base)
    rest = rest._replace(counts=rest.counts + wall)

    def work(states: Packed, strengths: Floats) -> Floats:
        energies = terms.energies(chains.values - base, states) + wall[active(states)]
        total = energies.copy()
        for stretch in np.array_split(strengths, -(-len(strengths) // _STRETCH)):
            deadline.check()
            ends, rises = chains.sweeper.run(
                states, rest, base[: len(rates)], stretch, len(stretch), rng
            )
            total += (energies + rises) * len(stretch)
            states = ends[0]
            energies = terms.energies(chains.values - base, states) + wall[active(states)]
        return total / (len(strengths) + 1)

    sweeps = _FIRST_SWEEPS * chains.every
    while True:
        strengths = np.arange(1, sweeps) / sweeps
        fresh = np.packbits(rng.random((CHAINS, len(rates))) < rates, axis=1, bitorder="little")
        forward = work(fresh, strengths)
        back = work(records.rows[rng.choice(len(weights), CHAINS, p=weights)], strengths[::-1])
        ratio, error = bridge(forward, back, *np.full((2, CHAINS), 1 / CHAINS))
        gap = (back.mean() - forward.mean()) / _WIDEST_GAP
        excess = max(gap, (error / precision) ** 2)
        if excess <= 1.5 or sweeps >= _MOST_SWEEPS:
            break
        sweeps = int(min(sweeps * max(excess, 2), _MOST_SWEEPS))
    if gap > 1.5:
        raise UnmixedError(chains.slowest(deadline))

    shares = [logsumexp(records.levels + wall)]
    if shares[0] < -precision:
        shares = [
            logsumexp(chains.record(len(weights) // 4, deadline).levels + wall) for _ in "1234"
        ]
        error = math.hypot(error, np.std(shares, ddof=1) / 2)
    return float(ratio - np.log1p(-rates).sum() - np.mean(shares)), error


def bridge(
    first: Floats, second: Floats, first_weights: Floats, second_weights: Floats
) -> tuple[float, float]:
    """The logarithm of the ratio of two partition functions, and its standard error, from the
    second's energy less the first's in a weighted sample of each (Meng and Wong, 1996)."""
    ratio = variance = 0.0
    for gains, weights, sign in ((first, first_weights, 1), (second, second_weights, -1)):
        total = float(logsumexp(sign * gains / 2, b=weights))
        ratio += sign * total
        variance += np.sum((weights * np.expm1(np.minimum(sign * gains / 2 - total, 50))) ** 2)
    return ratio, math.sqrt(variance)
