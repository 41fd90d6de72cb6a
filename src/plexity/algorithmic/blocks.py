"""Block decomposition (Zenil and others, 2018): each distinct block's `ctm`, plus the log of how
often it occurs. What is left over at an edge is a smaller block."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from plexity.algorithmic.short import table_for
from plexity.algorithmic.symbols import Alphabet, Codes, Stack, Symbols, symbolise
from plexity.algorithmic.tables import MachineTable
from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats, Integers, blockwise, kernel

# With no more possible blocks than this, an array has a place for each.
_DENSE = 1 << 16
_USUAL_BLOCK = 12


def bdm(
    array: Any,
    *,
    states: int | None = None,
    block: int | None = None,
    alphabet: Alphabet = None,
    levels: int | None = None,
) -> float:
    """The bits of a string, or of a two-level image in squares of side `block`.

    A block that no machine printed counts as its two halves. The sum is no code length: it stops
    growing once every block has been seen.
    """
    string = symbolise(array, alphabet, levels, most_axes=2)
    return sum(part.bits() for part in _tilings(string, states, block))


def perturbation(
    array: Any,
    *,
    states: int | None = None,
    block: int | None = None,
    alphabet: Alphabet = None,
    levels: int | None = None,
) -> Floats:
    """For each cell, the change in `bdm` if it alone took another symbol; of several, the mean."""
    string = symbolise(array, alphabet, levels, most_axes=2)
    changes = np.empty(np.atleast_2d(string.codes).shape)
    for part in _tilings(string, states, block):
        changes[part.where] = part.changes()
    return changes.reshape(string.codes.shape)


def bdm_of_each(stack: Stack, states: int | None, block: int | None) -> Floats:
    return np.asarray(sum(part.bits_by_row() for part in _tilings(stack, states, block)))


def block_side(table: MachineTable, block: int | None) -> int:
    check_whole("block", block, 1)
    if block and block > table.covered:
        raise InputError(
            f"These machines cover blocks of up to {table.covered} cells a side, not {block}; "
            "choose a smaller block, or more states."
        )
    return block or min(table.covered, _USUAL_BLOCK)


@dataclass(frozen=True)
class _Tiling:
    """A region of equal blocks. A block's number has its cells as digits, the first one lowest."""

    table: MachineTable
    where: tuple[slice, ...]
    shape: tuple[int, int]
    numbers: Integers

    def bits(self) -> float:
        distinct, times, _ = self._tally()
        return float(self._costs(distinct).sum() + np.log2(times).sum())

    def bits_by_row(self) -> Floats:
        numbers, places = np.sort(self.numbers), np.arange(self.numbers.shape[1])
        first = np.diff(numbers, prepend=-1) > 0
        earlier = places - np.maximum.accumulate(places * first, axis=1)
        bits = np.log2(1 + 1 / earlier.clip(1))
        bits[first] = self._costs(numbers[first])
        return np.asarray(bits.sum(axis=1))

    def changes(self) -> Floats:
        distinct, times, place = self._tally()
        size, cells = self.table.family.symbols, self.shape[0] * self.shape[1]
        # What one more of a block adds, where there are some already; the last stands for none.
        again = np.append(np.log2(1 + 1 / times), np.nan)
        lost = np.where(times > 1, np.log2(times / (times - 1).clip(1)), self._costs(distinct))
        powers, gains = size ** np.arange(cells), np.zeros((len(distinct), cells))
        for others in _neighbours(distinct, size, powers):
            gain = again[place(others)]
            new = np.isnan(gain)
            gain[new] = self._costs(others[new])
            gains += gain
        changes = (gains / (size - 1) - lost[:, None]).reshape(-1, *self.shape)
        spread = changes[place(self.numbers)].transpose(0, 2, 1, 3)
        return np.reshape(spread, (len(spread) * self.shape[0], -1))

    def _tally(self) -> tuple[Integers, Integers, Callable[..., Any]]:
        """The distinct blocks, their counts, and what finds a block among them, or else -1."""
        if (possible := self._possible) <= _DENSE:
            counts = np.bincount(self.numbers.ravel(), minlength=possible)
            distinct, places = np.flatnonzero(counts > 0), np.full(possible, -1, np.int32)
            places[distinct] = np.arange(len(distinct))
            return distinct, counts[distinct], places.take
        distinct, times = np.unique(self.numbers, return_counts=True)

        def place(numbers: Integers) -> Integers:
            found = np.searchsorted(distinct, numbers).clip(max=len(distinct) - 1)
            return np.where(distinct[found] == numbers, found, -1)

        return distinct, times, place

    @property
    def _possible(self) -> int:
        return int(self.table.family.symbols ** (self.shape[0] * self.shape[1]))

    def _costs(self, numbers: Integers) -> Floats:
        if self._possible <= _DENSE:
            return _all_costs(self.table, self.shape, self._possible).take(numbers)
        return np.concatenate(blockwise(functools.partial(_costs, self.table, self.shape), numbers))


def _tilings(string: Symbols | Stack, states: int | None, block: int | None) -> Iterator[_Tiling]:
    table, codes = table_for(string, states), np.atleast_2d(string.codes)
    side = block_side(table, block)
    height = side if len(string.shape) == 2 else 1
    ends = [n - n % own for n, own in zip(codes.shape, (height, side), strict=True)]
    spans = [(slice(end), slice(end, None)) for end in ends]
    for where in itertools.product(*spans):
        if (region := np.ascontiguousarray(codes[where])).size:
            shape = min(height, region.shape[0]), min(side, region.shape[1])
            yield _Tiling(table, where, shape, _numbers(region, *shape, string.size))


@functools.lru_cache(64)
def _all_costs(table: MachineTable, shape: tuple[int, int], possible: int) -> Floats:
    return _costs(table, shape, np.arange(possible))


def _costs(table: MachineTable, shape: tuple[int, int], numbers: Integers) -> Floats:
    def halving(blocks: Integers) -> Floats:
        bits = table.find(blocks)[1]
        if (missing := np.isnan(bits)).any():
            halves = np.array_split(blocks[missing], 2, axis=1 + int(np.argmax(blocks.shape[1:])))
            bits[missing] = halving(halves[0]) + halving(halves[1])
        return bits

    size, cells = table.family.symbols, shape[0] * shape[1]
    digits = np.unravel_index(numbers, (size,) * cells, order="F")
    return halving(np.stack(digits, axis=1).reshape(-1, *shape[-table.family.dimensions :]))


def _neighbours(numbers: Integers, size: int, powers: Integers) -> Iterator[Integers]:
    """The blocks that differ in one cell: an array by block and cell, for each other symbol."""
    if size == 2:
        yield numbers[:, None] ^ powers
        return
    digits = numbers[:, None] // powers % size
    for shift in range(1, size):
        yield numbers[:, None] + ((digits + shift) % size - digits) * powers


@kernel
def _numbers(region: Codes, height: int, width: int, size: int) -> Integers:
    numbers = np.zeros((region.shape[0] // height, region.shape[1] // width), np.int64)
    power = 1
    for row in range(height):
        for column in range(width):
            for band in range(len(numbers)):
                cells = region[band * height + row, column::width]
                for at in range(numbers.shape[1]):
                    numbers[band, at] += np.int64(cells[at]) * power
            power *= size
    return numbers
