"""Plots of propensities, of learning, and of evidence."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from plexity.algorithmic.codes import code_length
from plexity.core.errors import InputError
from plexity.core.information import per_nat
from plexity.display.figures import BLUE, GREY, ORANGE, RED, axes
from plexity.learning import bounds
from plexity.learning.rules import unpacked

if TYPE_CHECKING:
    from plexity.learning.propensity import Propensities
    from plexity.learning.selection import Generalisation
    from plexity.learning.trials import Evidence

_POINTS = 2000


def plot_propensities(found: "Propensities", ax: Axes | None, kind: str) -> Axes:
    if kind not in ("rank", "complexity", "beta"):
        raise InputError(f"There is no plot of {kind!r}; ask for the rank, complexity or beta.")
    ax = axes(ax)
    if kind == "beta":
        betas = np.linspace(0, 4, 81)
        ax.plot(betas, [found.entropy_at(beta) for beta in betas], color=BLUE)
        ax.set(xlabel="beta", ylabel=f"S(beta) ({found.unit})")
        return ax
    if kind == "rank":
        counts, rules = (own[::-1] for own in found.spectrum)
        ax.stairs(
            counts / found.settings,
            np.append(0, rules.cumsum()) + 1,
            baseline=None,
            color=BLUE,
            linewidth=1.5,
        )
        ax.set(xscale="log", xlabel="rank of a rule")
    else:
        # Evenly over the log of the rank, so that rare rules do not crowd out the likely ones.
        ranks = np.unique(np.geomspace(1, len(found.counts), _POINTS).round().astype(int)) - 1
        chosen = np.argsort(-found.counts, kind="stable")[ranks]
        lengths = np.array(
            [code_length(own) for own in unpacked(found.tables[chosen], found.inputs)]
        )
        lengths *= math.log(2) * per_nat(found.unit)
        ax.plot(
            lengths, found.counts[chosen] / found.settings, "o", color=BLUE, markersize=3, alpha=0.5
        )
        ax.set(xlabel=f"code length of a rule ({found.unit})")
    if not found.complete:
        ax.axhline(1 / found.settings, color=GREY, linestyle=":", label="seen once")
        ax.legend(frameon=False)
    ax.set(yscale="log", ylabel="propensity")
    return ax


def plot_generalisation(found: "Generalisation", ax: Axes | None) -> Axes:
    ax, examples = axes(ax), np.arange(len(found.error))
    band = (
        (found.error - found.error_spread).clip(0),
        (found.error + found.error_spread).clip(max=1),
    )
    ax.fill_between(examples, *band, color=BLUE, alpha=0.2, linewidth=0)
    ax.plot(examples, found.error, color=BLUE, label="error on the rest")
    ax.plot(examples, found.learned, color=ORANGE, label="learned whole")
    ax.plot(examples, found.guarantee, color=GREY, linestyle="--", label="guaranteed error")
    ax.set(xlabel="examples", ylabel="share", ylim=(-0.02, 1.28), yticks=np.linspace(0, 1, 6))
    ax.legend(frameon=False, loc="upper left")
    return ax


def plot_evidence(found: "Evidence", ax: Axes | None) -> Axes:
    ax, scale, charge = axes(ax), per_nat(found.unit), found.model_bits * math.log(2)
    least = min(found.baseline, found.anytime_accuracy_at_least)
    most = max(found.accuracy, found.baseline)
    margin = (most - least) / 20
    rates = np.linspace(max(least - margin, least / 2, most / 1000), min(most + margin, 1), 300)[
        :-1
    ]
    fixed = [found.trials * bounds.divergence(found.accuracy, own) for own in rates]
    anytime = [bounds.anytime_surprise(found.correct, found.trials, own) for own in rates]
    for nats, colour, label in (
        (fixed, BLUE, "fixed number of trials"),
        (anytime, ORANGE, "checked after every trial"),
    ):
        ax.plot(rates, (np.array(nats) - charge).clip(0) * scale, color=colour, label=label)
    ax.axvline(found.baseline, color=GREY, linestyle=":", label="baseline")
    ax.axvline(found.accuracy_at_least, color=RED, linestyle="--", label="exact lower limit")
    ax.set(xlabel="accuracy", ylabel=f"evidence that it is exceeded ({found.unit})")
    ax.legend(frameon=False)
    return ax
