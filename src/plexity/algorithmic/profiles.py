"""Lempel-Ziv complexity of many channels and windows at once."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plexity.algorithmic.phrases import normalised, phrase_counts
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.cells import meaning, numbers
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
    plain = isinstance(data, np.ndarray) and data.dtype.kind in "biuf" and data.ndim in (1, 2)
    if plain and data.size:
        channels = {str(at): own for at, own in enumerate(data.reshape(len(data), -1).T)}
        notes: tuple[str, ...] = ()
    else:
        table = Table.of(list(data) if isinstance(data, str) else data)
        channels, notes = {own.name: cells_of(own) for own in table.columns}, table.notes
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


def cells_of(column: Column) -> Any:
    """A column's numbers or, if most cells are not numbers, its labels."""
    levels = [meaning(value) for value in column.values[:1000]]
    if sum(isinstance(level, str) for level in levels) <= len(levels) / 2:
        cells = numbers(column)
        gaps = np.isnan(cells)
    else:
        labels = np.array([meaning(value) for value in column.values], dtype=object)
        cells, gaps = (
            labels.astype(str)[column.codes],
            np.equal(labels, np.array(None))[column.codes],
        )
    if gaps.any():
        raise InputError(
            f"Column {column.name!r} is empty in data row {gaps.argmax() + 1}; fill or drop it."
        )
    return cells
