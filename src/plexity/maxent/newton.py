"""Damped Newton steps on the dual problem: minimise sum exp f - <p, f> over the family's span."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from plexity.core.kernels import Floats, blockwise, kernel
from plexity.maxent.bracket import Search, exponentiate

# Easy fits take 5 to 20 steps. One that has taken this many is not going to end.
HOPELESS = 500

# The quadratic model says nothing of a cell that grows by more than this many e-folds.
_LARGEST_RISE = 20.0
_ROUNDING = 2e-15


class Hessian(Protocol):
    """A way to solve Newton's equation. Its arrays run over the cells, unless it says otherwise."""

    stalled: bool = False

    def newton(self, table: Floats, out: Floats, gain: float, distance: float) -> float:
        """Write a step from `table`, and return its gain.

        It is told the last step's `gain`, and the `distance` left to the observed entropy.
        """

    def certify(self, search: Search, table: Floats, step: Floats) -> None:
        """Offer the search a lower bound from the last step. It may overwrite `table`."""

    def mass(self, logs: Floats, step: Floats, table: Floats, length: float) -> float:
        """Write the table that lies `length` along a step, and return its mass."""
        return sum(blockwise(exponentiate, logs, step, table, length=length))


def newton_steps(search: Search, hessian: Hessian) -> Iterator[float]:
    """Narrow the bracket until it closes or sticks, yielding the last gain before each step."""
    observed, logs = search.observed, search.logs
    table, step = np.empty_like(logs), np.zeros_like(logs)

    def mass_at(length: float) -> float:
        return hessian.mass(logs, step, table, length)

    def accept(length: float, mass: float) -> None:
        search.bound_above(mass, sum(blockwise(_take, logs, step, observed, length=length)))

    mass = mass_at(0.0)
    accept(0.0, mass)
    gain, idle = search.upper - search.floor, 0
    while not search.closed and not hessian.stalled and idle < 5:
        yield gain
        width = search.upper - search.lower
        gain = hessian.newton(table, step, gain, search.upper - search.floor)
        if not abs(gain) < 1e100:
            return
        # The step's error is about the square of its gain, so sooner is not worth the time.
        if gain**2 < 3 * search.tolerance:
            hessian.certify(search, table, step)

        rises, sizes, slopes = zip(*blockwise(_confine, step, logs, observed), strict=True)
        length = _LARGEST_RISE / max(*rises, _LARGEST_RISE)
        length, mass = _line_search(mass_at, mass, sum(slopes), gain, length)
        search.allow_for(length * max(sizes))
        accept(length, mass)
        idle = idle + 1 if gain < 1e-20 and search.upper - search.lower >= width else 0


def _line_search(
    mass_at: Callable[[float], float], mass: float, slope: float, gain: float, length: float
) -> tuple[float, float]:
    """A step length that lowers the objective, and the mass there, which was evaluated last."""
    reached = mass_at(length)
    if reached - length * slope < mass - 0.55 * gain - _ROUNDING:
        # More than the quadratic model promised: cells are dying out, so hurry them along.
        while length < 16:
            further = mass_at(1.5 * length)
            if further - 0.5 * length * slope >= reached:
                return length, mass_at(length)
            length, reached = 1.5 * length, further
    while reached - length * slope > mass - 1e-4 * length * gain + _ROUNDING:
        length /= 2
        reached = mass_at(length)
    return length, reached


@kernel
def _take(logs: Floats, step: Floats, observed: Floats, length: float) -> float:
    """Move `logs`, and return their mean under the observed table."""
    likelihood = 0.0
    for i in range(logs.size):
        logs[i] += length * step[i]
        likelihood += observed[i] * logs[i] if observed[i] > 0 else 0.0
    return likelihood


@kernel
def _confine(step: Floats, logs: Floats, observed: Floats) -> tuple[float, float, float]:
    """The step's largest rise within the support, its largest size anywhere, and its mean."""
    # Floats that are not negative sort as their bits do, and a maximum of integers vectorises.
    rise = size = 0
    slope = 0.0
    for i in range(step.size):
        bits: Any = np.float64(step[i]).view(np.int64)
        size = max(size, bits & (2**63 - 1))
        rise = max(rise, bits if logs[i] > -np.inf else 0)
        slope += observed[i] * step[i]
    return np.int64(rise).view(np.float64), np.int64(size).view(np.float64), slope
