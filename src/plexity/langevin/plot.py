"""Plots of drift and diffusion."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter

from plexity.core.errors import InputError
from plexity.core.kernels import Flags, Floats
from plexity.display.figures import BLUE, GREY, PALETTE, RED, axes, literal
from plexity.langevin.binning import Histogram, binned

if TYPE_CHECKING:
    from plexity.langevin.model import Langevin

_LEAST_COUNT = 10


def plot_fit(fit: "Langevin", ax: Axes | None, kind: str) -> Axes:
    _check(kind, ("drift", "diffusion", "density", "autocorrelation", "potential"))
    ax = axes(ax)
    if kind == "autocorrelation":
        _autocorrelation(ax, fit)
    elif len(fit.variables) == 1 or kind == "potential":
        _on_line(ax, fit, kind)
    else:
        _in_plane(ax, fit, kind)
    if kind == "drift" and not fit.adequate:
        failed = ", ".join(check.name for check in fit.checks if not check.passed)
        ax.set_title(f"Not a diffusion: {failed}", color=RED, loc="left", size=10)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize=8, framealpha=0.8, edgecolor="none")
    return ax


def plot_histogram(result: Histogram, ax: Axes | None, kind: str) -> Axes:
    _check(kind, ("drift", "diffusion"))
    if len(result.variables) > 2:
        raise InputError("Only one or two variables can be drawn; plot slices of the arrays.")
    ax, enough = axes(ax), result.counts >= min(_LEAST_COUNT, result.counts.max())
    values, errors = getattr(result, kind), getattr(result, f"{kind}_error")
    if len(result.variables) == 1:
        ax.errorbar(
            result.grid[enough],
            values[enough],
            1.96 * errors[enough],
            fmt="o",
            color=GREY,
            markersize=3,
            lw=0.8,
            label="binned steps, uncorrected",
        )
        ax.set(xlabel=literal(result.variables[0]), ylabel=_label(kind, result.time_unit))
        return ax
    if kind == "drift":
        ax.quiver(*result.grid[enough].T, *values[enough].T, angles="xy", color=BLUE)
    else:
        _colours(ax, result.grid, np.nan_to_num(values), ~enough)
    ax.set(xlabel=literal(result.variables[0]), ylabel=literal(result.variables[1]))
    return ax


def _check(kind: str, kinds: tuple[str, ...]) -> None:
    if kind not in kinds:
        raise InputError(f"The kind of plot must be one of {', '.join(kinds)}, not {kind!r}.")


def _label(kind: str, unit: str) -> str:
    return f"{kind} {'a' if kind == 'drift' else 'b'} (time in {literal(unit)})"


def _on_line(ax: Axes, fit: "Langevin", kind: str) -> None:
    states, values = fit.grid, getattr(fit, kind)(fit.grid)
    if kind == "density":
        edges, replicas = np.linspace(states[0], states[-1], 41), fit.examination.replicas
        for paths, style in (
            ([fit.standard.values], {"fill": True, "color": "0.85", "label": "series"}),
            (replicas.simulated, {"color": PALETTE[1], "label": "simulations, with noise"}),
        ):
            seen = fit.standard.outward(np.concatenate(paths))
            ax.stairs(np.histogram(seen, edges)[0] / len(seen) / np.diff(edges), edges, **style)
    elif kind != "potential":
        plot_histogram(bins := binned(fit.series, 25, limits=states[[0, -1], None]), ax, kind)
        reach = 1.96 * getattr(fit, f"{kind}_error")(states)
        ax.fill_between(states, values - reach, values + reach, color=BLUE, alpha=0.25, lw=0)
        # One wild bin must not flatten the rest.
        usual = np.nanquantile(getattr(bins, kind), [0.05, 0.95])
        shown, (low, high) = np.r_[values - reach, values + reach, usual], ax.get_ylim()
        spare = np.ptp(shown) / 4
        ax.set_ylim(max(low, shown.min() - spare), min(high, shown.max() + spare))
    ax.plot(
        states,
        values,
        color=BLUE,
        label="fit" + ", with 95% band" * (kind in ("drift", "diffusion")),
    )
    ax.set(
        xlabel=literal(fit.variables[0]),
        ylabel=kind if kind in ("density", "potential") else _label(kind, fit.time_unit),
    )
    if kind == "drift":
        ax.axhline(0, color="black", linewidth=0.8)
        _fixed_points(ax, fit)
    else:
        ax.set_ylim(0, 1.15 * ax.get_ylim()[1])


def _in_plane(ax: Axes, fit: "Langevin", kind: str) -> None:
    lines = np.linspace(fit.grid[0], fit.grid[-1], 60).T
    states = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    seen = fit.standard.outward(fit.standard.values[:: 1 + fit.samples // 3000])
    visits = gaussian_filter(np.histogram2d(seen[:, 0], seen[:, 1], 60, lines[:, [0, -1]])[0], 2)
    unseen = visits < 0.01 * visits.max()
    if kind == "drift":
        drift = np.ma.array(fit.drift(states), mask=np.stack([unseen] * 2, axis=-1))
        ax.streamplot(
            lines[0], lines[1], drift.T[0], drift.T[1], color=BLUE, linewidth=0.8, density=1.2
        )
        _fixed_points(ax, fit)
    elif kind == "diffusion":
        _colours(ax, states, fit.diffusion(states), unseen)
    else:
        density = fit.density(states)
        ax.plot(*seen.T, ".", color=GREY, markersize=2.5, label="series")
        ax.contour(
            *lines, density.T, density.max() * np.linspace(0.1, 0.9, 5), colors=BLUE, linewidths=1
        )
        ax.plot([], [], color=BLUE, label="density of the fit")
    ax.grid(visible=False)
    ax.set(
        xlabel=literal(fit.variables[0]),
        ylabel=literal(fit.variables[1]),
        xlim=lines[0][[0, -1]],
        ylim=lines[1][[0, -1]],
    )


def _colours(ax: Axes, states: Floats, diffusion: Floats, unseen: Flags) -> None:
    """Unlike the trace, the determinant means something where the variables' units differ."""
    sizes = np.where(unseen, np.nan, np.sqrt(np.linalg.det(diffusion).clip(0)))
    image = ax.pcolormesh(states[..., 0], states[..., 1], sizes, vmin=0)
    ax.figure.colorbar(image, ax=ax, label="diffusion: the root of its determinant")


