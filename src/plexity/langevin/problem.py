"""A standardised series as a problem in estimation: its mesh, its equations, and where to start."""

import numpy as np

from plexity.core.errors import InputError
from plexity.core.kernels import Floats
from plexity.langevin.equations import Equations, Rows
from plexity.langevin.lags import choose_lag, variogram
from plexity.langevin.mesh import Mesh
from plexity.langevin.moments import moments
from plexity.langevin.tallies import places_of, tallies

_SAMPLE = 50_000
# For each dimension: the nodes along an axis, for a short series and for a long one, and the bins.
_RESOLUTION = {1: (32, 40, 256), 2: (11, 13, 48)}
# The shares of those nodes to try in turn. At the last, the noise stays as first guessed.
DETAILS = (1.0, 0.45, 0.25, 0.0)
_LEAST_NODES = 7


class Problem:
    def __init__(self, values: Floats, times: Floats | None, detail: float) -> None:
        count, dimension = values.shape
        short = variogram(values, times, 1)
        if (short > 2 * (1 - max(0.05, 3 / count**0.5))).any():
            raise InputError(
                "Consecutive values are uncorrelated, so they show no drift; sample the series "
                "more finely, or check its order and look for outliers."
            )
        *nodes, bins = _RESOLUTION[dimension]
        sample, self.rough = values[:: max(1, count // _SAMPLE) | 1], detail < 1
        # Nodes closer than the steps of a rounded series would take those steps for structure.
        levels = min(np.unique(own[:5000]).size for own in sample.T)
        wanted = min(round(nodes[count > _SAMPLE] * detail), levels // 2)
        self.mesh = mesh = Mesh(sample, max(wanted, _LEAST_NODES), bins)
        self.lag = lag = choose_lag(values, times)
        long = variogram(values, times, lag)

        # Pairs that span more than about two relaxation times say little, and are left out.
        longest = lag * np.clip(4 / long.max(), 2.5, 1000)
        blocks, places = int(np.clip(count // (25 * lag), 8, 64)), places_of(values, mesh)
        main = tallies(values, times, places, mesh, lag, longest, blocks)
        other = tallies(values, times, places, mesh, 1 + (lag == 1), 2 * longest, blocks)
        if not (main and other and np.isfinite(long).all()):
            raise InputError(
                "Too few points follow each other closely; give stretches of at least three "
                "points without a gap."
            )
        self._groups = [[Equations(tally, mesh) for tally in group] for group in (main, other)]
        self._sums = np.sum([tally.sums.sum(axis=0) for tally in main], axis=0)
        self._shares = np.abs(mesh.to_bins).T @ self._sums[:, 0]
        self._shares /= self._shares.sum()
        self._visited = self._shares > 0.02 / mesh.size

        most = np.sqrt([short[k] * short[m] for k, m in mesh.pairs]) / 2
        self.noise_limits = -most / np.array([1 + (k == m) for k, m in mesh.pairs]), most
        self.first_noise = np.zeros(len(mesh.pairs))
        if lag > 1:
            self.first_noise[mesh.diagonal] = np.maximum(short - (long - short) / (lag - 1), 0) / 2
        if not detail:
            self.noise_limits = self.first_noise, self.first_noise
        self._spread = long
        speeds = np.maximum(long - 2 * self.first_noise[mesh.diagonal], long / 10) / lag
        signal = np.mean(speeds * lag / long)
        self.overlap = np.array([lag * signal, 1 + (lag - 1) * 2 / 3 * signal**2])
        """How much overlapping pairs inflate the variance of their means and of their variances."""

        self.scales = np.concatenate([speeds / 2, np.ones(len(mesh.pairs))])
        self.centre = np.zeros((len(self.scales), mesh.size))
        self.centre[dimension:][mesh.diagonal] = np.log(speeds)[:, None]
        self.reach = np.ones_like(self.centre)
        """How far each field can be trusted to move in one step."""
        self.reach[:dimension] = 0.7 * (1 + np.abs(mesh.nodes.T)) / lag
        self.reach[:, ~self._visited] *= 30

    def first_fields(self, smooth: Floats) -> Floats:
        """A linear drift, and a diffusion in the span of `smooth` like the local mean square."""
        mesh, fields, dimension = self.mesh, self.centre.copy(), self.mesh.dimension
        fields[:dimension] = -self.scales[:dimension, None] * mesh.nodes.T
        near = mesh.tests[()] @ (mesh.tests[()].T @ self._sums)
        squares = near[:, 1 + dimension :][:, mesh.diagonal] / self._spread
        weights = np.sqrt(self._sums[:, :1] / self._sums[:, 0].sum() + 1e-6)
        design, logs = mesh.to_bins @ smooth * weights, np.log((squares + 3) / (near[:, :1] + 3))
        normal = design.T @ design + 1e-3 * np.eye(design.shape[1])
        fields[dimension:][mesh.diagonal] += (
            smooth @ np.linalg.solve(normal, design.T @ (logs * weights))
        ).T
        return fields

    def tamed(self, fields: Floats) -> Floats:
        """The fields, with the diffusion held near its observed range where nothing was seen."""
        diffusion = fields[self.mesh.dimension :]
        seen = diffusion[:, self._visited]
        diffusion = diffusion.clip(seen.min(axis=1)[:, None] - 1, seen.max(axis=1)[:, None] + 1)
        return np.concatenate([fields[: self.mesh.dimension], diffusion])

    def rate(self, fields: Floats) -> float:
        """The root mean square of the drift's slope."""
        mesh = self.mesh
        slopes = [fields[: mesh.dimension] @ mesh.derivatives[along].T for along in mesh.singles]
        return float(np.sqrt(np.sum(self._shares * np.square(slopes)) / mesh.dimension))

    def linearised(
        self, fields: Floats, noise: Floats, inflation: Floats, rate: float
    ) -> list[Rows]:
        """The equations of the two lags, near a model."""
        every = sorted(
            (own for group in self._groups for own in group), key=lambda own: own.duration
        )
        expected = moments(self.mesh, self.tamed(fields), [own.duration for own in every], rate)
        rows = {
            own: own.linearised(at, noise, inflation)
            for own, at in zip(every, expected, strict=True)
        }
        return [
            Rows(*map(np.concatenate, zip(*(rows[own] for own in group), strict=True)))
            for group in self._groups
        ]
