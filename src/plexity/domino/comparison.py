"""The theory beside a simulation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.limits import Progress
from plexity.core.results import Seed, plain
from plexity.display.text import Report, Result
from plexity.domino.report import heading, table
from plexity.domino.simulation import AVALANCHES, CELLS, Simulation, simulate
from plexity.domino.stationary import Theory, theory
from plexity.langevin.binning import Histogram, binned
from plexity.langevin.series import prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 15


@dataclass(frozen=True, repr=False)
class Domino(Result):
    theory: Theory
    simulation: Simulation

    @cached_property
    def histogram(self) -> Histogram:
        """The simulated density's steps, in bins that each hold as many of its possible values."""
        densities, cells = self.simulation.densities, self.simulation.cells
        middle, width = (
            round(densities.mean() * cells),
            1 + 2 * int(3.5 * densities.std() * cells / _BINS),
        )
        limits = (middle + np.array([[-0.5], [0.5]]) * _BINS * width) / cells
        series = replace(prepared(densities, time_unit="avalanches"), variables=("density",))
        return binned(series, _BINS, limits=limits)

    def to_dict(self) -> dict[str, Any]:
        run = {name: getattr(self.simulation, name) for name in ("eta", "cells", "avalanches")}
        both = {"theory": self.theory, "simulation": self.simulation}
        return {"format": "plexity.domino/1", **run, **plain(both)}

    def plot(self, ax: "Axes | None" = None, *, kind: str = "clusters") -> "Axes":
        """The "clusters" by size, the "drift", the "diffusion", or a series of the simulation."""
        from plexity.domino.plot import plot_comparison

        return plot_comparison(self, ax, kind)

    def report(self) -> Report:
        return [
            heading(self.simulation),
            table(theory=self.theory, simulation=self.simulation),
            "The theory is of an infinite ring in which neighbouring clusters are independent.",
        ]


def compare(
    eta: float,
    *,
    cells: int = CELLS,
    avalanches: int = AVALANCHES,
    rng: Seed = None,
    progress: Progress | None = None,
) -> Domino:
    """Solve the cluster equations, and simulate a ring."""
    run = simulate(eta, cells=cells, avalanches=avalanches, rng=rng, progress=progress)
    return Domino(theory(eta), run)
