"""A lower bound for the free cells of a ring: a table near the fit, with the observed marginals.

The change is so small that it need not be the least. So the weights are evened out, which cuts the
iterations severalfold, and cells that then turn negative are dropped.
"""

import numpy as np

from plexity.core.kernels import Floats
from plexity.maxent.bracket import Search
from plexity.maxent.conjugate import Conjugate
from plexity.maxent.words import Words

# Weights are capped at the share of live cells that lies above the cap, and raised to this power.
_EVENNESS = 0.7
# The factor by which the mismatch falls between two looks at the table.
_STRIDE = 30


def repair(
    search: Search, table: Floats, words: Words, solver: Conjugate, weights: Floats, patience: int
) -> None:
    """Offer the search a bound from near `table`. The solver must multiply by `weights`."""
    observed, tolerance = search.observed, search.tolerance
    # Occupied cells keep some weight, so that p itself stays within reach.
    least = observed * min(tolerance / 10 / (search.upper - search.floor), 0.1)
    goal = search.affordable_defect(float(np.abs(search.logs).max())) / 2
    change, limit = np.empty_like(table), solver.products + patience

    while True:
        np.maximum(table, least, out=table)
        some = np.sort(table[:: 1 + table.size // 2000])
        cap = some[int(some.size - _EVENNESS * np.count_nonzero(some)) - 1] or table.max()
        np.power(np.minimum(table, cap), _EVENNESS, out=weights)
        solver.start(words.moments(observed - table), words.moments(weights))
        while True:
            aim = max(goal, solver.mismatch / _STRIDE)
            if not solver.run(limit - solver.products, mismatch=aim):
                return
            words.combine(solver.solution, change)
            change *= weights
            if np.sum(change**2 / (table + np.abs(change) + 1e-300)) > 2 * tolerance:
                return  # The fit was not as near as it seemed.
            change += table
            if -np.minimum(change, 0).sum() > max(goal, solver.mismatch):
                table[:] = change
                break
            if solver.mismatch <= goal:
                search.bound_below(change, lambda table: words.mismatch(table - observed))
                return
