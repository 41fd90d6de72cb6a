"""A fitted maximum-entropy model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from plexity.core.cells import Level, meaning
from plexity.core.errors import ConvergenceError, InputError, listing, option
from plexity.core.kernels import Floats
from plexity.core.results import Seed, generator, plain, plain_fields
from plexity.core.table import Column, Table
from plexity.maxent.distribution import Distribution
from plexity.maxent.law import Law
from plexity.maxent.levels import MISSING
from plexity.maxent.parameters import Coding, MonteCarlo, Parameters, Term
from plexity.maxent.sample import Reading, Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Model:
    """The distribution of greatest entropy that has the marginals and means it was fitted to.

    If `converged` is false, only `entropy_bracket` is known, and the rest raises an error.
    """

    unit: str
    variables: tuple[str, ...] = field(repr=False)
    levels: tuple[tuple[Level, ...], ...] = field(repr=False)
    """What the places along each axis of `probabilities` stand for."""
    entropy_bracket: tuple[float, float]
    """On the fit to the observed frequencies; by Monte Carlo, three errors to each side."""
    converged: bool
    monte_carlo: MonteCarlo | None
    """None for an exact fit."""
    reading: Reading | None = field(repr=False)
    _source: Sample | Distribution = field(repr=False)
    _law: Law | None = field(repr=False)

    @property
    def entropy(self) -> float:
        """Of an exact fit to the observed frequencies; of a wide one, corrected where it can be."""
        self.law()
        if self.monte_carlo is None:
            return self.entropy_bracket[1]
        corrected = self.monte_carlo.entropy
        return sum(self.entropy_bracket) / 2 if corrected is None else corrected

    @property
    def error_bound(self) -> float:
        return self.entropy_bracket[1] - self.entropy_bracket[0]

    @cached_property
    def probabilities(self) -> Floats:
        """One axis per variable. Patterns that the constraints rule out are exactly zero."""
        return self.law().table()

    def log_probability(self, rows: Any) -> Floats:
        """The natural logarithm of each row's probability. Rows hold labels, as the data did."""
        law, named = self.law(), hasattr(rows, "columns") or hasattr(rows, "keys")
        table = Table.of(rows if named or np.ndim(rows) != 1 else [rows])
        if named:
            columns = [table[name] for name in self.variables]
        elif len(columns := list(table.columns)) != len(self.variables):
            raise InputError(
                f"The model has {len(self.variables)} variables but the rows have {len(columns)} "
                "values; give one for each variable."
            )
        readers = self._source.readers if isinstance(self._source, Sample) else repeat(_as_it_is)
        return law.logs(list(map(_places, columns, self.levels, readers)))

    def sample(self, n: int, *, rng: Seed = None) -> NDArray[Any]:
        """`n` independent draws, one in each row, in the data's own labels."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"The number of draws must be a whole number, 0 or more, not {n!r}.")
        return patterns(self.levels, self.law().draw(n, generator(rng)))

    def parameters(self, coding: Coding = "0/1") -> Parameters:
        """The fields, couplings and higher terms of the log-probability, with standard errors.

        In 0/1 coding a variable's first level is 0. In -1/+1 coding it is -1, and the terms of a
        variable with more levels sum to zero over them.
        """
        if coding not in get_args(Coding):
            raise InputError(f"The coding must be '0/1' or '-1/+1', not {coding!r}.")
        law, terms = self.law(), []
        for term, *numbers in law.coefficients(coding):
            if isinstance(term, str):
                terms.append(Term((term,), (), *plain(numbers)))
            else:
                names = tuple(self.variables[axis] for axis in term)
                levels = tuple(self.levels[axis][at] for axis, at in term.items())
                terms.append(Term(names, levels, *plain(numbers)))
        return Parameters(
            coding=coding,
            variables=self.variables,
            levels=self.levels,
            samples=law.design.size if law.design else None,
            unit=self.unit,
            entropy=self.entropy,
            monte_carlo=self.monte_carlo,
            terms=tuple(terms),
            reading=self.reading,
            sampling=law.design.sampling if law.design else None,
        )

    def plot(
        self, ax: "Axes | None" = None, *, kind: Literal["patterns", "activity"] = "patterns"
    ) -> "Axes":
        """The fit to the data's pattern frequencies, or to its number of active variables."""
        from plexity.maxent.plot import plot_activity, plot_patterns

        samples = self._source.size if isinstance(self._source, Sample) else None
        if kind == "patterns":
            return plot_patterns(self.law().patterns(), samples, ax)
        if kind == "activity":
            return plot_activity(self.law().activity(), max(self._source.shape) == 2, samples, ax)
        raise InputError(f"The kind of plot must be 'patterns' or 'activity', not {kind!r}.")

    def to_dict(self) -> dict[str, Any]:
        entropy = self.entropy if self.converged else None
        return {"format": "plexity.model/1", **plain_fields(self), "entropy": entropy}

    def law(self) -> Law:
        if self._law is not None:
            return self._law
        if self.monte_carlo and (slowest := self.monte_carlo.unmixed):
            raise ConvergenceError(
                f"The model's chains do not mix, least of all in {listing(slowest)}, so it has no "
                f"entropy to report; give more rows, or fewer columns, as with "
                f"{option('exclude', slowest[0])}."
            )
        low, high = self.entropy_bracket
        raise ConvergenceError(
            f"The fit stopped with its entropy between {low:.6g} and {high:.6g} {self.unit}; "
            f"allow more time, as in {option('time_limit', 3600)}."
        )


def patterns(levels: tuple[tuple[Level, ...], ...], places: Any) -> NDArray[Any]:
    """Rows of labels, from each variable's positions. They are numeric if all labels are."""
    text = any(isinstance(level, str) for labels in levels for level in labels)
    columns = [
        np.array(labels, dtype=object if text else None)[at]
        for labels, at in zip(levels, places, strict=True)
    ]
    return np.column_stack(columns)


def _as_it_is(cell: Level | None) -> Level:
    return MISSING if cell is None else cell


def _places(
    column: Column, levels: tuple[Level, ...], read: Callable[[Level | None], Level]
) -> NDArray[Any]:
    known: dict[Level | None, int] = {str(x).casefold(): at for at, x in enumerate(levels)}
    known |= {meaning(level): at for at, level in enumerate(levels)}
    places = []
    for value in column.values:
        level = read(meaning(value))
        if (place := known.get(level, known.get(str(level).casefold()))) is None:
            raise InputError(
                f"The model knows no level {level!r} in column {column.name!r}; "
                f"use {listing(levels)}."
            )
        places.append(place)
    return np.array(places, dtype=np.min_scalar_type(len(levels))).take(column.codes)
