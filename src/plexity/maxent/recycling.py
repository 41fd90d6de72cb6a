"""Newton's equation on the free cells of a ring: a short solve, improved by the steps before it.

Near the edge of the possible, log-probabilities run off along one direction, which conjugate
gradients would have to find anew at every step. The best combination of the last few steps holds
it already, and saves up to nine iterations in ten.
"""

import numpy as np

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.bracket import Search
from plexity.maxent.conjugate import Conjugate
from plexity.maxent.iterative import damped
from plexity.maxent.newton import Hessian
from plexity.maxent.repair import repair
from plexity.maxent.words import Words

MEMORY = 9
_SHARE, _PATIENCE = 3e-2, 40
# Until a solve takes more iterations than this, earlier steps have nothing to add.
_EASY = 5


class Recycling(Hessian):
    """It stalls once it has made `patience` products with the Hessian."""

    def __init__(self, words: Words, observed: Floats, patience: float, deadline: Deadline) -> None:
        self._words, self._observed, self._patience = words, observed, patience
        self._wanted = words.moments(observed)
        self._weights = np.empty_like(observed)
        self._solver = Conjugate(self._product, words.prefixes, words.windows, deadline)
        self._steps: tuple[Floats, Floats] | None = None
        self._remembered = self._next_repair = 0
        self._failed_at = 0.0

    def newton(self, table: Floats, out: Floats, gain: float, distance: float) -> float:
        words, solver = self._words, self._solver
        marginals = words.moments(table)
        if found := solver.rescale(self._wanted, marginals):
            words.combine(solver.solution, out)
            return found
        damped(table, self._observed, gain, distance, self._weights, out)
        solver.start(self._wanted - marginals, words.moments(self._weights))
        before = solver.products
        solver.run(_PATIENCE, share=_SHARE)
        self.stalled = solver.products > self._patience
        if self._steps is None and solver.products - before <= _EASY:
            words.combine(solver.solution, out)
            return solver.gain
        return self._recycle(table, out)

    def certify(self, search: Search, table: Floats, step: Floats) -> None:
        """Repair the next table's marginals. After a failure, earn the cost before trying again."""
        solver, before, gain = self._solver, self._solver.products, self._solver.gain
        # While steps gain much of what is left, the observed entropy may yet close the bracket.
        if gain > min(3 * search.tolerance, (search.upper - search.floor) / 30):
            return
        if before < self._next_repair and gain > 1e-4 * self._failed_at:
            return
        # Cells that are dying out, or too small for the step to feel, would only slow the solve.
        table[((step < -0.3) | (table < gain / table.size)) & (self._observed == 0)] = 0
        table *= np.exp(np.minimum(step, 1.0))
        repair(search, table, self._words, solver, self._weights, max(1000, 2 * before))
        self._next_repair = solver.products + (solver.products - before) // 2
        self._failed_at = gain

    def _recycle(self, table: Floats, out: Floats) -> float:
        if self._steps is None:
            self._steps = np.empty((MEMORY, len(self._words))), np.empty((MEMORY, table.size))
        slot = self._remembered % MEMORY
        self._remembered += 1
        coefficients, steps = (array[: self._remembered] for array in self._steps)
        coefficients[slot] = self._solver.solution
        self._words.combine(coefficients[slot], steps[slot])
        slopes = steps @ (self._observed - table)
        curvatures = (steps * table) @ steps.T
        curvatures += np.diag(1e-10 * curvatures.diagonal() + 1e-300)
        shares = np.linalg.solve(curvatures, slopes)
        # From the coefficients, or rounding would carry the steps ever further out of the span.
        coefficients[slot] = shares @ coefficients
        self._words.combine(coefficients[slot], out)
        steps[slot] = out
        self._solver.gain = float(shares @ slopes)
        return self._solver.gain

    def _product(self, direction: Floats, out: Floats) -> None:
        self._words.product(self._weights, direction, out)
