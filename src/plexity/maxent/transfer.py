"""Newton's equation for the short windows of a ring, by transfer matrix: no cell is visited.

A pattern is a closed path, whose edges are the words in its windows and whose nodes are their
overlaps. Sums over all patterns are then products of small matrices. The arrays of the search run
over words: the logs are their parameters, and the table is their marginals.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, kernel
from plexity.core.limits import Deadline
from plexity.maxent.bracket import Search
from plexity.maxent.conjugate import Conjugate
from plexity.maxent.newton import Hessian
from plexity.maxent.windows import Windows

# The node at which each edge starts, and below it the node at which it ends.
Edges = NDArray[np.uint64]

# Where x < -1, (-1 - x) <= exp(-t (1 + x) - 1) / t. This t prices x = 0 at 3e-13.
_TILT = 24.5
_PATIENCE = 300
# Starting on a row costs as much as this many multiplications.
_ROW_OVERHEAD = 16
# Keeps the step finite for a word that the fit has all but ruled out.
_RIDGE = 1e-18


class Paths:
    """The words that were seen, as edges between the overlaps of each window and the next."""

    def __init__(self, windows: Windows) -> None:
        self.length = len(windows.packing.shape)
        self.words = np.flatnonzero(windows.marginals)
        self._ends = np.searchsorted(self.words, windows.offsets)
        prefixes, suffixes = windows.overlaps(self.words)
        nodes, self.prefixes = np.unique(prefixes, return_inverse=True)
        firsts = self.prefixes[self._ends[:-1]]
        layers = np.repeat(np.arange(firsts.size), np.diff(self._ends))
        sources = self.prefixes - firsts[layers]
        targets = np.searchsorted(nodes, suffixes) - firsts[(layers + 1) % firsts.size]
        self._edges = np.array([sources, targets], dtype=np.uint64)
        self._shape = (
            2 + max(2, firsts.size),
            2,
            int(sources.max()) + 1,
            int(sources[self._ends[1] - 1]) + 1,
        )
        self._work: Floats | None = None

    @property
    def operations(self) -> int:
        """The multiplications in one sum over all paths."""
        passes = self.length // 2 if self._ends.size == 2 else 3
        return passes * self.words.size * (self._shape[3] + _ROW_OVERHEAD)

    @property
    def bytes(self) -> int:
        return 8 * math.prod(self._shape)

    def marginals(self, weights: Floats, slopes: Floats | None, out: Floats) -> None:
        """Write the total weight of the paths through each edge, or its rate of change."""
        if self._work is None:
            self._work = np.empty(self._shape)
        rates = weights if slopes is None else weights * slopes
        edges = self._ends, self._edges
        _sweep(weights, rates, slopes is not None, *edges, self.length, self._work, out)

    def count(self) -> float:
        """The number of closed paths."""
        through = np.empty(self.words.size)
        self.marginals(np.ones(self.words.size), None, through)
        return float(through.sum()) / self.length


class Transfer(Hessian):
    """Solves for the parameters of the words."""

    def __init__(self, paths: Paths, observed: Floats, deadline: Deadline) -> None:
        self._paths, self._observed = paths, observed
        self._weights = np.empty_like(observed)
        self._solver = Conjugate(self._product, paths.prefixes, paths.length, deadline)

    def mass(self, logs: Floats, step: Floats, table: Floats, length: float) -> float:
        _weigh(logs, step, length, self._weights)
        self._paths.marginals(self._weights, None, table)
        mass = float(table.sum()) / self._paths.length
        return mass if mass > 0 else math.inf

    def newton(self, table: Floats, out: Floats, gain: float, distance: float) -> float:
        solver = self._solver
        if not solver.rescale(self._observed, table):
            solver.start(self._observed - table, table + _RIDGE)
            self.stalled = not solver.run(_PATIENCE, share=1e-2)
        out[:] = solver.solution
        return solver.gain

    def certify(self, search: Search, table: Floats, step: Floats) -> None:
        """The table q (1 + x) has the marginals, and as log(1 + x) <= x its entropy is at least
        -<p, f + x>. Its negative mass is bounded by one more sum, under a tilt against x."""
        solver = self._solver
        depth = self._paths.length * float(np.abs(search.logs).max())
        goal = search.affordable_defect(depth) / 2
        if solver.gain > search.tolerance or not solver.run(_PATIENCE, mismatch=goal):
            return
        exact = solver.solution
        moved = np.empty_like(table)
        self._paths.marginals(self._weights, exact, moved)
        mismatch = float(np.abs(table + moved - self._observed).sum()) / self._paths.length
        negative = self.mass(search.logs, exact, table, -_TILT) * math.exp(-_TILT - 1) / _TILT
        lower = -float(np.sum(self._observed * (search.logs + exact)))
        search.raise_lower(lower, mismatch + negative, depth)

    def _product(self, direction: Floats, out: Floats) -> None:
        self._paths.marginals(self._weights, direction, out)
        out += _RIDGE * direction


@kernel
def _weigh(logs: Floats, step: Floats, length: float, out: Floats) -> None:
    for word in range(logs.size):
        out[word] = math.exp(max(logs[word] + length * step[word], -200.0))


@kernel
def _sweep(
    weights: Floats,
    rates: Floats,
    moving: bool,
    ends: Integers,
    edges: Edges,
    length: int,
    work: Floats,
    out: Floats,
) -> None:
    """Join the paths that lead to each edge with those that lead on from it.

    `work[slot, 0, node, first]` is the weight of the paths between two nodes and, if `moving`,
    `work[slot, 1]` its rate. The paths onward use the last two slots. Where all windows are
    alike, one edge serves for all, and the paths to it are as good as those from it.
    """
    layers, slots, firsts = ends.size - 1, len(work) - 2, work.shape[3]
    ahead = length - 1 if layers > 1 else length // 2
    work[0] = 0.0
    for first in range(firsts):
        work[0, 0, first, first] = 1.0
    work[slots] = work[0]
    for turn in range(ahead + layers):
        back = turn - ahead
        layer = turn % layers if back < 0 else layers - 1 - back
        old, new = (
            (turn % slots, (turn + 1) % slots)
            if back < 0
            else (slots + back % 2, slots + 1 - back % 2)
        )
        if back >= 0:
            if layers == 1:
                for part in range(1 + moving):
                    work[old, part] = work[(length - 1 - ahead) % slots, part].T
            head = (ahead - back) % slots
            for edge in range(ends[layer], ends[layer + 1]):
                source, target, total, change = edges[0, edge], edges[1, edge], 0.0, 0.0
                for i in range(firsts):
                    total += work[head, 0, source, i] * work[old, 0, target, i]
                for i in range(firsts * moving):
                    change += work[head, 1, source, i] * work[old, 0, target, i]
                    change += work[head, 0, source, i] * work[old, 1, target, i]
                out[edge] = length // layers * (rates[edge] * total + weights[edge] * change)
            if layer == 0:
                return
        work[new, : 1 + moving] = 0.0
        for edge in range(ends[layer], ends[layer + 1]):
            source, target = edges[int(back >= 0), edge], edges[int(back < 0), edge]
            weight, rate = weights[edge], rates[edge]
            for i in range(firsts):
                work[new, 0, target, i] += weight * work[old, 0, source, i]
            for i in range(firsts * moving):
                change = weight * work[old, 1, source, i] + rate * work[old, 0, source, i]
                work[new, 1, target, i] += change
