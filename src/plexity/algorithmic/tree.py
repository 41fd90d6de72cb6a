"""Machines in tree form: an entry of the table is chosen only when a run first reads it.

A node is a run that has stopped at an unset entry. States, symbols and moves are named in the order
of their first use, so one node stands for many machines. Children run side by side in the lanes of
the vector unit, each with its tape as a ring of 64 bits; in the plane, a row is 8 bits.
"""

import functools
import itertools
import math

import numpy as np

from plexity.algorithmic.machines import MOST_STEPS, UNSET, Family
from plexity.core.kernels import Floats, Integers, kernel

# The columns of a node. It begins with the three words of its table.
TAPE, SEEN, HEAD, STATE, STEPS, NAMED = range(3, 9)

_LANES = 128
# Loops are sought between rounds, and most have a period that divides this.
_ROUND = 6
# Fields begin on cache lines of their own, in different sets of the cache.
_PITCH = _LANES + 8
_FIELDS = range(0, 16 * _PITCH, _PITCH)
_LOW, _MIDDLE, _HIGH, _TAPE, _SEEN, _HEAD, _STATE, _STEPS, _NAMED = _FIELDS[:9]
_AGE, _DUE, _RECENT, _OLD_TAPE, _OLD_HEAD, _OLD_STATE, _FATE = _FIELDS[9:]
_RUNNING, _ENDLESS, _STOPPED = range(3)
_ONES = 0x0101010101010101


def root(family: Family) -> Integers:
    return np.array([[-1, -1, -1, 0, (1 << family.cell_bits) - 1, 0, 0, 0, 0]])


def children(family: Family, nodes: Integers) -> Integers:
    """Those that stop at another unset entry, within the limits of steps and cells."""
    choices, counts, _ = naming(family)
    stopped = np.empty((len(nodes) * choices.shape[1], nodes.shape[1]), dtype=np.int64)
    layout = family.cell_bits, family.symbol_shift, family.dimensions == 2
    return stopped[: _descend(nodes, choices, counts, *layout, stopped)]


