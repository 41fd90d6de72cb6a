"""What a cell means as a time: a number, or a date in any usual spelling."""

import re
import warnings
from collections.abc import Collection
from typing import Any, Literal

import numpy as np

from plexity.core.cells import Level, is_code, meaning, numbers, plain_numbers
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Column, tidy

DateOrder = Literal["day-first", "month-first"]

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "years": 31_557_600}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})[./-] ?\d{2,4}\b")


def times_of(
    column: Column, missing: Collection[Level | None] = (), order: DateOrder | None = None
) -> tuple[Floats, bool]:
    """The cells as numbers and False or, if they are dates, as seconds and True. Missing is NaN."""
    values = column.values
    if values.dtype.kind in "Mm":
        counted = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
        return np.take(counted / np.timedelta64(1, "s"), column.codes), True
    found = plain_numbers(column)
    if found is None:
        some = [meaning(value) for value in values[:200]]
        texts = sum(isinstance(level, str) and not is_code(level, missing) for level in some)
        if 2 * texts > sum(level is not None for level in some):
            return _dates(column, missing, order).take(column.codes), True
    if found is not None and (layout := _packed(found)):
        packed = [None if np.isnan(value) else f"{value:.0f}" for value in found]
        return _seconds(_parsed(packed, layout)).take(column.codes), True
    return numbers(column, missing), False


def moment(value: object, *, dated: bool, order: DateOrder | None = None) -> float:
    """One end of a window, on the scale of `times_of`."""
    number = meaning(value)
    if not dated:
        if not isinstance(number, int | float):
            raise InputError(f"The times are numbers, so the window needs one too, not {value!r}.")
        return float(number)
    return float(_dates(Column.of("the window", [str(number)]), (), order)[0])


def _packed(values: Floats) -> str | None:
    """The layout of dates written as one number, such as 19991001."""
    known = values[np.isfinite(values)]
    if len(known) < 13 or (known % 1).any():
        return None
    for layout, unit in (("%Y%m%d", 100), ("%Y%m", 1)):
        years, months = np.divmod(known // unit, 100)
        days = known % 100 if unit > 1 else np.ones(1)
        ranges = ((years, 1600, 2200), (months, 1, 12), (days, 1, 31))
        if all(least <= part.min() and part.max() <= most for part, least, most in ranges):
            return layout
    return None


def _dates(column: Column, missing: Collection[Level | None], order: DateOrder | None) -> Floats:
    from pandas.tseries.api import guess_datetime_format

    texts = [None if cell is None else str(cell) for cell in column.values]
    parsed = _parsed(texts, "ISO8601")
    left = [at for at in np.flatnonzero(parsed.isna()) if not is_code(meaning(texts[at]), missing)]
    seconds, rest = _seconds(parsed), [tidy(str(texts[at])).lstrip("'") for at in left]
    if rest:
        day_first = _is_day_first(column.name, rest, order)
        with warnings.catch_warnings(action="ignore"):  # Of the order, which is settled by now.
            layout = guess_datetime_format(rest[0], day_first)
            others = _seconds(_parsed(rest, layout or "mixed", day_first))
            if np.isnan(others).any():
                others = _seconds(_parsed(rest, "mixed", day_first))
        if np.isnan(others).any():
            raise InputError(
                f"In {column.name!r}, {rest[np.isnan(others).argmax()]!r} is neither a number nor "
                "a date; write it as in 2024-03-31."
            )
        seconds[left] = others
    return seconds


def _is_day_first(name: str, texts: list[str], order: DateOrder | None) -> bool:
    matches = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    first, second = (any(int(match[part]) > 12 for match in matches) for part in (1, 3))
    if (first or order == "day-first") and (second or order == "month-first"):
        raise InputError(
            f"The dates in {name!r} put the day first in some places and the month in others; "
            "write them all as in 2024-03-31."
        )
    if first or second or order:
        return first or order == "day-first"
    if doubtful := next((m for m in matches if int(m[1]) != int(m[3]) and m[2] != "."), None):
        raise InputError(
            f"In {name!r}, {doubtful[0]!r} could have the day or the month first; say which with "
            f"{option('dates', 'day-first')} or {option('dates', 'month-first')}."
        )
    return bool(matches)


def _parsed(texts: list[Any], layout: str, day_first: bool = False) -> Any:
    from pandas import to_datetime

    return to_datetime(texts, format=layout, dayfirst=day_first, utc=True, errors="coerce")


def _seconds(dates: Any) -> Floats:
    since = dates.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return np.array(since / np.timedelta64(1, "s"), dtype=np.float64)
