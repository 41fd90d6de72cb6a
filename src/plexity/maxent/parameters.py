"""A model's fields, couplings and higher terms, with their standard errors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from plexity.core.cells import Level
from plexity.core.errors import InputError
from plexity.core.kernels import Floats, Integers
from plexity.core.results import plain, plain_fields
from plexity.display.text import Grid, Report, Result, measured
from plexity.maxent.account import how_sampled, what_was_read
from plexity.maxent.design import Design, Sampling
from plexity.maxent.direct import Basis, whole_gram
from plexity.maxent.features import WithFeatures
from plexity.maxent.indicators import Indicators
from plexity.maxent.marginals import Family
from plexity.maxent.sample import Reading
from plexity.maxent.target import Target

if TYPE_CHECKING:
    from pandas import DataFrame

Coding = Literal["0/1", "-1/+1"]

_MOST_TERMS, _SHOWN = 5000, 30


@dataclass(frozen=True)
class MonteCarlo:
    """What a Monte Carlo fit found, in the model's unit. Each `_error` is one standard error."""

    unmixed: tuple[str, ...] = ()
    """If the chains did not mix, the variables that were slowest in them."""
    moment_error: float | None = None
    """The root-mean-square miss of the moments, in standard errors of the data."""
    error: float | None = None
    """What the simulation itself adds to `plug_in` and to the entropy."""
    plug_in: float | None = None
    """The drop in entropy from independent variables; for a pairwise model, C_2."""
    information: float | None = None
    """The same, corrected for sampling. This and the rest are None where rows are too few."""
    information_error: float | None = None
    p_value: float | None = None
    entropy: float | None = None
    entropy_error: float | None = None
    resamples: int = 0
    effective_samples: int | None = None


@dataclass(frozen=True)
class Term:
    """One coefficient of the natural logarithm of the probability."""

    variables: tuple[str, ...]
    levels: tuple[Level, ...]
    """The level of each variable that is coded as 1."""
    value: float | None
    """None if it is infinite or undetermined, as when the data never shows some combination."""
    standard_error: float | None


@dataclass(frozen=True, repr=False)
class Parameters(Result):
    """The terms of a model's log-probability: log p = constant + sum of value times product."""

    coding: Coding
    variables: tuple[str, ...]
    levels: tuple[tuple[Level, ...], ...]
    samples: int | None
    unit: str
    entropy: float
    monte_carlo: MonteCarlo | None
    terms: tuple[Term, ...]
    reading: Reading | None
    sampling: Sampling | None

    def __getitem__(self, variables: str | tuple[str, ...]) -> Term:
        """The one term of these binary variables: a field, a coupling, or a higher one."""
        wanted = {variables} if isinstance(variables, str) else set(variables)
        found = [term for term in self.terms if set(term.variables) == wanted]
        if len(found) != 1:
            raise KeyError(f"the model has {len(found)} terms for {variables!r}")
        return found[0]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.parameters/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(plain(self.terms))

    def report(self) -> Report:
        rows = [
            [
                " & ".join(f"{v}={x}" for v, x in zip(term.variables, term.levels, strict=False))
                or term.variables[0],
                "undefined" if term.value is None else f"{term.value:.4f}",
                "" if term.standard_error is None else f"{term.standard_error:.4f}",
            ]
            for term in self._shown()
        ]
        ending = list(self._entropy_in_words())
        if len(rows) < len(self.terms):
            ending.insert(
                0,
                f"These are the {len(rows)} clearest couplings; --json, or to_frame(), gives all "
                f"{len(self.terms):,} terms.",
            )
        if any(term.value is None for term in self.terms):
            ending.append("An undefined term involves a combination that the data rules out.")
        return [
            *what_was_read(self.variables, self.levels, self.samples, self.reading),
            *how_sampled(self.sampling),
            Grid([head := f"term, coded {self.coding}", "value", "standard error"], rows, [head]),
            *ending,
        ]

    def _shown(self) -> Sequence[Term]:
        if self.monte_carlo is None or len(self.terms) <= _SHOWN:
            return self.terms
        joint = [term for term in self.terms if len(term.variables) > 1] or self.terms
        return nlargest(
            _SHOWN, joint, key=lambda term: abs(term.value or 0) / (term.standard_error or math.inf)
        )

    def _entropy_in_words(self) -> Iterator[str]:
        if (found := self.monte_carlo) is None:
            yield f"The model's entropy is {self.entropy:.4f} {self.unit}."
            return
        yield f"Fitted by Monte Carlo, to {found.moment_error:.2f} standard errors in the moments."
        if found.information is None:
            yield (
                f"The entropy is {self.entropy:.4f} {self.unit}. That is too low, since the rows "
                "are too few to correct it for sampling."
            )
        else:
            yield (
                f"Corrected for sampling, the entropy is "
                f"{measured(self.entropy, found.entropy_error)} {self.unit}, which is "
                f"{measured(found.information, found.information_error)} below that of "
                "independent variables."
            )


