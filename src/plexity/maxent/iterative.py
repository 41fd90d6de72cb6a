"""Newton's equation by conjugate gradients, with the projection as preconditioner."""

import numpy as np

from plexity.core.kernels import Floats, kernel
from plexity.core.limits import Deadline
from plexity.maxent.bracket import Search
from plexity.maxent.marginals import Family
from plexity.maxent.newton import Hessian
from plexity.maxent.projection import Projection
from plexity.maxent.target import Target

# Cells with no weight would let a step raise them without limit, and would stall the iteration.
# Their share of weight shrinks with the gain, since it shows up as negative mass in the bracket.
_DAMPING, _LEAST_DAMPING = 1e-2, 1e-17
_BLEND = 0.3
# While solves take no more iterations than this, a better preconditioner would not pay.
_EASY = 4


class Iterative(Hessian):
    """Solves for the function x of the family such that w x has the marginals of a residual."""

    def __init__(self, target: Target, family: Family, patience: int, deadline: Deadline) -> None:
        self._observed = target.probabilities
        self._projection = Projection(family)
        self._patience = patience
        self._deadline = deadline
        self._weights, self._residual, self._direction = np.empty((3, family.cells))
        self._hard = False

    def newton(self, table: Floats, out: Floats, gain: float, distance: float) -> float:
        damped(table, self._observed, gain, distance, self._weights, out)
        self._projection.weigh(self._weights, carefully=self._hard)
        return self.solve(out, enough=0.1)

    def weigh(self, weights: Floats, scratch: Floats) -> None:
        """Take weights that are strictly positive, as they are."""
        self._weights[:] = weights
        self._projection.weigh(weights)

    def solve(self, residual: Floats, enough: float = 1e-8) -> float:
        """Replace `residual` by x, and return the gain <residual, x>, short by a share `enough`."""
        projection, weights, direction = self._projection, self._weights, self._direction
        step, left = residual, self._residual
        projection.values[:] = residual
        step[:] = direction[:] = 0
        gain, previous = 0.0, 1.0
        for iteration in range(self._patience + 1):
            projection.condense()
            # No more than this gain is left, whatever the preconditioner is worth.
            remaining = _precondition(projection.values, weights, left)
            # The first few iterations cost less than a Newton step, so let them earn one.
            share = min(enough, max(gain, 1e-8 / max(gain, 1e-8))) if iteration < 3 else enough
            self.stalled = remaining > share * gain
            if not self.stalled or iteration == self._patience:
                break
            self._deadline.check()
            projection.project()
            gain += _advance(
                projection.values, weights, left, direction, step, remaining, remaining / previous
            )
            previous = remaining
            self._hard |= iteration >= _EASY
        return gain

    def certify(self, search: Search, table: Floats, step: Floats) -> None:
        """The residual gives `table` the observed marginals, even after a solve cut short."""
        _move(table, self._weights, step, self._residual)
        search.bound_below(table, self.mismatch)

    def mismatch(self, table: Floats) -> float:
        """The mass of a correction that would give `table` the observed marginals."""
        values = self._projection.values
        np.subtract(self._observed, table, out=values)
        self._projection.condense()
        return float(np.abs(values, out=values).sum())


def damped(
    table: Floats, observed: Floats, gain: float, distance: float, weights: Floats, residual: Floats
) -> None:
    """Write the weights and residual of a damped step.

    The weights lean towards p while the last `gain` is much of the `distance` left to it.
    """
    blend = _BLEND * (gain / distance if gain < distance else 1.0) ** 0.5
    damping = max(_DAMPING * min(gain, 1.0), _LEAST_DAMPING) / table.size
    _damp(table, observed, blend, damping, weights, residual)


@kernel
def _damp(
    table: Floats, observed: Floats, blend: float, damping: float, weights: Floats, residual: Floats
) -> None:
    for i in range(table.size):
        residual[i] = observed[i] - table[i]
        weights[i] = table[i] + blend * max(residual[i], 0.0) + damping


@kernel
def _precondition(values: Floats, weights: Floats, residual: Floats) -> float:
    """Keep `values` as the residual r, replace them by r / w, and return sum r^2 / w."""
    total = 0.0
    for i in range(values.size):
        residual[i] = values[i]
        values[i] /= weights[i]
        total += residual[i] * values[i]
    return total


@kernel
def _advance(
    values: Floats,
    weights: Floats,
    residual: Floats,
    direction: Floats,
    step: Floats,
    remaining: float,
    momentum: float,
) -> float:
    """Move along the next conjugate direction; leave the new residual in `values`."""
    curvature = 0.0
    for i in range(values.size):
        direction[i] = values[i] + momentum * direction[i]
        curvature += weights[i] * direction[i] ** 2
    length = remaining / curvature if curvature > 0 else 0.0
    for i in range(values.size):
        step[i] += length * direction[i]
        values[i] = residual[i] - length * weights[i] * direction[i]
    return length * remaining


@kernel
def _move(table: Floats, weights: Floats, step: Floats, residual: Floats) -> None:
    for i in range(table.size):
        table[i] += weights[i] * step[i] + residual[i]
