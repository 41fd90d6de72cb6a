"""The two geometries, each given by the eight cells around a cell, and connected clusters on them.

The staggered grid, whose odd rows sit half a cell to the right, is the square one turned by 45
degrees. So the theory is the same, but one array read both ways gives different numbers.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError
from plexity.core.kernels import Flags, Integers, kernel

Lattice = Literal["square", "staggered"]
Labels = NDArray[np.int32]

_SQUARE = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]
_RINGS = {
    "square": [_SQUARE, _SQUARE],
    "staggered": [
        [(-1, odd), (0, 1), (1, odd), (2, 0), (1, odd - 1), (0, -1), (-1, odd - 1), (-2, 0)]
        for odd in (0, 1)
    ],
}


def ring(lattice: str, rows: int = 0, *, wrap: bool = False) -> Integers:
    """The offsets of a cell's neighbours, clockwise, for even and for odd rows.

    Even places hold the nearest neighbours, and odd ones the next-nearest. Places 2 and 4 reach
    each bond once, and 1 and 3 each next-nearest pair.
    """
    if lattice not in _RINGS:
        raise InputError(f"The lattice must be 'square' or 'staggered', not {lattice!r}.")
    if lattice == "staggered" and wrap and rows % 2:
        raise InputError(f"A staggered grid of {rows} rows cannot wrap; give it an even number.")
    return np.array(_RINGS[lattice], dtype=np.int64)


def beside(cells: Flags, offsets: Integers, place: int, *, wrap: bool) -> Flags:
    """The state of each cell's neighbour at a place of the ring; beyond an open edge, false."""
    padded, (rows, columns) = np.pad(cells, 2, "wrap" if wrap else "constant"), cells.shape
    found = np.empty_like(cells)
    for odd, (down, across) in enumerate(offsets[:, place] + 2):
        found[odd::2] = padded[down + odd : down + rows : 2, across : across + columns]
    return found


@kernel
def _root(parents: Labels, cell: int) -> int:
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@kernel
def clusters(first: Flags, second: Flags, offsets: Integers) -> Labels:
    """The least cell of each cell's cluster, given who is joined to places 2 and 4 of its ring."""
    rows, columns = first.shape
    parents = np.arange(first.size).astype(np.int32)
    for row in range(rows):
        for place, joined in ((2, first), (4, second)):
            down, across = offsets[row & 1, place]
            start = (row + down) % rows * columns
            for column in range(columns):
                if joined[row, column]:
                    other = column + across
                    other += columns * ((other < 0) - (other == columns))
                    one, two = _root(parents, row * columns + column), _root(parents, start + other)
                    parents[max(one, two)] = min(one, two)
    for cell in range(parents.size):
        parents[cell] = parents[parents[cell]]
    return parents.reshape(rows, columns)
