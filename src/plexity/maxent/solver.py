"""One maximum-entropy fit: choose the method, and run it until the bracket closes."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from plexity.core.errors import ConvergenceError, InputError
from plexity.core.kernels import Floats, Integers
from plexity.core.limits import Deadline, OutOfTimeError, fits_in_memory
from plexity.maxent import costs
from plexity.maxent.barrier import factored_steps
from plexity.maxent.bracket import Bracket, Search, Watch
from plexity.maxent.chain import fit_chain
from plexity.maxent.direct import Basis, Direct
from plexity.maxent.features import WithFeatures
from plexity.maxent.indicators import Indicators
from plexity.maxent.iterative import Iterative
from plexity.maxent.marginals import Family, Line
from plexity.maxent.newton import HOPELESS, newton_steps
from plexity.maxent.ring import Ring
from plexity.maxent.support import allowed_cells
from plexity.maxent.target import Target

TOLERANCE, LEAST_TOLERANCE = 1e-6, 1e-10
TIME_LIMIT = 300.0

# Past this many steps, a rough estimate is had sooner by starting again.
_TRAPPED = 25
# On smaller tables, setting up a ring's windows costs more than it saves.
_LEAST_RING = 1 << 12


def check_tolerance(tolerance: float) -> None:
    if not LEAST_TOLERANCE <= tolerance < math.inf:
        raise InputError(
            f"The tolerance must be at least {LEAST_TOLERANCE:g} nats, the finest that rounding "
            f"lets the solver certify, not {tolerance:g}."
        )


class Solver:
    """The fit of one family to a target, from log-probabilities that the family spans.

    `logs` is updated in place, so that it starts the fit of any family that holds this one.
    `symmetries` is a group of permutations of the axes, the identity first, that changes
    neither target nor family.
    """

    def __init__(
        self,
        target: Target,
        family: Family,
        logs: Floats,
        deadline: Deadline,
        features: Floats | None = None,
        symmetries: Integers | None = None,
    ) -> None:
        self.target, self._family, self._features = target, family, features
        self._deadline, self._symmetries = deadline, symmetries
        self.logs = logs

    def run(
        self,
        tolerance: float,
        upper: float = math.inf,
        watch: Watch = None,
    ) -> Bracket:
        """Narrow the bracket below `upper`; it stays wider than `tolerance` if time runs out."""
        target, family = self.target, self._family
        if family.saturated:
            with np.errstate(divide="ignore"):
                np.log(target.probabilities, out=self.logs)
            return Bracket(target.entropy, target.entropy)
        search = self._search(tolerance, upper)
        if (line := self._line) and not line.closed:
            entropy = fit_chain(target.probabilities, line.shape, line.order, self.logs)
            return Bracket(entropy, entropy)
        if line and not self._deadline.passed:
            ring = Ring(line.shape, target.probabilities, self._deadline, logs=self.logs)
            return ring.fit(line.order, tolerance, search.upper, watch)
        search.follow(self._steps(search), self._deadline, watch)
        return search.bracket

    def estimate(self, precision: float) -> float:
        """The entropy to about `precision`, with no certificate. That is enough for a resample."""
        if self._family.saturated or self._line:
            return self._settled(precision)
        self._exclude_cells()
        search = self._search(-math.inf)
        hessian = self.hessian()
        while True:
            for gain in islice(newton_steps(search, hessian), _TRAPPED):
                self._deadline.check()
                if min(gain, search.upper - search.floor) < precision:
                    return search.upper
            if isinstance(hessian, Direct) or not self._can_factor():
                break
            hessian = self._direct()
        # A start with cells written off too deeply can trap Newton's method, so start afresh.
        self.logs[:] = self.target.independent(self._family.axes)
        return self._settled(precision)

    def polish(self) -> None:
        """Two more steps. An entropy that is right to t leaves probabilities off by its root."""
        if not self._family.saturated:
            search = self._search(-math.inf)
            with suppress(OutOfTimeError):
                deque(islice(newton_steps(search, self.hessian(exact=True)), 3), maxlen=0)

    def hessian(self, *, exact: bool = False) -> Direct | Iterative:
        """The cheaper way to solve Newton's equation, roughly or to many digits."""
        family = self._family
        variables = len(family.shape)
        if self._features is not None:
            return self._direct()
        if not self._can_factor():
            return Iterative(self.target, family, 10**6, self._deadline)
        factoring = self._factor_seconds() + costs.transform_seconds(family.cells)
        iterations = factoring / costs.iteration_seconds(family.cells, variables)
        room = fits_in_memory(costs.iterative_bytes(family.cells, variables, family.parameters))
        if iterations < (1000 if exact else 3) or not room:
            return self._direct()
        # The barrier method takes fewer steps, so it wins well before the steps cost the same.
        return Iterative(self.target, family, max(30, int(iterations / 2)), self._deadline)

    @property
    def _line(self) -> Line | None:
        line = self._family.line if self._features is None else None
        return None if line and line.closed and self._family.cells < _LEAST_RING else line

    def _settled(self, precision: float) -> float:
        bracket = self.run(tolerance := max(precision, LEAST_TOLERANCE))
        self._deadline.check()
        if bracket.width > tolerance:
            raise ConvergenceError("A fit to a resample did not settle; try another seed.")
        return bracket.upper

    def _search(self, tolerance: float, upper: float = math.inf) -> Search:
        within = Bracket(self.target.entropy, min(upper, math.log(self._family.cells)))
        return Search(self.target.probabilities, self.logs, tolerance, within)

    def _steps(self, search: Search) -> Iterator[object]:
        self._exclude_cells()
        hessian = self.hessian()
        if isinstance(hessian, Iterative):
            patience = 60 if self._can_factor() else HOPELESS
        else:
            cheap = self._factor_seconds() < costs.transform_seconds(self._family.cells)
            patience = 60 if cheap else 15
        yield from islice(newton_steps(search, hessian), patience)
        if search.closed:
            return
        if isinstance(hessian, Iterative):
            del hessian
            if not self._can_factor():
                return
            hessian = self._direct()
        yield from factored_steps(search, hessian)

    def _exclude_cells(self) -> None:
        if self.target.sparse:
            np.copyto(self.logs, -np.inf, where=~allowed_cells(self.target.occupied, self._family))

    def _can_factor(self) -> bool:
        return costs.can_factor(self._family.cells, self._dimension)

    def _factor_seconds(self) -> float:
        return costs.factor_seconds(self._dimension)

    @cached_property
    def _dimension(self) -> int:
        """The size of a factor. Sparse tables drop many functions; count them where it matters."""
        copies = 1 if self._symmetries is None else len(self._symmetries)
        parameters = math.ceil(self._family.parameters / copies)
        worth_counting = self.target.sparse and 2000 < parameters < 10 * costs.MOST_PARAMETERS
        return len(self._basis) if worth_counting else parameters

    @cached_property
    def _basis(self) -> Basis:
        basis = Indicators(self._family, self.target, symmetries=self._symmetries)
        return basis if self._features is None else WithFeatures(basis, self._features)

    def _direct(self) -> Direct:
        logs, group = self.logs.reshape(self._family.shape), self._symmetries
        # Symmetric steps could never undo what iterations have left uneven.
        if group is not None and not np.allclose(logs, logs.transpose(group[1]), 1e-13, 1e-13):
            logs[...] = sum(map(logs.transpose, group)) / len(group)
        return Direct(self.target.probabilities, self._basis)
