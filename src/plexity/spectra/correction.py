"""Correcting each order of a sample's spectrum for the noise of sampling.

A fit holds the noise of its sample, so resamples drawn from it would hold that noise twice.
They are drawn instead from a model in which each order is shrunk to its corrected size.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plexity.core.kernels import Flags, Floats
from plexity.core.limits import Deadline
from plexity.core.results import Seed, generator
from plexity.core.tasks import seeded_map, serial_algebra
from plexity.maxent import costs
from plexity.maxent.design import Design
from plexity.maxent.marginals import Family
from plexity.maxent.solver import Solver
from plexity.maxent.target import Target
from plexity.spectra.intervals import Estimate, corrected
from plexity.spectra.ladder import Rung
from plexity.spectra.noise import Noise, Resampler, fit_precision, occupancy, probabilities

LEVEL = 0.05
LEAST_RESAMPLES = 8
# From so many cells, one fit uses every core by itself.
LARGE = 1 << 21

# See benchmarks/limits.py. The first is caution; past the second, intervals stop covering.
ROWS_PER_PARAMETER = 1.0
PARAMETERS_PER_PATTERN = 1.4
_WELL_SAMPLED = 0.1

_BATCH, _PROBES = 16, 96


@dataclass(frozen=True)
class Correction:
    estimate: Estimate
    p_value: float
    noise_floor: float
    resamples: int
    effective_samples: int


@dataclass(frozen=True)
class Effort:
    """How resamples are run: a fixed number for each order, or as many as it needs."""

    resamples: int | None
    seed: Seed
    executor: Executor | None
    deadline: Deadline

    @cached_property
    def rng(self) -> np.random.Generator:
        return generator(self.seed)


class Corrector:
    """Corrects the orders of one sample, from pairs upwards."""

    def __init__(self, target: Target, design: Design, effort: Effort) -> None:
        self._target, self._design, self._effort = target, design, effort
        self.model = target.independent()
        """The log-probabilities of the shrunk model, up to the last order corrected."""
        self.established = self.model
        """The same up to the last order that was significant."""

    def effective_size(self, lower: Family, upper: Family) -> tuple[int, float]:
        """The number of independent rows with this order's noise, and how much wider the noise
        still is, because the design inflates some of its directions more than others."""
        design = self._design
        if design.blocks is None:
            return design.size, 1.0
        weights = noise_weights(probabilities(self.model), self._target.occupied, design.size)
        probes, push = np.zeros((len(design.cells), _PROBES)), np.empty(upper.cells)
        seed = self._effort.rng.integers(2**63)
        # Each probe is a random function of the upper family, less its part in the lower one.
        for family, sign in ((upper, 1), (lower, -1)):
            hessian = self._solver(self._target, family, self.model).hessian(exact=True)
            hessian.weigh(weights, push)
            rng, roots = np.random.default_rng(seed), np.sqrt(weights)
            for probe in probes.T:
                self._effort.deadline.check()
                np.multiply(rng.standard_normal(out=push), roots, out=push)
                hessian.solve(push)
                probe += sign * push[design.cells]
        effect, unevenness = design.joint_effect(probes)
        widening = max(1.0, unevenness * (upper.parameters - lower.parameters))
        return max(2, round(design.size / max(effect, 0.25))), widening

    def correct(
        self,
        rung: Rung,
        families: tuple[Family, Family],
        fits: tuple[Floats, Floats],
        effective: tuple[int, float],
        watch: Callable[[int, int], None],
    ) -> Correction:
        """Correct the next order, given its two families and the data's fits to them."""
        (lower, upper), (size, widening) = families, effective
        plug_in = rung.information
        surely = max(plug_in - rung.error_bound, 0.0)
        sparsity = occupancy(probabilities(fits[0]), size)
        least, most = self._budget(upper)

        def resample(model: Floats, start: Floats, enough: Callable[[Noise], bool]) -> Noise:
            gain = None if model is start else _gain(model, start)
            task = Resampler(
                probabilities(model),
                start,
                gain,
                lower,
                upper,
                self._design.size,
                size,
                self._effort.deadline,
            )
            draws: list[tuple[float, float]] = []
            while True:
                watch(len(draws), least)
                count = min(_BATCH, most - len(draws))
                with serial_algebra() if upper.cells < LARGE else nullcontext():
                    draws += seeded_map(task, count, self._effort.rng, self._effort.executor)
                noise = Noise(draws, sparsity, size)
                if len(draws) >= most or (len(draws) >= least and enough(noise)):
                    return noise

        null = resample(self.model, self.model, lambda noise: noise.is_decisive(surely, widening))
        p_value, floor = null.p_value(surely, widening), max(null.mean, 0.0)
        kept = math.sqrt(1 - floor / plug_in) if plug_in > floor else 0.0
        start, self.model = self.model, self.model.copy()
        precision = fit_precision(lower, upper, size)
        if kept:
            blend = (1 - kept) * probabilities(start) + kept * probabilities(fits[1])
            shrunk = Target(blend.reshape(upper.shape))
            self._solver(shrunk, upper, self.model).estimate(precision)

        bias, variance = floor, null.variance * widening + null.variance_of_mean
        if kept and p_value < LEVEL:  # Real structure changes the sparsity, and so the bias.
            self.established, start = self.model, start.copy()
            self._solver(shrunk, lower, start).estimate(precision)
            real = resample(self.model, start, lambda noise: True)
            bias = real.mean
            variance = max(real.variance, null.variance) * widening + real.variance_of_mean
            # Part of that change may come from the noise that the shrunk model still holds.
            variance += (bias - floor) ** 2 * (1 - kept**2)
        scores = _gain(fits[1], fits[0])[self._design.cells]
        growth = slope(self._design, scores, plug_in, floor, size)
        estimate = corrected(plug_in, bias, variance + rung.error_bound**2, growth)
        return Correction(estimate, p_value, floor, len(null), size)

    def _budget(self, family: Family) -> tuple[int, int]:
        """The least and the most resamples. Costly ones get fewer, which widens the interval."""
        if fixed := self._effort.resamples:
            return fixed, fixed
        seconds = costs.resample_seconds(family.cells, family.parameters)
        least = min(max(int(0.25 / seconds), _BATCH), 4 * _BATCH)
        return least, min(max(int(1.5 / seconds), 2 * _BATCH), 20 * _BATCH)

    def _solver(self, target: Target, family: Family, logs: Floats) -> Solver:
        return Solver(target, family, logs, self._effort.deadline)


