"""How the rows of a sample were drawn, and so how much a mean over them varies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError
from plexity.core.kernels import Floats, Integers
from plexity.maxent.sample import Sample
from plexity.maxent.serial import block_length, remove_sorting

# Independent blocks stay so when merged, and this many fix a variance to about 2%.
_MOST_BLOCKS = 4096
_LEAST_CLUSTERS = 8


@dataclass(frozen=True)
class Sampling:
    """What is taken to be independent: single rows, clusters, or stretches of a series."""

    independent: Literal["rows", "clusters", "stretches"] = "rows"
    weighted: bool = False
    clusters: int | None = None
    stretch_rows: int | None = None
    sorted_by: tuple[str, ...] = ()
    """The columns whose sorting was not taken for an order in time."""


class Design:
    """A sample's rows in blocks: independent ones, or in a series, tied only to their neighbours.

    A score is any function of the pattern, given for each of the occupied `cells`.
    """

    def __init__(self, sample: Sample) -> None:
        rows = len(sample.cells)
        self.size = sample.size or 0
        self.amounts = np.ones(rows) if sample.amounts is None else sample.amounts
        self.cells, self.places = np.unique(sample.cells, return_inverse=True)
        self.shares = np.bincount(self.places, self.amounts) / self.amounts.sum()
        self.sampling, self.blocks = _blocks(sample)

    @property
    def freedom(self) -> float:
        """The degrees of freedom behind an estimated variance."""
        if self.blocks is None:
            return np.inf
        return float(self.blocks.max()) / (3 if self.sampling.stretch_rows else 1)

    def by_cell(self, scores: NDArray[Any]) -> NDArray[Any]:
        """A score for each occupied cell, from one for each row."""
        cells = np.empty(len(self.cells), dtype=scores.dtype)
        cells[self.places] = scores
        return cells

    def seen_once(self, size: float) -> Floats:
        """The shares of the patterns that amount to one row, in a sample of this effective size."""
        shares: Floats = self.shares[(self.shares > 0) & (self.shares * size < 1.5)]
        return shares

    def variance(self, scores: Floats) -> float:
        """The variance of the sample's mean of a score."""
        if self.blocks is None:
            return self._if_independent(scores[:, None])
        sums = self._sums(scores[:, None])
        # Neighbouring products are noisy, so for one score they may only add.
        return max(self._across_blocks(sums), float(np.sum(sums**2)))

    def effect(self, scores: Floats) -> float:
        """That variance over what independent, equally weighted rows would give."""
        independent = self._if_independent(scores[:, None])
        return self.variance(scores) / independent if independent > 0 else 1.0

    def joint_effect(self, probes: Floats) -> tuple[float, float]:
        """The design's effect on a sum of squares of many scores, sampled by the columns of
        `probes`: the factor on its mean, and the inverse of its degrees of freedom."""
        sums, count = self._sums(probes), probes.shape[1]
        mean, independent = self._across_blocks(sums), self._if_independent(probes)
        if not min(mean, independent) > 0:
            return 1.0, 0.0
        # The variance of the sum of squares comes from pairs of different blocks.
        squares = sums**2
        products, lengths = sums.T @ sums, squares.sum(axis=1)
        own = float(np.sum(lengths**2) - np.sum(squares**2))
        if self.sampling.stretch_rows:
            products += sums[1:].T @ sums[:-1] + sums[:-1].T @ sums[1:]
            own += 2 * float(
                np.sum(lengths[1:] * lengths[:-1]) - np.sum(squares[1:] * squares[:-1])
            )
        between = (np.sum(products**2) - np.sum(np.diag(products) ** 2) - own) / (count**2 - count)
        return mean / independent, float(between / mean**2)

    def _if_independent(self, scores: Floats) -> float:
        centred = scores - np.einsum("c,cs->s", self.shares, scores)
        total = np.einsum("c,cs,cs->", self.shares, centred, centred)
        return float(total / self.size / scores.shape[1])

    def _sums(self, scores: Floats) -> Floats:
        sums: Floats = self._incidence @ (scores - np.einsum("c,cs->s", self.shares, scores))
        return sums

    def _across_blocks(self, sums: Floats) -> float:
        total, lost = np.sum(sums**2), self._concentration
        if self.sampling.stretch_rows:
            total, lost = total + 2 * np.sum(sums[1:] * sums[:-1]), 3 * lost
        # Centring on the sample's own mean takes out a share of the variance.
        return float(total / max(1 - lost, 0.1) / sums.shape[1])

    @cached_property
    def _incidence(self) -> Any:
        from scipy import sparse

        shares = self.amounts / self.amounts.sum()
        return sparse.csr_array((shares, (np.asarray(self.blocks), self.places)))

    @cached_property
    def _concentration(self) -> float:
        return float(np.sum(self._incidence.sum(axis=1) ** 2))


def _blocks(sample: Sample) -> tuple[Sampling, Integers | None]:
    """Each row's block, or None if the rows are independent and equal."""
    weighted, rows = sample.kind == "weights", len(sample.cells)
    if sample.clusters is not None:
        labels, blocks = np.unique(sample.clusters, return_inverse=True)
        if len(labels) < _LEAST_CLUSTERS:
            raise InputError(
                f"There are only {len(labels)} clusters, too few to tell how much they vary; "
                f"give at least {_LEAST_CLUSTERS}, in each condition if there are several."
            )
        return Sampling("clusters", weighted, clusters=len(labels)), blocks % _MOST_BLOCKS
    if sample.kind == "counts":
        return Sampling(), None
    keys, runs = remove_sorting(sample)
    if length := block_length(sample, runs):
        count = min(rows // length, _MOST_BLOCKS)
        sampling = Sampling("stretches", weighted, stretch_rows=rows // count)
        return sampling, np.arange(rows) * count // rows
    sampling = Sampling("rows", weighted, sorted_by=keys)
    return sampling, np.arange(rows) % _MOST_BLOCKS if weighted else None
