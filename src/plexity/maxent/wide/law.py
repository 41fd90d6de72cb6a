"""What a model that was fitted by Monte Carlo can tell."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError
from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.design import Design
from plexity.maxent.law import MOST_PATTERNS, Coefficient, Comparison
from plexity.maxent.wide.bits import Packed, active, column, pack
from plexity.maxent.wide.chains import Chains
from plexity.maxent.wide.matching import Match
from plexity.maxent.wide.observations import Observations

# They fix a standard error to about a seventh of itself.
_PROBES = 24


@dataclass(frozen=True, eq=False)
class ChainLaw:
    shape: tuple[int, ...]
    data: Observations
    chains: Chains
    fit: Match
    log_partition: float

    @property
    def design(self) -> Design:
        return self.data.design

    def table(self) -> Floats:
        raise InputError(
            f"The patterns of {len(self.shape)} variables are too many to list; "
            "use log_probability(rows) or sample(n)."
        )

    def logs(self, places: Sequence[NDArray[Any]]) -> Floats:
        rows = pack([places[axis] for axis in self._axes])
        return self.chains.terms.energies(self.fit.values, rows) - self.log_partition

    def draw(self, size: int, rng: np.random.Generator) -> list[NDArray[Any]]:
        return self.places(self.draw_packed(size, rng, Deadline(math.inf)), range(len(self.shape)))

    def draw_packed(self, size: int, rng: np.random.Generator, deadline: Deadline) -> Packed:
        chains = copy.copy(self.chains)
        chains.rng = rng
        return chains.draw(size, deadline)

    def places(self, rows: Packed, axes: Iterable[int]) -> list[NDArray[Any]]:
        """Some variables of packed rows, which leave out those that never vary."""
        sites, still = np.cumsum(np.equal(self.shape, 2)) - 1, np.zeros(len(rows), dtype=np.uint8)
        return [column(rows, sites[axis]) if self.shape[axis] == 2 else still for axis in axes]

    def coefficients(self, coding: str) -> list[Coefficient]:
        """The standard errors come from refitting, to first order, after pushes of the means."""
        terms, rng, never = self.chains.terms, np.random.default_rng(0), Deadline(math.inf)
        recoded = (lambda values: values) if coding == "0/1" else self._as_spins
        shifts = (self.fit.curvature.solve(self.data.push(rng), never) for _ in range(_PROBES))
        errors = np.sqrt(sum(recoded(shift) ** 2 for shift in shifts) / _PROBES)
        # The data sets no limit on one side of such a term; its value comes from the prior.
        errors[terms.spreads(self.data.means) * self.data.size < 1e-3] = math.nan
        sets = [*np.arange(terms.variables)[:, None], *terms.pairs, *terms.triplets]
        names: list[Any] = [{int(axis): 1 for axis in self._axes[places]} for places in sets]
        names += [f"{count} active" for count in range(len(terms) - len(sets))]
        return list(zip(names, recoded(self.fit.values), errors, strict=True))

    def patterns(self) -> Comparison:
        design, terms = self.design, self.chains.terms
        cells = np.argsort(-design.shares, kind="stable")[:MOST_PATTERNS]
        # A pattern that is seen once tells nothing of its chance, and most are.
        repeated = design.shares[cells] * design.size > 1.5
        cells = cells[repeated if repeated.sum() >= 10 else design.shares[cells] > 0]
        rows = self.data.rows[design.by_cell(np.arange(len(design.places)))[cells]]
        separate = terms.energies(terms.independent(self.data.rates), rows)
        return Comparison(
            design.shares[cells],
            np.exp(terms.energies(self.fit.values, rows) - self.log_partition),
            np.exp(separate + np.log1p(-self.data.rates).sum()),
        )

    def activity(self) -> Comparison:
        separate = np.ones(1)
        for rate in self.data.rates:
            separate = np.convolve(separate, [1 - rate, rate])
        seen = np.bincount(active(self.data.rows), self.data.weights, len(separate))
        return Comparison(seen.astype(float), np.exp(self.fit.records.levels), separate)

    @property
    def _axes(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.equal(self.shape, 2))

    def _as_spins(self, values: Floats) -> Floats:
        """The coefficients after x = (s + 1) / 2."""
        terms = self.chains.terms
        parts = terms.split(values)
        singles, pairs = parts.singles / 2 + parts.pairs.sum(axis=1) / 4, parts.pairs / 4
        for triplet, value in zip(terms.triplets, parts.triplets / 8, strict=True):
            singles[triplet] += value
            pairs[np.ix_(triplet, triplet)] += value
        return terms.join(parts._replace(singles=singles, pairs=pairs, triplets=parts.triplets / 8))
