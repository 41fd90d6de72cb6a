"""The patterns of a ring of variables as integers, and their classes under rotation."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Integers, kernel

Sizes = NDArray[np.uint8]

MOST_BITS = 62


class Packing:
    """A field of bits for each variable, the first highest, so that codes sort as cells do."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self.widths = np.array([(levels - 1).bit_length() for levels in shape], dtype=np.int64)
        # Twice round the ring, so that a window that wraps is still a difference of two.
        self.starts = np.concatenate([[0], self.widths, self.widths]).cumsum()
        self.bits = int(self.starts[len(shape)])
        self._plain = 1 << self.bits == math.prod(shape)

    def codes(self, cells: Integers) -> Integers:
        """The codes of places in the flat table."""
        return cells if self._plain else _rebase(cells, np.array(self.shape), 1 << self.widths)

    def cells(self, codes: Integers) -> Integers:
        return codes if self._plain else _rebase(codes, 1 << self.widths, np.array(self.shape))

    def window_bits(self, order: int) -> Integers:
        """The width of the window of `order` variables that starts at each variable."""
        count = len(self.shape)
        bits: Integers = self.starts[order : order + count] - self.starts[:count]
        return bits


def necklace_count(levels: int, length: int) -> int:
    return sum(levels ** math.gcd(turn, length) for turn in range(length)) // length


@lru_cache(maxsize=2)
def necklaces(levels: int, length: int) -> tuple[Integers, Sizes]:
    """The least code of each class of rotations, in increasing order, and the class's size."""
    count = necklace_count(levels, length)
    codes, sizes = np.empty(count, dtype=np.int64), np.empty(count, dtype=np.uint8)
    _list_necklaces(levels, (levels - 1).bit_length(), length, codes, sizes)
    return codes, sizes


@kernel
def _rebase(numbers: Integers, old: Integers, new: Integers) -> Integers:
    rebased = np.zeros_like(numbers)
    for i in range(numbers.size):
        rest, unit = numbers[i], 1
        for axis in range(old.size - 1, -1, -1):
            rest, digit = divmod(rest, old[axis])
            rebased[i] += digit * unit
            unit *= new[axis]
    return rebased


@kernel
def _list_necklaces(levels: int, width: int, length: int, codes: Integers, sizes: Sizes) -> None:
    """Fredricksen, Kessler and Maiorana: raise the last digit that can rise, and repeat the
    digits up to it. That is a necklace if it repeats a whole number of times."""
    code, period, found = 0, 1, 0
    while True:
        if length % period == 0:
            codes[found], sizes[found] = code, period
            found += 1
            if found == codes.size:
                return
        period = length
        while code & ((1 << width) - 1) == levels - 1:
            code >>= width
            period -= 1
        code = (code + 1) << (length - period) * width
        filled = period
        while filled < length:
            code |= code >> filled * width
            filled *= 2