def coefficients(
    logs: Floats,
    target: Target,
    family: Family,
    features: Floats | None,
    coding: str,
    design: Design | None,
) -> tuple[Integers, Floats, Floats]:
    """Each term's level on each axis (0 if absent), then the values and their standard errors.

    The features' values come last. The errors are sandwich ones: they hold if the model is wrong.
    """
    if family.parameters > _MOST_TERMS:
        raise InputError(
            f"Up to {_MOST_TERMS:,} terms can be listed, not {family.parameters:,}; fit fewer."
        )
    indicators = Indicators(family, target, complete=True)
    digits, recoding = _recoding(indicators.levels, family.shape, target.commonest, coding)
    basis: Basis = indicators
    if features is not None:
        from scipy.linalg import block_diag

        basis = extended = WithFeatures(indicators, features)
        recoding = block_diag(recoding, np.diag(1 / extended.scales))

    model = np.exp(logs)
    moments = basis.moments(model * np.where(model > 0, logs, 0.0))
    gram = whole_gram(basis, model)
    scale = 1 / np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    strengths, directions = np.linalg.eigh(gram * scale * scale[:, None])
    known = strengths > 1e-12 * strengths[-1]
    loadings = recoding * scale @ directions
    defined = np.sum(loadings[:, ~known] ** 2, axis=1) < 1e-10 * np.sum(loadings**2, axis=1)
    influence = loadings[:, known] / strengths[known] @ directions[:, known].T * scale

    variances = np.full(len(influence), math.nan)
    if design and design.blocks is None:
        second = whole_gram(basis, target.probabilities.copy())
        covariance = second - np.outer(second[0], second[0])
        variances = np.sum(influence @ covariance * influence, axis=1) / design.size
    elif design:
        for term, row in enumerate(influence):
            basis.combine(row, model)
            variances[term] = design.variance(model[design.cells])
    values = np.where(defined, influence @ moments, math.nan)
    errors = np.where(defined, np.sqrt(np.maximum(variances, 0)), math.nan)
    return digits[1:], values[1:], errors[1:]


def _recoding(
    levels: Integers, shape: tuple[int, ...], reference: Integers, coding: str
) -> tuple[Integers, Floats]:
    """The terms of a coding, and the matrix that gives them from those of the indicators."""
    # Both are numbered alike: 0 for a variable left out, then its other levels in order.
    digits = levels + (levels < reference)
    digits[levels == reference] = 0
    digits = np.array(sorted(digits.tolist(), key=_reading_order), int).reshape(levels.shape)
    matrix = np.ones((len(levels), len(levels)))
    for axis, count in enumerate(shape):
        functions = np.eye(count)
        functions[:, reference[axis]] = 1
        base = functions[0] if coding == "0/1" else functions.mean(axis=0)
        single = np.vstack([base, functions[1:] - base])
        matrix *= single[np.ix_(digits[:, axis], levels[:, axis])]
    return digits, matrix


def _reading_order(digits: list[int]) -> tuple[int, list[int], list[int]]:
    axes = [axis for axis, digit in enumerate(digits) if digit]
    return len(axes), axes, digits
