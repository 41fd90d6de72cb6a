"""The terms of a wide model, and sums of them over rows.

One flat vector holds a number for each term, whether its coefficient or its mean: the single
variables, then the pairs, the triplets, and each count of active variables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plexity.core.kernels import Floats, Integers
from plexity.maxent.wide.bits import (
    BYTES,
    Packed,
    Products,
    Singles,
    active,
    in_parts,
    multiplier,
    unpack,
)

# Given packed rows and the same unpacked, something for each variable of each.
ByVariable = Callable[[Packed, Singles], Singles]


class Parts(NamedTuple):
    """A flat vector by kind of term, padded to whole bytes. Absent terms are zero."""

    singles: Floats
    pairs: Floats
    triplets: Floats
    counts: Floats


@dataclass(frozen=True, eq=False)
class Terms:
    variables: int
    pairs: Integers
    """One row for each, as with `triplets`."""
    triplets: Integers
    activity: bool = False

    @classmethod
    def pairwise(cls, variables: int) -> "Terms":
        pairs = np.column_stack(np.triu_indices(variables, 1))
        return cls(variables, pairs, np.empty((0, 3), dtype=np.int64))

    def __len__(self) -> int:
        counts = self.activity * (self.variables + 1)
        return self.variables + len(self.pairs) + len(self.triplets) + counts

    @property
    def has_all_pairs(self) -> bool:
        return 2 * len(self.pairs) == self.variables * (self.variables - 1)

    def views(self, vector: Floats) -> list[Floats]:
        """The four stretches of a flat vector."""
        return np.split(vector, np.cumsum([self.variables, len(self.pairs), len(self.triplets)]))

    def split(self, vector: Floats) -> Parts:
        singles, pairs, triplets, counts = self.views(vector)
        singles = np.append(singles, np.zeros(-self.variables % 8))
        matrix = np.zeros((len(singles), len(singles)))
        matrix[*self.pairs.T] = pairs
        counts = counts if self.activity else np.zeros(self.variables + 1)
        return Parts(singles, matrix + matrix.T, triplets, counts)

    def join(self, parts: Parts) -> Floats:
        pairs = parts.pairs[*self.pairs.T]
        counts = parts.counts if self.activity else parts.counts[:0]
        return np.concatenate([parts.singles[: self.variables], pairs, parts.triplets, counts])

    def independent(self, rates: Floats) -> Floats:
        """The coefficients of independent variables with these means."""
        return np.pad(np.log(rates / (1 - rates)), (0, len(self) - self.variables))

    def energies(self, values: Floats, rows: Packed) -> Floats:
        """Each row's log-probability, up to a constant."""
        parts, energies = self.split(values), np.empty(len(rows))
        halves, fields = multiplier(parts.pairs / 2), parts.singles.astype(np.float32)

        def fill(chunks: Iterator[slice]) -> None:
            for chunk in chunks:
                bits, sums = unpack(rows[chunk]), halves(rows[chunk])
                sums += fields
                energies[chunk] = np.einsum("rv,rv->r", sums, bits)
                if len(self.triplets):
                    energies[chunk] += bits[:, self.triplets].prod(axis=2) @ parts.triplets

        in_parts(fill, rows)
        return energies + parts.counts[active(rows)] if self.activity else energies

    def conditionals(self, values: Floats) -> ByVariable:
        """The function that gives each variable's chance of being active, given the others."""
        parts = self.split(values)
        coupled, fields = multiplier(-parts.pairs), parts.singles.astype(np.float32)
        fields[self.variables :] = -np.inf
        steps = np.pad(np.diff(parts.counts), 1).astype(np.float32)

        def chances(rows: Packed, bits: Singles) -> Singles:
            against = coupled(rows)
            against -= fields
            for triplet, value in zip(self.triplets, parts.triplets, strict=True):
                first, second, third = bits[:, triplet].T
                against[:, triplet] -= value * np.c_[second * third, first * third, first * second]
            if self.activity:
                counts = active(rows)[:, None]
                against -= np.where(bits, steps[counts], steps[counts + 1])
            np.exp(np.clip(against, -60, 60, out=against), out=against)
            against += 1
            return np.reciprocal(against, out=against)

        return chances

    def sums(self, rows: Packed, weights: Floats, stand_in: ByVariable | None = None) -> Floats:
        """Each term's weighted sum. `stand_in` takes the place of one factor of each product."""

        def add_up(chunks: Iterator[slice]) -> Floats:
            pairs, singles = Products(rows), np.zeros(8 * rows.shape[1])
            triplets = np.zeros(len(self.triplets))
            for chunk in chunks:
                bits = unpack(rows[chunk])
                factors = stand_in(rows[chunk], bits) if stand_in else bits
                factors = factors * weights[chunk, None].astype(np.float32)
                pairs.add(rows[chunk], factors)
                singles += np.einsum("rv->v", factors)
                if len(triplets):
                    others = bits[:, self.triplets[:, 1:]].prod(axis=2)
                    triplets += np.einsum("rt,rt->t", factors[:, self.triplets[:, 0]], others)
            matrix = pairs.total()
            counts = np.zeros(self.variables + 1)
            return self.join(Parts(singles, (matrix + matrix.T) / 2, triplets, counts))

        totals: Floats = np.sum(in_parts(add_up, rows), axis=0)
        if self.activity:
            self.views(totals)[3][:] = np.bincount(active(rows), weights, self.variables + 1)
        return totals

    def rates(self, rows: Packed, weights: Floats) -> Floats:
        """The sums of the single variables alone."""
        tallies = np.array([np.bincount(place, weights, 256) for place in rows.T])
        return (tallies @ BYTES).ravel()[: self.variables]

    def cells(self, means: Floats) -> Floats:
        """The chances of both, only the first, only the second and neither, for each pair."""
        singles, both, _, _ = self.views(means)
        first, second = singles[self.pairs.T]
        return np.maximum([both, first - both, second - both, 1 - first - second + both], 0)

    def spreads(self, means: Floats) -> Floats:
        """Each term's variance; for a pair, the part that its two variables leave."""
        spreads = np.maximum(means * (1 - means), 0)
        self.views(spreads)[1][:] = 1 / np.sum(1 / (self.cells(means) + 1e-300), axis=0)
        return spreads
