"""Simulations of a fitted process with the series' own times, gaps and starts."""

import math
from functools import cached_property

import numpy as np

from plexity.core.kernels import Floats
from plexity.langevin.process import Process

_COUNT, _STEPS = 20, 100_000


class Replicas:
    """`observed` is the series, thinned and cut to what can be simulated in a moment."""

    def __init__(
        self,
        process: Process,
        values: Floats,
        durations: Floats,
        relaxation: float,
        rng: np.random.Generator,
    ) -> None:
        stride = max(1, min(int(process.longest_step), len(values) // 2000))
        self.durations = np.diff(np.append(0, durations.cumsum())[::stride])
        # After a long gap, or in a new trajectory, a simulation starts again from the series.
        self.durations[self.durations > stride + 3 * max(relaxation, 3)] = np.inf
        steps = np.ceil(np.nan_to_num(self.durations, posinf=0) / process.longest_step)
        self.durations = self.durations[: max(np.searchsorted(steps.cumsum(), _STEPS), 50)]
        self.observed = values[::stride][: len(self.durations) + 1]
        self.simulated = [
            process.observe(process.run(self.observed, np.append(np.inf, self.durations), rng), rng)
            for _ in range(_COUNT)
        ]
        self.step = float(np.median(self.durations[np.isfinite(self.durations)]))
        reach = min(max(3 * relaxation / self.step, 4), len(self.observed) / 8)
        self.lags = np.unique(np.ceil(np.linspace(1 / 12, 1, 12) * math.ceil(reach)).astype(int))

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        """Of the values below the series' deciles: in it, and in each simulation."""
        cuts = np.quantile(self.observed, np.linspace(0.1, 0.9, 9), axis=0)
        # Midway between two values, in case the series was rounded.
        above = np.where(self.observed > cuts[:, None], self.observed, np.inf).min(axis=1)
        cuts = np.where(np.isfinite(above), (cuts + above) / 2, cuts)[:, None]
        found = np.array([(path <= cuts).mean(axis=1) for path in (self.observed, *self.simulated)])
        return found[0], found[1:]

    @cached_property
    def correlations(self) -> tuple[Floats, Floats]:
        """Of each variable with itself, at each of `lags`: in the series, and each simulation."""
        paths = np.array([self.observed, *self.simulated]).swapaxes(1, 2).copy()
        paths -= paths.mean(axis=2, keepdims=True)
        products = [np.vecdot(paths[..., lag:], paths[..., :-lag]) for lag in self.lags]
        found = np.stack(products, axis=1) / np.vecdot(paths, paths)[:, None]
        return found[0], found[1:]
