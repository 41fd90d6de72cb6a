"""The covariance of a wide model's terms, which is the Hessian of its fit, without its matrix."""

import numpy as np

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.wide.chains import Records
from plexity.maxent.wide.terms import Terms

_MOST_ITERATIONS, _FEW = 40, 2


class Whitening:
    """A change of coefficients after which the terms are roughly uncorrelated and of one size."""

    def __init__(self, terms: Terms, means: Floats, spreads: Floats) -> None:
        self._terms, self._scales = terms, 1 / np.sqrt(spreads)
        self._rates = terms.split(means).singles

    def forward(self, white: Floats) -> Floats:
        values = white * self._scales
        centring = self._terms.split(values).pairs @ self._rates
        values[: self._terms.variables] -= centring[: self._terms.variables]
        return values

    def backward(self, gradient: Floats) -> Floats:
        """The transpose of `forward`."""
        centred, (first, second) = gradient.copy(), self._terms.pairs.T
        shift = self._rates[first] * gradient[second] + self._rates[second] * gradient[first]
        self._terms.views(centred)[1][:] -= shift
        return centred * self._scales


class Curvature:
    """The covariance in some records. A term that they hardly show gets its own variance too."""

    def __init__(
        self, terms: Terms, records: Records, means: Floats, penalty: Floats, damping: float
    ) -> None:
        """`means` are the best at hand. The diagonal gains `penalty`, and a share of itself."""
        self._terms = terms
        self._records = records = records.head(max(16 * len(terms), 1 << 15))
        size, spreads = len(records.rows), terms.spreads(means)
        shown = terms.spreads(terms.sums(records.rows, records.weights))
        trust = 1 - 1 / (1 + size * np.minimum(spreads, shown) / _FEW)
        alone = spreads * (1 - trust + damping + len(terms) / size / 4) + penalty
        self._diagonal = alone / (spreads + penalty)
        self._whitening = Whitening(terms, means, spreads + penalty)

    def _times(self, white: Floats) -> Floats:
        rows, weights = self._records.rows, self._records.weights
        energies = self._terms.energies(self._whitening.forward(white), rows)
        energies -= np.sum(energies * weights)
        image = self._whitening.backward(self._terms.sums(rows, energies * weights))
        return np.asarray(image + self._diagonal * white)

    def solve(self, gradient: Floats, deadline: Deadline, precision: float = 0.03) -> Floats:
        """By conjugate gradients, until the iterations add only this share to the decrement."""
        whitening, step = self._whitening, np.zeros_like(gradient)
        residual = whitening.backward(gradient)
        direction, size, gains = residual.copy(), np.sum(residual**2), [0.0]
        while size > 0 and len(gains) <= _MOST_ITERATIONS:
            deadline.check()
            image = self._times(direction)
            length = size / np.sum(direction * image)
            step += length * direction
            gains.append(gains[-1] + length * size)
            if len(gains) > 4 and gains[-1] - gains[-4] < precision * gains[-1]:
                break
            residual -= length * image
            size, before = np.sum(residual**2), size
            direction = residual + size / before * direction
        return whitening.forward(step)
