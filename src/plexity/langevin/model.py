"""The fitted drift and diffusion of a series, in the user's units."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, permutations
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats
from plexity.core.results import Seed, generator, plain
from plexity.display.text import Report, Result
from plexity.langevin.checks import Check, Examination
from plexity.langevin.dynamics import Chain, roots
from plexity.langevin.estimation import estimate
from plexity.langevin.formulas import formula
from plexity.langevin.mesh import grid
from plexity.langevin.moments import as_matrix
from plexity.langevin.process import Process
from plexity.langevin.series import Options, Series, prepared
from plexity.langevin.standard import Standard

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_GRID, _MOST_STEPS = {1: 101, 2: 21}, 10**10


@dataclass(frozen=True)
class FixedPoint:
    """A zero of the drift. In two dimensions, positions and rates are pairs."""

    position: Any
    position_error: Any
    stable: bool
    rate: Any
    """At which a small displacement grows: the real parts of the eigenvalues of the slope."""
    frequency: float
    """The angular one at which it turns."""
    certain: bool
    """Whether the data rule out any other kind of stability."""


@dataclass(frozen=True)
class Escape:
    """The mean time from one stable fixed point to another, with its 95% interval."""

    start: Any
    target: Any
    time: float
    interval: tuple[float, float]


def fit(series: Any, *, rng: Seed = None, **options: Unpack[Options]) -> "Langevin":
    """The drift a and the diffusion b of dX = a(X) dt + sqrt(b(X)) dW, in one or two variables.

    The fit corrects for the time between samples and for white measurement noise, and chooses its
    own smoothness. Read `adequate` before you trust it: not every series is a diffusion. `rng`
    seeds only the simulations behind the checks and the intervals.
    """
    return Langevin(prepared(series, **options), rng)


class Langevin(Result):
    """Functions take states in any shape, or with two variables in one that ends in 2. Beyond the
    range of the series they keep the value at its edge."""

    def __init__(self, series: Series, rng: Seed = None) -> None:
        self.series, self.standard = series, Standard(series)
        self.variables, self.time_unit, self.dt = series.variables, series.time_unit, series.step
        self.samples = len(self.standard.values)
        self.process = Process(estimate(self.standard.values, self.standard.times))
        self._seed, self._dimension = int(generator(rng).integers(2**63)), len(self.variables)

    def drift(self, x: ArrayLike) -> Floats:
        return self._evaluate(x, 0)

    def diffusion(self, x: ArrayLike) -> Floats:
        """It is b: not b / 2, and not its root."""
        return self._evaluate(x, 1)

    def drift_error(self, x: ArrayLike) -> Floats:
        """One standard error, which allows for the smoothness and the noise being unknown."""
        return self._evaluate(x, 0, errors=True)

    def diffusion_error(self, x: ArrayLike) -> Floats:
        return self._evaluate(x, 1, errors=True)

    @property
    def measurement_noise(self) -> Any:
        """Its standard deviation, for each variable; 0 unless the series shows some."""
        axes = self.standard.axes
        variances = (axes @ as_matrix(self.process.estimate.noise) @ axes.T).diagonal()
        return self._state(np.sqrt(variances.clip(0)))

    @cached_property
    def grid(self) -> Floats:
        """Even states across the central 99% of each variable."""
        low, high = np.quantile(self._visited, [0.005, 0.995], axis=0)
        points = grid(list(np.linspace(low, high, _GRID[self._dimension]).T))
        return points[:, 0] if self._dimension == 1 else points

    @cached_property
    def examination(self) -> Examination:
        return Examination(
            self.process, self.standard.values, self.standard.times, generator(self._seed)
        )

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return tuple(self.examination.checks())

    @property
    def adequate(self) -> bool:
        """False if any check rejects a diffusion. The fit is then a summary, not a model."""
        return all(check.passed for check in self.checks)

    @cached_property
    def fixed_points(self) -> tuple[FixedPoint, ...]:
        found = roots(self.process, self.standard.inward(self._visited), generator(self._seed))
        return tuple(
            FixedPoint(
                position=self._state(self.standard.outward(root.position)),
                position_error=self._state(
                    np.linalg.norm(self.standard.axes @ root.errors, axis=1)
                ),
                stable=bool((root.rates.real < 0).all()),
                rate=self._state(np.sort(root.rates.real) / self.dt),
                frequency=float(np.abs(root.rates.imag).max() / self.dt),
                certain=root.certain,
            )
            for root in found
        )

    @cached_property
    def formulas(self) -> dict[str, str | None]:
        """The shortest polynomial in x and y that fits each function within its errors, if any."""
        states, mesh = self._visited[:: 1 + len(self._visited) // 500], self.process.mesh
        points, axes, names = (
            self.standard.inward(states),
            self.standard.axes,
            "xy"[: self._dimension],
        )
        values = np.concatenate(self.process.functions(points, axes=axes)) / self.dt
        entries = (*mesh.singles, *mesh.pairs)
        keys = [
            ("drift", "diffusion")[len(e) - 1] + "_" + "".join(names[k] for k in e) for e in entries
        ]
        rows = zip(keys, values, self.process.spreads(points, axes) / self.dt, strict=True)
        return {
            key if self._dimension > 1 else key.split("_")[0]: formula(
                states, own, spreads, names, positive=key[-1] == key[-2]
            )
            for key, own, spreads in rows
        }

    def potential(self, x: ArrayLike) -> Floats:
        """U, for which the drift is -dU/dx, less its least value. One variable only."""
        from scipy.integrate import cumulative_trapezoid

        if self._dimension > 1:
            raise InputError("A drift in two variables has no potential in general; use `density`.")
        states = self.standard.outward(self._chain.points)[:, 0]
        heights = -cumulative_trapezoid(self.drift(states), states, initial=0)
        potential: Floats = np.interp(np.asarray(x, np.float64), states, heights - heights.min())
        return potential

    def density(self, x: ArrayLike) -> Floats:
        """The stationary density, without measurement noise. It is 0 beyond the series' range."""
        points, shape = self._points(x)
        density: Floats = np.reshape(self._density(points), shape)[()]
        return density / float(self.standard.axes.diagonal().prod())

    def escape_time(self, start: ArrayLike, target: ArrayLike) -> float:
        """The mean time to first reach a state; in a plane, to within a tenth of the way."""
        ends, mesh = (
            np.concatenate([self._points(end)[0] for end in (start, target)]),
            self.process.mesh,
        )
        if len(ends) != 2 or not ((mesh.low <= ends) & (ends <= mesh.high)).all():
            raise InputError("An escape needs one start and one target, within the series' range.")
        return self._chain.passage(*ends) * self.dt

    @cached_property
    def escapes(self) -> tuple[Escape, ...]:
        """Between the stable fixed points that are certain: on a line, neighbouring ones."""
        wells = [point.position for point in self.fixed_points if point.stable and point.certain]
        routes = [way for pair in pairwise(wells) for way in permutations(pair)]
        draws = self.process.draws(40 if self._dimension == 1 else 12, generator(self._seed))
        chains, escapes = [Chain(self.process, fields) for fields in draws] if routes else [], []
        for route in routes:
            ends, time = [self._points(end)[0][0] for end in route], self.escape_time(*route)
            reach = math.exp(
                2 * np.log([abs(chain.passage(*ends)) for chain in chains]).std(ddof=1)
            )
            escapes.append(Escape(route[0], route[1], time, (time / reach, time * reach)))
        return tuple(escapes)

    def simulate(
        self,
        n: int,
        *,
        rng: Seed = None,
        dt: float | None = None,
        start: ArrayLike | None = None,
        noise: bool = False,
    ) -> Floats:
        """A path of `n` states, `dt` apart; by default, as far apart as the series' own.

        It starts from a random state of the series, and has measurement noise only if asked.
        """
        check_whole("The number of states", n or 0, 1)
        draws, duration = generator(rng), 1 if dt is None else dt / self.dt
        if not (duration > 0 and n * max(1, duration / self.process.longest_step) < _MOST_STEPS):
            raise InputError("The time step must be positive, and the path of a practical length.")
        values = self.standard.values
        first = values[draws.integers(len(values))] if start is None else self._points(start)[0][0]
        durations = np.append(np.inf, np.full(n - 1, duration))
        path = self.process.run(np.tile(first, (n, 1)), durations, draws)
        path = self.standard.outward(self.process.observe(path, draws) if noise else path)
        return path[:, 0] if self._dimension == 1 else path

    def to_dict(self) -> dict[str, Any]:
        series = {name: getattr(self.series, name) for name in ("rows", "trajectories", "notes")}
        curves = {name: getattr(self, name)(self.grid) for name in (*_CURVES, "density")}
        if self._dimension == 1:
            curves["potential"] = self.potential(self.grid)
        fields = {name: getattr(self, name) for name in _FIELDS}
        return {"format": "plexity.langevin/1", **plain({**fields, **series, **curves})}

    def to_frame(self) -> "DataFrame":
        """One row for each state of `grid`."""
        from plexity.langevin.report import frame

        curves = (getattr(self, name)(self.grid) for name in _CURVES)
        return frame(self.variables, self.grid, *curves, density=self.density(self.grid))

    def plot(self, ax: "Axes | None" = None, *, kind: str = "drift") -> "Axes":
        """The "drift", "diffusion", "density", "autocorrelation" or "potential"."""
        from plexity.langevin.plot import plot_fit

        return plot_fit(self, ax, kind)

    def report(self) -> Report:
        from plexity.langevin.report import report_fit

        return report_fit(self)

    @cached_property
    def _visited(self) -> Floats:
        values = self.standard.values
        return self.standard.outward(values[:: max(1, len(values) // 20_000) | 1])

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.process)

    @cached_property
    def _density(self) -> Any:
        from scipy.interpolate import RegularGridInterpolator

        table = self._chain.density()
        return RegularGridInterpolator(self._chain.lines, table, bounds_error=False, fill_value=0)

    def _state(self, vector: Floats) -> Any:
        return float(vector[0]) if self._dimension == 1 else tuple(vector.tolist())

    def _points(self, x: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        """Standardised rows, and the shape in which they came."""
        states = np.asarray(x, dtype=np.float64)
        if self._dimension == 2 and states.shape[-1:] != (2,):
            raise InputError(f"Each state needs two values, on the last axis of {states.shape}.")
        shape = states.shape[: states.ndim + 1 - self._dimension]
        return self.standard.inward(states.reshape(-1, self._dimension)), shape

    def _evaluate(self, x: ArrayLike, which: int, *, errors: bool = False) -> Floats:
        (points, shape), axes = self._points(x), self.standard.axes
        values = (
            self.process.errors(points, axes)
            if errors
            else self.process.functions(points, axes=axes)
        )
        own = np.moveaxis(as_matrix(values[1]) if which else values[0], -1, 0) / self.dt
        return own.reshape(shape + own.shape[1:] * (self._dimension - 1))[()]


_CURVES = ("drift", "drift_error", "diffusion", "diffusion_error")
_FIELDS = (
    *("variables", "time_unit", "dt", "samples", "adequate", "checks", "measurement_noise"),
    *("fixed_points", "escapes", "formulas", "grid"),
)
