"""Plots of complexities and sequences."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from plexity.display.figures import BLUE, ORANGE, PALETTE, axes, literal

if TYPE_CHECKING:
    from plexity.algorithmic.measurement import Complexity
    from plexity.algorithmic.profiles import Profile
    from plexity.algorithmic.scores import Scores
    from plexity.algorithmic.sequences.finding import SequenceRule

_MOST_BARS = 400


def plot_perturbation(result: "Complexity", ax: Axes | None) -> Axes:
    changes, label = result.perturbation(), f"change in block decomposition ({result.unit})"
    ax = axes(ax)
    if changes.ndim == 2:
        most = float(np.abs(changes).max())
        ax.figure.colorbar(ax.imshow(changes, cmap="RdBu_r", vmin=-most, vmax=most), label=label)
        ax.set(xlabel="column of the changed cell", ylabel="row")
        ax.grid(False)
        return ax
    width = -(-len(changes) // _MOST_BARS)
    edges = np.append(np.arange(0, len(changes), width), len(changes))
    ax.stairs(
        np.add.reduceat(changes, edges[:-1]) / np.diff(edges), edges - 0.5, fill=True, color=BLUE
    )
    ax.axhline(0, color="black", linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="the changed symbol" + f" (means of {width:,})" * (width > 1), ylabel=label)
    return ax


def plot_profile(result: "Profile", ax: Axes | None) -> Axes:
    ax, label = axes(ax), "normalised Lempel-Ziv complexity"
    names, middles = list(map(literal, result.channels)), result.starts + result.window / 2
    if len(middles) == 1:
        ax.bar(range(len(names)), result.normalised[0], color=BLUE)
        ax.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 8))
        ax.set(xlabel="channel", ylabel=label)
        return ax
    if len(names) > len(PALETTE):
        cells = ax.pcolormesh(middles, range(len(names)), result.normalised.T)
        ax.figure.colorbar(cells, label=label)
        ax.set_yticks(
            ticks := range(0, len(names), 1 + len(names) // 20), [names[at] for at in ticks]
        )
    else:
        for name, values, colour in zip(names, result.normalised.T, PALETTE, strict=False):
            ax.plot(middles, values, color=colour, label=name)
        ax.set(ylabel=label)
        ax.legend(frameon=False)
    ax.set(xlabel="middle of the window (row)")
    return ax


def plot_scores(result: "Scores", ax: Axes | None) -> Axes:
    ax, chances = axes(ax), result.columns["random_probability"]
    ax.hist(chances[~np.isnan(chances)], bins=20, range=(0, 1), color=BLUE)
    ax.set(xlabel="probability that the source was random", ylabel="strings")
    return ax


def plot_sequence(result: "SequenceRule", ax: Axes | None) -> Axes:
    ax, terms, known = axes(ax), result.terms + result.next, len(result.terms)
    wide = (
        max(map(abs, terms)) > 10_000 * (1 + min(map(abs, terms))) or max(map(abs, terms)) > 1e300
    )
    values = [math.log10(1 + abs(own)) * (-1) ** (own < 0) if wide else float(own) for own in terms]
    ax.plot(range(known), values[:known], "o", color=BLUE, label="given")
    if result.next:
        ax.plot(range(known, len(terms)), values[known:], "s", color=ORANGE, label="predicted")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="n", ylabel="log10(1 + |a(n)|), with its sign" if wide else "a(n)")
    ax.legend(frameon=False)
    return ax
