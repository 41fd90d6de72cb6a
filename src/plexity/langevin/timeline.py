"""When each sample was taken and in which trajectory, and the order that this puts them in."""

from typing import Any

import numpy as np

from plexity.core.cells import meaning
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats, Integers
from plexity.core.table import Column, tidy
from plexity.core.times import SECONDS, Times
from plexity.display.text import counted


def clock_of(cells: Any, rows: int) -> Column:
    _check_length("times", cells, rows)
    if type(cells).__name__ == "PeriodIndex":
        cells = cells.to_timestamp()
    if getattr(getattr(cells, "dtype", None), "tz", None):
        cells = np.asarray(cells, cells.dtype.base)
    if not isinstance(cells, Column | list) and (plain := np.asarray(cells)).dtype.kind in "Mmfiu":
        # Times seldom repeat, so it would not pay to look for the distinct ones.
        return Column("times", plain, np.arange(rows))
    return Column.of("times", cells)


def groups_of(labels: Any, rows: int) -> Integers:
    """The number of each row's trajectory."""
    if labels is None:
        return np.zeros(rows, dtype=np.int64)
    _check_length("trajectories", labels, rows)
    column = Column.of("trajectories", labels)
    levels = [meaning(value) for value in column.values]
    if None in levels:
        raise InputError(f"Some rows have no trajectory in {column.name!r}; fill in every one.")
    names = [tidy(str(level)).casefold() for level in levels]
    return np.unique(names, return_inverse=True)[1].take(column.codes).astype(np.int64)


def evenly(groups: Integers, step: float) -> Times:
    """Each trajectory's rows from time 0, a step apart."""
    times, rows = np.empty(len(groups)), np.argsort(groups, kind="stable")
    times[rows] = step * (np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows]))
    return Times(times, "numbers")


def within(times: Times, window: tuple[Any, Any] | None, unit: str, notes: list[str]) -> Floats:
    """The times as numbers in the unit, and NaN outside the window."""
    values = times.values
    if window is not None:
        if np.shape(window) != (2,):
            raise InputError(
                f"A window is a first and a last time, or None for either, not {window}."
            )
        first, last = sorted(
            limit if end is None else times.moment(end)
            for end, limit in zip(window, (-np.inf, np.inf), strict=True)
        )
        values = np.where((first <= values) & (values <= last), values, np.nan)
        if np.count_nonzero(~np.isnan(values)) < 2:
            raise InputError("The window holds fewer than two samples; widen it.")
    if times.kind == "numbers":
        return values
    if unit not in SECONDS:
        raise InputError(f"The unit of dates must be one of {', '.join(SECONDS)}, not {unit!r}.")
    if times.kind == "dates" and not np.isnan(values).all():
        ends = np.array([np.nanmin(values), np.nanmax(values)]).astype("M8[s]")
        notes.append("The dates run from {} to {}.".format(*np.datetime_as_string(ends, "auto")))
    return values / SECONDS[unit]


def arranged(
    values: Floats, times: Floats, groups: Integers, notes: list[str]
) -> tuple[Floats, Floats | None, float, int]:
    """The values in order, their times in usual steps, that step, and the trajectories."""
    rows = np.flatnonzero(~np.isnan(times))
    if left := len(times) - len(rows):
        notes.append(f"Left out {counted(left, 'row')} outside the window, or without a time.")
    rows = rows[np.lexsort((times[rows], groups[rows]))]
    joined = groups[rows[1:]] == groups[rows[:-1]]
    steps = np.diff(times[rows])
    if not joined.any():
        raise InputError("No two samples follow each other; give each trajectory several.")
    if (repeated := joined & (steps == 0)).any():
        first, second = np.sort(rows[repeated.argmax() :][:2]) + 1
        raise InputError(
            f"Samples {first:,} and {second:,} have the same time; drop one or, if they belong to "
            f"different runs, name each sample's with {option('trajectories', 'run')}."
        )
    if 0 < np.mean(np.diff(rows)[joined] < 0) < 1:
        notes.append("Sorted the rows by time.")
    step = float(np.median(steps[joined]))
    steps /= step
    if joined.all() and np.abs(steps - 1).max() < 1e-6:
        return values[rows], None, step, 1
    # No pair of points, at any lag, reaches across so long a pause.
    steps[~joined] = 100 * len(rows)
    breaks = np.flatnonzero(~joined) + 1
    elapsed = np.append(0, steps.cumsum())
    return (
        np.insert(values[rows], breaks, np.nan, axis=0),
        np.insert(elapsed, breaks, elapsed[breaks] - 1),
        step,
        len(breaks) + 1,
    )


def _check_length(name: str, cells: Any, rows: int) -> None:
    if np.shape(cells.codes if isinstance(cells, Column) else cells) != (rows,):
        raise InputError(
            f"The {name} must be a list with one entry for each of the {rows:,} samples."
        )
