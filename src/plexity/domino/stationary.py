"""The theory of a large ring: its stationary state, and its steps from any density near that.

Given its density, a large ring looks like the stationary one with each occupied cell weighted by
one factor (the equivalence of ensembles). If clusters and gaps are independent, that multiplies
their numbers by x and y to the power of their size, where the two generating functions satisfy
C(x) G(y) = 1. This closes the equations for any eta, with nothing fitted.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result
from plexity.domino.clusters import Clusters, check_eta, stationary, summary

_LARGEST_TILT = 40.0


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Theory(Clusters, Result):
    """The solution of the cluster equations. Steps run from one avalanche to the next."""

    eta: float
    _gaps: Floats

    def cluster_sizes_at(self, density: float) -> Floats:
        """The number per cell of the clusters of sizes 1, 2, ..., at this density."""
        if not 0 < density < 1:
            raise InputError(f"A density must lie between 0 and 1, not {density}.")
        logs = [np.log(own / own.sum()) for own in (self.cluster_sizes, self._gaps)]
        sizes = [np.arange(1.0, own.size + 1) for own in logs]

        def tilted(field: float) -> tuple[Floats, float]:
            """Under a weight exp(field) for each occupied cell: the numbers, and the density."""

            def weights(price: float) -> list[Floats]:
                return [logs[0] + (field - price) * sizes[0], logs[1] - price * sizes[1]]

            price = brentq(
                lambda p: sum(map(logsumexp, weights(p))), -_LARGEST_TILT, 2 * _LARGEST_TILT
            )
            clusters, gaps = map(softmax, weights(price))
            counts = clusters / (clusters @ sizes[0] + gaps @ sizes[1])
            return counts, float(counts @ sizes[0])

        reached = np.clip(density, tilted(-_LARGEST_TILT)[1], tilted(_LARGEST_TILT)[1])
        return tilted(
            brentq(lambda field: tilted(field)[1] - reached, -_LARGEST_TILT, _LARGEST_TILT)
        )[0]

    def gain(self, density: float, cells: ArrayLike) -> Floats:
        """The probability that a step gains just so many cells; if negative, that it loses them."""
        counts, change = self.cluster_sizes_at(density), np.asarray(cells)[..., None]
        sizes, filling = (
            np.arange(1, counts.size + 1),
            (1 - density) / (1 - density + self.eta * density),
        )
        filled = change + sizes
        chances = (1 - filling) * filling ** filled.clip(0) * (filled >= 0)
        return np.asarray(chances @ (counts * sizes) / (counts @ sizes))

    def loss(self, density: float, cells: ArrayLike) -> Floats:
        return self.gain(density, -np.asarray(cells))

    def drift(self, density: ArrayLike, *, cells: int | None = None) -> Floats:
        """The mean step of the density on a ring of `cells`; without, in cells on a large ring."""
        return self._step_moments(density, cells)[0]

    def diffusion(self, density: ArrayLike, *, cells: int | None = None) -> Floats:
        """The same for the mean square step."""
        return self._step_moments(density, cells)[1]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.domino_theory/1", **plain_fields(self)}

    def report(self) -> Report:
        from plexity.domino.report import table

        return [f"The cluster equations at eta {self.eta:g}:", table(theory=self)]

    def _step_moments(self, density: ArrayLike, cells: int | None) -> tuple[Floats, Floats]:
        check_whole("The number of cells", cells, 2)
        densities, sizes = (
            np.asarray(density, dtype=np.float64),
            np.arange(1.0, self.cluster_sizes.size + 1),
        )
        if cells and ((densities > 0) & (densities < 1)).all():
            # The ring goes on filling until the avalanche, which meets a higher density.
            densities = densities + (1 - densities) * np.minimum(
                1 / (self.eta * densities * cells), 0.5
            )
        cells = cells or 1
        counts = np.reshape(
            [self.cluster_sizes_at(own) for own in densities.flat], (*densities.shape, -1)
        )
        lost, squares = (counts @ sizes**power / (counts @ sizes) for power in (2, 3))
        filled = (1 - densities) / (self.eta * densities)
        return (filled - lost) / cells, (filled + 2 * filled * (filled - lost) + squares) / cells**2


def theory(eta: float) -> Theory:
    """The stationary state of a large ring (Bialecki and Czechowski, 2010).

    `eta` is the chance that a ball on an occupied cell sets off an avalanche, over the chance that
    one on an empty cell fills it. The equations take neighbouring clusters as independent, which
    makes the mean avalanche 0.4% too small at eta 1/4, 4% at 0.05 and 13% at 0.01.
    """
    counts, gaps = stationary(eta := check_eta(eta))
    return Theory(**summary(counts), cluster_sizes=counts, eta=eta, _gaps=gaps)
