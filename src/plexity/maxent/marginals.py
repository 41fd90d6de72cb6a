"""Families of marginals: all subsets of a size, the connected subsets of a graph, or a list.

A subset of variables is a bit mask, with bit i for axis i. A family is held as its faces: the
subsets whose marginals it fixes, with every subset of those. Variables with one level carry no
information, so they have no axis here.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from plexity.core.kernels import Integers, kernel


class Line(NamedTuple):
    """Windows of `order` neighbours among the variables as they stand, constant ones included."""

    shape: tuple[int, ...]
    order: int
    closed: bool


@dataclass(frozen=True, eq=False)
class Family:
    """The faces of a family of marginals, on a table whose axes all have two levels or more."""

    shape: tuple[int, ...]
    faces: Integers
    line: Line | None = None
    """Set where the marginals are the windows of a ring or a chain."""

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def axes(self) -> int:
        """The variables that are in some marginal, as a bit mask."""
        return int(np.bitwise_or.reduce(self.faces))

    @cached_property
    def order(self) -> int:
        """The number of variables in the largest marginal."""
        return int(np.bitwise_count(self.faces).max())

    @cached_property
    def parameters(self) -> int:
        """The dimension of the model, with its normalising constant."""
        return _parameters(self.faces, np.array(self.shape, dtype=np.int64))

    def __or__(self, other: "Family") -> "Family":
        return Family(self.shape, np.union1d(self.faces, other.faces))

    @cached_property
    def leading_first(self) -> Integers:
        """The faces with axis 0 as their highest bit, sorted: a split on it leaves two ranges."""
        mirrored = np.zeros_like(self.faces)
        for axis in range(len(self.shape)):
            mirrored = mirrored << 1 | self.faces >> axis & 1
        return np.sort(mirrored)

    @cached_property
    def even(self) -> bool:
        """Whether the faces are all the subsets up to some size."""
        sizes = range(self.order + 1)
        return self.faces.size == sum(math.comb(len(self.shape), size) for size in sizes)

    @property
    def saturated(self) -> bool:
        """Whether the marginals are the whole table."""
        return self.faces.size == 1 << len(self.shape)


def listed(shape: Sequence[int], subsets: Iterable[Iterable[int]]) -> Family:
    """The family of the given marginals, each a collection of positions in `shape`."""
    bits = _bits(shape)
    masks = [sum({bits[position] for position in subset}) for subset in subsets]
    return _closure(shape, np.array([0, *masks], dtype=np.int64))


def all_subsets(shape: Sequence[int]) -> Iterator[Family]:
    """The families of all subsets of 1, 2, ... variables."""
    varying = _varying(shape)
    bits = 1 << np.arange(len(varying))
    faces = largest = np.zeros(1, dtype=np.int64)
    for _ in shape:
        largest = (largest[:, None] | bits)[largest[:, None] < bits]
        faces = np.concatenate([faces, largest])
        yield Family(varying, faces)


def connected_subsets(shape: Sequence[int], edges: Iterable[tuple[int, int]]) -> Iterator[Family]:
    """The families of the connected subsets of at most 1, 2, ... variables of a graph."""
    # A variable with one level still joins its neighbours, so it keeps its bit while we grow.
    neighbours = [0] * len(shape)
    for first, second in edges:
        neighbours[first] |= 1 << second
        neighbours[second] |= 1 << first
    count = len(shape)
    around = [1 << (at - 1) % count | 1 << (at + 1) % count for at in range(count)]
    along = [(5 << at >> 1) & (1 << count) - 1 for at in range(count)]
    largest = 1 << np.arange(count)
    family = listed(shape, [])
    for order in range(1, count + 1):
        masks = sum((largest >> position & 1) * bit for position, bit in enumerate(_bits(shape)))
        family = _closure(shape, np.append(family.faces, masks))
        line = Line(tuple(shape), order, closed=neighbours != along)
        yield replace(family, line=line if neighbours in (around, along) and order > 1 else None)
        grown = [
            largest[(largest & beside != 0) & (largest >> position & 1 == 0)] | 1 << position
            for position, beside in enumerate(neighbours)
        ]
        largest = np.unique(np.concatenate(grown))


@kernel
def _parameters(faces: Integers, levels: Integers) -> int:
    total = 0
    for face in faces:
        size = 1
        for axis in range(levels.size):
            size *= 1 + (face >> axis & 1) * (levels[axis] - 2)
        total += size
    return total


def _varying(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(levels for levels in shape if levels > 1)


def _bits(shape: Sequence[int]) -> list[int]:
    """The bit of each variable, or 0 for one that never varies."""
    return [(levels > 1) << len(_varying(shape[:at])) for at, levels in enumerate(shape)]


def _closure(shape: Sequence[int], masks: Integers) -> Family:
    varying = _varying(shape)
    faces = masks
    for axis in range(max(1, len(varying))):
        faces = np.sort(np.append(faces, faces & ~(1 << axis)))  # Quicker than numpy's union.
        faces = faces[np.append(True, np.diff(faces) > 0)]
    return Family(varying, faces)
