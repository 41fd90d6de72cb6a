"""What halting runs leave on the tape: packed into keys, counted, and sorted into classes.

A key holds the cells from its lowest bit up, with 8 bits to a row in the plane. Above them stands
one bit, whose place tells the shape: at the end of a line, or in the corner beyond a rectangle.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.machines import MOST_SIDE, Family
from plexity.algorithmic.tree import HEAD, NAMED, SEEN, STEPS, TAPE, naming
from plexity.core.kernels import Floats, Integers, kernel

Rows = NDArray[Any]

# `rank` orders witnesses: by their instructions, and then by their steps.
ROW = np.dtype(
    [
        ("key", "i8"),
        ("count", "f8"),
        ("squares", "f8"),
        ("depth", "i4"),
        ("rank", "i4"),
        ("table", "i8", 3),
    ]
)
RECORDS = ("steps", "marks", "cells")
# Stands for all outputs that are too long to be listed.
OTHERS = 1

_HASH = -0x61C8864680B583EB


class Tally:
    """Outputs of up to `longest` cells (in the plane, to a side), in a hash table."""

    def __init__(self, family: Family, longest: int) -> None:
        self._family, self._longest = family, longest
        self._slots, self._used = np.zeros(1 << 12, ROW), 0
        self.records = np.zeros((len(RECORDS), 4), dtype=np.int64)
        """Each record's value, and its machine's table."""

    def add(self, nodes: Integers, fixed: int, weight: float) -> None:
        """Let each node, which has `fixed` entries set, halt with each symbol."""
        family = self._family
        weights = naming(family)[2] * weight * family.instructions ** (family.entries - fixed - 1.0)
        layout = family.symbols, family.cell_bits, family.dimensions == 2, self._longest
        while len(nodes):
            if self._used > len(self._slots) // 3:
                self._slots = _rehashed(self._slots, np.zeros(4 * len(self._slots), ROW))
            room = len(self._slots) // (2 * family.symbols)
            self._used += _add(self._slots, self.records, nodes[:room], weights, fixed, *layout)
            nodes = nodes[room:]

    def classes(self) -> Rows:
        rows = self._slots[self._slots["key"] != 0]
        rows["key"] = classes(self._family, rows["key"])[0]
        return merged(rows)


def merged(rows: Rows) -> Rows:
    """One row for each key, in order: with the summed counts, and the best witness."""
    rows = rows[np.lexsort((*rows["table"].T, rows["rank"], rows["key"]))]
    starts = np.flatnonzero(np.diff(rows["key"], prepend=0))
    best = rows[starts]
    for name, join in (("count", np.add), ("squares", np.add), ("depth", np.minimum)):
        best[name] = join.reduceat(rows[name], starts)
    return best


def keys_of(family: Family, blocks: NDArray[np.integer]) -> Integers:
    """Of a stack of strings, or of rectangles, that are within the family's limits."""
    places = np.indices(blocks.shape[1:]).reshape(blocks.ndim - 1, -1)
    strides = np.array([8, family.cell_bits][-family.dimensions :])
    cells = blocks.reshape(-1, places.shape[1]).astype(np.int64)
    return np.asarray(cells @ (1 << strides @ places) | 1 << strides @ blocks.shape[1:])


