"""Lempel-Ziv complexity of many channels and windows at once."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plexity.algorithmic.phrases import normalised, phrase_counts
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.cells import meaning, numbers, plain_numbers
from plexity.core.errors import InputError, check_whole, option
from plexity.core.kernels import Floats, Integers, in_threads
from plexity.core.results import plain_fields
from plexity.core.table import Column, Table
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_BATCH = 1 << 16


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Result):
    """Arrays have a row for each window, and a column for each channel."""

    channels: tuple[str, ...]
    symbols: tuple[int, ...]
    cuts: tuple[tuple[float, ...], ...]
    """Where each channel that is a signal was cut into symbols."""
    window: int
    starts: Integers
    lempel_ziv: Integers
    normalised: Floats
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.lempel_ziv_profile/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        """One row for each window of each channel."""
        from pandas import DataFrame

        return DataFrame(
            {
                "channel": np.repeat(np.array(self.channels, dtype=object), len(self.starts)),
                "start": np.tile(self.starts, len(self.channels)),
                "lempel_ziv": self.lempel_ziv.T.ravel(),
                "normalised": self.normalised.T.ravel(),
            }
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.algorithmic.plot import plot_profile

        return plot_profile(self, ax)

    def report(self) -> Report:
        from plexity.algorithmic.report import report_profile

        return report_profile(self)


def lempel_ziv_profile(
    data: Any,
    *,
    window: int | None = None,
    step: int | None = None,
    alphabet: Alphabet = None,
    levels: int | None = None,
) -> Profile:
    """The count of phrases in each column of a table, whole or in windows `step` rows apart.

    A real-valued channel is cut once, at its own median or into `levels` equally full levels.
    """
    check_whole("window", window, 2)
    check_whole("step", step, 1)
    channels, notes = _channels(data)
    strings = in_threads(lambda own: symbolise(own, alphabet, levels), list(channels.values()))
    length = len(strings[0].codes)
    if (window := window or length) > length or length < 2:
        raise InputError(
            f"There are only {length:,} rows; give a longer series, with one channel in each "
            f"column, or a shorter {option('window', max(length // 2, 2))}."
        )
    starts = np.arange(0, length - window + 1, step or window)
    parts = np.array_split(starts, min(len(starts), 1 + len(starts) * window // _BATCH))

    def count(job: tuple[Symbols, Integers]) -> Integers:
        return phrase_counts(sliding_window_view(job[0].codes, window)[job[1]], job[0].size)

    found = in_threads(count, [(string, part) for string in strings for part in parts])
    counts, sizes = np.concatenate(found).reshape(len(strings), -1).T, [own.size for own in strings]
    return Profile(
        tuple(channels),
        tuple(sizes),
        tuple(own.cuts for own in strings),
        window,
        starts,
        counts,
        normalised(counts, window, np.array(sizes)),
        notes,
    )


def _channels(data: Any) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Each by its name, and the notes on reading them."""
    if isinstance(data, str | bytes):
        return {"0": data}, ()
    if isinstance(data, np.ndarray) and data.dtype.kind in "biufU" and data.ndim in (1, 2):
        columns = data.T if data.ndim == 2 and data.size else [data.ravel()]
        return {str(at): own for at, own in enumerate(columns)}, ()
    table = Table.of(data)
    return {own.name: cells_of(own) for own in table.columns}, table.notes


def cells_of(column: Column) -> Any:
    """A column's numbers or, if most cells are not numbers, its labels."""
    plain = plain_numbers(column) is not None
    levels = [] if plain else [meaning(value) for value in column.values]
    if not (words := [level for level in levels if isinstance(level, str)]):
        cells = numbers(column)
        gaps = np.isnan(cells)
    elif len(words) > len(levels) / 2:
        _check_case(column.name, {word for word in words if len(word) > 1})
        cells = np.array(list(map(str, levels)))[column.codes]
        gaps = np.array([level is None for level in levels])[column.codes]
    else:
        raise InputError(
            f"Column {column.name!r} has {words[0]!r} among its numbers; give plain numbers, "
            "without units or thousands separators."
        )
    if gaps.any():
        raise InputError(
            f"Column {column.name!r} is empty in data row {gaps.argmax() + 1}; fill or drop it."
        )
    return cells


def _check_case(name: str, words: set[str]) -> None:
    spellings: dict[str, str] = {}
    for word in sorted(words):
        if (other := spellings.setdefault(word.casefold(), word)) != word:
            raise InputError(
                f"Column {name!r} has {other!r} and {word!r}, which differ only in case; spell "
                "them alike, or rename one."
            )
