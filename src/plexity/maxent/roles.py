"""Columns that are not variables: counts, weights, probabilities and identifiers."""

import math
import re
from collections.abc import Sequence

import numpy as np

from plexity.core.cells import numbers, plain_numbers
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Column

_SURELY_COUNTS = re.compile(r"counts?|freq", re.IGNORECASE)
_COUNTS = re.compile(
    r"(.*[ _.])?(counts?|freqs?|frequency|frequencies|occurrences|tally|total|anzahl)"
    r"|(n|num|number)([ _.]\D+)?|nobs|cases|size",
    re.IGNORECASE,
)
_WEIGHTS = re.compile(r"(.*[ _.]|sampl\w*|survey|[pf])?(weights?|wt|wgt)", re.IGNORECASE)
_PROBABILITIES = re.compile(r"p|pr|pmf|prob|probs|probability|probabilities", re.IGNORECASE)
_IDENTIFIERS = re.compile(
    r"(?i:(.*[ _.])?id|index|row|subject|participant|respondent|patient|trial|household)"
    r"|.*[a-z]I[dD]"
)
_TIMES = re.compile(
    r"time|date|trial|session|block|epoch|frame|^(t|bin|run|day|week|month|year|hour)s?$",
    re.IGNORECASE,
)


def implied_counts(columns: Sequence[Column]) -> Column | None:
    """The column named "count" or "Freq" in a table that lists each pattern once."""
    named = [column for column in columns if _SURELY_COUNTS.fullmatch(column.name)]
    return named[0] if len(named) == 1 and _tallies(named[0], columns) else None


def refuse_amounts(column: Column, columns: Sequence[Column], *, measurement: bool) -> None:
    """Stop at a column that seems to say how much each row counts, in a table without such.

    If it was asked for as a `measurement`, a name such as "weight" is no evidence.
    """
    values = plain_numbers(column)
    if values is None or (values < 0).any():
        if _SURELY_COUNTS.fullmatch(column.name):
            read_counts(column)
        return
    every, values = values, values[~np.isnan(values)]
    largest, kind = values.max(initial=0), None
    if _WEIGHTS.fullmatch(column.name) and len(values) > 1 and not measurement:
        kind = "weights"
    elif not _whole(values):
        total = np.nansum(every * column.tally())
        if abs(total - 1) < 0.01 or (_PROBABILITIES.fullmatch(column.name) and largest <= 1):
            kind = "probabilities"
    elif _SURELY_COUNTS.fullmatch(column.name):
        kind = "counts"
    elif largest > 1:
        # Codes run on from one to the next, and counts do not.
        scattered = np.ptp(values) > 1.5 * len(values) and largest >= 3 * len(values)
        named = _COUNTS.fullmatch(column.name)
        if (named and scattered and not measurement) or (
            (named or scattered) and _tallies(column, columns)
        ):
            kind = "counts"
    if kind:
        raise _suspect(column, kind, f"use them with {option(kind, column.name)}, ")


def refuse_echo(column: Column, amounts: Floats) -> None:
    """Stop at a column that repeats the counts in another form, such as a percentage."""
    values = plain_numbers(column)
    if values is not None and len(values) > 2 and np.ptp(amounts) and np.isfinite(values).all():
        cells = values.take(column.codes)
        if np.abs(cells - amounts * (cells.max() / amounts.max())).max() < 0.02 * cells.max():
            raise _suspect(column, "the counts again, as shares")


def refuse_identifiers(column: Column, columns: Sequence[Column]) -> None:
    """Stop at a column whose name says that it identifies rows, or that numbers them."""
    if _IDENTIFIERS.fullmatch(column.name) and len(column.values) > 2:
        remedy = f"say that its groups were sampled whole with {option('clusters', column.name)}, "
        raise _suspect(column, "identifiers", remedy)
    # Several such columns are rather variables that determine one another.
    if _numbers_rows(column) and sum(map(_hardly_repeats, columns)) < len(columns):
        raise _suspect(column, "row numbers")


