"""The fits of ever longer windows to a distribution on a ring.

Short windows allow too many cells to list, and go by transfer matrix. Long ones leave few cells
free, and go by the list. Both are the same Newton's method, and stop on the same bracket.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from plexity.core.errors import InputError, option
from plexity.core.information import entropy
from plexity.core.kernels import Floats, Integers
from plexity.core.limits import Deadline, fits_in_memory, free_memory
from plexity.maxent import costs
from plexity.maxent.barrier import factored_steps
from plexity.maxent.bracket import Bracket, Search, Watch
from plexity.maxent.direct import Direct
from plexity.maxent.free import FreeCells
from plexity.maxent.newton import newton_steps
from plexity.maxent.packing import Packing, Sizes, necklaces
from plexity.maxent.recycling import Recycling
from plexity.maxent.transfer import Paths, Transfer
from plexity.maxent.windows import Windows
from plexity.maxent.words import Chords, Words

_EASY_STEPS = 50
# Up to this many cells times parameters, a factor costs less than a few iterations.
_TINY = 20_000


class Ring:
    """`observed` is a flat table or, if `tied` by rotation, the mass of each necklace.

    `logs`, if given, start each fit and are updated to it; they run over the same cells.
    """

    def __init__(
        self,
        shape: Sequence[int],
        observed: Floats,
        deadline: Deadline,
        *,
        tied: bool = False,
        logs: Floats | None = None,
    ) -> None:
        self._packing, self._tied, self._deadline = Packing(shape), tied, deadline
        self._observed, self._logs = observed, logs
        occupied = np.flatnonzero(observed)
        self._masses, (self._codes, log_sizes) = observed[occupied], self._cells(occupied)
        self.entropy = entropy(self._masses) + float(np.sum(self._masses * log_sizes))
        self._windows = self._windows_of(1)
        singles, starts = self._windows.marginals, self._windows.offsets
        totals = np.repeat(np.add.reduceat(singles, starts[:-1]), np.diff(starts))
        with np.errstate(divide="ignore"):
            self._parameters = np.log(singles / totals)
        # As a cross-entropy, which rounding in the singles changes only to second order.
        self._windows.add(self._parameters, self._codes, surprises := np.zeros(occupied.size))
        self.independent_entropy = -float(np.sum(self._masses * surprises))
        self._free: FreeCells | None = None

    def fit(self, order: int, tolerance: float, upper: float, watch: Watch = None) -> Bracket:
        """Narrow the bracket on the entropy below `upper`. Orders must be asked for upwards."""
        if order == len(self._packing.shape):
            return Bracket(self.entropy, self.entropy)
        while self._free is None:
            longer = self._windows_of(self._windows.order + 1)
            paths = Paths(longer)
            if self._prefers(paths):
                logs = self._parameters[longer.overlaps(paths.words)[0]]
                if longer.order < order:
                    self._keep(longer, paths, logs)
                    continue
                observed = longer.marginals[paths.words]
                search = Search(observed, logs, tolerance, Bracket(self.entropy, upper))
                steps = newton_steps(search, Transfer(paths, observed, self._deadline))
                search.follow(islice(steps, _EASY_STEPS), self._deadline, watch)
                if search.closed or self._deadline.passed:
                    self._keep(longer, paths, logs)
                    if self._logs is not None:
                        self._logs[:] = self._sums(np.arange(self._logs.size))
                    return search.bracket
                upper = search.upper
            self._free = self._list_cells(longer)
        while self._free.order < order:
            self._free.lengthen()
        return self._fit_free(self._free, tolerance, upper, watch)

    def _prefers(self, paths: Paths) -> bool:
        """Whether a sum over the paths costs less than one over the cells that they make up."""
        worth = costs.cells_per_operation(paths.length) * paths.operations
        if worth >= self._observed.size or not fits_in_memory(paths.bytes):
            return False
        return worth < paths.count() / (paths.length if self._tied else 1)

    def _keep(self, windows: Windows, paths: Paths, logs: Floats) -> None:
        self._windows, self._parameters = windows, np.full(windows.marginals.size, -np.inf)
        self._parameters[paths.words] = logs

    def _list_cells(self, longer: Windows) -> FreeCells:
        every = (
            self._necklaces()[0] if self._tied else self._cells(np.arange(self._observed.size))[0]
        )
        places = np.flatnonzero(longer.allowed(every))
        needed = costs.listed_bytes(places.size, len(self._packing.shape))
        if not fits_in_memory(needed):
            raise InputError(
                f"Windows of {longer.order} allow {places.size:,} patterns, which need "
                f"{needed / 1e9:.3g} GB where {free_memory() / 1e9:.3g} GB is free; use a smaller "
                f"ring, or stop at {option('max_order', longer.order - 1)}."
            )
        codes, log_sizes = self._cells(places)
        logs = self._sums(places) if self._logs is None else self._logs[places]
        return FreeCells(self._windows, places, codes, self._observed[places], logs, log_sizes)

    def _fit_free(self, free: FreeCells, tolerance: float, upper: float, watch: Watch) -> Bracket:
        """The free cells are a distribution of their own, whose divergence counts by its mass."""
        bracket = Bracket(self.entropy, self.entropy)
        if mass := float(free.observed.sum()):
            observed, logs = free.observed / mass, free.logs - math.log(mass)
            floor = entropy(observed)

            def whole(part: Bracket) -> Bracket:
                lower, upper = (self.entropy + mass * (end - floor) for end in part)
                return Bracket(lower, upper)

            within = Bracket(floor, floor + (upper - self.entropy) / mass)
            search = Search(observed, logs, tolerance / mass, within, free.log_sizes)
            steps = self._steps(search, Words(free.held, free.prefixes))
            search.follow(steps, self._deadline, watch and (lambda part: watch(whole(part))))
            free.logs, bracket = logs + math.log(mass), whole(search.bracket)
        if self._logs is not None:
            with np.errstate(divide="ignore"):
                np.log(self._observed, out=self._logs)
            self._logs[free.places] = free.logs
        return bracket

    def _steps(self, search: Search, words: Words) -> Iterator[object]:
        """Iterate for as long as the interior-point method would take, then hand over to it."""
        rank = 1 + len(words) - int(np.count_nonzero(np.diff(words.prefixes)))
        cells, observed = len(words.held), search.observed
        patience = math.inf
        if costs.can_factor(cells, rank):
            patience = costs.barrier_seconds(cells, rank) / costs.product_seconds(words.held.size)
        tiny = max(cells, rank) * rank <= _TINY
        if not tiny:
            yield from newton_steps(search, Recycling(words, observed, patience, self._deadline))
        if not search.closed and patience < math.inf:
            hessian = Direct(observed, Chords(words, words.moments(observed)))
            if tiny:
                yield from islice(newton_steps(search, hessian), _EASY_STEPS)
            if not search.closed:
                yield from factored_steps(search, hessian)

    def _windows_of(self, order: int) -> Windows:
        return Windows(self._packing, order, self._tied, self._codes, self._masses)

    def _necklaces(self) -> tuple[Integers, Sizes]:
        return necklaces(self._packing.shape[0], len(self._packing.shape))

    def _cells(self, places: Integers) -> tuple[Integers, Floats]:
        """The codes of some cells, and the log of how many patterns each stands for."""
        if not self._tied:
            return self._packing.codes(places), np.zeros(places.size)
        codes, sizes = self._necklaces()
        return codes[places], np.log(sizes[places], dtype=np.float64)

    def _sums(self, places: Integers) -> Floats:
        """The log-probabilities of some cells under the last fit by transfer matrix."""
        codes, logs = self._cells(places)
        self._windows.add(self._parameters, codes, logs)
        return logs
