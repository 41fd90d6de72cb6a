"""Binary rows, eight variables to a byte, and their products with dense matrices.

A byte selects one of 256 ready sums, so a product costs an eighth of the plain one, and less
where most bytes are zero.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, in_threads, kernel

Packed = NDArray[np.uint8]
Singles = NDArray[np.float32]

_Result = TypeVar("_Result")

# Fixed numbers, so that sums round alike on any number of cores.
_CHUNK_BYTES, _PART_ROWS, _MOST_PARTS = 1 << 13, 1 << 17, 8


def pack(columns: Sequence[NDArray[Any]]) -> Packed:
    rows = np.zeros((len(columns[0]), -(-len(columns) // 8)), dtype=np.uint8)
    for at, codes in enumerate(columns):
        rows[:, at // 8] |= codes.astype(np.uint8) << at % 8
    return rows


def unpack(rows: Packed) -> Singles:
    """One column for each bit, those that pad the last byte included."""
    bits = np.unpackbits(rows.ravel(), bitorder="little")
    return bits.reshape(len(rows), 8 * rows.shape[1]).astype(np.float32)


def column(rows: Packed, at: int) -> NDArray[np.uint8]:
    return np.asarray(rows[:, at // 8] >> int(at % 8) & 1, dtype=np.uint8)


def active(rows: Packed) -> Integers:
    """The number of ones in each row."""
    counts: Integers = np.einsum("rb->r", np.bitwise_count(rows), dtype=np.int64)
    return counts


BYTES = unpack(np.arange(256, dtype=np.uint8)[:, None])


def multiplier(matrix: Floats) -> Callable[[Packed], Singles]:
    """The function that gives `rows @ matrix`."""
    table = BYTES @ matrix.astype(np.float32).reshape(-1, 8, matrix.shape[1])
    return lambda rows: _gather(rows, table)


class Products:
    """A running sum of `rows.T @ values`, where the values have a column for each bit."""

    def __init__(self, rows: Packed) -> None:
        self._table = np.zeros((rows.shape[1], 256, 8 * rows.shape[1]), dtype=np.float32)

    def add(self, rows: Packed, values: Singles) -> None:
        _scatter(rows, values, self._table)

    def total(self) -> Floats:
        return np.vstack(list(BYTES.T @ self._table), dtype=np.float64)


def in_parts(function: Callable[[Iterator[slice]], _Result], rows: Packed) -> list[_Result]:
    """`function` of each part of the rows, given as chunks that fit the cache, on all cores."""
    step = max(1, _CHUNK_BYTES // rows.shape[1])
    count = min(2 * (1 + len(rows) // _PART_ROWS), _MOST_PARTS) if len(rows) > 8 * step else 1
    starts = np.array_split(np.arange(0, len(rows), step), count)
    parts = [(slice(start, start + step) for start in part) for part in starts]
    return in_threads(function, parts)


@kernel
def _gather(rows: Packed, table: Singles) -> Singles:
    sums = np.zeros((len(rows), table.shape[2]), dtype=np.float32)
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            byte = rows[row, place]
            if byte:
                for at in range(table.shape[2]):
                    sums[row, at] += table[place, byte, at]
    return sums


@kernel
def _scatter(rows: Packed, values: Singles, table: Singles) -> None:
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            byte = rows[row, place]
            if byte:
                for at in range(table.shape[2]):
                    table[place, byte, at] += values[row, at]
