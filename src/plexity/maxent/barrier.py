"""A primal-dual interior-point method, for fits at the very edge of the possible.

When a sparse table has about as many parameters as its occupied cells can fix, log-probabilities
run to minus thousands. Newton's method then keeps colliding with cells that it had written off.
Here a table q is kept above exp f by a slack s = log q - f, and q s is driven to zero evenly, so
that every cell weighs in by its distance from mattering. Mehrotra's predictor and Gondzio's
correctors make the most of each Cholesky factor: 10 to 30 suffice where Newton's takes 70.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from plexity.core.kernels import Floats
from plexity.core.limits import fits_in_memory
from plexity.maxent import costs
from plexity.maxent.bracket import Search, exponentiate
from plexity.maxent.direct import Direct
from plexity.maxent.newton import HOPELESS, newton_steps

_STEPS, _CORRECTORS = 80, 4
_TO_THE_EDGE = 0.99


class _Direction(NamedTuple):
    logs: Floats
    table: Floats
    slack: Floats
    primal_length: float
    dual_length: float


class _Point:
    """A strictly interior point, on the cells that the fit may use."""

    def __init__(self, search: Search, hessian: Direct, gap: float) -> None:
        from scipy.special import wrightomega

        self._hessian = hessian
        self._cells = search.logs.size
        self.support = np.flatnonzero(search.logs > -np.inf)
        self.observed = search.observed[self.support]
        self.logs = search.logs[self.support]
        product = gap / self.support.size
        self.slack = np.maximum(wrightomega(np.log(product) - self.logs), 1e-300)
        self.table = product / self.slack

    def everywhere(self, values: Floats) -> Floats:
        whole = np.zeros(self._cells)
        whole[self.support] = values
        return whole

    def factorise(self) -> None:
        self._hessian.weigh(self.everywhere(self.table / (1 + self.slack)), np.empty(self._cells))

    def towards(self, products: Floats | float) -> _Direction:
        """Newton's direction towards matched marginals and the given values of q s."""
        table, slack = self.table, self.slack
        weights = table / (1 + slack)
        pull = self.logs - np.log(table) + products / table
        residual = self.everywhere(self.observed - table - weights * pull)
        self._hessian.solve(residual)
        log_change = residual[self.support]
        change = weights * (log_change + pull)
        slack_change = (products - slack * change) / table - slack
        lengths = (
            1 / max(1.0, -(d / v).min()) for d, v in ((change, table), (slack_change, slack))
        )
        return _Direction(log_change, change, slack_change, *lengths)

    def products_at(self, direction: _Direction, primal: float, dual: float) -> Floats:
        products: Floats = self.table + primal * direction.table
        products *= self.slack + dual * direction.slack
        return products

    def move(self, direction: _Direction) -> None:
        self.table += _TO_THE_EDGE * direction.primal_length * direction.table
        self.slack += _TO_THE_EDGE * direction.dual_length * direction.slack
        self.logs += _TO_THE_EDGE * direction.dual_length * direction.logs


def factored_steps(search: Search, hessian: Direct) -> Iterator[object]:
    """The last resort: this method if there is room for it, then Newton's for what is left."""
    support = int(np.count_nonzero(search.logs > -np.inf))
    if fits_in_memory(costs.barrier_bytes(search.logs.size, support)):
        yield from barrier_steps(search, hessian)
    yield from islice(newton_steps(search, hessian), HOPELESS)


def barrier_steps(search: Search, hessian: Direct) -> Iterator[None]:
    """Narrow the bracket, yielding before each solve, until it closes or the gap is spent."""
    point = _Point(search, hessian, gap=min(0.3, 30 * (search.upper - search.lower)))
    for _ in range(_STEPS):
        mean = float(np.mean(point.table * point.slack))
        if search.closed or not mean * point.support.size > 1e-17:
            return
        yield
        point.factorise()
        predictor = point.towards(0.0)
        search.bound_below(point.everywhere(point.table + predictor.table), hessian.mismatch)

        primal, dual = predictor.primal_length, predictor.dual_length
        shrink = (point.products_at(predictor, primal, dual).mean() / mean) ** 3
        aim = mean * min(max(shrink, 1e-4), 0.6)
        products = aim - predictor.table * predictor.slack * (primal * dual) ** 0.25
        best = point.towards(products)
        for _ in range(_CORRECTORS):
            primal, dual = best.primal_length, best.dual_length
            if min(primal, dual) > 0.95:
                break
            yield
            # Re-centre only the cells that would block a somewhat longer step.
            ahead = point.products_at(best, min(1, 1.3 * primal + 0.2), min(1, 1.3 * dual + 0.2))
            products += np.maximum(np.clip(ahead, aim / 10, 10 * aim) - ahead, -10 * aim)
            trial = point.towards(products)
            if trial.primal_length + trial.dual_length < primal + dual + 0.01:
                break
            best = trial

        point.move(best)
        search.allow_for(float(np.abs(best.logs).max()))
        mass = exponentiate(point.logs, best.logs, np.empty_like(point.logs))
        if search.bound_above(mass, float(np.sum(point.observed * point.logs))):
            search.logs[point.support] = point.logs
