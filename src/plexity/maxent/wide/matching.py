"""Newton's method on Monte Carlo moments, until they match the data's within its own noise."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline, Progress
from plexity.maxent.wide.chains import Chains, Records, UnmixedError
from plexity.maxent.wide.curvature import Curvature
from plexity.maxent.wide.sweeps import CHAINS
from plexity.maxent.wide.terms import Terms

# The scale of the normal prior that keeps a never-coactive pair's coupling finite. It shifts a
# moment by a fraction of one row. A count's term must be free to put down a whole mode.
_PRIOR, _COUNT_PRIOR = 3.0, 10.0
# The root-mean-square miss of the moments, in their own standard errors.
CLOSE = 0.5
_FIRST_RECORDS, _MOST_ROUNDS, _MOST_SWEEPS = 32 * CHAINS, 80, 256
# The rounds that are tried with the most records.
_PATIENCE = 12
_FIRST_DAMPING = 0.1
_CHEAP_BITS = 1 << 21


@dataclass(frozen=True, eq=False)
class Match:
    """A model's values, with records of it that took no part in choosing them."""

    values: Floats
    means: Floats
    records: Records
    curvature: Curvature
    miss: float
    """Of the moments: the root mean square, in standard errors of the data."""
    shortfall: float
    """By how much the log-likelihood of a row is estimated to lie below its greatest."""


def penalties(terms: Terms, means: Floats, size: float) -> Floats:
    """The prior's precision for each term, over the rows. It is greater for a variable with a
    handful of events, whose couplings could otherwise explain each of them away."""
    penalty = np.full(len(terms), 1 / _PRIOR**2)
    singles, pairs, _, counts = terms.views(penalty)
    singles[:], counts[:] = 0, 1 / _COUNT_PRIOR**2
    events = size * np.minimum(means, 1 - means)[terms.pairs].min(axis=1)
    pairs += (2 + terms.variables / 8) / (1 + events)
    return np.asarray(penalty / size)


def match(
    chains: Chains,
    target: Floats,
    size: float,
    deadline: Deadline,
    progress: Progress | None = None,
    *,
    slack: float = 1.0,
    prior: float = 1.0,
) -> Match:
    """Move the chains' model to the `target` means of `size` rows.

    `slack` loosens the match, and `prior` scales the pull of the couplings towards zero.
    """
    # Fewer records than rows would add more noise than a step takes away.
    terms, last = chains.terms, math.inf
    wanted = int(max(_FIRST_RECORDS, size / slack, _CHEAP_BITS / terms.variables))
    damping, patience = _FIRST_DAMPING, _PATIENCE
    penalty, most = (
        prior * penalties(terms, target, size),
        int(max(16 * size, 16 * _FIRST_RECORDS, wanted)),
    )
    independent = terms.independent(target[: terms.variables])
    noise = (np.maximum(target * (1 - target), 0) + 1 / size) / size
    freedom = np.sum(1 - 1 / (1 + size * terms.spreads(target)))
    for _ in range(_MOST_ROUNDS):
        values, (records, means) = chains.values, _measure(chains, wanted, deadline)
        gradient = target - means - penalty * values
        miss = math.sqrt(np.mean(gradient**2 / noise))
        # The counts come first. A change in them alone needs no new records, only new weights.
        recounted = _advance(chains, records, gradient, 0 * gradient, penalty)[0]
        if recounted > 0.05:
            continue
        if settled := recounted < 10 / wanted + 1 / size:
            chains.values, chains.levels = values, records.levels
        else:
            means -= _smoothed_means(terms, values, records)
            values, records = chains.values, replace(records, levels=np.asarray(chains.levels))
            means += _smoothed_means(terms, values, records)
            gradient = target - means - penalty * values
        curvature = Curvature(terms, records, (means + target) / 2, penalty, damping)
        step = curvature.solve(gradient, deadline)
        decrement = float(np.sum(step * gradient)) / 2
        structure = records.head(_FIRST_RECORDS).variance(terms, values - independent)
        enough = min(freedom / 20, math.sqrt(size * structure + freedom / 2) / 2) / size
        distance = max(decrement / enough, (miss / CLOSE) ** 2) / slack
        memories = records.memories()
        if progress:
            progress(f"the model's moments, within {miss:.1f} errors", min(1, distance**-0.25))
        if memories.max() > 4:
            if chains.every >= _MOST_SWEEPS:
                break
            chains.every *= 2 if memories.max() < 16 else 4
        elif distance <= 1 and settled and damping < 0.05:
            # Half of the decrement is this round's own noise, where the last step was a full one.
            miss = math.sqrt(np.mean((target - means) ** 2 / noise))
            return Match(values, means, records, curvature, miss, decrement / 2)
        elif distance > last / 2 and damping <= _FIRST_DAMPING:
            wanted = int(min(wanted * min(max(distance, 1.5), 4), most))
        last, patience = distance, patience - (wanted == most)
        if not patience:
            break
        taken = _advance(chains, records, gradient, step, penalty)[1]
        damping = (
            damping / 3
            if taken > 0.7 or distance <= 1
            else min(2 * damping + 0.05 / max(taken, 0.1), 2)
        )
    raise UnmixedError(chains.slowest(deadline))


