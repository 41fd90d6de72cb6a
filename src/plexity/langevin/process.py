"""A fitted diffusion as a process, in the units of its estimate: to evaluate, and to simulate."""

import math
from functools import cached_property

import numpy as np

from plexity.core.kernels import Floats, kernel
from plexity.langevin.estimation import Estimate
from plexity.langevin.mesh import grid
from plexity.langevin.moments import as_matrix, diffusion_of

_TABLE = {1: 1024, 2: 128}
_STEPS_PER_RELAXATION = 25
_CHUNK = 2000
# Between far nodes where nothing was seen, a spline of logs can overshoot without limit.
_LOGS = (-40.0, 10.0)


class Process:
    """Functions come with a row for each component, or entry of the diffusion's upper triangle."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.mesh = estimate, estimate.mesh
        self.longest_step = 1 / (_STEPS_PER_RELAXATION * max(estimate.rate, 1e-12))

    def functions(
        self, points: Floats, fields: Floats | None = None, axes: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The drift and the diffusion: of other `fields` if given, and along other `axes`."""
        values = self.mesh.evaluate(
            (self.estimate.fields if fields is None else fields).T, points
        ).T
        drift, rest = np.split(values, [self.mesh.dimension])
        return self._along(axes, drift, diffusion_of(rest.clip(*_LOGS))[0])

    def spreads(self, points: Floats, axes: Floats) -> Floats:
        """Times standard normal numbers, a draw of the error in each row of the two functions."""
        dimension, fields = self.mesh.dimension, self.estimate.fields
        spreads = self.mesh.evaluate(self.estimate.errors.swapaxes(0, 1), points).swapaxes(0, 1)
        slopes = diffusion_of(self.mesh.evaluate(fields[dimension:].T, points).T.clip(*_LOGS))[1]
        diffusion = np.einsum("efn,fnr->enr", slopes, spreads[dimension:])
        return np.concatenate(self._along(axes, spreads[:dimension], diffusion))

    def errors(self, points: Floats, axes: Floats) -> tuple[Floats, Floats]:
        """The standard errors of the two functions."""
        chunks = np.array_split(points, 1 + len(points) // _CHUNK)
        errors = np.hstack([np.linalg.norm(self.spreads(some, axes), axis=2) for some in chunks])
        return errors[: self.mesh.dimension], errors[self.mesh.dimension :]

    def tabulated(self, functions: Floats, points: Floats) -> Floats:
        """`Mesh.evaluate`, but interpolated in a table: less exact, and quick for many points."""
        if len(points) < 20_000:
            return self.mesh.evaluate(functions, points)
        table = self.mesh.evaluate(functions, self._grid)
        table = np.ascontiguousarray(table.reshape(_TABLE[self.mesh.dimension], -1, table[0].size))
        return _read_all(table, self._warps, np.ascontiguousarray(points)).reshape(
            -1, *functions.shape[1:]
        )

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Fields that the data allow as well, one on each first index."""
        errors = self.estimate.errors
        shifts: Floats = np.moveaxis(errors @ rng.standard_normal((errors.shape[2], count)), 2, 0)
        return self.estimate.fields + shifts

    def run(
        self, starts: Floats, durations: Floats, rng: np.random.Generator, least_steps: int = 1
    ) -> Floats:
        """The state after each duration; after an infinite one, that row of `starts` instead.

        The path is reflected at the mesh's edge, beyond which nothing is known.
        """
        path = np.array(starts, order="C")
        _run(self._table, self._warps, durations, self.longest_step, least_steps, rng, path)
        return path

    def observe(self, path: Floats, rng: np.random.Generator) -> Floats:
        """A path with measurement noise."""
        variances, turns = np.linalg.eigh(as_matrix(self.estimate.noise))
        noise: Floats = rng.standard_normal(path.shape) @ (turns * np.sqrt(variances.clip(0))).T
        return path + noise

    def _along(
        self, axes: Floats | None, drift: Floats, diffusion: Floats
    ) -> tuple[Floats, Floats]:
        if axes is None:
            return drift, diffusion
        matrix = np.einsum("ik,jm,km...->ij...", axes, axes, as_matrix(diffusion))
        return np.tensordot(axes, drift, 1), matrix[np.triu_indices(len(axes))]

    @cached_property
    def _grid(self) -> Floats:
        return grid([axis.spaced(_TABLE[self.mesh.dimension]) for axis in self.mesh.axes])

    @cached_property
    def _warps(self) -> Floats:
        rows = [
            [a.centre, a.width, a.first, a.last, a.nodes[0], a.nodes[-1]] for a in self.mesh.axes
        ]
        return np.array(rows)

    @cached_property
    def _table(self) -> Floats:
        """The drift, and the diffusion's Cholesky factor, on a grid that is even when warped."""
        size, dimension = _TABLE[self.mesh.dimension], self.mesh.dimension
        drift, diffusion = self.functions(self._grid)
        table = np.zeros((5, size**dimension))
        table[:dimension], table[2] = drift, np.sqrt(diffusion[0])
        if dimension == 2:
            table[3] = diffusion[1] / table[2]
            table[4] = np.sqrt(np.maximum(diffusion[2] - table[3] ** 2, 0))
        return np.ascontiguousarray(table.T).reshape(size, -1, 5)


@kernel
def _place(warps: Floats, axis: int, value: float, size: int) -> tuple[int, float]:
    warped = math.asinh((value - warps[axis, 0]) / warps[axis, 1])
    share = (warped - warps[axis, 2]) / (warps[axis, 3] - warps[axis, 2])
    place = min(max(share, 0.0), 1 - 1e-12) * (size - 1)
    return int(place), place - int(place)


@kernel
def _read(table: Floats, warps: Floats, x: float, y: float, out: Floats) -> None:
    row, down = _place(warps, 0, x, len(table))
    column, across = _place(warps, 1, y, len(table)) if len(warps) == 2 else (0, 0.0)
    beside = column + len(warps) - 1
    for at in range(out.size):
        upper = table[row, column, at] * (1 - across) + table[row, beside, at] * across
        lower = table[row + 1, column, at] * (1 - across) + table[row + 1, beside, at] * across
        out[at] = upper * (1 - down) + lower * down


@kernel
def _read_all(table: Floats, warps: Floats, points: Floats) -> Floats:
    values, own = np.empty((len(points), table.shape[2])), np.empty(table.shape[2])
    for at in range(len(points)):
        _read(table, warps, points[at, 0], points[at, -1], own)
        for column in range(own.size):
            values[at, column] = own[column]
    return values


@kernel
def _reflected(value: float, low: float, high: float) -> float:
    return min(max(min(max(value, 2 * low - value), 2 * high - value), low), high)


@kernel
def _run(
    table: Floats,
    warps: Floats,
    durations: Floats,
    longest: float,
    least_steps: int,
    rng: np.random.Generator,
    path: Floats,
) -> None:
    """Euler's step for the noise, and Heun's for the drift."""
    planar, now, ahead = len(warps) == 2, np.empty(5), np.empty(5)
    x = y = 0.0
    for at in range(len(path)):
        if np.isinf(durations[at]):
            x, y = path[at, 0], path[at, -1]
            continue
        steps = max(math.ceil(durations[at] / longest), least_steps)
        dt = durations[at] / steps
        for _ in range(steps):
            _read(table, warps, x, y, now)
            first = rng.standard_normal() * math.sqrt(dt)
            second = rng.standard_normal() * math.sqrt(dt) if planar else 0.0
            x, y = (
                x + now[0] * dt + now[2] * first,
                y + now[1] * dt + now[3] * first + now[4] * second,
            )
            _read(table, warps, x, y, ahead)
            x = _reflected(x + (ahead[0] - now[0]) * dt / 2, warps[0, 4], warps[0, 5])
            y = _reflected(y + (ahead[1] - now[1]) * dt / 2, warps[-1, 4], warps[-1, 5])
        path[at, -1], path[at, 0] = y, x
