"""Plots of spectra."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from plexity.display.figures import BLUE, GREY, PALETTE, RED, axes, literal
from plexity.display.text import percent
from plexity.spectra.result import Spectrum

if TYPE_CHECKING:
    from plexity.spectra.wide.result import WideSpectrum


def plot_sizes(spectrum: "WideSpectrum", ax: Axes | None) -> Axes:
    """Each order's mean against the size of the groups, with each group as a dot."""
    ax = axes(ax)
    numbers = sorted({order.order for size in spectrum.sizes for order in size.orders})
    width = spectrum.sizes[-1].size - spectrum.sizes[0].size or 1
    for number, colour in zip(numbers, cycle(PALETTE), strict=False):
        shift, means, models = 0.015 * width * (number - 3), [], []
        for size in spectrum.sizes:
            for order in (order for order in size.orders if order.order == number):
                each = [o for group in size.groups for o in group.orders if o.order == number]
                values = [o.information if spectrum.sampling else o.plug_in for o in each]
                dots = np.array(values, dtype=float)
                ax.scatter(0 * dots + size.size + shift, dots, 8, colour, alpha=0.35, linewidths=0)
                means.append((size.size + shift, order.information.mean))
                if order.pairwise_model:
                    models.append((size.size + shift, order.pairwise_model.mean))
        ax.plot(*np.transpose(means), "o-", color=colour, label=f"order {number}")
        if models:
            ax.plot(*np.transpose(models), "x--", color=colour, label="in the pairwise model")
    largest = [abs(o.information.mean) for size in spectrum.sizes for o in size.orders]
    ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(max(largest, default=0) / 100 or 1)))
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_xticks([size.size for size in spectrum.sizes])
    kind = ", plug-in" * (spectrum.samples is not None and not spectrum.sampling)
    ax.set(xlabel="columns in a group", ylabel=f"connected information{kind} ({spectrum.unit})")
    if numbers:
        ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_spectrum(spectrum: Spectrum, ax: Axes | None) -> Axes:
    ax = axes(ax)
    parts = {"all rows": spectrum, **{literal(n): s for n, s in spectrum.conditions.items()}}
    if spectrum.control:
        parts[spectrum.control_is] = spectrum.control
    names = [str(order) for order in range(2, max(len(s.orders) for s in parts.values()) + 2)]
    if len(parts) > 1:
        step = 0.7 / len(parts)
        for at, (name, colour) in enumerate(zip(parts, cycle(PALETTE), strict=False)):
            _estimates(ax, parts[name], (at - (len(parts) - 1) / 2) * step, colour, name)
    elif spectrum.sampling:
        _noise(ax, spectrum)
        _estimates(ax, spectrum, 0, BLUE, "corrected, with 95% interval")
    else:
        names += _bars(ax, spectrum)
    if open_ := [order for order in spectrum.orders if not order.converged]:
        middle, error = np.array([(order.plug_in, order.error_bound) for order in open_]).T
        places, label = [order.order for order in open_], "not converged: plug-in value's range"
        ax.vlines(places, np.maximum(middle - error, 0), middle + error, RED, lw=3, label=label)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_xticks(range(2, len(names) + 2), names)
    ax.set_xlim(1.4, len(names) + 1.6)
    kind = ", plug-in" * (spectrum.samples is not None and not spectrum.sampling)
    ax.set(
        xlabel="order (variables in a group)",
        ylabel=f"connected information{kind} ({spectrum.unit})",
    )
    return ax


def _bars(ax: Axes, spectrum: Spectrum) -> list[str]:
    """Exact or plug-in values with their shares. Returns the name of any extra bar."""
    total = spectrum.multi_information_plug_in
    values = {order.order: order.plug_in for order in spectrum.orders if order.converged}
    colours = [BLUE] * len(values) + [GREY]
    if spectrum.remainder:
        values[len(spectrum.orders) + 2] = spectrum.remainder
    bars = ax.bar(list(values), list(values.values()), color=colours[: len(values)] or None)
    ax.bar_label(
        bars, [percent(value / total) if value else "0" for value in values.values()], padding=2
    )
    ax.margins(y=0.08)
    if not total:
        ax.set_ylim(0, 1)
    return ["rest"] if spectrum.remainder else []


def _noise(ax: Axes, spectrum: Spectrum) -> None:
    orders = spectrum.orders
    places = [order.order for order in orders]
    floors = [order.noise_floor or 0.0 for order in orders]
    ax.bar(places, floors, color="0.85", label="noise floor: what sampling alone gives")
    style: dict[str, Any] = {
        "marker": "_",
        "s": 300,
        "color": GREY,
        "label": "plug-in, before correction",
    }
    ax.scatter(places, [order.plug_in for order in orders], **style)
    for order in orders:
        if order.information is None and order.converged and spectrum.limit == "data":
            place: dict[str, Any] = {
                "xytext": (0, 6),
                "textcoords": "offset points",
                "ha": "center",
                "rotation": 90,
            }
            ax.annotate("not estimable", (order.order, order.plug_in), color=GREY, size=8, **place)


def _estimates(ax: Axes, spectrum: Spectrum, shift: float, colour: str, name: str) -> None:
    rows = [
        (order.order + shift, order.information, *(order.interval or [order.information] * 2))
        for order in spectrum.orders
        if order.information is not None
    ]
    places, values, lows, highs = np.array(rows, dtype=float).reshape(-1, 4).T
    errors = [values - lows, highs - values]
    ax.errorbar(places, values, errors, fmt="o", color=colour, capsize=3, markersize=5, label=name)
