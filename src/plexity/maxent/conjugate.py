"""Conjugate gradients with one unknown for each word that a ring's windows can show.

Cut anywhere, a ring is a chain, whose Hessian has a known inverse: one over the marginal of each
window, less one over that of each overlap. The mean over all cuts is the preconditioner.
"""

from collections.abc import Callable

import numpy as np

from plexity.core.kernels import Floats, Integers, kernel
from plexity.core.limits import Deadline

# Below this gain, and if no word must rise by this many e-folds, Newton's step is the better one.
_FAR, _FAR_RISE = 1e-2, 3.0


class Conjugate:
    """Solves H x = r, given `product`, which writes H v. Words with one prefix are neighbours."""

    def __init__(
        self,
        product: Callable[[Floats, Floats], None],
        prefixes: Integers,
        windows: int,
        deadline: Deadline,
    ) -> None:
        self._product, self._prefixes, self._deadline = product, prefixes, deadline
        self._windows, self._kept = windows, 1 - 1 / windows
        work = np.zeros((6, prefixes.size))
        self.solution, self.residual, self._direction, self._image = work[:4]
        self._scales = work[4:]
        self._sums = np.empty(prefixes[-1] + 1)
        self.gain = self._remaining = self._mismatch = 0.0
        self.products, self._fresh = 0, True

    @property
    def mismatch(self) -> float:
        """The mass by which a window's marginal is still off, on average."""
        return self._mismatch / self._windows

    def rescale(self, wanted: Floats, marginals: Floats) -> float:
        """The gain of a first step by proportional fitting, left as the solution; 0 if it is not
        the first, or not worth taking."""
        if not self._fresh:
            return 0.0
        self._fresh, marginals = False, marginals + 1e-300
        overlaps = np.bincount(self._prefixes, wanted) / np.bincount(
            self._prefixes, marginals
        ).clip(1e-300)
        self.solution[:] = np.log(wanted / marginals) - self._kept * np.log(
            overlaps[self._prefixes]
        )
        self.gain = float(np.sum((wanted - marginals) * self.solution))
        far = self.gain > _FAR or (self.gain > 0 and self.solution.max() > _FAR_RISE)
        return self.gain if far else 0.0

    def start(self, residual: Floats, marginals: Floats) -> None:
        """Begin a solve, under weights that have these marginals."""
        self.residual[:] = residual
        self.solution[:] = self._direction[:] = self.gain = 0
        _scales(marginals, self._prefixes, self._kept, self._sums, self._scales)
        self._remaining, self._mismatch = _turn(
            self.residual,
            self._scales,
            self._prefixes,
            self._sums,
            self._image,
            self._direction,
            1.0,
        )

    def run(self, patience: int, *, share: float = 0.0, mismatch: float = 1e-15) -> bool:
        """Iterate until about this share of the gain is left, or this mismatch; say if it was."""
        for _ in range(patience):
            if self._remaining <= share * self.gain or self.mismatch <= mismatch:
                return True
            self._deadline.check()
            self.products += 1
            self._product(self._direction, self._image)
            gain, self._remaining, self._mismatch = _advance(
                self.solution,
                self.residual,
                self._scales,
                self._prefixes,
                self._sums,
                self._image,
                self._direction,
                self._remaining,
            )
            self.gain += gain
            if not gain > 0:
                break
        return False


@kernel
def _scales(marginals: Floats, prefixes: Integers, kept: float, sums: Floats, out: Floats) -> None:
    sums[:] = 0.0
    for word in range(marginals.size):
        sums[prefixes[word]] += marginals[word]
    for word in range(marginals.size):
        out[0, word], out[1, word] = 1 / marginals[word], kept / sums[prefixes[word]]


@kernel
def _turn(
    residual: Floats,
    scales: Floats,
    prefixes: Integers,
    sums: Floats,
    scaled: Floats,
    direction: Floats,
    previous: float,
) -> tuple[float, float]:
    """Turn to the next direction; return the residual's preconditioned square, and its mass."""
    sums[:] = 0.0
    for word in range(residual.size):
        sums[np.uint64(prefixes[word])] += residual[word]
    remaining = mass = 0.0
    for word in range(residual.size):
        overlap = sums[np.uint64(prefixes[word])]
        scaled[word] = residual[word] * scales[0, word] - overlap * scales[1, word]
        remaining += residual[word] * scaled[word]
        mass += abs(residual[word])
    for word in range(residual.size):
        direction[word] = scaled[word] + remaining / previous * direction[word]
    return remaining, mass


@kernel
def _advance(
    solution: Floats,
    residual: Floats,
    scales: Floats,
    prefixes: Integers,
    sums: Floats,
    image: Floats,
    direction: Floats,
    remaining: float,
) -> tuple[float, float, float]:
    curvature = 0.0
    for word in range(image.size):
        curvature += image[word] * direction[word]
    length = remaining / curvature if curvature > 0 else 0.0
    for word in range(image.size):
        solution[word] += length * direction[word]
        residual[word] -= length * image[word]
    left, mass = _turn(residual, scales, prefixes, sums, image, direction, remaining)
    return length * remaining, left, mass