def is_estimable(design: Design, lower: Family, upper: Family, size: float) -> bool:
    """Whether a sample of this effective size can tell an order from noise and from the next."""
    patterns = np.count_nonzero(design.shares)
    seen_once = len(design.seen_once(size))
    if seen_once <= _WELL_SAMPLED * patterns:  # Few patterns, because few are possible.
        return True
    enough_patterns = lower.parameters <= PARAMETERS_PER_PATTERN * patterns
    return bool(enough_patterns) and upper.parameters * ROWS_PER_PARAMETER <= size


def noise_weights(model: Floats, occupied: Flags, size: int) -> Floats:
    """The probabilities against which a design's noise in each cell is measured.

    The data's own frequencies would mute just the rows that the design made heavy. A fraction of
    a row in each occupied cell keeps one surprising row from deciding everything.
    """
    return model + (0.3 * occupied + 1e-12) / size


def slope(design: Design, scores: Floats, plug_in: float, bias: float, size: float) -> float:
    """How the variance of an information grows with its value, from its pointwise `scores`."""
    weak = 2 / size  # The rate for any weak structure. Scores that are mostly noise say no less.
    if plug_in * size < 0.01:
        return weak
    # Student's factor allows for a variance taken from few clusters.
    measured = design.variance(scores) / plug_in * (1 + 1.3 / design.freedom) ** 2
    return max(measured, weak * min(1.0, 2 * bias / plug_in))


def _gain(logs: Floats, base: Floats) -> Floats:
    """The log-ratio of two models' probabilities, and zero where the first rules a cell out."""
    gain = np.zeros_like(logs)
    shift = math.log(np.exp(base).sum() / np.exp(logs).sum())
    np.subtract(logs + shift, base, out=gain, where=logs > -np.inf)
    return gain
