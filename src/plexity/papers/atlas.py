"""The 88 elementary rules side by side, and how the Sigma of each grows with the ring."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from plexity.display.figures import GREY, PALETTE
from plexity.papers.folder import Folder

CLASSES = {1: "I", 2: "II", 3: "III", 4: "IV"}
# Smaller rings are dominated by their wrapping.
_FROM = 8
_FLAT = 0.1


def growth(survey: pd.DataFrame) -> pd.DataFrame:
    """For each rule, the slope of Sigma and its bend, over the sizes that show dependence.

    Below a slope of 0.1 it is constant. Above, it is undecided if the slope's 95% interval holds
    0, sub-linear if that of the bend lies below 0, and otherwise linear.
    """
    rows = []
    for rule, own in survey.groupby("rule"):
        sizes = own[(own.cells >= _FROM) & (own.multi_information > 0)].dropna(subset="sigma_90")
        row: dict[str, Any] = {"rule": rule, "wolfram_class": own.wolfram_class.iloc[0]}
        row["growth"] = "undecided" if sizes.sigma_90.nunique() > 1 else "constant"
        if len(sizes) > 3:
            for name, degree in (("slope", 1), ("bend", 2)):
                terms, covariance = np.polyfit(
                    sizes.cells, sizes.sigma_90.astype(float), degree, cov=True
                )
                row |= {name: terms[0], f"{name}_error": covariance[0, 0] ** 0.5}
            reach = stats.t.ppf(0.975, len(sizes) - 3)
            if row["slope"] < _FLAT:
                row["growth"] = "constant"
            elif row["slope"] > reach * row["slope_error"]:
                bent = row["bend"] < -reach * row["bend_error"]
                row["growth"] = "sub-linear" if bent else "linear"
        rows.append(row)
    return pd.DataFrame(rows).set_index("rule")


def plot_sigma(ax: Axes, own: pd.DataFrame, marker: float = 4) -> None:
    """One rule's Sigma against size. A hollow mark is a size without dependence."""
    colour = PALETTE[own.wolfram_class.iloc[0] - 1]
    some, none = own[own.multi_information > 0], own[own.multi_information == 0]
    ax.plot(own.cells, own.cells, ":", color=GREY, linewidth=0.8)
    ax.plot(some.cells, some.sigma_90, "o-", color=colour, markersize=marker, linewidth=marker / 3)
    ax.plot(
        none.cells, none.sigma_90, "o", color=colour, markersize=marker, fillstyle="none", mew=0.6
    )
    name = f"rule {own.rule.iloc[0]}, {CLASSES[own.wolfram_class.iloc[0]]}"
    ax.text(0.04, 0.97, name, transform=ax.transAxes, va="top", size=6 + marker)
    ax.locator_params(integer=True, nbins=5)


def draw_atlas(folder: Folder, survey: pd.DataFrame) -> None:
    """Each rule's Sigma at every size, and its whole spectrum at the largest."""
    late = survey[survey.cells > survey.cells.max() / 2]
    rules = (
        late.groupby("rule")
        .sigma_90.nlargest(3)
        .groupby("rule")
        .mean()
        .sort_values(kind="stable")
        .index
    )
    with folder.figure("atlas", 8, 11, (1.1, 1.0), sharex=True, sharey=True) as panels:
        for ax, rule in zip(panels, rules, strict=True):
            plot_sigma(ax, survey[survey.rule == rule], marker=2)
            ax.tick_params(labelsize=7)
        panels[0].figure.supxlabel("cells (hollow: no dependence)")
        panels[0].figure.supylabel("Sigma at 90%")

    largest = survey[survey.cells == survey.cells.max()].set_index("rule").loc[rules]
    spectra = largest.filter(regex=r"^c_\d+$").astype(float).div(largest.multi_information, axis=0)
    with folder.figure("spectra", panel=(12, 4)) as (ax,):
        extent = (-0.5, len(rules) - 0.5, 1.5, spectra.shape[1] + 1.5)
        image = ax.imshow(
            spectra.T, "Blues", aspect="auto", origin="lower", extent=extent, vmin=0, vmax=0.6
        )
        ax.figure.colorbar(image, label="share of the multi-information", extend="max", pad=0.01)
        ax.set_xticks(range(len(rules)), list(map(str, rules)), rotation=90, size=7)
        ax.set(xlabel=f"rule, on {survey.cells.max()} cells (blank: no dependence)", ylabel="order")
        ax.locator_params("y", integer=True)
        ax.grid(visible=False)
