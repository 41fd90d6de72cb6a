"""Counting truth tables in bounded memory.

Until half of the room is taken, every rule is kept, and those go on being counted exactly: any rule
that is at all common is among them. Of the later ones, a share chosen by their hash is kept, also
with exact counts, and that share halves whenever the room is full.
"""

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, kernel
from plexity.learning.rules import Tables

_ROOM, _CACHED = 1 << 28, 1 << 15
_MIXER = -0x61C8864680B583EB


class Counter:
    def __init__(self, words: int, most: int) -> None:
        """For up to `most` tables of so many words."""
        room = min(most, _ROOM // (8 * words + 24))
        self._rows = np.empty((room, words + 1), np.int64)
        self._slots = np.zeros(1 << (3 * room // 2).bit_length(), np.uint32)
        self._used = self._halvings = self._total = 0

    def add(self, tables: Tables) -> None:
        pending, first = tables.view(np.int64), len(self._rows) // 2
        self._total += len(tables)
        while True:
            taken, self._used = _add(pending, self._rows, self._slots, self._used, self._halvings)
            if not len(pending := pending[taken:]):
                return
            self._halvings += 1
            self._used = _thin(self._rows, self._slots, first, self._halvings)

    def result(self) -> tuple[Tables, Integers, Floats | None]:
        """The rules, their counts and, if some were dropped, how many rules each stands for."""
        rows = self._rows[: self._used]
        counts, first, weights = rows[:, -1], len(self._rows) // 2, None
        if self._halvings:
            weights = np.ones(len(rows))
            weights[first:] = (self._total - counts[:first].sum()) / counts[first:].sum()
        return rows[:, :-1].view(np.uint64), counts, weights


@kernel
def _hash(rows: Integers, at: int, words: int) -> int:
    mixed = 1
    for word in range(words):
        mixed = (mixed ^ rows[at, word]) * _MIXER
        mixed ^= mixed >> 32 & 0xFFFFFFFF
    mixed *= _MIXER
    return mixed ^ mixed >> 29 & 0x7FFFFFFFF


@kernel
def _add(
    tables: Integers, rows: Integers, slots: NDArray[np.uint32], used: int, halvings: int
) -> tuple[int, int]:
    """Returns how many tables were taken before the room was full, and the rows in use. A slot
    holds a row's number from 1, under eight bits of its hash."""
    words, mask = tables.shape[1], len(slots) - 1
    hashes = np.empty(256, np.int64)
    for start in range(0, len(tables), len(hashes)):
        count = min(len(hashes), len(tables) - start)
        for at in range(count):
            hashes[at] = _hash(tables, start + at, words)
        # Reading the slots ahead, with no branch on them, lets their cache misses overlap.
        ahead = 0
        for at in range(count):
            ahead |= slots[hashes[at] & mask]
        for at in range(count * (used > _CACHED)):  # And likewise their rows.
            slot = slots[hashes[at] & mask]
            likely = slot >> 24 == hashes[at] >> 24 & 0xFF
            ahead |= rows[max((slot & 0xFFFFFF) - 1, 0) * likely, words] & 1
        hashes[0] += ahead >> 32
        for at in range(count):
            place, tag = hashes[at] & mask, hashes[at] >> 24 & 0xFF
            while slots[place]:
                row, differs = (slots[place] & 0xFFFFFF) - 1, slots[place] >> 24 != tag
                for word in range(0 if differs else words):
                    differs |= rows[row, word] != tables[start + at, word]
                if not differs:
                    rows[row, words] += 1
                    break
                place = (place + 1) & mask
            else:
                if hashes[at] >> 32 & (1 << halvings) - 1:
                    continue
                if used == len(rows):
                    return start + at, used
                for word in range(words):
                    rows[used, word] = tables[start + at, word]
                rows[used, words], used = 1, used + 1
                slots[place] = tag << 24 | used
    return len(tables), used


@kernel
def _thin(rows: Integers, slots: NDArray[np.uint32], first: int, halvings: int) -> int:
    slots[:], used, mask = 0, 0, len(slots) - 1
    hashes = np.empty(256, np.int64)
    for start in range(0, len(rows), len(hashes)):
        kept = ahead = 0
        for row in range(start, min(start + len(hashes), len(rows))):
            hashes[kept] = _hash(rows, row, rows.shape[1] - 1)
            for word in range(rows.shape[1]):
                rows[used + kept, word] = rows[row, word]
            kept += row < first or not hashes[kept] >> 32 & (1 << halvings) - 1
        for at in range(kept):
            ahead |= slots[hashes[at] & mask]
        for at in range(kept + (ahead >> 32)):
            place, used = hashes[at] & mask, used + 1
            while slots[place]:
                place = (place + 1) & mask
            slots[place] = (hashes[at] >> 24 & 0xFF) << 24 | used
    return used
