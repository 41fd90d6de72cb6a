"""The two-sided bracket on a maximum entropy, on which every search stops.

Above: for any log-probabilities f that the family spans, log sum exp f - <p, f>, by duality.
Below: the entropy of any table that has the marginals of p, which p itself does.

On the boundary no such table is positive, and floating point cannot make one exactly zero. A
table counts there if its defect (negative mass plus mismatch of the marginals) is below 1e-11,
less ten times the entropy that so much mass could carry. That is a numerical certificate, not
a proof.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from plexity.core.information import entropy
from plexity.core.kernels import Floats, blockwise, kernel
from plexity.core.limits import Deadline, OutOfTimeError

_LARGEST_DEFECT = 1e-11
_EPSILON = float(np.finfo(np.float64).eps)

# Clipping from below only raises the upper bound, and keeps every weight a normal number.
_LOG_FLOOR, _LOG_CEILING = -200.0, 50.0


class Bracket(NamedTuple):
    """Limits between which a maximum entropy lies."""

    lower: float
    upper: float

    @property
    def width(self) -> float:
        return self.upper - self.lower


Watch = Callable[[Bracket], None] | None


class Search:
    """The best bounds so far, and the unnormalised log-probabilities that give the upper one.

    It starts `within` the observed entropy and any bound above. Cells known to be outside the
    fit's support hold minus infinity. A cell may stand for several patterns of equal probability:
    `log_sizes` then counts them, and `logs` holds their total.
    """

    def __init__(
        self,
        observed: Floats,
        logs: Floats,
        tolerance: float,
        within: Bracket,
        log_sizes: Floats | None = None,
    ) -> None:
        self.observed, self.logs, self._log_sizes = observed, logs, log_sizes
        self.tolerance = tolerance
        self.floor = self.lower = within.lower
        self.upper = within.upper
        self._drift = 0.0

    @property
    def bracket(self) -> Bracket:
        # Rounding can cross two bounds that meet.
        return Bracket(min(self.lower, self.upper), max(self.lower, self.upper))

    @property
    def closed(self) -> bool:
        return self.upper - self.lower <= self.tolerance

    def follow(self, steps: Iterable[object], deadline: Deadline, watch: Watch) -> None:
        """Take a method's steps until they end, or time does."""
        with suppress(OutOfTimeError):
            deadline.check()
            for _ in steps:
                if watch:
                    watch(self.bracket)
                deadline.check()

    def allow_for(self, largest_change: float) -> None:
        """Allow for the rounding by which a step of this size leaves the family's span."""
        self._drift += _EPSILON * largest_change

    def bound_above(self, mass: float, likelihood: float) -> bool:
        """Take the bound from sum exp f and <p, f>, and say whether it is the best so far."""
        upper = math.log(mass) - likelihood + self._drift
        better = upper < self.upper
        self.upper = min(upper, self.upper)
        return better

    def bound_below(self, table: Floats, mismatch: Callable[[Floats], float]) -> None:
        """Take the bound from a table that should have the marginals. It may be overwritten."""
        flaws = blockwise(_flaws, table, self.observed, self.logs)
        negative, stranded, share, depth = zip(*flaws, strict=True)
        defect = sum(negative)
        if defect > _LARGEST_DEFECT:
            # An admixture of p keeps the marginals, and lifts the cells that p occupies.
            defect = sum(stranded)
            if defect > _LARGEST_DEFECT:
                return
            blockwise(lambda t, p: np.add(t, max(share) * (p - t), out=t), table, self.observed)
        lower = entropy(table)
        if self._log_sizes is not None:  # All bounds leave out the observed mean of these.
            lower += float(np.sum((table - self.observed) * self._log_sizes))
        if lower > self.lower:
            self.raise_lower(lower, defect + mismatch(table), max(depth) + math.log(table.size))

    def raise_lower(self, lower: float, defect: float, depth: float) -> None:
        """Take the entropy of a table with this defect, near a fit whose -log q reach `depth`."""
        if defect <= _LARGEST_DEFECT:
            self.lower = max(self.lower, lower - defect * _price(depth))

    def affordable_defect(self, depth: float) -> float:
        """A defect that counts, and costs little of the tolerance."""
        return min(_LARGEST_DEFECT, self.tolerance / 4 / _price(depth))


def _price(depth: float) -> float:
    """Misplaced mass is worth -log q a unit, for q as small as the fit or the defect has."""
    return 10 * (depth - math.log(_LARGEST_DEFECT))


def exponentiate(logs: Floats, step: Floats, out: Floats, length: float = 0.0) -> float:
    """Write exp(logs + length * step), kept from underflow and overflow, and return its sum."""
    _ahead(logs, step, length, out)
    return _total(np.exp(out, out=out))


@kernel
def _ahead(logs: Floats, step: Floats, length: float, out: Floats) -> None:
    for i in range(logs.size):
        out[i] = min(max(logs[i] + length * step[i], _LOG_FLOOR), _LOG_CEILING)


@kernel
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(values.size):
        total += values[i]
    return total


@kernel
def _flaws(table: Floats, observed: Floats, logs: Floats) -> tuple[float, float, float, float]:
    """The negative mass; its part in empty cells; the share of p that lifts the other part;
    and the largest finite |f|."""
    negative = stranded = share = depth = 0.0
    for i in range(table.size):
        if logs[i] > -np.inf and abs(logs[i]) > depth:
            depth = abs(logs[i])
        if table[i] < 0:
            negative -= table[i]
            if observed[i] > 0:
                share = max(share, table[i] / (table[i] - observed[i]))
            else:
                stranded -= table[i]
    return negative, stranded, share, depth
