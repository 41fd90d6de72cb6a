"""What a cell means as a time: a number, or a date in any usual spelling."""

import re
import warnings
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from plexity.core.cells import Level, is_code, meaning, numbers, plain_numbers
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Column, tidy

DateOrder = Literal["day-first", "month-first"]

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "years": 31_557_600}
_PARTS = ((1600, 2200), (1, 12), (1, 31), (0, 23), (0, 59), (0, 59))
_DURATION = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})[./-] ?\d{2,4}\b")


class Times(NamedTuple):
    """A column as numbers or, if it holds dates or durations, as seconds. Missing is NaN."""

    values: Floats
    kind: Literal["numbers", "dates", "durations"]
    order: DateOrder | None = None

    def moment(self, value: object) -> float:
        """One end of a window, on the same scale."""
        level = meaning(value)
        if self.kind == "numbers" and isinstance(level, int | float):
            return float(level)
        end = _texts(Column.of("the window", [str(level)]), (), self.order)
        if end.kind != self.kind:
            raise InputError(f"The times are {self.kind}, so the window needs one, not {value!r}.")
        return float(end.values[0])


def times_of(
    column: Column, missing: Collection[Level | None] = (), order: DateOrder | None = None
) -> Times:
    if order not in (None, "day-first", "month-first"):
        raise InputError(f"Dates are 'day-first' or 'month-first', not {order!r}.")
    values = column.values
    if values.dtype.kind in "Mm":
        dated = values.dtype.kind == "M"
        seconds = (values - np.datetime64(0, "s") if dated else values) / np.timedelta64(1, "s")
        return Times(np.take(seconds, column.codes), "dates" if dated else "durations", order)
    if plain_numbers(column) is None:
        some = [meaning(value) for value in values[:200]]
        texts = sum(isinstance(level, str) and not is_code(level, missing) for level in some)
        if 2 * texts > sum(level is not None for level in some):
            return _texts(column, missing, order)
    found = numbers(column, missing)
    if layout := _packed(found[:: 1 + len(found) // 10_000]):
        return Times(_unpacked(column.name, found, layout), "dates", order)
    return Times(found, "numbers")


def _packed(values: Floats) -> str | None:
    """The layout of dates written as one number, such as 19991001 or 991001."""
    known = np.unique(values[~np.isnan(values)])
    if len(known) < 13 or (known % 1).any():
        return None

    def fits(*limits: tuple[int, int]) -> bool:
        places = 100 ** np.arange(len(limits))[::-1]
        parts = known[:, None] // places % np.append(np.inf, [100] * (len(limits) - 1))
        low, high = np.transpose(limits)
        return bool(((low <= parts) & (parts <= high)).all())

    # One month reads the same as numbers, and days from 1 to 12 are rather the months of 199910.
    days = known % 100
    if fits((0, 99), *_PARTS[1:3]) and np.ptp(known) > 31 and (days.max() > 12 or not np.ptp(days)):
        return "%y%m%d"
    count = next((count for count in range(2, 7) if fits(*_PARTS[:count])), 0)
    return "%Y%m%d%H%M%S"[: 2 * count] or None


def _unpacked(name: str, values: Floats, layout: str) -> Floats:
    texts = [None if np.isnan(value) else f"{value:06.0f}" for value in values]
    seconds = _seconds(_parsed(texts, layout))
    if (wrong := np.isnan(seconds) & ~np.isnan(values)).any():
        raise InputError(f"In {name!r}, {texts[wrong.argmax()]} is no date; correct that cell.")
    if "%y" in layout:
        _check_order(name, next(filter(None, texts)), seconds)
    return seconds


def _texts(column: Column, missing: Collection[Level | None], order: DateOrder | None) -> Times:
    from pandas import to_timedelta
    from pandas.tseries.api import guess_datetime_format

    texts = [None if cell is None else str(cell) for cell in column.values]
    seconds = _seconds(_parsed(texts, "ISO8601"))
    left = [
        at for at in np.flatnonzero(np.isnan(seconds)) if not is_code(meaning(texts[at]), missing)
    ]
    rest = [tidy(str(texts[at])).lstrip("'") for at in left]
    if rest and all(map(_DURATION.fullmatch, rest)):
        # Two parts are minutes and seconds if the second has decimals, as spreadsheets write them.
        whole = [t if t.count(":") > 1 else f"0:{t}" if "." in t else f"{t}:00" for t in rest]
        seconds[left] = to_timedelta(whole).total_seconds()
        return Times(seconds.take(column.codes), "durations")
    if rest:
        order = _order_of(column.name, rest, order)
        with warnings.catch_warnings(action="ignore"):  # Of the order, which is settled by now.
            layout = guess_datetime_format(rest[0], first := order == "day-first")
            others = _seconds(_parsed(rest, layout or "mixed", first))
            if np.isnan(others).any():
                others = _seconds(_parsed(rest, "mixed", first))
        if np.isnan(others).any():
            raise InputError(
                f"In {column.name!r}, {rest[np.isnan(others).argmax()]!r} is neither a number nor "
                "a date; write it as in 2024-03-31, or 2024-03-31 18:30 -05:00."
            )
        seconds[left] = others
    seconds = seconds.take(column.codes)
    if rest and not re.search(r"\d{4}", rest[0]):
        _check_order(column.name, rest[0], seconds)
    return Times(seconds, "dates", order)


def _check_order(name: str, example: str, seconds: Floats) -> None:
    """Without a whole year, only their order can show that the dates were read rightly."""
    steps = np.diff(seconds[~np.isnan(seconds)])
    if steps.min(initial=0) < 0 < steps.max(initial=0):
        raise InputError(
            f"Dates such as {example!r} in {name!r} can be read in several ways, and come out of "
            "order; write them with the whole year, as in 2024-03-31."
        )


def _order_of(name: str, texts: list[str], order: DateOrder | None) -> DateOrder | None:
    matches = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    first, second = (any(int(match[part]) > 12 for match in matches) for part in (1, 3))
    if first and second:
        raise InputError(
            f"The dates in {name!r} put the day first in some places and the month in others; "
            "write them all as in 2024-03-31."
        )
    shown: DateOrder | None = "day-first" if first else "month-first" if second else None
    if order and shown not in (None, order):
        raise InputError(f"The dates in {name!r} are {shown}, not {order}; write them alike.")
    doubtful = next((m for m in matches if int(m[1]) != int(m[3]) and m[2] != "."), None)
    if doubtful and not (shown or order):
        raise InputError(
            f"In {name!r}, {doubtful[0]!r} could have the day or the month first; say which with "
            f"{option('dates', 'day-first')} or {option('dates', 'month-first')}."
        )
    return shown or order or ("day-first" if matches else None)


def _parsed(texts: list[Any], layout: str, day_first: bool = False) -> Any:
    from pandas import to_datetime

    return to_datetime(texts, format=layout, dayfirst=day_first, utc=True, errors="coerce")


def _seconds(dates: Any) -> Floats:
    since = dates.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return np.array(since / np.timedelta64(1, "s"), dtype=np.float64)
