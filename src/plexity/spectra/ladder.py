"""The maximum entropy at each order in turn, and the connected information between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

from plexity.core.kernels import Integers
from plexity.core.limits import Deadline, Progress
from plexity.maxent.bracket import Bracket, Watch
from plexity.maxent.marginals import Family
from plexity.maxent.solver import Solver
from plexity.maxent.target import Target
from plexity.spectra.result import Order

# Added to every error bound, for the rounding of the sums behind it.
ROUNDING = 1e-10


@dataclass(frozen=True)
class Rung:
    """One order: the bracket on its entropy, the value taken from it, and the drop to that."""

    order: int
    bracket: Bracket
    entropy: float
    information: float
    error_bound: float
    converged: bool

    def reported(self, scale: float, *, exact: bool) -> Order:
        """As users see it. Only an `exact` distribution's value is the one to quote."""
        return Order(
            order=self.order,
            plug_in=self.information * scale,
            error_bound=self.error_bound * scale,
            converged=self.converged,
            entropy_bracket=(self.bracket.lower * scale, self.bracket.upper * scale),
            information=self.information * scale if exact and self.converged else None,
        )


class Fits(Protocol):
    """The fits of growing families to one distribution, each starting from the one before."""

    entropy: float
    independent_entropy: float

    def fit(self, order: int, tolerance: float, upper: float, watch: Watch) -> Bracket: ...


class TableFits:
    """The fits to a whole table, with the last one's family and log-probabilities."""

    def __init__(
        self,
        target: Target,
        families: Iterator[Family],
        deadline: Deadline,
        symmetries: Integers | None = None,
    ) -> None:
        self.entropy, self.independent_entropy = target.entropy, target.independent_entropy
        self.family, self.logs = next(families), target.independent()
        self._families = families
        self._solver = partial(Solver, target, deadline=deadline, symmetries=symmetries)

    @cached_property
    def next_family(self) -> Family:
        return next(self._families)

    def fit(self, order: int, tolerance: float, upper: float, watch: Watch) -> Bracket:
        self.family = self.next_family
        del self.next_family
        return self._solver(self.family, self.logs).run(tolerance, upper, watch)


class Ladder:
    """The orders, from pairs upwards."""

    def __init__(self, fits: Fits, tolerance: float) -> None:
        self._fits, self._tolerance = fits, tolerance
        self.multi_information = multi_information(fits)
        entropy = fits.entropy + self.multi_information
        self.top = Rung(1, Bracket(entropy, entropy), entropy, 0.0, 0.0, True)

    @property
    def remainder(self) -> float:
        """The multi-information that the orders so far leave."""
        return self.top.entropy - self._fits.entropy

    def climb(self, progress: Progress | None = None) -> Rung:
        """Fit the next order."""
        below, tolerance, floor = self.top, self._tolerance, self._fits.entropy
        order = below.order + 1
        # Half for each of the two entropies, so that their difference is within the tolerance.
        aim = tolerance / 2
        if below.bracket.upper - floor <= aim:  # Everything is explained already.
            bracket = Bracket(floor, max(floor, below.bracket.upper))
        else:

            def watch(bracket: Bracket) -> None:
                if progress:
                    share = math.log(max(bracket.width, tolerance) / 10) / math.log(tolerance / 10)
                    progress(f"order {order}, known to {bracket.width:.0e} nats", max(share, 0))

            bracket = self._fits.fit(order, aim, below.bracket.upper, watch)

        # Any value in the bracket will do, so take one that makes a zero exact where it can be.
        closed = bracket.width <= tolerance
        if bracket.upper - floor <= aim:
            entropy = floor
        elif closed and below.converged and below.bracket.lower <= bracket.upper + ROUNDING:
            entropy = below.entropy
        else:
            entropy = min(bracket.upper, below.entropy)
        information = below.entropy - entropy
        least = max(0.0, below.bracket.lower - bracket.upper)
        most = below.bracket.upper - bracket.lower
        error = max(information - least, most - information) + ROUNDING
        converged = closed and below.bracket.width <= tolerance
        self.top = Rung(order, bracket, entropy, information, error, converged)
        return self.top


def multi_information(fits: Fits) -> float:
    """Exactly zero where rounding could account for it."""
    total = fits.independent_entropy - fits.entropy
    return total if total > 1e-13 * (1 + fits.independent_entropy) else 0.0