def _measure(chains: Chains, size: int, deadline: Deadline) -> tuple[Records, Floats]:
    """The means in so many records, and the last batch of those with the levels of all."""
    means, levels = [], []
    for records in chains.batches(size, deadline):
        means.append(_smoothed_means(chains.terms, chains.values, records))
        levels.append(records.levels)
    return replace(records, levels=log_softmax(np.mean(levels, axis=0))), np.mean(means, axis=0)


def _smoothed_means(terms: Terms, values: Floats, records: Records) -> Floats:
    """The terms' means, with one variable of each averaged out exactly. For rare variables and
    weak couplings that removes nearly all of the noise."""
    means = terms.sums(records.rows, records.weights, terms.conditionals(values))
    singles, pairs, _, _ = terms.views(means)
    plain = terms.rates(records.rows, records.weights)
    first, second = terms.pairs.T
    pairs += (singles[first] * (singles - plain)[second]) / 2
    pairs += (singles[second] * (singles - plain)[first]) / 2
    return reconciled(terms, means)


def reconciled(terms: Terms, means: Floats) -> Floats:
    """The means, with those of the singles and the pairs scaled to the sums that the counts fix."""
    if terms.activity:
        *parts, counts = terms.views(means)
        for part, shape in zip(parts, _count_shapes(terms), strict=False):
            part *= counts @ shape / (part.sum() + 1e-300)
    return means


def _count_shapes(terms: Terms) -> Floats:
    """The sum of all single terms and, if the model has them, of all pairs, at each count."""
    counts = np.arange(terms.variables + 1.0)
    return np.array([counts, counts * (counts - 1) / 2][: 1 + terms.has_all_pairs])


def _advance(
    chains: Chains, records: Records, gradient: Floats, step: Floats, penalty: Floats
) -> tuple[float, float]:
    """Take the best mix of a step, a common field and a common coupling, and give its gain and
    its share of the step.

    The records cover every count, so they show when a step would raise a hidden mode.
    """
    terms, shapes, shares = chains.terms, _count_shapes(chains.terms), np.exp(records.levels)
    directions = np.zeros((1 + len(shapes), len(terms)))
    for number in range(len(shapes)):
        terms.views(directions[number])[number][:] = 1
    directions[-1] = step
    some = records.head(4 * _FIRST_RECORDS)
    energies = terms.energies(step, some.rows) if step.any() else np.zeros(len(some.rows))
    shifts = some.by_count(energies)
    spreads = some.by_count((energies - shifts[some.counts]) ** 2)
    shapes = np.vstack([shapes, shifts])
    shapes -= (shapes @ shares)[:, None]
    scales = np.append(1 / np.abs(shapes[:-1]).max(axis=1), 1)
    directions, shapes = directions * scales[:, None], shapes * scales[:, None]
    slopes, bends = directions @ gradient, directions * penalty @ directions.T

    def logs(mix: Floats) -> Floats:
        return np.asarray(records.levels + mix @ shapes + mix[-1] ** 2 * spreads / 2)

    def loss(mix: Floats) -> tuple[float, Floats]:
        total = logsumexp(logs(mix))
        after = np.exp(logs(mix) - total)
        slope = shapes @ after - slopes + bends @ mix
        slope[-1] += mix[-1] * (spreads @ after)
        return total - mix @ slopes + mix @ bends @ mix / 2, slope

    # The records foretell a count's level only for a small step, less so the deeper it lies.
    reach = np.sqrt((2 + np.maximum(-records.levels - 10, 0) / 2) / (spreads + 1e-9)).min()
    reach = min(reach, 2 / np.abs(step[terms.variables :]).max(initial=2))
    bounds = [(-200, 200)] * (len(shapes) - 1) + [(0, reach)]
    options: Any = {"ftol": 1e-14, "gtol": 1e-10}
    best = minimize(loss, 0 * slopes, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    chains.values, chains.levels = chains.values + best.x @ directions, log_softmax(logs(best.x))
    return float(-best.fun), float(best.x[-1])
