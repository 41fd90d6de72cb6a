"""What a model asks of its fitted distribution, and the answers of one that is held as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats
from plexity.maxent.design import Design
from plexity.maxent.distribution import Distribution
from plexity.maxent.marginals import Family
from plexity.maxent.parameters import coefficients
from plexity.maxent.sample import Sample
from plexity.maxent.target import Target

MOST_PATTERNS = 5000

# A term, as the place of a level on each of its axes or as a name; its value; its standard error.
Coefficient = tuple[dict[int, int] | str, float, float]


class Comparison(NamedTuple):
    """The chances of some events."""

    observed: Floats
    model: Floats
    independent: Floats


class Law(Protocol):
    """Patterns are given by their places, as one array for each variable."""

    @property
    def design(self) -> Design | None: ...

    def table(self) -> Floats: ...

    def logs(self, places: Sequence[NDArray[Any]]) -> Floats: ...

    def draw(self, size: int, rng: np.random.Generator) -> Sequence[NDArray[Any]]: ...

    def coefficients(self, coding: str) -> list[Coefficient]: ...

    def patterns(self) -> Comparison:
        """Of the commonest patterns."""

    def activity(self) -> Comparison:
        """Of each number of active variables."""


@dataclass(frozen=True, eq=False)
class TableLaw:
    log_table: Floats
    source: Sample | Distribution
    family: Family
    features: Floats | None
    feature_names: Sequence[str]

    @cached_property
    def design(self) -> Design | None:
        source = self.source
        return Design(source) if isinstance(source, Sample) and source.size else None

    def table(self) -> Floats:
        return np.exp(self.log_table)

    def logs(self, places: Sequence[NDArray[Any]]) -> Floats:
        return np.asarray(self.log_table[tuple(places)])

    def draw(self, size: int, rng: np.random.Generator) -> Sequence[NDArray[Any]]:
        cells = rng.choice(self.log_table.size, size, p=self.table().ravel())
        return np.unravel_index(cells, self.log_table.shape)

    def coefficients(self, coding: str) -> list[Coefficient]:
        target, shape = Target(self.source.probabilities), self.source.shape
        digits, values, errors = coefficients(
            self.log_table.ravel(), target, self.family, self.features, coding, self.design
        )
        axes = list(compress(range(len(shape)), (levels > 1 for levels in shape)))
        terms = [{axis: at for axis, at in zip(axes, row, strict=True) if at} for row in digits]
        return list(zip([*terms, *self.feature_names], values, errors, strict=True))

    def patterns(self) -> Comparison:
        tables = self._tables(Target(self.source.probabilities))
        cells = np.flatnonzero(tables[0])
        cells = cells[np.argsort(-tables[0][cells], kind="stable")[:MOST_PATTERNS]]
        return Comparison(*(table[cells] for table in tables))

    def activity(self) -> Comparison:
        target, active = Target(self.source.probabilities), np.zeros(1, dtype=np.uint8)
        binary = max(self.source.shape) == 2
        for single, common in zip(target.singles, target.commonest, strict=True):
            away = np.arange(len(single)) != (0 if binary else common)
            active = np.add.outer(active, away).ravel()
        return Comparison(
            *(np.bincount(active, table).astype(float) for table in self._tables(target))
        )

    def _tables(self, target: Target) -> tuple[Floats, Floats, Floats]:
        return target.probabilities, self.table().ravel(), np.exp(target.independent())
