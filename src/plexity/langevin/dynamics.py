"""What a diffusion does in the long run: its fixed points, its density, and its escapes."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve

from plexity.core.kernels import Floats
from plexity.langevin.mesh import grid
from plexity.langevin.process import Process

_CELLS = {1: 800, 2: 90}
_DRAWS = 400


class Root(NamedTuple):
    position: Floats
    errors: Floats
    """Times standard normal numbers, a draw of the error in the position."""
    rates: Any
    """The eigenvalues of the drift's slope."""
    certain: bool


def roots(process: Process, visited: Floats, rng: np.random.Generator) -> list[Root]:
    """The zeros of the drift among the states that were `visited`, by Newton's method from each.

    One is certain if 97.5% of the models that the data allow have as many growing directions there.
    """
    mesh, estimate = process.mesh, process.estimate
    drift, errors = (
        estimate.fields[: mesh.dimension].T,
        estimate.errors[: mesh.dimension].swapaxes(0, 1),
    )

    def slopes(functions: Floats, points: Floats) -> Floats:
        return np.stack(
            [mesh.evaluate(functions, points, along) for along in mesh.singles], axis=-1
        )

    points = visited[:: max(1, len(visited) // 300)].copy()
    for _ in range(40):
        steps = np.einsum(
            "nij,nj->ni", np.linalg.pinv(slopes(drift, points)), mesh.evaluate(drift, points)
        )
        points -= steps / np.maximum(1, np.linalg.norm(steps, axis=1, keepdims=True) / 0.2)
    low, high = np.quantile(visited, [0.002, 0.998], axis=0)
    settled = (np.abs(steps) < 1e-9) & (low <= points) & (points <= high)
    found: list[Root] = []
    for point in sorted(points[settled.all(axis=1)], key=tuple):
        if any(np.abs(point - root.position).max() < 1e-5 for root in found):
            continue
        slope, normal = (
            slopes(drift, point[None])[0],
            rng.standard_normal((errors.shape[2], _DRAWS)),
        )
        rivals = slope + np.einsum("irj,rd->dij", slopes(errors, point[None])[0], normal)
        rates = np.linalg.eigvals(slope)
        alike = (np.linalg.eigvals(rivals).real > 0).sum(axis=1) == (rates.real > 0).sum()
        shifts = np.linalg.pinv(slope) @ mesh.evaluate(errors, point[None])[0]
        found.append(Root(point, shifts, rates, bool(alike.mean() >= 0.975)))
    return found


class Chain:
    """The diffusion as a Markov chain on a fine grid, which reflects at the mesh's edge."""

    def __init__(self, process: Process, fields: Floats | None = None) -> None:
        mesh, size = process.mesh, _CELLS[process.mesh.dimension]
        self.lines = [axis.spaced(size) for axis in mesh.axes]
        self.points, shape = grid(self.lines), (size,) * mesh.dimension
        drift, diffusion = process.functions(self.points, fields)
        widths = grid([np.gradient(line) for line in self.lines]).T
        self._volumes = widths.prod(axis=0)
        places, numbers = np.indices(shape).reshape(mesh.dimension, -1), np.arange(len(self.points))
        shared = diffusion[1] / self._volumes / 2 if mesh.dimension == 2 else np.zeros(size)
        moves = [
            ((sign, sign * lean), np.maximum(lean * shared, 0))
            for sign in (1, -1)
            for lean in (1, -1)
        ][: 4 * (mesh.dimension - 1)]
        for k, line in enumerate(self.lines):
            gaps = np.diff(line, prepend=2 * line[0] - line[1], append=2 * line[-1] - line[-2])
            behind, ahead = gaps[places[k]], gaps[places[k] + 1]
            # Central differences, with what spread it takes to keep the rates positive.
            spread = diffusion[mesh.diagonal[k]] - 2 * np.abs(shared) * widths[k] ** 2
            spread = np.maximum(
                spread,
                1.001 * np.abs(drift[k]) * np.maximum(behind, ahead)
                + 1e-9 * diffusion[mesh.diagonal[k]],
            )
            along = np.eye(mesh.dimension, dtype=int)[k]
            moves.append((tuple(along), (spread + drift[k] * behind) / ahead / (behind + ahead)))
            moves.append((tuple(-along), (spread - drift[k] * ahead) / behind / (behind + ahead)))
        targets = [
            np.ravel_multi_index(tuple(places + np.array(move)[:, None]), shape, mode="clip")
            for move, _ in moves
        ]
        entries = (
            np.concatenate([rate for _, rate in moves]),
            (np.tile(numbers, len(moves)), np.concatenate(targets)),
        )
        jumps = sparse.csr_array(entries)
        # A trace of loss keeps the equations regular where the drift all but seals a region off.
        self._leaving = jumps.sum(axis=1) * (1 + 1e-14)
        self._generator = sparse.csr_array(jumps - sparse.diags_array(self._leaving))

    def density(self) -> Floats:
        """The stationary density on the grid, by inverse iteration."""
        solve, masses = splu(sparse.csc_array(-self._generator.T)).solve, self._volumes
        for _ in range(3):
            masses = np.abs(solve(masses * self._leaving))
            masses /= masses.sum()
        return np.reshape(masses / self._volumes, [len(line) for line in self.lines])

    def passage(self, start: Floats, target: Floats) -> float:
        """The mean time to reach the target: in a plane, to within a tenth of the way to it."""
        distances = np.linalg.norm(self.points - target, axis=1)
        radius = np.linalg.norm(target - start) / 10 * (len(target) - 1)
        on_way = distances > max(radius, distances.min())
        times = np.zeros(len(on_way))
        times[on_way] = spsolve(self._generator[on_way][:, on_way], -np.ones(on_way.sum()))
        return float(times[np.linalg.norm(self.points - start, axis=1).argmin()])
