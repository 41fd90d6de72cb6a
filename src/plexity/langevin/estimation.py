"""Solving the estimating equations for the drift, the diffusion and the measurement noise.

Pairs at one lag, long enough for the motion to stand out from the noise, give the two functions.
Pairs at a second lag give the noise, which alone does not grow with the lag. Everything here is in
the units of the standardised series, with its usual step as the unit of time.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from plexity.core.errors import ConvergenceError
from plexity.core.kernels import Floats
from plexity.langevin.equations import Rows
from plexity.langevin.mesh import Mesh
from plexity.langevin.problem import DETAILS, Problem
from plexity.langevin.smoothness import Smoothness

_ITERATIONS, _ADAPTING = 45, 8
# The square of a last step, in standard errors.
_SETTLED = 0.05
# Noise is let in more readily than its opposite, which says that the series is no diffusion.
_NOISY, _SMOOTHED = 0.04, 0.005
_RIVALS = 16


@dataclass(frozen=True, eq=False)
class Estimate:
    mesh: Mesh
    fields: Floats
    """The drift's components and the diffusion's fields, at the nodes."""
    errors: Floats
    """Times standard normal numbers on its last axis, a draw of the error in `fields`."""
    noise: Floats
    """The upper triangle of its covariance. Averaging the samples acts as negative noise."""
    lag: int
    rate: float
    """The typical slope of the drift."""
    rough: bool
    """Whether a finer mesh was tried first, and gave no solution."""


class _Posterior:
    """The fields that best meet linearised equations, under one prior."""

    def __init__(self, slopes: Floats, prior: Floats) -> None:
        design = slopes @ prior
        factor = np.linalg.cholesky(design.T @ design + np.eye(design.shape[1]))
        self.errors: Floats = prior @ np.linalg.inv(factor).T
        self.scores = (slopes @ self.errors).T

    def fields(self, data: Floats) -> Floats:
        return self.errors @ (self.scores @ data)


class _Step:
    """Gauss and Newton's step. The fields follow the noise, which the second lag then decides."""

    def __init__(self, main: Rows, other: Rows, fields: Floats, prior: Floats) -> None:
        self._main, self._other, self._fields = main, other, fields
        self.posterior = posterior = _Posterior(main.by_fields, prior)
        self.data = main.residuals + main.by_fields @ fields
        self._alone = posterior.fields(self.data) - fields
        self.tilt = -posterior.fields(main.by_noise)
        self._net = other.by_noise + other.by_fields @ self.tilt
        self._reader = np.linalg.pinv(self._net)
        self.noise_change = self._reader @ (other.residuals - other.by_fields @ self._alone)

    def with_noise(self, change: Floats) -> tuple[Floats, float]:
        """The step of the fields, and the square of the whole step in standard errors."""
        step = self._alone + self.tilt @ change
        moved = self._main.by_fields @ step + self._main.by_noise @ change
        return step, float(np.sum(moved**2) + np.sum((self._net @ change) ** 2))

    @cached_property
    def noise_errors(self) -> Floats:
        """How each block of the series pulls on the noise."""
        refitted = self._other.by_fields @ self.posterior.fields(self._main.by_block)
        return np.asarray(self._reader @ (self._other.by_block - refitted))

    def chance_of(self, noise: Floats) -> float:
        """Of so large an estimate, if there were no noise (Hotelling)."""
        count, blocks = self.noise_errors.shape
        distance = np.sum((np.linalg.pinv(self.noise_errors) @ noise) ** 2)
        return float(
            fdtrc(count, blocks - count, distance / count * (blocks - count) / (blocks - 1))
        )

    def scatter(self, part: slice) -> float:
        """How much more the blocks disagree about some of the fields than the weights expect."""
        effect = self._main.by_fields[:, part] @ self.posterior.errors[part] @ self.posterior.scores
        return float(np.sum((effect @ self._main.by_block) ** 2) / np.sum(effect**2))


def estimate(values: Floats, times: Floats | None) -> Estimate:
    """A series far from any diffusion can lack a fit in fine detail, but have a rough one."""
    for detail in DETAILS:
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            if found := _solved(Problem(values, times, detail)):
                return found
    raise ConvergenceError(
        "No diffusion could be fitted to this series; look for outliers and jumps in it, or take "
        "its logarithm if it spans decades."
    )


