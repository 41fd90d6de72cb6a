"""A wide sample as packed rows, with the means of a model's terms and the noise in those."""

from functools import cached_property

import numpy as np

from plexity.core.kernels import Floats
from plexity.maxent.design import Design
from plexity.maxent.sample import Sample
from plexity.maxent.wide.bits import pack
from plexity.maxent.wide.terms import Terms

# So few stretches of a series are nearly independent, and with many terms they are enough.
_STRETCHES = 48


class Observations:
    """The variables of a sample that have two levels. Those with one take no part."""

    def __init__(self, sample: Sample, terms: Terms, design: Design) -> None:
        self.terms, self.design = terms, design
        self.rows = pack([c for c, n in zip(sample.codes, sample.shape, strict=True) if n == 2])
        self.size, self.weights = self.design.size, self.design.amounts / self.design.amounts.sum()
        self.means = terms.sums(self.rows, self.weights)
        self.rates = self.means[: terms.variables]
        # A level may be left with no weight, or with no rows in one condition.
        np.clip(terms.rates(self.rows, self.weights), *self._ends(), out=self.rates)

    @cached_property
    def correlations(self) -> Floats:
        sites, every = self.terms.variables, Terms.pairwise(self.terms.variables)
        means = self.means if self.terms.has_all_pairs else every.sums(self.rows, self.weights)
        covariances = every.split(means[: len(every)]).pairs[:sites, :sites]
        scales = np.sqrt(self.rates * (1 - self.rates))
        return np.asarray(
            (covariances - np.outer(self.rates, self.rates)) / np.outer(scales, scales)
        )

    def variance(self, values: Floats) -> float:
        """That of the mean energy of the rows."""
        return self.design.variance(self.design.by_cell(self.terms.energies(values, self.rows)))

    def push(self, rng: np.random.Generator, *, as_designed: bool = True) -> Floats:
        """A random change in the means, of the kind that another sample would show."""
        blocks = self.design.blocks
        if blocks is None or not as_designed:
            signs = rng.choice([-1.0, 1.0], len(self.rows))
            tilts = signs * np.sqrt(self.weights / self.size)
        else:
            if self.design.sampling.stretch_rows:
                blocks = blocks // max(1, (blocks[-1] + 1) // _STRETCHES)
            shares = np.bincount(blocks, self.weights)
            signs = rng.choice([-1.0, 1.0], len(shares)) / np.sqrt(1 - np.sum(shares**2))
            tilts = self.weights * signs[blocks]
        return self.terms.sums(self.rows, tilts - tilts.sum() * self.weights)

    def _ends(self) -> tuple[float, float]:
        return 0.02 / self.size, 1 - 0.02 / self.size