@functools.cache
def naming(family: Family) -> tuple[Integers, Integers, Floats]:
    """For each count of names in use: the instructions to try, each above the next count, how many
    they are, and the number of machines that differ only by those names."""
    shape = family.states, family.symbols, family.dimensions + 1
    choices = np.zeros((math.prod(shape), family.instructions), dtype=np.int64)
    counts, weights = np.zeros(len(choices), dtype=np.int64), np.zeros(len(choices))
    for at, (state, symbol, axes) in enumerate(np.ndindex(shape)):
        ways = state + 2, symbol + 2, 2 * axes + 1
        for then, write, move in itertools.product(*map(range, ways)):
            named = max(state, then), max(symbol, write), max(axes, move // 2 + 1)
            if all(np.less(named, shape)):
                after = np.ravel_multi_index(named, shape)
                choices[at, counts[at]] = after << 8 | move << 6 | then << 3 | write
                counts[at] += 1
        turns = math.perm(family.dimensions, axes) * 2**axes
        weights[at] = math.perm(shape[0] - 1, state) * math.perm(shape[1] - 1, symbol) * turns
    return choices, counts, weights


@kernel
def _turned(ring: int, by: int) -> int:
    word = np.uint64(ring)
    return int(np.int64(word << np.uint64(by & 63) | word >> np.uint64(-by & 63)))


@kernel
def _remember(lanes: Integers, cell: int) -> None:
    """Take a snapshot of each run whose age is a power of two."""
    for at in range(_LANES):
        age, head = lanes[_AGE + at], lanes[_HEAD + at]
        lanes[_AGE + at], lanes[_DUE + at] = age + 1, lanes[_STEPS + at] + _ROUND
        if age & (age - 1) == 0:
            lanes[_OLD_TAPE + at], lanes[_OLD_STATE + at] = lanes[_TAPE + at], lanes[_STATE + at]
            lanes[_OLD_HEAD + at], lanes[_RECENT + at] = head, cell << (head & 63)


@kernel
def _step(lanes: Integers, cell: int, shift: int, strides: int) -> None:
    for at in range(_LANES):
        low, middle, high = lanes[_LOW + at], lanes[_MIDDLE + at], lanes[_HIGH + at]
        tape, head, state = lanes[_TAPE + at], lanes[_HEAD + at] & 63, lanes[_STATE + at]
        recent, steps = lanes[_RECENT + at], lanes[_STEPS + at]
        entry = (tape >> head & cell) << (shift & 63) | state
        byte = (low if entry < 64 else middle if entry < 128 else high) >> (entry & 63) & 0xFF
        if byte != UNSET:
            tape, state, steps = tape ^ (byte & 7) << head, byte & 0x38, steps + 1
            head = (head + (strides >> (byte >> 3 & 24))) & 63
        lanes[_TAPE + at], lanes[_HEAD + at], lanes[_STATE + at] = tape, head, state
        lanes[_RECENT + at], lanes[_STEPS + at] = recent | cell << head, steps


@kernel
def _judge(lanes: Integers, planar: bool) -> None:
    """Lin's recurrence: a run is endless if it meets again all that it has read since its
    snapshot, in the same place or, on a line, shifted towards cells that it has never seen."""
    for at in range(_LANES):
        recent, steps = lanes[_RECENT + at], lanes[_STEPS + at]
        lanes[_SEEN + at] = seen = lanes[_SEEN + at] | recent
        drift = lanes[_HEAD + at] - lanes[_OLD_HEAD + at]
        changed = (_turned(lanes[_TAPE + at], -drift) ^ lanes[_OLD_TAPE + at]) & recent
        ahead = drift if planar else _turned(recent, drift) & ~recent & seen
        loops = changed | ahead | lanes[_STATE + at] ^ lanes[_OLD_STATE + at] == 0
        columns = seen | seen >> 32
        columns |= columns >> 16
        spans = ((columns | columns >> 8) & 0xFF == 0xFF) | (
            (seen - _ONES) & ~seen & _ONES << 7 == 0
        )
        beyond = (seen == -1) | (planar & spans) | (steps >= MOST_STEPS)
        fate = _STOPPED if steps < lanes[_DUE + at] else _ENDLESS if loops else _RUNNING
        lanes[_FATE + at] = _ENDLESS if beyond else fate


@kernel
def _descend(
    nodes: Integers,
    choices: Integers,
    counts: Integers,
    bits: int,
    shift: int,
    planar: bool,
    stopped: Integers,
) -> int:
    lanes = np.zeros(17 * _PITCH, np.int64)
    lanes = lanes[-np.int64(lanes.ctypes.data) % 64 // 8 :]
    free, ended = np.arange(_LANES), np.empty(_LANES, np.int64)
    cell, strides = (1 << bits) - 1, bits | (64 - bits) << 8 | 8 << 16 | 56 << 24
    parent = choice = found = 0
    idle = _LANES
    while idle < _LANES or parent < len(nodes):
        while idle and parent < len(nodes):
            node = nodes[parent]
            read = node[TAPE] >> node[HEAD] & cell
            entry, options = read << shift | node[STATE], choices[node[NAMED]]
            last = min(counts[node[NAMED]], choice + idle)
            for option in options[choice:last]:
                idle -= 1
                at = free[idle] & (_LANES - 1)
                for field in range(NAMED):
                    lanes[field * _PITCH + at] = node[field]
                lanes[(entry >> 6 & 3) * _PITCH + at] ^= (~option & 0xFF ^ read) << (entry & 63)
                lanes[_NAMED + at], lanes[_AGE + at] = option >> 8, 0
            parent, choice = (parent + 1, 0) if last == counts[node[NAMED]] else (parent, last)
        for at in free[:idle]:  # With nothing to run, a lane waits past the limit of steps.
            lanes[_STEPS + at] = MOST_STEPS
        _remember(lanes, cell)
        for _ in range(_ROUND):
            _step(lanes, cell, shift, strides)
        _judge(lanes, planar)
        idle = ends = 0
        for at in range(_LANES):
            free[idle & (_LANES - 1)] = ended[ends & (_LANES - 1)] = at
            idle += lanes[_FATE + at] != _RUNNING
            ends += lanes[_FATE + at] == _STOPPED
        for at in ended[:ends]:
            for field in range(NAMED + 1):
                stopped[found, field] = lanes[field * _PITCH + (at & (_LANES - 1))]
            found += 1
    return found
