"""A table of observations as discrete variables, with an account of what was read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.cells import Level
from plexity.core.kernels import Floats, Integers
from plexity.core.table import Column

Codes = NDArray[np.integer]
Kind = Literal["rows", "counts", "weights", "probabilities"]

_MIXER = 6364136223846793005


@dataclass(frozen=True)
class Reading:
    """What became of the rows of a table."""

    rows: int
    rows_dropped: int = 0
    missing_by_column: dict[str, int] = field(default_factory=dict)
    """The rows in which each column is missing, costliest first."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Sample:
    """The complete rows of a table, in their order, as positions among each variable's levels."""

    variables: tuple[str, ...]
    levels: tuple[tuple[Level, ...], ...]
    codes: Sequence[Codes]
    kind: Kind
    amounts: Floats | None
    """The count, weight or probability of each row; None for plain rows."""
    reading: Reading | None
    clusters: Codes | None = None
    positions: Codes | None = None
    """Where each row stood in its cluster, before any were dropped."""
    conditions: Column | None = None
    sort_keys: Sequence[tuple[str, Codes]] = ()
    """Other columns of the table that the rows could have been sorted by."""
    readers: Sequence[Callable[[Level | None], Level]] = ()
    """For each variable, the level that a further cell would be read as."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.levels))

    @property
    def size(self) -> int | None:
        """The number of observations; None for exact probabilities."""
        if self.amounts is None:
            return len(self.codes[0])
        if self.kind == "weights":
            return int(np.count_nonzero(self.amounts))
        return int(self.amounts.sum()) if self.kind == "counts" else None

    @cached_property
    def cells(self) -> Integers:
        """The place of each row in the flat table of all patterns or, if too wide, a hash."""
        hashed = math.prod(self.shape) >= 1 << 62
        narrow = math.prod(self.shape) < 1 << 31
        cells: Any = np.zeros(len(self.codes[0]), dtype=np.int32 if narrow else np.int64)
        for codes, levels in zip(self.codes, self.shape, strict=True):
            cells *= _MIXER if hashed else levels
            cells += codes
        return np.asarray(cells & (1 << 62) - 1 if hashed else cells, dtype=np.int64)

    @property
    def probabilities(self) -> Floats:
        """The observed frequencies, with one axis per variable. Check first that they fit."""
        # Counting is quicker than adding weights, but would take a second large table.
        cells = math.prod(self.shape)
        amounts = (
            np.ones(len(self.cells)) if self.amounts is None and cells > 1 << 20 else self.amounts
        )
        table = np.bincount(self.cells, amounts, cells).astype(float, copy=False)
        table /= len(self.cells) if amounts is None else amounts.sum()
        return table.reshape(self.shape)

    def select(self, axes: Sequence[int]) -> "Sample":
        """Some of the variables."""
        return replace(
            self,
            variables=tuple(self.variables[axis] for axis in axes),
            levels=tuple(self.levels[axis] for axis in axes),
            codes=[self.codes[axis] for axis in axes],
            reading=None,
            readers=(),
        )

    def tallied(self) -> "Sample":
        """Each observed pattern once, with its count. The rows must be plain or counted."""
        tally = np.bincount(self.cells, self.amounts).astype(np.float64)
        cells = np.flatnonzero(tally)
        codes = np.unravel_index(cells, self.shape)
        return Sample(self.variables, self.levels, codes, "counts", tally[cells], None)

    def take(self, rows: NDArray[Any]) -> "Sample":
        """Some of the rows, as a plain sample with all the same levels."""
        return replace(
            self,
            codes=[codes[rows] for codes in self.codes],
            amounts=None if self.amounts is None else self.amounts[rows],
            reading=None,
            clusters=None if self.clusters is None else self.clusters[rows],
            positions=None,
            conditions=None,
            sort_keys=[(name, codes[rows]) for name, codes in self.sort_keys],
        )
