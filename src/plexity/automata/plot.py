"""Plots of automata."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from plexity.automata.histories import History
from plexity.automata.report import title
from plexity.automata.result import Evolution, Stationary
from plexity.automata.surveys import Survey
from plexity.display.figures import PALETTE, RED, axes
from plexity.spectra.plot import plot_spectrum

_FRAMES = 12


def plot_stationary(result: Stationary, ax: Axes | None) -> Axes:
    ax = plot_spectrum(result, ax)
    if sampled := [(o.order, *o.interval) for o in result.orders if o.interval and o.plug_in]:
        label = f"95% interval from {len(result.times)} sampled times"
        ax.vlines(*np.array(sampled).T, color="black", linewidth=1, label=label)
        ax.legend(frameon=False)
    ax.set_title(title(result.automaton), loc="left")
    return ax


def plot_evolution(result: Evolution, ax: Axes | None) -> Axes:
    """The orders stacked from pairs upwards, so that they reach the multi-information."""
    ax, times = axes(ax), [step.time for step in result.steps]
    layers = np.array(
        [[order.information or 0 for order in step.orders] for step in result.steps]
    ).T
    last = max(3, 2 + np.flatnonzero(layers.any(axis=1)).max(initial=0))
    colours = _order_scale(ax, 2, int(last), "order")
    tints: Any = colours.to_rgba(np.arange(2, len(layers) + 2))
    ax.stackplot(times, layers, colors=tints, edgecolor="white", linewidth=0.3)
    totals = [step.multi_information_plug_in for step in result.steps]
    ax.plot(times, totals, color=RED, marker="." * (len(times) < 2), label="multi-information")
    ax.set(xlabel="time (steps)", ylabel=f"connected information, stacked ({result.unit})")
    ax.set_ylim(0, 1.15 * max(totals) or 1)
    ax.margins(x=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title(f"{title(result.automaton)}, {result.subsets} subsets", loc="left")
    ax.legend(frameon=False, loc="upper right")
    return ax


def plot_survey(result: Survey, ax: Axes | None) -> Axes:
    """Sigma against size: a line for each of a few rules, or a strip of colour for each of many."""
    ax, table = axes(ax), result.sigmas()
    shapes = list(map(str, next(iter(table.values()))))
    sigmas = np.array([list(own.values()) for own in table.values()], dtype=float)
    if len(table) <= len(PALETTE):
        for rule, own, colour, mark in zip(table, sigmas, PALETTE, "os^vD<>", strict=False):
            ax.plot(shapes, own, color=colour, marker=mark, alpha=0.8, label=f"rule {rule}")
        ax.set(xlabel="cells", ylabel="Sigma at 90% (1: no dependence)", ylim=(0, None))
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.legend(frameon=False)
        return ax
    rising = np.argsort(np.nan_to_num(sigmas).sum(axis=1), kind="stable")
    colours = _order_scale(ax, 1, int(np.nan_to_num(sigmas).max(initial=2)), "Sigma at 90%")
    ax.imshow(colours.to_rgba(sigmas[rising].T), aspect="auto", origin="lower")
    names = np.array(list(map(str, table)))[rising]
    ax.set_xticks(range(len(names)), names, rotation=90, size=min(9, 330 / len(names)))
    ax.set_yticks(range(len(shapes)), shapes)
    ax.set(xlabel="rule, in order of mean Sigma", ylabel="cells")
    ax.grid(visible=False)
    return ax


def plot_history(result: History, ax: Axes | None) -> Axes:
    """Time runs downwards on a ring. A torus is shown at up to twelve times."""
    ax, states = axes(ax), result.states
    tints = ["white", "black", *PALETTE[:6], "0.6", "#F0E442"][: result.rule.states]
    style: dict[str, Any] = {"cmap": ListedColormap(tints), "vmin": -0.5, "vmax": len(tints) - 0.5}
    ax.grid(visible=False)
    ax.set_title(f"Rule {result.rule.name}", loc="left")
    if states.ndim == 2:
        square = 1 / 4 < len(states) / states.shape[1] < 4
        ax.imshow(states, aspect="equal" if square else "auto", **style)
        ax.set(xlabel="cell", ylabel="time (steps)")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True))
        return ax
    ax.set_axis_off()
    times = np.unique(np.linspace(0, len(states) - 1, _FRAMES).round().astype(int))
    for place, time in enumerate(times):
        frame = ax.inset_axes((place % 4 / 4, (2 - place // 4) / 3, 0.23, 0.26))
        frame.imshow(states[time], **style)
        frame.set(xticks=[], yticks=[])
        frame.set_title(f"time {time}", size=8, pad=2)
    return ax


def _order_scale(ax: Axes, first: int, last: int, label: str) -> ScalarMappable:
    """One colour for each whole number, with its key beside the axes."""
    palette = colormaps["viridis"].resampled(last - first + 1)
    scale = ScalarMappable(BoundaryNorm(np.arange(first, last + 2) - 0.5, palette.N), palette)
    key = ax.figure.colorbar(scale, ax=ax, label=label, ticks=MaxNLocator(12, integer=True))
    key.minorticks_off()
    return scale
