"""Counting the configurations of a picture, 64 cells at a time.

A cluster counts if all its cells are known and, unless the edges wrap, inside the picture.
"""

from functools import partial
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plexity.core.errors import InputError
from plexity.core.kernels import Integers, in_threads, kernel
from plexity.core.tasks import cores
from plexity.patterns.lattices import ring
from plexity.patterns.picture import Bits, Picture, packed

Triplets = Literal["all", "horizontal"]

_MOST_BANDS, _THREADED = 32, 1 << 22


def counts(picture: Picture, lattice: str, *, wrap: bool, triplets: Triplets = "all") -> Integers:
    """The count of each class of configuration, with a row for each of a few bands of rows."""
    rows, columns = picture.shape
    offsets = ring(lattice, rows, wrap=wrap)
    if triplets not in ("all", "horizontal") or (triplets, lattice) == ("horizontal", "square"):
        raise InputError("The triplets must be 'all' or, on the staggered grid, 'horizontal'.")
    known = packed(np.ones((1, columns), np.bool_)) if picture.known is None else picture.known
    found = np.zeros((min(max(rows // 8, 1), _MOST_BANDS), 1, 14), dtype=np.int64)
    count = partial(_count, picture.active, known, columns, offsets, wrap, triplets == "horizontal")
    parts = 1 if rows * columns < _THREADED else min(cores(), len(found))
    in_threads(lambda part: count(found, part, parts), list(range(parts)))
    return found[:, 0]


def window_counts(picture: Picture, lattice: str, top: int, lefts: Integers, side: int) -> Integers:
    """The counts in square windows with one top. They lie side by side, parted by no data."""
    cells = picture.cells(slice(top, top + side), slice(lefts[0], lefts[-1] + side))
    spaced = np.zeros((2, side, len(lefts), side // 64 * 64 + 64), dtype=np.bool_)
    for own, windows in zip(cells, spaced, strict=True):
        windows[..., :side] = sliding_window_view(own, side, axis=1)[:, lefts - lefts[0]]
    active, known = (packed(windows.reshape(side, -1)) for windows in spaced)
    found = np.zeros((1, len(lefts), 14), dtype=np.int64)
    _count(active, known, spaced[0, 0].size, ring(lattice), False, False, found, 0, 1)
    return found.reshape(-1, 14)


@kernel
def _ones(word: np.uint64) -> int:
    """The compiler knows this sum of bits, and makes it one instruction."""
    word = word - (word >> np.uint64(1) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + (word >> np.uint64(2) & pairs)
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(word * np.uint64(0x0101010101010101) >> np.uint64(56))


@kernel
def _shift(bits: Bits, row: int, across: int, columns: int, wrap: bool, out: Bits, at: int) -> None:
    """Write a row's bits as each column sees them at `across` from itself."""
    one, top, last, end = (
        np.uint64(1),
        np.uint64(63),
        bits.shape[1] - 1,
        np.uint64((columns - 1) & 63),
    )
    if across == 0:
        for word in range(last + 1):
            out[at, word] = bits[row, word]
    elif across > 0:
        for word in range(last):
            out[at, word] = bits[row, word] >> one | bits[row, np.uint64(word + 1)] << top
        out[at, last] = bits[row, last] >> one | (bits[row, 0] & np.uint64(wrap)) << end
    else:
        out[at, 0] = bits[row, 0] << one | bits[row, last] >> end & np.uint64(wrap)
        for word in range(last):
            out[at, np.uint64(word + 1)] = (
                bits[row, np.uint64(word + 1)] << one | bits[row, word] >> top
            )


@kernel
def _count(
    active: Bits,
    known: Bits,
    columns: int,
    offsets: Integers,
    wrap: bool,
    horizontal: bool,
    out: Integers,
    turn: int,
    turns: int,
) -> None:
    """`out` has a band of rows, a part of the columns and a class along its axes.

    Threads take the bands in `turns`.
    """
    rows, words = active.shape
    each = words // out.shape[1]
    # The ring around each cell of a row, and then the cell itself.
    on, seen = np.empty((9, words), dtype=np.uint64), np.empty((9, words), dtype=np.uint64)
    for row in range(rows):
        band = row * len(out) // rows
        if band % turns != turn:
            continue
        for place in (0, 1, 2, 3, 4, 6, 8):
            down, across = (
                (0, 0) if place == 8 else (offsets[row & 1, place, 0], offsets[row & 1, place, 1])
            )
            _shift(active, (row + down) % rows, across, columns, wrap, on, place)
            _shift(known, (row + down) % rows % len(known), across, columns, wrap, seen, place)
            if not (wrap or 0 <= row + down < rows):
                seen[place] = 0
        for part in range(out.shape[1]):
            begin, end = np.uint64(part * each), np.uint64((part + 1) * each)
            for place, first in ((8, 0), (2, 2), (4, 2), (1, 5), (3, 5)):
                total = both = neither = 0
                for word in range(begin, end):
                    valid = seen[8, word] & seen[place, word]
                    total += _ones(valid)
                    both += _ones(valid & on[8, word] & on[place, word])
                    neither += _ones(valid & ~(on[8, word] | on[place, word]))
                out[band, part, first] += both
                out[band, part, first + 1] += total - both - neither
                out[band, part, first + 1 + (place < 8)] += neither
            for place in range(2 * horizontal, 8, 2 + 2 * horizontal):
                other = (place + 2) % 8
                aaa = aab = aba = bab = abb = bbb = 0
                for word in range(begin, end):
                    valid = seen[8, word] & seen[place, word] & seen[other, word]
                    centre, rest = valid & on[8, word], valid & ~on[8, word]
                    two, one = on[place, word] & on[other, word], on[place, word] ^ on[other, word]
                    aaa, aab, bab = (
                        aaa + _ones(centre & two),
                        aab + _ones(centre & one),
                        bab + _ones(centre & ~(two | one)),
                    )
                    aba, abb, bbb = (
                        aba + _ones(rest & two),
                        abb + _ones(rest & one),
                        bbb + _ones(rest & ~(two | one)),
                    )
                for column, count in enumerate((aaa, aab, aba, bab, abb, bbb)):
                    out[band, part, 8 + column] += count
