"""Newton's equation by a Cholesky factor of the Hessian, in an explicit basis."""

from typing import Protocol

import numpy as np

from plexity.core.kernels import Floats, blockwise, duplicate, interruptibly
from plexity.maxent.bracket import Search
from plexity.maxent.newton import Hessian

# Factors of this size take long enough for Ctrl-C to notice.
_SLOW = 4000


class Basis(Protocol):
    """Functions on the cells that span a model's log-probabilities. The first is constant."""

    def __len__(self) -> int: ...

    def moments(self, table: Floats) -> Floats:
        """The sum of `table` times each function. It may overwrite `table`."""

    def combine(self, coefficients: Floats, out: Floats) -> None:
        """Write the value in each cell of a combination of the functions."""

    def fill_gram(self, weights: Floats, gram: Floats) -> None:
        """Write their weighted products in the lower triangle. It may overwrite `weights`."""


def whole_gram(basis: Basis, weights: Floats) -> Floats:
    """The weighted products of the functions, in both triangles. It may overwrite `weights`."""
    gram = np.zeros((len(basis), len(basis)))
    basis.fill_gram(weights, gram)
    return np.tril(gram) + np.tril(gram, -1).T


class Direct(Hessian):
    """Solves for the function x of a basis such that w x has the moments of a residual."""

    def __init__(self, observed: Floats, basis: Basis) -> None:
        self._basis = basis
        self._moments = basis.moments(duplicate(observed))
        self._factor = np.empty((len(basis), len(basis)))
        self._weights = observed
        # On the boundary the Hessian is singular. The ridge is relative to each diagonal entry.
        self._ridge = 1e-14

    def newton(self, table: Floats, out: Floats, gain: float, distance: float) -> float:
        """Write Newton's step from `table`, and return its gain. A factor needs no damping."""
        return self._solve(self._moments - self.weigh(table, out), out)

    def weigh(self, weights: Floats, scratch: Floats) -> Floats:
        """Factor the Hessian under `weights`, and return their moments."""
        self._weights = weights
        while True:
            blockwise(np.copyto, scratch, weights)
            self._basis.fill_gram(scratch, self._factor)
            moments = self._factor[:, 0].copy()
            diagonal = self._factor.reshape(-1)[:: len(self._factor) + 1]
            diagonal += self._ridge * diagonal + 1e-300
            if interruptibly(self._factorise) if len(diagonal) > _SLOW else self._factorise():
                return moments
            self._ridge *= 10

    def solve(self, residual: Floats) -> float:
        """Replace `residual` by x, and return the gain <residual, x>."""
        return self._solve(self._basis.moments(residual), residual)

    def _factorise(self) -> bool:
        from scipy.linalg.lapack import dpotrf

        return bool(dpotrf(self._factor.T, lower=0, clean=0, overwrite_a=1)[1] == 0)

    def _solve(self, moments: Floats, out: Floats) -> float:
        from scipy.linalg.blas import dtrsv

        half = dtrsv(self._factor.T, moments, trans=1)
        self._basis.combine(dtrsv(self._factor.T, half), out)
        return float(np.sum(half**2))

    def certify(self, search: Search, table: Floats, step: Floats) -> None:
        blockwise(lambda t, w, x: np.add(t, w * x, out=t), table, self._weights, step)
        search.bound_below(table, self.mismatch)

    def mismatch(self, table: Floats) -> float:
        """The largest error in a moment of `table`, which it overwrites."""
        return float(np.abs(self._basis.moments(table) - self._moments).max())
