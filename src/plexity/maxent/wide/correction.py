"""By how much sampling noise lowers a wide model's entropy, from a parametric bootstrap.

Each resample is drawn from a model, fitted like the data, and scored against that model. With
thousands of terms the score hardly varies, so one to four resamples are enough.
"""

import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, rel_entr

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.wide.annealing import bridge
from plexity.maxent.wide.bits import active
from plexity.maxent.wide.chains import Chains
from plexity.maxent.wide.matching import Match, match, reconciled
from plexity.maxent.wide.observations import Observations
from plexity.maxent.wide.terms import Terms

# Independent rows for each variable, and events of the median one. With half as many events,
# only 80% of intervals covered the truth.
ROWS_PER_VARIABLE, EVENTS = 10, 20
_PROBES, _MOST_RESAMPLES = 6, 4
# A pair is rare if one of its four combinations is expected in fewer rows than this.
_RARE = 20
_DOUBT = 0.3


@dataclass(frozen=True)
class Bias:
    """In nats for each row."""

    entropy: float
    information: float
    """That of the entropy, less that of the single variables."""
    variance: float
    """What noise alone gives to a plug-in value, with the uncertainty of the bias itself."""
    resamples: int
    size: int
    """The number of independent rows that the data is worth."""
    doubt: float
    """How far real structure among rare pairs, which the data cannot show, may move the bias."""


def bias(
    data: Observations, chains: Chains, fit: Match, variance: float, deadline: Deadline
) -> Bias | None:
    """None if the rows are too few. `variance` is that of the plug-in information."""
    terms = chains.terms
    effect, doubt = _design_effect(data, fit, chains.rng, deadline)
    size = round(data.size / effect)
    events = size * np.median(np.minimum(data.rates, 1 - data.rates))
    if size < ROWS_PER_VARIABLE * terms.variables or events < EVENTS:
        return None
    target = _smoothed(terms, data.means, size)
    source, nearest, truth = _population(data, target, size, chains, fit, deadline)
    rates = truth.means[: terms.variables]
    # The score of a pair that is expected less than once varies more than a chi-square would.
    lumpy = np.sum(terms.cells(target).min(axis=0) * size < 1) / max(len(terms.pairs), 1)
    gains: list[tuple[float, float]] = []
    while True:
        means = terms.sums(source.draw(size, deadline), np.full(size, 1 / size))
        seen = np.clip(means[: len(rates)], 0.02 / size, 1 - 0.02 / size, out=means[: len(rates)])
        again = match(refit := copy.copy(nearest), means, size, deadline)
        change = again.values - truth.values
        both = (each.batches(max(2 * size, 1 << 15), deadline) for each in (nearest, refit))
        ratios, errors = np.transpose(
            [
                bridge(*(terms.energies(change, r.rows) for r in pair), *(r.weights for r in pair))
                for pair in zip(*both, strict=True)
            ]
        )
        ratio, error = ratios.mean(), float(np.linalg.norm(errors) / len(errors))
        singles = np.sum(rel_entr(seen, rates) + rel_entr(1 - seen, 1 - rates))
        gain = (
            np.sum(change * means) - ratio + again.shortfall - (truth is not fit) * truth.shortfall
        )
        gains.append((gain, gain - singles))
        entropy, information = np.mean(gains, axis=0).tolist()
        noise = max(information, 0.5 / size) / size * (1 + lumpy)
        own = (noise + error**2) / len(gains)
        if own < variance / 4 or len(gains) == _MOST_RESAMPLES:
            total = (
                max(noise, (doubt * information) ** 2) + own + (doubt * information) ** 2 / _PROBES
            )
            return Bias(entropy, information, total, len(gains), size, _DOUBT * lumpy * information)


def _population(
    data: Observations, target: Floats, size: int, chains: Chains, fit: Match, deadline: Deadline
) -> tuple[Chains, Chains, Match]:
    """Chains to draw resamples from, and the chains and the fit of the model nearest to them.

    Bursts weigh on the bias, and a pairwise model puts them where no sample would show them. So
    where the counts of active variables misfit, the population is given those of the data.
    """
    terms, nearest = chains.terms, copy.copy(chains)
    seen = np.bincount(active(data.rows), data.weights, terms.variables + 1)
    expected = np.exp(fit.records.levels)
    noise = (seen + expected) * (1 / size + 4 / max(len(fit.records.rows), 2 * size)) + 1e-300
    misfit = np.sum((seen - expected) ** 2 / noise) > np.count_nonzero(seen)
    if terms.activity or not (misfit or target is not data.means):
        same = target is data.means
        truth = fit if same else match(nearest, reconciled(terms, target), size, deadline, slack=4)
        return nearest, nearest, truth
    wider = replace(terms, activity=True)
    start = np.append(fit.values, np.log((seen + 1e-3 / size) / (expected + 1e-3 / size)))
    source = Chains(replace(chains.sweeper, terms=wider), start, data.rows, chains.rng)
    source.every = chains.every
    means = match(source, reconciled(wider, np.append(target, seen)), size, deadline, slack=4).means
    return source, nearest, match(nearest, means[: len(terms)], size, deadline, prior=0.1)


def _design_effect(
    data: Observations, fit: Match, rng: np.random.Generator, deadline: Deadline
) -> tuple[float, float]:
    """The factor by which the design raises the fit's noise, and that noise's relative spread."""
    if data.design.blocks is None:
        return 1.0, 0.0
    sizes = [
        [
            np.sum(push * fit.curvature.solve(push, deadline))
            for push in (data.push(rng), data.push(rng, as_designed=False))
        ]
        for _ in range(_PROBES)
    ]
    (designed, plain), (spread, _) = np.mean(sizes, axis=0), np.std(sizes, axis=0, ddof=1)
    return max(designed / plain, 0.25), 1.5 * spread / designed


def _smoothed(terms: Terms, means: Floats, size: int) -> Floats:
    """The means with each rare pair drawn towards the others, as far as their scatter allows.

    A pair that happens never to be active would otherwise add no noise to the resamples.
    """
    first, second = means[terms.pairs.T]
    chances = np.array([first * second, first * (1 - second), (1 - first) * second])
    chances = np.vstack([chances, 1 - chances.sum(axis=0)])
    rare = np.flatnonzero(chances.min(axis=0) * size < _RARE)
    if len(rare) < 10:
        return means
    cell = chances.argmin(axis=0)[rare]
    expected, seen = size * chances[cell, rare], size * terms.cells(means)[cell, rare]

    def surprise(logs: Floats) -> float:  # Of Poisson counts whose rates have a gamma law.
        rate, shape = expected * np.exp(logs[0]), np.exp(logs[1])
        ways = gammaln(seen + shape) - gammaln(shape) - shape * np.log1p(rate / shape)
        return -float(np.sum(ways + seen * np.log(rate / (rate + shape))))

    ratio, shape = np.exp(minimize(surprise, [0, 1], bounds=[(-7, 7), (-3, 8)]).x)
    likely = (seen + shape) / (1 + shape / (expected * ratio))
    room = size * np.minimum(np.minimum(first, 1 - first), np.minimum(second, 1 - second))[rare]
    smoothed = means.copy()
    change = (np.minimum(likely, np.maximum(seen, room / 2)) - seen) / size
    terms.views(smoothed)[1][rare] += np.where(cell % 3, -change, change)
    return smoothed
