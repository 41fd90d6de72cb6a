"""Plots of patterns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from plexity.core.errors import InputError
from plexity.display.figures import BLUE, GREY, ORANGE, RED, axes, literal
from plexity.patterns.correlation import Correlation
from plexity.patterns.phases import CRITICAL_INTERACTION, PhaseMap
from plexity.patterns.states import matching

if TYPE_CHECKING:
    from plexity.patterns.local import LocalMap, Trajectory
    from plexity.patterns.measurement import Measurement
    from plexity.patterns.topography import Topography

_SHOWN = 1500
_MEANINGS = {"x1": "density x1", "y2": "y2, half the boundary share", "order": "checkerboard order"}


def plot_measurement(result: "Measurement", ax: Axes | None, kind: str) -> Axes:
    _check(kind, ["pattern", "triplets", "correlation", "scales"])
    if kind == "correlation":
        return result.correlation.plot(ax)
    ax = axes(ax)
    {"pattern": _pattern, "triplets": _triplets, "scales": _scales}[kind](ax, result)
    return ax


def plot_correlation(result: Correlation, ax: Axes | None) -> Axes:
    ax = axes(ax)
    ax.plot(result.distance, result.correlation, color=BLUE)
    ax.axhline(0, color="black", linewidth=0.8)
    if result.length:
        ax.plot(result.length, 1 / np.e, "o", color=RED, label=f"length {result.length:.3g}")
        ax.legend(frameon=False)
    xlabel = f"distance ({_length(result.distance[1])})"
    ax.set(xlabel=xlabel, ylabel="two-point correlation", xlim=(0, None))
    return ax


def plot_phases(result: PhaseMap, ax: Axes | None, kind: str) -> Axes:
    _check(kind, [*result.variables, "order", "entropy", "enthalpy", "free_energy"])
    ax, first, second = axes(ax), result.activation, result.interaction
    values = result.variables[kind] if kind in result.variables else getattr(result, kind)
    unit = {"entropy": f" ({result.unit})", "enthalpy": " (kT)", "free_energy": " (kT)"}.get(
        kind, ""
    )
    image = ax.pcolormesh(first, second, values, shading="nearest", rasterized=True)
    ax.figure.colorbar(image, ax=ax, label=_MEANINGS.get(kind, kind.replace("_", " ")) + unit)
    if min(values.shape) > 1 and 0 < np.count_nonzero(result.order) < values.size:
        ax.contour(
            first, second, result.order, [0.05], colors="white", linewidths=1, linestyles="dashed"
        )
        ax.plot([], [], "--", color=GREY, label="checkerboard below")
    if first.min() <= 0 <= first.max() and second.max() > CRITICAL_INTERACTION:
        ax.plot(
            [0, 0],
            [max(CRITICAL_INTERACTION, second.min()), second.max()],
            color=RED,
            label="two phases",
        )
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize=8, loc=(0, 1.01), ncols=2, frameon=False, columnspacing=1)
    ax.set(xlabel="activation", ylabel="interaction")
    return ax


def plot_map(result: "LocalMap", ax: Axes | None, kind: str, kinds: Sequence[str]) -> Axes:
    _check(kind, kinds)
    ax = axes(ax)
    image = ax.pcolormesh(
        result.x, result.y, getattr(result, kind), shading="nearest", rasterized=True
    )
    label = kind.replace("_", " ") + f" ({result.unit})" * (kind == "entropy")
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    ax.set_title(label, size=10)
    ax.set(xlabel="x", ylabel="y", aspect="equal")
    ax.yaxis.set_inverted(True)
    ax.grid(visible=False)
    return ax


def plot_trajectory(result: "Trajectory", ax: Axes | None) -> Axes:
    ax, rows = axes(ax), [row for row in result.rows if row["activation"] is not None]
    names = ("activation", "interaction", "activation_error", "interaction_error")
    x, y, across, up = (
        np.array([[row[name] or 0 for name in names] for row in rows]).reshape(-1, 4).T
    )
    ax.errorbar(
        x,
        y,
        up,
        across,
        "o-",
        color=BLUE,
        markersize=4,
        linewidth=1,
        label="frames, with standard errors",
    )
    if (unsettled := np.array([not row["is_equilibrium"] for row in rows], dtype=bool)).any():
        ax.plot(x[unsettled], y[unsettled], "o", color=RED, zorder=3, label="not an equilibrium")
    for at in sorted({0, len(rows) - 1} if len(rows) > 12 else range(len(rows))):
        ax.annotate(
            literal(str(rows[at]["frame"])),
            (x[at], y[at]),
            (5, 5),
            textcoords="offset points",
            size=8,
        )
    ax.set(xlabel="activation", ylabel="interaction")
    ax.margins(0.15)
    ax.legend(frameon=False)
    return ax


def plot_topography(result: "Topography", ax: Axes | None, kind: str) -> Axes:
    _check(kind, ["sizes", "correlation"])
    if kind == "correlation":
        return result.correlation.plot(ax)
    ax, (sizes, numbers) = axes(ax), np.unique(result.to_frame()["area"], return_counts=True)
    ax.loglog(sizes, numbers[::-1].cumsum()[::-1], ".", color=BLUE)
    ax.set(xlabel="area", ylabel="clusters of at least that area")
    return ax


def _check(kind: str, kinds: Sequence[str]) -> None:
    if kind not in kinds:
        raise InputError(f"The kind of plot must be one of {', '.join(kinds)}, not {kind!r}.")


def _length(pixel_size: float) -> str:
    return "pixels" if pixel_size == 1 else f"a pixel is {pixel_size:g}"


def _pattern(ax: Axes, result: "Measurement") -> None:
    """A is white, and what has no data is coloured."""
    (rows, columns), side = result.shape, result.pixel_size
    stride = 1 + max(rows, columns) // _SHOWN
    active, known = (own[:, ::stride] for own in result.picture.cells(slice(None, None, stride)))
    shown = np.where(known, active, np.nan)
    if result.lattice == "staggered" and stride == 1:
        spare = [(0, 0), (0, 0 if result.wrap else 1)]
        shown = np.pad(shown.repeat(2, axis=1), spare, constant_values=np.nan)
        shown[1::2] = np.roll(shown[1::2], 1, axis=1)
    colours = colormaps["gray"].with_extremes(bad="#BBD7EA")
    ax.imshow(shown, colours, vmin=0, vmax=1, extent=(0, columns * side, rows * side, 0))
    ax.set(xlabel=f"x ({_length(side)})", ylabel="y")
    ax.spines[:].set_visible(True)
    ax.grid(visible=False)


def _triplets(ax: Axes, result: "Measurement") -> None:
    names, variables = ["AAA", "AAB", "ABA", "BAB", "ABB", "BBB"], result.variables
    ax.bar(names, variables[8:], color=BLUE, label="pattern")
    if result.fit:
        fitted = matching(np.array([variables]))[2][0, 8:]
        ax.plot(names, fitted, "o", color=ORANGE, label="two parameters")
    ax.set(xlabel="triplet", ylabel="variable z")
    ax.legend(frameon=False)


def _scales(ax: Axes, result: "Measurement") -> None:
    for name, colour in (("interaction", BLUE), ("activation", ORANGE)):
        values = np.array([getattr(scale, name) for scale in result.scales], float)
        ax.plot(values, "o-", color=colour, label=name)
    ax.axhline(CRITICAL_INTERACTION, color=GREY, linestyle=":", label="two phases above")
    ax.set_xticks(range(len(result.scales)), [f"{own.pixel_size:g}" for own in result.scales])
    ax.set(xlabel="pixel size, after coarse-graining", ylabel="fitted parameter")
    ax.legend(frameon=False)