def refuse_cross_table(columns: Sequence[Column]) -> None:
    """Stop at a few rows of large, differing whole numbers: counts by row and by column."""
    if len(columns[0].codes) > 30:
        return
    numeric = [v[c.codes] for c in columns if (v := plain_numbers(c)) is not None]
    if len(numeric) > 1 and _whole(cells := np.concatenate(numeric)) and cells.min() >= 0:
        spread = len(np.unique(cells)) >= cells.size / 2 and cells.max() > 2 * cells.size
        if spread and all(column.max() > len(column) for column in numeric):
            raise InputError(
                "The table looks like a cross-table of counts; give one row for each combination "
                f"of levels, and its count in a column named as in {option('counts', 'count')}."
            )


def may_sort(column: Column, analysed: bool) -> bool:
    """Whether rows in the order of this column would be merely sorted, and not in time order."""
    if analysed:  # It was cut into bins. Values that never repeat stand together in any order.
        values = plain_numbers(column)
        steps = np.diff(values[column.codes]) if values is not None else np.array([-1, 1])
        return not ((steps < 0).any() and (steps > 0).any())
    timely = _IDENTIFIERS.fullmatch(column.name) or _TIMES.search(column.name)
    return len(column.values) <= len(column.codes) / 5 and not timely


def read_amounts(column: Column, kind: str) -> Floats:
    """Counts, weights or probabilities. None may be negative, and only a weight missing."""
    values = numbers(column, whole=kind == "count")
    gaps = np.isnan(values) & (kind != "weight")
    for wrong, flaw in ((gaps, "is missing or NaN"), (values < 0, "is negative")):
        if wrong.any():
            raise InputError(
                f"The {kind} in data row {wrong.argmax() + 1} of column {column.name!r} {flaw}; "
                f"give every row a {kind} of zero or more."
            )
    if not (values > 0).any():
        raise InputError(f"Every {kind} in column {column.name!r} is zero; there is no data.")
    return values


def read_counts(column: Column) -> Floats:
    counts = read_amounts(column, "count")
    if (fractional := np.abs(counts - np.rint(counts)) > 1e-9 * np.maximum(counts, 1)).any():
        raise InputError(
            f"The count {counts[fractional][0]:g} in column {column.name!r} is not a whole number; "
            f"for survey weights use {option('weights', column.name)}, and for an exact "
            f"distribution {option('probabilities', column.name)}."
        )
    if counts.sum() > 2**53:
        raise InputError(f"The counts in {column.name!r} pass 2^53; give them as probabilities.")
    return np.rint(counts)


def _suspect(column: Column, what: str, remedy: str = "") -> InputError:
    return InputError(
        f"Column {column.name!r} looks like {what}; {remedy}leave it out with "
        f"{option('exclude', column.name)}, or keep its values as levels with "
        f"{option('categorical', column.name)}."
    )


def _whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def _hardly_repeats(column: Column) -> bool:
    return len(column.values) > max(7, 0.7 * len(column.codes))


def _numbers_rows(column: Column) -> bool:
    if not _hardly_repeats(column) or (values := plain_numbers(column)) is None:
        return False
    return _whole(values) and bool(np.mean(np.diff(values[column.codes]) == 1) > 0.8)


def _tallies(column: Column, columns: Sequence[Column]) -> bool:
    """Whether the other columns list each pattern once, as they would if this one counted them.

    The rows of a wide sample all differ too. A tally has a good share of all possible patterns,
    or else many that it saw just once.
    """
    others = [other for other in columns if other is not column and not _hardly_repeats(other)]
    patterns, kinds = np.zeros(len(column.codes), dtype=np.int64), 1
    for other in others:
        if kinds * len(other.values) > 2**62:
            distinct, patterns = np.unique(patterns, return_inverse=True)
            kinds = len(distinct)
        patterns = patterns * len(other.values) + other.codes
        kinds *= len(other.values)
    if len(np.unique(patterns)) < len(patterns):
        return False
    if 10 * len(patterns) >= math.prod(len(other.values) for other in others):
        return True
    values = plain_numbers(column)
    return (
        values is not None
        and values.min() == 1
        and column.tally()[values.argmin()] > len(patterns) / 5
    )
