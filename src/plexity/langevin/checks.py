"""Whether a diffusion describes the series at all.

A check fails only on a departure that is both beyond chance and large enough to matter, since a
long series would show up the smallest flaw of any real process, and of the numerics.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, ndtr, pdtrc, stdtr

from plexity.core.kernels import Floats, Integers
from plexity.langevin.moments import moments
from plexity.langevin.process import Process
from plexity.langevin.replicas import Replicas

LEVEL = 0.01
_MOST_POINTS = 2_000_000
_SIMULATED = 100_000
_SEGMENTS, _LEAST_RELAXATIONS = 6, 10


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    p_value: float | None
    finding: str


class Examination:
    """The checks of a process against the standardised series that it was fitted to."""

    def __init__(
        self, process: Process, values: Floats, times: Floats | None, rng: np.random.Generator
    ) -> None:
        self._process, self._noise = process, process.estimate.noise[process.mesh.diagonal]
        self._values, self._rng = values, rng
        self._durations = np.ones(len(values) - 1) if times is None else np.diff(times)
        speeds = process.functions(values[:: max(1, len(values) // 2000)])[1][process.mesh.diagonal]
        self._relaxation = float(
            np.max(2 * np.maximum(1 - self._noise, 0.05) / speeds.mean(axis=1))
        )
        """How long the series takes to cross its own range."""

    @cached_property
    def replicas(self) -> Replicas:
        return Replicas(self._process, self._values, self._durations, self._relaxation, self._rng)

    def checks(self) -> Iterator[Check]:
        rows, means, spreads = self._expectations(self._values, self._durations)
        surprises = self._values[rows + 1] - self._values[rows] - means
        scores = surprises / spreads
        drift_share = float(np.sqrt(np.mean((means / spreads) ** 2)))
        # A weight taken from a step's own start would share its noise, and so bias it.
        earlier = np.roll(spreads, 1, axis=0) ** 2
        memory = self._memory(rows, surprises / earlier, drift_share)
        yield (memory.passed and self._averaging(rows, surprises, earlier)) or memory
        yield self._jumps(scores)
        yield self._stationarity(scores, drift_share)
        yield self._likeness("density", *self.replicas.shares, "shares of values are")
        yield self._likeness("autocorrelation", *self.replicas.correlations, "it is")

    def _expectations(self, values: Floats, durations: Floats) -> tuple[Integers, Floats, Floats]:
        """The steps that start within the mesh and are no gap, with their mean and spread."""
        mesh, (means, variances, table) = self._process.mesh, self._one_step
        inside = ((mesh.low <= values[:-1]) & (values[:-1] <= mesh.high)).all(axis=1)
        rows = np.flatnonzero(inside & (durations <= table[-1]))
        # Of a very long series, stretches from all along it.
        rows = rows[rows // 1000 % (1 + len(rows) // _MOST_POINTS) == 0]
        rates = self._process.tabulated(np.concatenate([means, variances], axis=2), values[rows])
        if len(table) > 1:
            shares = np.array(
                [np.interp(durations[rows], table, own) for own in np.eye(len(table))]
            )
            rates = np.einsum("tn,ntk->nk", shares, rates)[:, None]
        mean, variance = np.split(rates[:, 0] * durations[rows, None], 2, axis=1)
        variance = np.maximum(
            variance, 1e-3 * np.median(variance[:: 1 + len(rows) // 2000], axis=0)
        )
        return rows, mean, np.sqrt(np.maximum(variance + 2 * self._noise, variance / 2))

    @cached_property
    def _one_step(self) -> tuple[Floats, Floats, list[float]]:
        """The mean and variance of a step over its duration, by node, duration and variable."""
        estimate, mesh = self._process.estimate, self._process.mesh
        table = [1.0] if (self._durations == 1).all() else [0.1, 1.0, 2.0, 3.0]
        raw = np.array(
            [own[:, :, 0] for own in moments(mesh, estimate.fields, table, estimate.rate)]
        )
        means = raw[:, : mesh.dimension]
        variances = raw[:, mesh.dimension :][:, mesh.diagonal] - means**2
        means = means - means @ mesh.blur(estimate.noise).T
        first, second = (
            np.moveaxis(part, 2, 0) / np.array(table)[:, None] for part in (means, variances)
        )
        return first, second, table

    def _memory(self, rows: Integers, weighted: Floats, drift_share: float) -> Check:
        """Given the present, no earlier change may predict the next step."""
        steps = np.mean(np.diff(self._values[:_SIMULATED], axis=0) ** 2, axis=0)
        if (self._noise < -0.02 * steps).any():
            finding = "steps persist, as with inertia or averaged samples"
            return Check("memory", False, None, finding)
        reach = min(4 * self._relaxation, len(self._values) / 10)
        backs, results = 2 ** np.arange(1, np.log2(max(reach, 4)) + 1).astype(int), []
        edges = np.linspace(0, len(rows), min(200, len(rows) // 5), endpoint=False).astype(int)
        latest, size = (
            self._values[np.maximum(rows - 1, 0)] * (rows > 0)[:, None],
            np.sqrt(np.mean(weighted**2, axis=0)),
        )
        for back in backs:
            past = latest - self._values[np.maximum(rows - back, 0)] * (rows > 0)[:, None]
            for own, scale in zip(weighted.T, size, strict=True):
                sums = np.add.reduceat(own[:, None] * past, edges)
                chances = 2 * stdtr(
                    len(sums) - 1,
                    -np.abs(sums.mean(axis=0)) / sums.std(axis=0, ddof=1) * len(sums) ** 0.5,
                )
                sizes = (
                    sums.sum(axis=0)
                    / np.sqrt(np.einsum("nk,nk->k", past, past) * len(past))
                    / scale
                )
                results += [
                    (chance, size, back) for chance, size in zip(chances, sizes, strict=True)
                ]
        material = [result for result in results if abs(result[1]) > 0.04 * drift_share]
        chance, correlation, back = min(material or results)
        chance = min(1.0, chance * len(results))
        finding = f"a step has correlation {correlation:.2g} with the {back - 1} before"
        return Check("memory", not material or bool(chance > LEVEL), float(chance), finding)

    def _averaging(self, rows: Integers, surprises: Floats, variances: Floats) -> Check | None:
        """Noise can cancel the persistence of averaged samples, but not at every diffusion."""
        mesh, (means, _, table) = self._process.mesh, self._one_step
        slopes = [mesh.derivatives[k,] @ means[:, table.index(1), k] for k in range(mesh.dimension)]
        carried = 1 + self._process.tabulated(np.transpose(slopes), self._values[rows])
        products = surprises * np.roll(surprises, 1, axis=0) + self._noise * carried
        contrasts = (
            variances - np.sum(1 / variances, axis=0) / np.sum(variances**-2, axis=0)
        ) / variances**2
        sums = np.sum(products * contrasts, axis=0)
        chances = ndtr(-sums / np.linalg.norm(products * contrasts, axis=0).clip(1e-300))
        if ((chances < LEVEL / 5) & (sums > 0.08 * np.sum(variances * contrasts, axis=0))).any():
            finding = "steps persist where they are large, as with averaged samples"
            return Check("memory", False, float(chances.min()), finding)
        return None

    def _jumps(self, scores: Floats) -> Check:
        """Large steps must be as rare as they are in a simulation."""
        durations = np.resize(self._durations[self._durations <= 3], _SIMULATED)
        starts = np.resize(
            self._values[:: 1 + len(self._values) // _SIMULATED], (_SIMULATED + 1, scores.shape[1])
        )
        durations[::500] = np.inf
        path = self._process.run(starts, np.append(np.inf, durations), self._rng, least_steps=4)
        path = self._process.observe(path, self._rng)
        rows, means, spreads = self._expectations(path, durations)
        rivals = (path[rows + 1] - path[rows] - means) / spreads
        simulated, observed = (np.abs(own).max(axis=1) for own in (rivals, scores))
        # Each size of step, with the share beyond it that still passes for a diffusion's.
        limits = [
            (np.quantile(simulated, 0.995), 0.008),
            (1.25 * simulated.max(), 5e-6),
            (2.5 * simulated.max(), 1e-10),
        ]
        counts = [int(np.count_nonzero(observed > size)) for size, _ in limits]
        chances = [
            pdtrc(count - 1, share * len(observed)) if count else 1.0
            for count, (_, share) in zip(counts, limits, strict=True)
        ]
        worst = int(np.array(chances).argmin())
        size, chance = limits[worst][0], min(1.0, 2 * float(chances[worst]))
        expected = np.mean(simulated > size) * len(observed)
        finding = f"{counts[worst]:,} steps beyond {size:.1f} sd, against {expected:,.0f} simulated"
        # A fit can swell its diffusion to cover jumps, but its small steps then give that away.
        for kind, least, low, high in (("go up", 0.06, 0, np.inf), ("are small", 0.2, -0.5, 0.5)):
            ours, theirs = (((low < z) & (z < high)).mean(axis=0) for z in (scores, rivals))
            axis = np.abs(ours - theirs).argmax()
            gap = abs(ours[axis] - theirs[axis])
            if gap > least and (own := 8 * float(ndtr(-2 * gap * len(scores) ** 0.5))) < chance:
                chance, finding = (
                    own,
                    f"{ours[axis]:.0%} of steps {kind}, against {theirs[axis]:.0%} simulated",
                )
        return Check("jumps", chance > LEVEL, chance, finding)

    def _stationarity(self, scores: Floats, drift_share: float) -> Check:
        """The same law must hold all along, and for long enough to be seen."""
        if (
            spans := self._durations[self._durations <= max(10, self._relaxation)].sum()
            / self._relaxation
        ) < _LEAST_RELAXATIONS:
            finding = f"it never settles, in only {spans:.2g} relaxation times"
            return Check("stationarity", False, None, finding)
        within, results = min(10, len(scores) // (4 * _SEGMENTS)), []
        for name, values, unit in (
            ("drift", scores, drift_share),
            ("diffusion", np.minimum(scores**2, 9), 1.0),
        ):
            blocks = (
                values[: len(values) - len(values) % (_SEGMENTS * within)]
                .reshape(_SEGMENTS, within, -1, values.shape[1])
                .mean(axis=2)
            )
            ratios = (
                within
                * blocks.mean(axis=1).var(axis=0, ddof=1)
                / blocks.var(axis=1, ddof=1).mean(axis=0)
            )
            chances = fdtrc(_SEGMENTS - 1, _SEGMENTS * (within - 1), ratios)
            results += [
                (chance, size / unit, name)
                for chance, size in zip(chances, np.ptp(blocks.mean(axis=1), axis=0), strict=True)
            ]
        material = [result for result in results if result[1] > 0.1]
        chance, size, name = min(material or results)
        chance = min(1.0, chance * len(results))
        finding = f"the {name} varies by {size:.0%} between sixths of the series"
        return Check("stationarity", not material or bool(chance > LEVEL), float(chance), finding)

    @staticmethod
    def _likeness(name: str, observed: Floats, simulated: Floats, what: str) -> Check:
        gaps, count = (observed - simulated.mean(axis=0)).ravel(), len(simulated)
        spreads = simulated.std(axis=0, ddof=1).ravel() * (1 + 1 / count) ** 0.5 + 1e-9
        chances = 2 * stdtr(count - 1, -np.abs(gaps) / spreads) * gaps.size
        material = np.abs(gaps) > 0.05
        chance = min(1.0, float(chances[material if material.any() else slice(None)].min()))
        finding = f"{what} off the simulations by up to {np.abs(gaps).max():.2g}"
        return Check(name, not material.any() or chance > LEVEL, chance, finding)
