"""A user's series, checked: its values in order of time, with its gaps and its unit of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypedDict, Unpack

import numpy as np

from plexity.core.cells import Level, meaning, numbers
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Table
from plexity.core.times import DateOrder, times_of
from plexity.langevin import timeline

_DATED = ("DatetimeIndex", "TimedeltaIndex", "PeriodIndex")
_UNITS = {"dates": "days", "durations": "seconds"}
_CODES = (-99999, -9999, -999.99, -999.9, -999, -99.99, -99.9, -99, 999, 999.9, 9999, 99999)


class Options(TypedDict, total=False):
    """How to read a series."""

    dt: float | None
    """The time between samples. With neither this nor times, it is one step."""
    times: Any
    """The time of each sample, as numbers or dates; by default, a pandas index of dates."""
    ages: Any
    """Times that count backwards, as in an ice core."""
    trajectories: Any
    """The trajectory that each sample belongs to. A list of arrays needs none."""
    window: tuple[Any, Any] | None
    """The first and last time or age to use; None leaves that end open."""
    log: bool
    """Take natural logarithms first."""
    missing: Sequence[Level] | None
    """Codes for a missing value, besides NaN, blanks and NA."""
    dates: DateOrder | None
    """For dates such as 01/02/2024."""
    time_unit: str | None
    """For dates, one of seconds, minutes, hours, days (the default) and years; else a name."""


@dataclass(frozen=True, eq=False)
class Series:
    variables: tuple[str, ...]
    values: Floats
    """A row for each sample. NaN marks a missing one, and stands between trajectories."""
    times: Floats | None
    """In usual steps, far apart for different trajectories; None if there is one a row."""
    step: float
    """The usual time between samples."""
    time_unit: str
    rows: int
    trajectories: int
    notes: tuple[str, ...]

    def complete(self) -> tuple[Floats, Floats | None]:
        """The rows without a missing value, and their times unless those are even."""
        if np.isfinite(self.values.sum()):
            return self.values, self.times
        check_finite(self.values)
        rows = np.flatnonzero(~np.isnan(self.values).any(axis=1))
        times = rows.astype(np.float64) if self.times is None else self.times[rows]
        return self.values[rows], times


def prepared(data: Any, **options: Unpack[Options]) -> Series:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    missing = set(map(meaning, np.array(options.get("missing"), object).flat)) - {None}
    dt, ages = options.get("dt"), options.get("ages")
    clock = options.get("times") if ages is None else ages
    if sum(options.get(name) is not None for name in ("dt", "times", "ages")) > 1:
        raise InputError("Give only one of a time step, times and ages.")
    if dt is not None and (
        isinstance(dt, np.timedelta64) or not (isinstance(dt, Real) and 0 < dt < math.inf)
    ):
        raise InputError(f"The time step must be a positive number, not {dt}.")
    several = isinstance(data, list | tuple) and data and np.ndim(data[0]) and len(data[0]) > 3
    runs, labels = list(data) if several else [data], options.get("trajectories")
    if (
        clock is None
        and dt is None
        and all(type(getattr(run, "index", 0)).__name__ in _DATED for run in runs)
    ):
        clock = runs[0].index.append([run.index for run in runs[1:]])
    elif several and clock is not None:
        clock = np.concatenate(clock) if np.ndim(clock[0]) else np.tile(clock, len(runs))
    names, values = _values(runs[0], missing)
    if several:
        parts = [_aligned(names, *_values(run, missing)) for run in runs]
        values, labels = np.concatenate(parts), np.repeat(range(len(parts)), list(map(len, parts)))

    step, rows, notes, count = float(dt or 1), len(values), list[str](), 1
    unit = options.get("time_unit") or ("steps" if dt is None else "the unit of dt")
    times, window = None, options.get("window")
    if clock is not None or labels is not None or window is not None:
        groups = timeline.groups_of(labels, rows)
        if clock is None:
            found = timeline.evenly(groups, step)
        else:
            column = timeline.clock_of(clock, rows)
            found = times_of(column, missing, options.get("dates"))
            unit = options.get("time_unit") or _UNITS.get(found.kind, f"the unit of {column.name}")
        times = timeline.within(found, window, unit, notes)
        values, times, step, count = timeline.arranged(
            values, -times if ages is not None else times, groups, notes
        )
    if options.get("log"):
        names, values = tuple(f"log {name}" for name in names), _logarithms(names, values)
    return Series(names, values, times, step, unit, rows, count, tuple(notes))


def check_finite(values: Floats) -> None:
    if np.isinf(values).any():
        raise InputError("The series holds an infinite value; correct it, or make it missing.")


def check_range(name: str, values: Floats, low: float, high: float) -> None:
    """Raise if a variable with these extremes is constant, or one of them is a code for missing."""
    if low == high:
        raise InputError(f"{name!r} never changes, so it has no drift; choose one that varies.")
    for code in {float(low), float(high)}.intersection(_CODES):
        rest = values[(values != code) & ~np.isnan(values)]
        if np.abs(rest - code).min() > np.ptp(rest):
            raise InputError(
                f"In {name!r}, {code:g} lies far from the other values and looks like a code; mark "
                f"it with {option('missing', meaning(code))}."
            )


def _logarithms(names: tuple[str, ...], values: Floats) -> Floats:
    for name, own in zip(names, values.T, strict=True):
        low, high = (extreme.reduce(own, initial=np.nan) for extreme in (np.fmin, np.fmax))
        check_range(name, own, low, high)
        if low <= 0:
            raise InputError(
                f"In {name!r}, {low:g} has no logarithm; leave it out with a window or "
                f"{option('missing', meaning(low))}, or take no logarithm."
            )
    return np.log(values)


def _aligned(wanted: tuple[str, ...], names: tuple[str, ...], values: Floats) -> Floats:
    if len(names) == len(wanted) == 1:
        return values
    if sorted(names) != sorted(wanted):
        raise InputError("The trajectories differ in their columns; give each the same ones.")
    return values.take([names.index(name) for name in wanted], axis=1)


def _values(data: Any, missing: set[Level | None]) -> tuple[tuple[str, ...], Floats]:
    if getattr(data, "ndim", 2) == 1 and hasattr(data, "to_frame"):
        data = data.to_frame(data.name if data.name is not None else "x")
    elif hasattr(data, "to_frame") and not hasattr(data, "columns"):
        data = data.to_frame()
    plain = (
        type(data) in (np.ndarray, np.memmap) and data.dtype.kind in "iuf" and data.ndim in (1, 2)
    )
    if plain and not missing:
        values = np.ascontiguousarray(data if data.ndim == 2 else data[:, None], dtype=np.float64)
    elif (
        hasattr(data, "dtypes")
        and hasattr(data, "items")
        and all(kind.kind in "iuf" for kind in data.dtypes)
        and not missing
    ):
        values = data.to_numpy(np.float64, na_value=np.nan)
        return tuple(map(str, data.columns)), np.ascontiguousarray(values)
    else:
        table = Table.of(data)
        if dated := [c.name for c in table.columns if c.values.dtype.kind in "Mm"]:
            raise InputError(f"Column {dated[0]!r} holds dates; give it as the times instead.")
        values = np.column_stack([numbers(column, missing) for column in table.columns])
        if table.names != list(map(str, range(values.shape[1]))):
            return tuple(table.names), values
    count = values.shape[1]
    return tuple("xyz"[:count]) if count <= 3 else tuple(f"x{at}" for at in range(count)), values
