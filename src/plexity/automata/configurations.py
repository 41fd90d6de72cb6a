"""The configurations of a lattice, one by one or as necklaces, and a rule's step on them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plexity.automata.lattice import Lattice
from plexity.automata.orbits import Nodes
from plexity.automata.rules import Rule
from plexity.core.kernels import Floats, Integers, blockwise, kernel
from plexity.maxent.packing import Packing, Sizes, necklace_count, necklaces

_BATCH = 512


@dataclass(frozen=True)
class Configurations:
    """If they are `tied`, the rotations of a ring count as one, and masses are their totals."""

    lattice: Lattice
    states: int
    tied: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.states,) * self.lattice.size

    @property
    def count(self) -> int:
        cells = self.lattice.size
        return necklace_count(self.states, cells) if self.tied else int(self.states**cells)

    @property
    def width(self) -> int:
        """The bits of a code that hold one cell."""
        return (self.states - 1).bit_length()

    def listed(self) -> tuple[Integers, Sizes]:
        """The codes in increasing order, and how many configurations each stands for."""
        if self.tied:
            return necklaces(self.states, self.lattice.size)
        return Packing(self.shape).codes(np.arange(self.count)), np.ones(self.count, dtype=np.uint8)

    def successors(self, rule: Rule) -> Nodes:
        """Where the rule takes each, without noise."""
        shifts = (self.lattice.size - 1 - self.lattice.neighbours(rule.offsets)) * self.width
        codes = self.listed()[0]
        return self._places(
            codes, lambda block: _images(block, rule.table, shifts, self.states, self.width)
        )

    def table(self, masses: Floats) -> Floats:
        """The probability of every configuration, with one axis for each cell."""
        spread = (masses / self.listed()[1])[self._classes] if self.tied else masses
        return spread.reshape(self.shape)

    def masses(self, table: Floats) -> Floats:
        if not self.tied:
            return table.ravel()
        codes, sizes = self.listed()
        masses: Floats = table.ravel()[Packing(self.shape).cells(codes)] * sizes
        return masses

    @cached_property
    def _classes(self) -> Nodes:
        every = Configurations(self.lattice, self.states, tied=False)
        return self._places(every.listed()[0], np.copy)

    def _places(self, sources: Integers, image: Callable[[Integers], Integers]) -> Nodes:
        codes = self.listed()[0] if self.tied else sources
        coarse = max(0, int(codes[-1]).bit_length() - codes.size.bit_length())
        index, places = _index(codes, coarse), np.empty(sources.size, dtype=np.int32)

        def place(block: Integers, out: Nodes) -> None:
            images = image(block)
            if self.tied:
                _least_rotations(images, self.width, self.lattice.size * self.width)
            _find(images, codes, index, coarse, out)

        blockwise(place, sources, places)
        return places


@kernel
def _images(
    codes: Integers, table: NDArray[np.uint8], shifts: Integers, states: int, width: int
) -> Integers:
    images, seen = np.zeros_like(codes), np.empty(_BATCH, dtype=np.int64)
    for start in range(0, codes.size, _BATCH):
        old, new = codes[start : start + _BATCH], images[start : start + _BATCH]
        for cell in range(len(shifts)):
            seen[:] = 0
            for shift in shifts[cell]:
                for i in range(old.size):
                    seen[i] = seen[i] * states + (old[i] >> shift & (1 << width) - 1)
            for i in range(old.size):
                new[i] = new[i] << width | table[np.uint64(seen[i])]
    return images


@kernel
def _least_rotations(codes: Integers, width: int, bits: int) -> None:
    for start in range(0, codes.size, _BATCH):
        least = codes[start : start + _BATCH]
        given = least.copy()
        for turn in range(width, bits, width):
            for i in range(given.size):
                turned = (given[i] << turn | given[i] >> (bits - turn)) & ((1 << bits) - 1)
                least[i] = min(least[i], turned)


@kernel
def _index(codes: Integers, coarse: int) -> Nodes:
    """How many codes lie below each multiple of 2 ** coarse."""
    index = np.zeros((codes[-1] >> coarse) + 2, dtype=np.int32)
    for code in codes:
        index[(code >> coarse) + 1] += 1
    for at in range(1, index.size):
        index[at] += index[at - 1]
    return index


@kernel
def _find(wanted: Integers, codes: Integers, index: Nodes, coarse: int, out: Nodes) -> None:
    for i in range(wanted.size):
        low = index[wanted[i] >> coarse]
        count = index[(wanted[i] >> coarse) + 1] - low
        while count > 1:
            half = count >> 1
            low += half * (codes[low + half] <= wanted[i])
            count -= half
        out[i] = low
