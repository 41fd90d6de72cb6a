"""Plots of the domino automaton."""

import numpy as np
from matplotlib.axes import Axes

from plexity.core.errors import InputError
from plexity.display.figures import BLUE, GREY, axes
from plexity.domino.comparison import Domino
from plexity.domino.simulation import Simulation

_SHOWN = 2000


def plot_series(run: Simulation, ax: Axes | None, kind: str) -> Axes:
    if kind not in ("density", "avalanches"):
        raise InputError(f"There is no plot of {kind!r}; ask for the density or the avalanches.")
    ax = axes(ax)
    values = run.densities if kind == "density" else run.avalanche_sizes
    ax.plot(values[:_SHOWN], color=BLUE, linewidth=0.6)
    ax.set(
        xlabel="avalanche", ylabel="density after it" if kind == "density" else "its size (cells)"
    )
    return ax


def plot_comparison(result: Domino, ax: Axes | None, kind: str) -> Axes:
    theory, run = result.theory, result.simulation
    if kind not in ("clusters", "drift", "diffusion"):
        return plot_series(run, ax, kind)
    ax = axes(ax)
    if kind == "clusters":
        sizes, expected = (
            np.flatnonzero(run.cluster_sizes),
            theory.cluster_sizes[: run.cluster_sizes.size],
        )
        ax.semilogy(
            sizes + 1, run.cluster_sizes[sizes], "o", color=GREY, markersize=3, label="simulation"
        )
        ax.plot(np.arange(expected.size) + 1, expected, color=BLUE, label="theory")
        ax.set(xlabel="size of a cluster (cells)", ylabel="clusters per cell")
    else:
        result.histogram.plot(ax, kind=kind)
        seen = result.histogram.grid[result.histogram.counts > 0].clip(
            0.5 / run.cells, 1 - 0.5 / run.cells
        )
        ax.plot(seen, getattr(theory, kind)(seen, cells=run.cells), color=BLUE, label="theory")
        ax.ticklabel_format(axis="y", scilimits=(-2, 3))
    ax.legend(frameon=False)
    return ax