def _fixed_points(ax: Axes, fit: "Langevin") -> None:
    for stable, name in ((True, "stable"), (False, "unstable")):
        places = [
            np.append(p.position, 0)[:2]
            for p in fit.fixed_points
            if p.stable == stable and p.certain
        ]
        if places:
            face = "black" if stable else "white"
            ax.plot(*np.transpose(places), "o", color="black", mfc=face, zorder=5, label=name)


def _autocorrelation(ax: Axes, fit: "Langevin") -> None:
    replicas = fit.examination.replicas
    (observed, simulated), lags = replicas.correlations, replicas.lags * replicas.step * fit.dt
    names = [literal(name) for name in fit.variables]
    if fit.standard.axes[-1, 0] and len(names) > 1:
        names[1] += f", given {names[0]}"
    for at, (name, colour) in enumerate(zip(names, PALETTE, strict=False)):
        mean, reach = simulated[..., at].mean(axis=0), 2 * simulated[..., at].std(axis=0)
        ax.fill_between(
            lags,
            mean - reach,
            mean + reach,
            color=colour,
            alpha=0.25,
            lw=0,
            label="95% of simulations",
        )
        ax.plot(lags, observed[:, at], "o", color=colour, markersize=4, label=name)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set(
        xlabel=f"lag (time in {literal(fit.time_unit)})", ylabel="autocorrelation", xlim=(0, None)
    )