def shapes(family: Family, keys: Integers) -> tuple[Integers, Integers]:
    """The rows and the columns of each key's output."""
    top = np.searchsorted(1 << np.arange(64, dtype=np.uint64), keys.astype(np.uint64), "right") - 1
    return np.divmod(top, 8) if family.dimensions == 2 else (top * 0 + 1, top // family.cell_bits)


def classes(family: Family, keys: Integers) -> tuple[Integers, Floats]:
    """The least key among each one's reflections and renamings, and how many those are."""
    heights, widths = shapes(family, keys)
    return _classes(keys, heights, widths, family.symbols, family.cell_bits, family.dimensions == 2)


@kernel
def _renamed(key: int, height: int, width: int, bits: int) -> tuple[int, int]:
    """A key whose symbols are numbered as they first appear, and how many they are."""
    names = used = 0  # Four bits for each symbol hold its number from 1.
    for row in range(height):
        for place in range(8 * row, 8 * row + bits * width, bits):
            symbol = key >> place & (1 << bits) - 1
            new = names >> 4 * symbol & 15 == 0
            used += new
            names |= new * used << 4 * symbol
            key ^= (symbol ^ (names >> 4 * symbol & 15) - 1) << place
    return key, used


@kernel
def _classes(
    keys: Integers, heights: Integers, widths: Integers, symbols: int, bits: int, planar: bool
) -> tuple[Integers, Floats]:
    least, sizes = keys.copy(), np.empty(keys.size)
    for at, key in enumerate(keys):
        images, ties, used = 8 if planar else 2, 0, 0
        for image in range(images):
            height, width = (widths[at], heights[at]) if image & 4 else (heights[at], widths[at])
            other = 1 << (8 * height * planar + bits * width)
            for row in range(height):
                for column in range(width):
                    y = height - 1 - row if image & 2 else row
                    x = width - 1 - column if image & 1 else column
                    symbol = key >> (8 * x + y if image & 4 else 8 * y + bits * x) & (1 << bits) - 1
                    other |= symbol << (8 * row + bits * column)
            other, used = _renamed(other, height, width, bits)
            if not image or other < least[at]:
                least[at], ties = other, 0
            ties += other == least[at]
        sizes[at] = images / ties
        for name in range(used):
            sizes[at] *= symbols - name
    return least, sizes


@kernel
def _turned_back(ring: int, by: int) -> int:
    word = np.uint64(ring)
    return int(np.int64(word >> np.uint64(by & 63) | word << np.uint64(-by & 63)))


@kernel
def _set_bits(word: int) -> int:
    count = 0
    while word:
        word, count = word & (word - 1), count + 1
    return count


@kernel
def _arc(ring: int) -> tuple[int, int]:
    """Where a run of set bits begins, and how many bits are set."""
    edges = ring & ~_turned_back(ring, -1)
    return _set_bits(~edges & (edges - 1)), _set_bits(ring)


@kernel
def _box(seen: int) -> tuple[int, int, int]:
    """The corner, height and width of what has been seen of the plane."""
    columns = rows = 0
    for row in range(8):
        columns |= _turned_back(seen, 8 * row)
    left, width = _arc(columns)
    for row in range(8):
        rows |= 0xFF << 8 * row if _turned_back(seen, left + 8 * row) & 0xFF else 0
    top, height = _arc(rows)
    return left + top, height // 8, width // 8


@kernel
def _place(slots: Rows, key: int) -> int:
    at = key * _HASH >> 32 & (len(slots) - 1)
    while slots[at]["key"] != key and slots[at]["key"] != 0:
        at = (at + 1) & (len(slots) - 1)
    return at


@kernel
def _rehashed(slots: Rows, larger: Rows) -> Rows:
    for row in slots:
        if row["key"]:
            larger[_place(larger, row["key"])] = row
    return larger


@kernel
def _add(
    slots: Rows,
    records: Integers,
    nodes: Integers,
    weights: Floats,
    fixed: int,
    symbols: int,
    bits: int,
    planar: bool,
    longest: int,
) -> int:
    """Returns the number of new keys."""
    new, cell = 0, (1 << bits) - 1
    for at in range(len(nodes)):
        if planar:
            corner, height, width = _box(nodes[at, SEEN])
            top, side, cells = 8 * height + width, max(height, width), height * width
            if side > MOST_SIDE:
                continue
        else:
            corner, top = _arc(nodes[at, SEEN])
            side = cells = top >> (bits >> 1)
        head, steps = (nodes[at, HEAD] - corner) & 63, nodes[at, STEPS] + 1
        rest = _turned_back(nodes[at, TAPE], corner) & ~(cell << head)
        if steps > records[0, 0] or cells > records[1, 0]:
            marks = 1
            for place in range(0, 64, bits):
                marks += rest >> place & cell != 0
            for which, value in enumerate((steps, marks, cells)):
                if value > records[which, 0]:
                    for word in range(4):
                        records[which, word] = nodes[at, word - 1] if word else value
        rank = (fixed + 1) << 16 | steps
        for symbol in range(symbols):
            key = OTHERS if side > longest else rest | symbol << head | 1 << top
            if symbols > 2 and key != OTHERS:  # Or renamings would crowd the table.
                key = _renamed(key, 1, cells, bits)[0]
            row = slots[_place(slots, key)]
            if not row["key"]:
                row["key"], row["depth"], row["rank"], new = key, steps, rank + 1, new + 1
            row["count"] += weights[nodes[at, NAMED]]
            row["depth"] = min(row["depth"], steps)
            if rank < row["rank"]:
                row["rank"] = rank
                for word in range(3):
                    row["table"][word] = nodes[at, word]
    return new
