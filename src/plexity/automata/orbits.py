"""Where a deterministic map carries a distribution in the long run, read off its cycles."""

import math

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, kernel

Nodes = NDArray[np.int32]

# Masses that agree to this share are equal. Counts of configurations cannot be so close.
_EQUAL = 1e-11


class Cycles:
    """The distribution that `successors` makes of `start`, at any time from the transient on.

    A node that reaches a cycle moves from then on with one node of that cycle, its twin. With all
    mass moved to the twins, each cycle only turns.
    """

    def __init__(self, successors: Nodes, start: Floats) -> None:
        self._size = start.size
        self.transient, self._nodes, self._masses, self._ends = _cycles(successors, start)
        self._periods = _periods(self._masses, self._ends)
        self._distinct, self._kinds = np.unique(self._periods, return_inverse=True)
        self.period = math.lcm(*self._distinct.tolist())

    def at(self, time: int) -> Floats:
        turns = np.array([time % period for period in self._distinct.tolist()])[self._kinds]
        masses = np.zeros(self._size)
        _turn(self._nodes, self._masses, self._ends, turns, masses)
        return masses


@kernel
def _cycles(successors: Nodes, start: Floats) -> tuple[int, Nodes, Floats, Integers]:
    """The transient; the cycles' nodes in order, with their twins' mass; and each cycle's end."""
    size = successors.size
    waiting = np.zeros(size, dtype=np.int32)
    for node in range(size):
        waiting[successors[node]] += 1
    # Strip the nodes that nothing leads to, until only the cycles are left.
    order, tails = np.empty(size + 1, dtype=np.int32), 0
    for node in range(size):
        order[tails] = node
        tails += waiting[node] == 0
    done = 0
    while done < tails:
        after = successors[order[done]]
        waiting[after] -= 1
        order[tails] = after
        tails += waiting[after] == 0
        done += 1

    nodes, behind = order[tails:size], np.empty(size - tails, dtype=np.int32)
    twins, masses = np.empty(size, dtype=np.int32), np.empty(size - tails)
    ends, cycles, placed = np.zeros(size - tails + 1, dtype=np.int64), 0, 0
    for first in range(size):
        if waiting[first]:
            node = first
            while waiting[node]:
                waiting[node] = 0
                nodes[placed], masses[placed] = node, start[node]
                twins[node], behind[placed] = placed, placed - 1
                node, placed = successors[node], placed + 1
            behind[ends[cycles]] = placed - 1
            cycles += 1
            ends[cycles] = placed

    depths, transient = waiting, 0
    for node in order[:tails][::-1]:
        after = successors[node]
        twins[node], depths[node] = behind[twins[after]], depths[after] + 1
        masses[twins[node]] += start[node]
        transient = max(transient, depths[node] * (start[node] > 0))
    return transient, nodes.copy(), masses, ends[: cycles + 1].copy()


@kernel
def _periods(masses: Floats, ends: Integers) -> Integers:
    """The least turn that leaves each cycle's masses as they are."""
    periods = np.empty(ends.size - 1, dtype=np.int64)
    for cycle in range(periods.size):
        own = masses[ends[cycle] : ends[cycle + 1]]
        for turn in range(1, own.size + 1):
            if own.size % turn == 0:
                at = turn
                while at < own.size and abs(own[at] - own[at % turn]) <= _EQUAL * own[at]:
                    at += 1
                if at == own.size:
                    periods[cycle] = turn
                    break
    return periods


@kernel
def _turn(nodes: Nodes, masses: Floats, ends: Integers, turns: Integers, out: Floats) -> None:
    for cycle in range(turns.size):
        begin, end = ends[cycle], ends[cycle + 1]
        for at in range(begin, end):
            ahead = at + turns[cycle]
            out[nodes[ahead - (end - begin) * (ahead >= end)]] = masses[at]