def _solved(problem: Problem) -> Estimate | None:
    mesh, diagonal = problem.mesh, problem.mesh.diagonal
    smoothness = Smoothness(mesh, problem.scales)
    fields, noise = problem.first_fields(smoothness.gentle), problem.first_noise
    parts = slice(mesh.dimension * mesh.size), slice(mesh.dimension * mesh.size, None)
    inflation, noisy = problem.overlap.copy(), problem.lag > 1
    rate, length, last, adapting = 0.0, 1.0, np.inf, _ADAPTING
    for iteration in range(_ITERATIONS):
        # What is chosen by rule is fixed after a while, or the steps would never settle.
        rate = max(rate, problem.rate(fields)) if adapting else rate
        main, other = problem.linearised(fields, noise, inflation, rate)
        offsets = (fields - problem.centre).ravel()
        if adapting:
            smoothness.adapt(main.by_fields, main.residuals + main.by_fields @ offsets)
        step = _Step(main, other, offsets, smoothness.factor)
        wanted = np.clip(noise + step.noise_change, *problem.noise_limits)
        level = _NOISY if wanted[diagonal].sum() > 0 else _SMOOTHED
        change = (wanted - noise) * noisy
        move, size = step.with_noise(change)
        if not noisy and size < 10 and step.chance_of(step.noise_change) < level:
            noisy, adapting, last = True, 4, np.inf
            move, size = step.with_noise(change := wanted)
        if not size < 1e12:
            break
        if size < _SETTLED and iteration > 1:
            noise = noise + change
            data = step.data - main.by_noise @ change
            # Noise that was too slight to let in may still be there.
            wanted[diagonal] = wanted[diagonal].clip(0)
            doubts = step.tilt @ np.column_stack(
                [step.noise_errors, (wanted - noise) * (not noisy)]
            )
            offsets, errors = _averaged(main.by_fields, data, smoothness, doubts)
            fields = problem.tamed(problem.centre + offsets.reshape(fields.shape))
            errors = errors.reshape(*fields.shape, -1)
            return Estimate(
                mesh, fields, errors, noise, problem.lag, problem.rate(fields), problem.rough
            )
        if adapting and iteration:
            scatter = np.clip([step.scatter(part) for part in parts], 0.3, 3)
            inflation = np.clip(inflation * scatter, 0.9 * problem.overlap, 30 * problem.overlap)
        adapting = max(adapting - 1, 0) * (size > 1 or iteration < 2)
        length = max(length / 2, 0.1) if size > last and not adapting else min(1.2 * length, 1.0)
        move, share = _trusted(move, step.posterior.errors, problem.reach.ravel())
        share, last = min(share, length), size
        fields, noise = fields + share * move.reshape(fields.shape), noise + share * change
    return None


def _trusted(step: Floats, errors: Floats, reach: Floats) -> tuple[Floats, float]:
    """A step within reach, and the share of it to take. What the data fix least gives way first."""
    move, damping = step, 0.01
    scaled = errors / reach[:, None]
    while (excess := np.abs(move / reach).max()) > 1 and damping < 1e9:
        normal = scaled.T @ scaled + np.eye(errors.shape[1]) / damping
        move = step - errors @ np.linalg.solve(normal, scaled.T @ (step / reach))
        damping *= 5
    return move, 1 / max(float(excess), 1.0)


def _averaged(
    slopes: Floats, data: Floats, smoothness: Smoothness, doubts: Floats
) -> tuple[Floats, Floats]:
    """The fields and their errors, over every smoothness that the data allow."""
    rivals = [_Posterior(slopes, prior) for prior in smoothness.rivals(_RIVALS)]
    means = np.array([rival.fields(data) for rival in rivals])
    mean = means.mean(axis=0)
    errors = np.hstack([*(rival.errors for rival in rivals), (means - mean).T])
    variances, modes = np.linalg.eigh(errors @ errors.T / _RIVALS + doubts @ doubts.T)
    kept = variances > 1e-14 * variances[-1]
    return mean, modes[:, kept] * np.sqrt(variances[kept])
