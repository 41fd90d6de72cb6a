"""The exact stationary distribution of a small ring."""

import numpy as np

from plexity.core.errors import ConvergenceError, InputError, check_whole
from plexity.core.kernels import Floats, kernel
from plexity.domino.clusters import check_eta
from plexity.maxent.distribution import Distribution

_MOST_CELLS, _SWEEPS = 22, 5000


def distribution(eta: float, *, cells: int) -> Distribution:
    """The probability of each configuration, averaged over drops, with one axis for each cell."""
    eta = check_eta(eta)
    check_whole("The number of cells", cells or 0, 2)
    if cells > _MOST_CELLS:
        raise InputError(
            f"At most {_MOST_CELLS} cells can be solved exactly; simulate a larger ring."
        )
    after, masses = np.zeros(2**cells), np.empty(2**cells)
    after[0] = 1
    for _ in range(_SWEEPS):
        before, after = after, np.zeros_like(after)
        _next_avalanche(before.copy(), eta, int(cells), masses, after)
        if np.abs(after - before).sum() < 1e-14:
            return Distribution((masses / masses.sum()).reshape((2,) * cells))
    raise ConvergenceError("The ring's distribution did not settle; try fewer cells.")


@kernel
def _next_avalanche(arriving: Floats, eta: float, cells: int, stays: Floats, after: Floats) -> None:
    """From the distribution after one avalanche, the time spent in each configuration until the
    next, and the distribution after that. Filling only raises the code, so one pass does it."""
    full = (1 << cells) - 1
    for code in range(full + 1):
        empty = 0
        for cell in range(cells):
            empty += 1 - (code >> cell & 1)
        stays[code] = stay = arriving[code] / (empty + eta * (cells - empty))
        if code == full:
            after[0] += eta * cells * stay
        for cell in range(cells):
            if not code >> cell & 1:
                arriving[code | 1 << cell] += stay
                left, size, beyond = code, 0, (cell + 1) % cells
                while left >> beyond & 1:
                    left, size = left ^ 1 << beyond, size + 1
                    beyond = beyond + 1 if beyond + 1 < cells else 0
                after[left] += eta * size * stay
    after /= after.sum()
