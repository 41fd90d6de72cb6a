"""How well a model fits the data that it was fitted to."""

import numpy as np
from matplotlib.axes import Axes

from plexity.core.kernels import Floats
from plexity.display.figures import BLUE, GREY, ORANGE, axes
from plexity.maxent.law import Comparison


def plot_patterns(chances: Comparison, samples: int | None, ax: Axes | None) -> Axes:
    """Each observed pattern's frequency against its probability, in the band of counting noise."""
    ax, seen = axes(ax), chances.observed
    for table, colour, name in _models(chances):
        ax.scatter(seen, table, 12, colour, alpha=0.6, linewidths=0, label=name, rasterized=True)
    line = np.geomspace(seen.min() / 1.3, min(seen.max() * 1.3, 1), 100)
    ax.plot(line, line, color=GREY, linewidth=1, zorder=0.5)
    if samples:
        root, margin = np.sqrt(line), 1 / np.sqrt(samples)
        low, high = np.maximum(root - margin, root / 6) ** 2, (root + margin) ** 2
        ax.fill_between(
            line, low, high, color="0.88", linewidth=0, zorder=0, label="counting noise"
        )
    ax.set(
        xscale="log",
        yscale="log",
        xlabel="observed frequency of a pattern",
        ylabel="its probability",
    )
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_activity(chances: Comparison, binary: bool, samples: int | None, ax: Axes | None) -> Axes:
    """The distribution of the number of active variables, which no low-order fit is given."""
    ax, seen = axes(ax), chances.observed
    for shares, colour, name in _models(chances):
        ax.plot(np.where(shares > 0, shares, np.nan), color=colour, label=name)
    counts = np.flatnonzero(seen)
    errors = np.sqrt(seen * (1 - np.minimum(seen, 1)) / samples)[counts] if samples else None
    ax.errorbar(counts, seen[counts], errors, fmt="o", color="black", markersize=4, label="data")
    what = "active variables" if binary else "variables away from their commonest level"
    ax.set(yscale="log", xlabel=f"number of {what}", ylabel="probability")
    ax.set_ylim(seen[counts].min() / 20, 1.2)
    ax.locator_params(axis="x", integer=True)
    ax.legend(frameon=False)
    return ax


def _models(chances: Comparison) -> list[tuple[Floats, str, str]]:
    return [(chances.independent, ORANGE, "independent"), (chances.model, BLUE, "model")]
