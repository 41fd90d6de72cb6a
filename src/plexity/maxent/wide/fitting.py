"""The Monte Carlo fit of a wide binary sample, from its start to its corrected entropy."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, entr

from plexity.core.errors import InputError, listing, option
from plexity.core.information import Unit, per_nat
from plexity.core.limits import Deadline, OutOfTimeError, Progress
from plexity.maxent.design import Design
from plexity.maxent.model import Model
from plexity.maxent.parameters import MonteCarlo
from plexity.maxent.sample import Sample
from plexity.maxent.wide.annealing import log_partition
from plexity.maxent.wide.chains import Chains, UnmixedError
from plexity.maxent.wide.correction import bias
from plexity.maxent.wide.law import ChainLaw
from plexity.maxent.wide.matching import match, penalties
from plexity.maxent.wide.observations import Observations
from plexity.maxent.wide.start import pseudo_likelihood
from plexity.maxent.wide.sweeps import Sweeper
from plexity.maxent.wide.terms import Terms

MOST_VARIABLES, MOST_TRIPLETS = 500, 500


def obstacle(sample: Sample) -> str | None:
    """Why a sample can have no Monte Carlo model, if it cannot."""
    names = [name for name, n in zip(sample.variables, sample.shape, strict=True) if n > 2]
    if names:
        return f"it takes only columns of two levels, unlike {listing(names, 3)}"
    if not 2 <= (varying := sample.shape.count(2)) <= MOST_VARIABLES:
        return f"it takes 2 to {MOST_VARIABLES} variables that vary, not {varying:,}"
    return None if sample.size else "it needs observations, not exact probabilities"


def terms_of(sample: Sample, subsets: Iterable[Iterable[int]], activity: bool) -> Terms:
    """The terms that fix the marginals of these sets of columns."""
    places = {
        int(at): place for place, at in enumerate(np.flatnonzero(np.array(sample.shape) == 2))
    }
    sets = {tuple(sorted({places[at] for at in subset if at in places})) for subset in subsets}
    triplets = sorted(subset for subset in sets if len(subset) > 2)
    if len(triplets) > MOST_TRIPLETS or any(len(subset) > 3 for subset in triplets):
        raise InputError(
            f"A model of {len(places)} variables can match pairs and up to {MOST_TRIPLETS} "
            f"triplets; use {option('order', 2)} with chosen triplets, or fewer columns."
        )
    if len({place for subset in sets for place in subset}) < len(places):
        raise InputError(f"A model this wide must match every variable; add {option('order', 1)}.")
    pairs = sorted({pair for subset in sets for pair in combinations(subset, 2)})
    listed = np.array(pairs, dtype=np.int64), np.array(triplets, dtype=np.int64)
    return Terms(len(places), listed[0].reshape(-1, 2), listed[1].reshape(-1, 3), activity)


def fit_wide(
    sample: Sample,
    terms: Terms,
    unit: Unit,
    rng: np.random.Generator,
    deadline: Deadline,
    progress: Progress | None = None,
    design: Design | None = None,
) -> Model:
    data, scale = Observations(sample, terms, design or Design(sample)), per_nat(unit)
    separate = float(np.sum(entr(data.rates) + entr(1 - data.rates)))
    model = Model(
        unit=unit,
        variables=sample.variables,
        levels=sample.levels,
        entropy_bracket=(0.0, separate * scale),
        converged=False,
        monte_carlo=MonteCarlo(),
        reading=sample.reading,
        _source=sample,
        _law=None,
    )

    def stage(name: str) -> None:
        if progress:
            progress(name, 0.0)

    try:
        stage("the model's start")
        # A start that fits the noise would begin among modes that the data does not have.
        penalty = 8 * penalties(terms, data.means, data.size)
        start = pseudo_likelihood(terms, data.rows, data.weights, data.rates, penalty, deadline)
        chains = Chains(Sweeper.of(terms, data.correlations), start, data.rows, rng)
        fit = match(chains, data.means, data.size, deadline, progress)
        stage("the model's entropy")
        variance = data.variance(fit.values - terms.independent(data.rates))
        # A small share of the sampling error, and of the information itself.
        least = math.sqrt(len(terms) / 2) / data.size / 4
        precision = max(min(math.sqrt(variance) / 4, variance * data.size / 1000), least)
        total, error = log_partition(chains, fit.records, precision, deadline)
        stage("the model's correction for sampling")
        found = bias(data, chains, fit, variance, deadline)
    except OutOfTimeError:
        return model
    except UnmixedError as stuck:
        names = [name for name, n in zip(sample.variables, sample.shape, strict=True) if n == 2]
        return replace(model, monte_carlo=MonteCarlo(tuple(names[at] for at in stuck.args[0])))

    entropy = min(total - float(np.sum(fit.values * data.means)) - fit.shortfall, separate)
    error, plug_in = math.hypot(error, fit.shortfall / 2), separate - entropy
    account = MonteCarlo((), fit.miss, error * scale, plug_in * scale)
    if found:
        # The scores' own variance holds that of their noise, twice over.
        twice, noise = 2 * found.information / found.size, found.variance + error**2
        freedom = 2 * max(found.information, 0.5 / found.size) ** 2 / noise
        account = replace(
            account,
            entropy=(entropy + found.entropy) * scale,
            entropy_error=math.sqrt(data.variance(fit.values) + noise + found.doubt**2) * scale,
            information=(plug_in - found.information) * scale,
            information_error=math.sqrt(max(variance - twice, 0) + noise + found.doubt**2) * scale,
            p_value=float(chdtrc(freedom, plug_in * math.sqrt(2 * freedom / noise))),
            resamples=found.resamples,
            effective_samples=found.size,
        )
    return replace(
        model,
        entropy_bracket=((entropy - 3 * error) * scale, (entropy + 3 * error) * scale),
        converged=True,
        monte_carlo=account,
        _law=ChainLaw(sample.shape, data, chains, fit, total),
    )
