"""The cells of a ring that its windows' marginals leave free, and the words that they hold.

Two exact rules peel cells away. A word that only empty cells hold keeps them empty, and a word
that only one cell holds fixes it at its observed probability. Either stays true of longer
windows, so each order starts from the cells that the last one left.
"""

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Flags, Floats, Integers, kernel
from plexity.maxent.windows import Held, Windows

_SEEN, _SHARED, _OCCUPIED = 1, 2, 4
_FREE = _SHARED | _OCCUPIED


class FreeCells:
    """The cells at some `places` of a table, as observed and as fitted."""

    def __init__(
        self,
        windows: Windows,
        places: Integers,
        codes: Integers,
        observed: Floats,
        logs: Floats,
        log_sizes: Floats,
    ) -> None:
        self._packing, self.order = windows.packing, windows.order
        self.places, self.codes = places, codes
        self.observed, self.logs, self.log_sizes = observed, logs, log_sizes
        self.held, self.words = windows.held(codes), windows.marginals.size
        self.prefixes = np.zeros(0, dtype=np.int64)

    def lengthen(self) -> None:
        """Add a variable to every window, and peel."""
        packing, windows = self._packing, self.held.shape[1]
        added = (np.arange(windows) + self.order) % windows
        shifts, masks = packing.bits - packing.starts[added + 1], (1 << packing.widths[added]) - 1
        width = int(packing.widths.max())
        _append(self.held, self.codes, shifts, masks, width)
        kept, marks = _peel(self.held, self.observed > 0, self.words << width)
        used = np.flatnonzero(marks)
        numbers = np.empty(marks.size, dtype=np.uint32)
        numbers[used] = np.arange(used.size)
        _renumber(self.held, kept, numbers)
        self.order, self.words, self.prefixes = self.order + 1, used.size, used >> width
        if kept.size < self.codes.size:
            self.held, self.places = self.held[: kept.size], self.places[kept]
            self.codes, self.observed = self.codes[kept], self.observed[kept]
            self.logs, self.log_sizes = self.logs[kept], self.log_sizes[kept]


@kernel
def _append(held: Held, codes: Integers, shifts: Integers, masks: Integers, width: int) -> None:
    for cell in range(len(held)):
        for place in range(held.shape[1]):
            level = codes[cell] >> shifts[place] & masks[place]
            held[cell, place] = np.int64(held[cell, place]) << width | level


@kernel
def _peel(held: Held, occupied: Flags, words: int) -> tuple[Integers, NDArray[np.uint8]]:
    """The cells that stay free, and a mark on each word that they hold."""
    kept, count = np.arange(len(held)), len(held)
    marks = np.empty(words, dtype=np.uint8)
    while True:
        marks[:] = 0
        for cell in kept[:count]:
            # A cell can hold a word twice, so it looks for others before it leaves its own mark.
            for place in range(held.shape[1]):
                marks[held[cell, place]] |= (marks[held[cell, place]] & _SEEN) * _SHARED
            for place in range(held.shape[1]):
                marks[held[cell, place]] |= _SEEN | _OCCUPIED * occupied[cell]
        before, count = count, 0
        for cell in kept[:before]:
            common = _FREE
            for place in range(held.shape[1]):
                common &= marks[held[cell, place]]
            kept[count] = cell
            count += common == _FREE
        if count == before:
            return kept[:count], marks


@kernel
def _renumber(held: Held, kept: Integers, numbers: Held) -> None:
    for row in range(kept.size):
        for place in range(held.shape[1]):
            held[row, place] = numbers[held[kept[row], place]]
