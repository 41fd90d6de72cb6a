"""How smooth each fitted function is, as the data choose it.

A function is a straight line (for the diffusion, a constant) plus a Gaussian process, whose length
and size are weighed by the evidence. A long process is in effect a low polynomial and a short one
can follow any shape, so neither is assumed.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag

from plexity.core.kernels import Floats
from plexity.core.results import generator
from plexity.langevin.mesh import Mesh

# As shares of the mesh's span, and of the field's natural size.
_LENGTHS = np.array([4.0, 2.0, 1.0, 0.6, 0.4, 0.27, 0.18, 0.12, 0.08, 0.05, 0.03])
_SIZES = np.geomspace(3e-2, 3e3, 31)
_FREE = 30.0
# The least and the greatest size of a short process. A long one needs more to bend at all.
_DRIFT, _DIFFUSION = (0.1, 100.0), (0.0, 3.0)


class Smoothness:
    """The prior of each field, as a matrix that makes it from standard normal weights."""

    def __init__(self, mesh: Mesh, scales: Floats) -> None:
        """`scales` is each field's natural size."""
        self._scales, self._dimension = scales, mesh.dimension
        constant = np.ones((mesh.size, 1))
        lines = [np.hstack([constant, mesh.nodes])] * mesh.dimension + [constant] * len(mesh.pairs)
        self._free = [_FREE * scale * line for scale, line in zip(scales, lines, strict=True)]
        places = np.linspace(0, 1, len(mesh.axes[0].nodes))
        self._lengths = _LENGTHS[0.9 * places[1] < _LENGTHS]
        self._processes = [_process(places, length, mesh.dimension) for length in self._lengths]
        self.gentle = np.hstack([constant, self._processes[3]])
        self._priors = list(self._free)
        self._odds = [np.ones((1, 1))] * len(scales)

    @property
    def factor(self) -> Floats:
        return np.asarray(block_diag(*self._priors))

    def adapt(self, slopes: Floats, data: Floats) -> None:
        """Choose each field's prior in turn, for `data` that are `slopes` times the fields plus
        standard normal errors."""
        blocks = np.split(slopes, len(self._free), axis=1)
        for field, block in enumerate(blocks):
            self._priors[field] = self._free[field]
            rest = np.hstack([own @ prior for own, prior in zip(blocks, self._priors, strict=True)])
            # What the other fields, and this one's free part, leave unexplained.
            own = np.column_stack([block, data])
            shared = rest.T @ own
            left = own.T @ own - shared.T @ np.linalg.solve(
                rest.T @ rest + np.eye(len(shared)), shared
            )
            sizes = self._scales[field] * _SIZES
            logs = np.array([_evidence(process, left, sizes) for process in self._processes])
            least, most = _DRIFT if field < self._dimension else _DIFFUSION
            allowed = most * np.maximum(self._lengths[:, None] / 0.3, 1) ** 3
            logs[(least > _SIZES) | (allowed < _SIZES)] = -np.inf
            odds = np.exp(logs - logs.max())
            self._odds[field] = odds / odds.sum()
            self._priors[field] = self._prior(field, int(odds.argmax()))

    def rivals(self, count: int) -> Iterator[Floats]:
        """Factors like `factor`, evenly spread over the smoothness that the data allow."""
        shares, rng = (np.arange(count) + 0.5) / count, generator(None)
        draws = [rng.permutation(np.searchsorted(odds.cumsum(), shares)) for odds in self._odds]
        for choices in zip(*draws, strict=True):
            yield block_diag(*(self._prior(field, choice) for field, choice in enumerate(choices)))

    def _prior(self, field: int, choice: int) -> Floats:
        length, size = divmod(choice, len(_SIZES))
        process = self._scales[field] * _SIZES[size] * self._processes[length]
        return np.hstack([self._free[field], process])


def _evidence(process: Floats, products: Floats, sizes: Floats) -> Floats:
    """Its log, for each size, from the products of the slopes and, last, the data."""
    gains, turns = np.linalg.eigh(process.T @ products[:-1, :-1] @ process)
    gains, scores = gains.clip(0), turns.T @ (process.T @ products[:-1, -1])
    scores[gains < 1e-12 * gains[-1]] = 0
    variances = sizes[:, None] ** 2
    terms = scores**2 / (gains + 1 / variances) - np.log1p(variances * gains)
    return np.asarray(terms.sum(axis=1) / 2)


def _process(places: Floats, length: float, dimension: int) -> Floats:
    """The leading modes of a squared-exponential process of unit variance."""
    variances, modes = np.linalg.eigh(
        np.exp(-(np.subtract.outer(places, places) ** 2) / (2 * length**2))
    )
    factor = modes * np.sqrt(variances.clip(0))
    if dimension == 2:
        factor = np.kron(factor, factor)
    sizes = np.sum(factor**2, axis=0)
    return np.asarray(factor[:, sizes > 1e-11 * sizes.max()])
