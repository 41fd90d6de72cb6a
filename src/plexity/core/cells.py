"""What a cell means: a number, a label, or nothing."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal

import numpy as np

from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Column, tidy

Level = bool | int | float | str

# "None" is an answer in many surveys, and "Na" is sodium, so neither is here.
_MISSING = re.compile(
    r"|\?|\.|\.[/|]\.|NA|na|<NA>|NaT|(?i:n/a|n\.a\.|nan|null)|#(N/A|[A-Z/0]+[!?])"
)
# A leading zero marks a code, such as the response string 0010, and not a number.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)([.,]\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?\d{1,3}([ ,.']\d{3})+([.,]\d+)?")


def meaning(cell: object) -> Level | None:
    """A cell as a level. Equal levels compare equal: 1, 1.0 and " 1,0 ". Missing is None."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or isinstance(cell, int):
        return cell
    if isinstance(cell, float):
        return None if math.isnan(cell) else int(cell) if cell.is_integer() else cell
    text = tidy(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))
    if _MISSING.fullmatch(text):
        return None
    if _NUMBER.fullmatch(signed := text.replace("\N{MINUS SIGN}", "-")):
        number = Decimal(signed.replace(",", "."))
        return int(number) if number == number.to_integral_value() else float(number)
    return text


def is_code(level: Level | None, codes: Collection[Level | None]) -> bool:
    """Whether a level is missing, or one of the user's `codes` for missing."""
    if isinstance(level, str) and len(level) > 2:  # In a short code, case can carry meaning.
        return any(str(code).casefold() == level.casefold() for code in codes)
    return level is None or level in codes


def plain_numbers(column: Column) -> Floats | None:
    """Each value as a float, at once, if all are numbers or blank. Missing is NaN."""
    values = column.values
    with suppress(ValueError, TypeError, OverflowError):
        if values.dtype.kind in "OU":
            values = np.where(values == "", "nan", values)
        if values.dtype.kind in "biufOU":
            return values.astype(np.float64)
    return None


def numbers(column: Column, codes: Collection[Level | None] = (), *, whole: bool = False) -> Floats:
    """The cells of a column that must be numeric, with NaN for the missing ones."""
    values = plain_numbers(column)
    for separator in "," * (values is None) + "." * whole:
        _refuse_thousands(column, separator)
    if values is None:
        levels = [meaning(value) for value in column.values]
        for level in levels:
            if isinstance(level, str) and not is_code(level, codes):
                if _GROUPED.fullmatch(level):
                    raise InputError(
                        f"Column {column.name!r} has {level!r}; save the numbers without "
                        "thousands separators."
                    )
                raise InputError(
                    f"Column {column.name!r} must hold numbers but has {level!r}; correct that "
                    f"cell, or mark it as missing with {option('missing', level)}."
                )
        values = np.array([np.nan if isinstance(x, str | None) else x for x in levels], float)
    values[np.isin(values, [code for code in codes if isinstance(code, int | float)])] = np.nan
    if np.isinf(values).any():
        raise InputError(f"Column {column.name!r} has an infinite value; correct that cell.")
    return values.take(column.codes)


def _refuse_thousands(column: Column, separator: str) -> None:
    """1,250 is a thousand and a quarter, or one and a quarter, unless other cells tell."""
    texts = [value.strip() for value in column.values if isinstance(value, str)]
    marked = [text for text in texts if separator in text]
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}({re.escape(separator)}\d{{3}})+")
    if marked and len(marked) < len(texts) and all(map(grouped.fullmatch, marked)):
        raise InputError(
            f"In column {column.name!r}, the {separator!r} of {marked[0]!r} could mark thousands "
            "or decimals; save the numbers without thousands separators."
        )
