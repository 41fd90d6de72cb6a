"""A table as it was given, whether array, frame or file: named columns of uninterpreted cells."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, listing

# A column's name, or its position from 0.
Key = str | int


@dataclass(frozen=True, eq=False)
class Column:
    """Cell i is `values[codes[i]]`, so that a value that repeats is interpreted only once."""

    name: str
    values: NDArray[Any]
    codes: NDArray[np.integer]

    @classmethod
    def of(cls, name: str, cells: Any) -> "Column":
        """The column of an array, a list, or a pandas or polars series."""
        if isinstance(cells, Column):
            return cells
        if hasattr(cells, "factorize"):
            codes, values = cells.factorize()
            values = np.asarray(values)
            if (codes < 0).any():  # Missing cells have the code -1.
                values = np.append(values.astype(object), [None])
            return cls(name, values, codes % max(len(values), 1))
        cells = np.array(cells, dtype=object) if isinstance(cells, list) else unmasked(cells)
        if cells.ndim != 1:
            raise InputError(f"Column {name!r} must be a flat list, with one value for each row.")
        if cells.dtype.kind in "mM":  # As Python's objects, nanoseconds would be bare numbers.
            return cls(name, *np.unique(cells, return_inverse=True))
        if cells.dtype.kind in "biuf" and cells.size:
            return cls(name, *_numeric(np.ascontiguousarray(cells)))
        if cells.dtype == object and cells.size and not isinstance(cells[0], Hashable):
            cells = np.array(list(map(str, cells)), dtype=object)
        try:
            places: dict[object, int] = defaultdict(count().__next__)
            codes = np.fromiter(map(places.__getitem__, cells.tolist()), np.intp, len(cells))
        except TypeError:
            raise InputError(
                f"Column {name!r} holds lists; give each cell one number or label."
            ) from None
        return cls(name, np.fromiter(places, dtype=object), codes)

    def tally(self) -> NDArray[np.intp]:
        """How many cells hold each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    def take(self, rows: NDArray[Any] | slice) -> "Column":
        """The column of some rows, with only the values that they hold."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
        return Column(self.name, self.values[used], renumbered.take(codes))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, and notes on what was passed over in reading them."""

    columns: Sequence[Column]
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError("The table has no rows of data; give one row for each observation.")
        if any(len(column.codes) != len(self) for column in self.columns):
            raise InputError("The columns differ in length; give each one value for every row.")
        if repeats := [name for name, times in Counter(self.names).items() if times > 1]:
            raise InputError(f"More than one column is named {repeats[0]!r}; rename one of them.")

    def __len__(self) -> int:
        return len(self.columns[0].codes)

    def __getitem__(self, key: Key) -> Column:
        return self.columns[position(self.names, key)]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @classmethod
    def of(cls, data: Any) -> "Table":
        """The table of a 2-D array, a list of rows, a dict of columns, or a data frame."""
        if isinstance(data, Table):
            return data
        if getattr(data, "ndim", 2) == 1 and hasattr(data, "reset_index"):
            # A pandas series: the counts of the patterns in its index, or one lone column.
            data = (
                data.reset_index(name=data.name or "count")
                if data.index.nlevels > 1
                else data.to_frame()
            )
        if hasattr(data, "get_columns"):
            pairs = [(series.name, series) for series in data.get_columns()]
        elif hasattr(data, "items"):
            pairs = list(data.items())
        elif getattr(getattr(data, "dtype", None), "names", None):
            pairs = [(name, data[name]) for name in data.dtype.names]
        else:
            pairs = list(enumerate(_rows(data).T))
        return cls([Column.of(tidy(str(name)), cells) for name, cells in pairs])


def tidy(text: str) -> str:
    """Text without the differences that the eye cannot see: padding, Unicode form, NULs."""
    visible = text.translate(dict.fromkeys((0, 0x200B, 0xFEFF)))
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def unmasked(cells: Any) -> NDArray[Any]:
    """A plain array, with None, or NaT, for any cell that was masked."""
    if hasattr(cells, "mask") and np.ma.is_masked(cells):
        if cells.dtype.kind in "mM":
            return np.asarray(cells.filled(cells.dtype.type("NaT")))
        return np.where(cells.mask, np.array(None), cells.data)
    return np.asarray(cells)


def position(names: Sequence[str], key: Key) -> int:
    """Where a column stands: by its name, else by that in any case, else by its position."""
    wanted = tidy(str(key))
    if wanted in names:
        return names.index(wanted)
    matches = [at for at, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(matches) == 1:
        return matches[0]
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise InputError(f"There is no column {key!r}; choose from {listing(names, 20)}.")


def _rows(data: Any) -> NDArray[Any]:
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise InputError("The data must be a table, not a file name; read the file first.")
    if hasattr(data, "toarray"):
        data = data.toarray()
    try:
        rows = unmasked(data)
    except ValueError:
        raise InputError("The rows differ in length; give each one value per column.") from None
    if rows.dtype.kind == "U" and not isinstance(data, np.ndarray):
        rows = np.array(data, dtype=object)  # Or numbers beside labels would turn to text.
    if rows.ndim > 2:
        raise InputError(
            f"An array with {rows.ndim} axes is not a table of observations; if it holds "
            "probabilities, wrap it in plexity.Distribution."
        )
    return rows if rows.ndim == 2 else rows.reshape(-1, 1)


def _numeric(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.integer]]:
    """Values and codes of numbers. Small whole ones, the usual case, need no sorting."""
    low, high = cells.min(), cells.max()
    if float(high) - float(low) < 256 and abs(float(low)) < 2**53:
        small = cells.astype(np.int64 if cells.dtype.kind == "f" else np.uint8).astype(
            np.uint8, copy=False
        )
        small -= np.uint8(int(low) % 256)  # Both wrap around alike.
        if cells.dtype.kind != "f" or np.array_equal(np.rint(cells), cells):
            values = (int(low) + np.arange(int(high) - int(low) + 1)).astype(cells.dtype)
            if len(values) > 8 or not all(
                (small == code).any() for code in range(1, len(values) - 1)
            ):
                used = Column("", values, small).take(slice(None))
                return used.values, used.codes
            return values, small
    return np.unique(cells, return_inverse=True)
