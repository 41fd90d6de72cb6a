"""A fit or a histogram in words and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import option
from plexity.core.kernels import Floats
from plexity.display.text import Grid, Report, chance, counted, measured

if TYPE_CHECKING:
    from pandas import DataFrame

    from plexity.langevin.binning import Histogram
    from plexity.langevin.model import FixedPoint, Langevin

_ROWS = 9


def report_fit(fit: "Langevin") -> Report:
    verdicts = [
        [check.name, "passed" if check.passed else "FAILED", chance(check.p_value), check.finding]
        for check in fit.checks
    ]
    return [
        *_reading(fit),
        "",
        "No check rejects a diffusion, dX = a dt + sqrt(b) dW."
        if fit.adequate
        else "A diffusion does NOT describe this series: read a and b as a summary, not a model.",
        Grid(["check", "verdict", "p", "finding"], verdicts, left=["check", "verdict", "finding"]),
        "A check fails only where its finding is both large and beyond chance.",
        *_curves(fit),
        *_formulas(fit),
        *_dynamics(fit),
    ]


def report_histogram(result: "Histogram") -> Report:
    heading = (
        f"{counted(int(result.counts.sum()), 'step')} of {' and '.join(result.variables)} in "
        f"{counted(result.counts.size, 'bin')}. Time is in {result.time_unit}. Nothing is "
        "corrected for the time between samples, or for measurement noise."
    )
    if len(result.variables) > 1:
        return [
            heading,
            *result.notes,
            f"Take the bins as a table, as with {option('out', 'bins.csv')}.",
        ]
    curves = result.drift, result.drift_error, result.diffusion, result.diffusion_error
    rows = [
        [f"{x:.4g}", f"{count:,}", measured(*own[:2]), measured(*own[2:])]
        for x, count, *own in zip(result.grid, result.counts, *curves, strict=True)
        if count > 1
    ]
    return [heading, *result.notes, Grid([*result.variables, "steps", "drift", "diffusion"], rows)]


def frame(variables: Sequence[str], grid: Floats, *curves: Floats, **last: Any) -> "DataFrame":
    """The states, then each entry of the drift, its error, the diffusion and its error."""
    from pandas import DataFrame

    count, columns = len(variables), {}
    names = ("drift", "drift_error", "diffusion", "diffusion_error")
    for name, curve in zip(names, curves, strict=True):
        entries = np.triu_indices(count) if "diffusion" in name else (np.arange(count),)
        table = curve.reshape(-1, *(count,) * len(entries))
        for entry in zip(*entries, strict=True):
            heading = "_".join([name, *(variables[k] for k in entry if count > 1)])
            columns[heading] = table[:, *entry]
    columns |= last
    # A variable may itself be called "density" or "count".
    headings = (f"state_{name}" if name in columns else name for name in variables)
    return DataFrame(dict(zip(headings, grid.reshape(-1, count).T, strict=True)) | columns)


def _reading(fit: "Langevin") -> Iterator[str]:
    series, pairs = fit.series, zip("xy", fit.variables, strict=False)
    names = " and ".join(x if x == name else f"{x} = {name}" for x, name in pairs)
    runs = f" in {series.trajectories:,} trajectories" * (series.trajectories > 1)
    apart = "usually " * (fit.standard.times is not None) + f"{fit.dt:.4g} apart"
    yield f"{counted(fit.samples, 'sample')} of {names}{runs}, {apart}. Time is in {fit.time_unit}."
    yield from series.notes
    if missing := len(series.values) - series.trajectories + 1 - fit.samples:
        yield f"Left out {counted(missing, 'row')} with a missing value."


def _dynamics(fit: "Langevin") -> Iterator[str]:
    if fit.process.estimate.rough:
        yield "No fit in full detail settled, so this one leaves out fine structure."
    if np.any(fit.measurement_noise):
        yield f"Measurement noise: standard deviation {_number(fit.measurement_noise)}."
    else:
        yield "No measurement noise shows."
    yield from map(_fixed_point, fit.fixed_points)
    if not fit.fixed_points:
        yield "The drift has no zero within the series' range."
    for escape in fit.escapes:
        route, (low, high) = f"{_number(escape.start)} to {_number(escape.target)}", escape.interval
        yield f"Mean time from {route}: {escape.time:.3g} (95% interval {low:.3g} to {high:.3g})."


def _curves(fit: "Langevin") -> Iterator[Grid]:
    if len(fit.variables) == 1:
        states = np.linspace(fit.grid[0], fit.grid[-1], _ROWS)
        unit = 10.0 ** np.floor(np.log10(np.ptp(states) / 100))
        rows = [
            [
                f"{x:.12g}",
                measured(fit.drift(x), fit.drift_error(x)),
                measured(fit.diffusion(x), fit.diffusion_error(x)),
            ]
            for x in np.round(states / unit) * unit + 0.0
        ]
        yield Grid(["x", "drift a +- error", "diffusion b +- error"], rows)


def _formulas(fit: "Langevin") -> Iterator[str]:
    for name, text in fit.formulas.items():
        symbol = name.replace("drift", "a").replace("diffusion", "b")
        yield (
            f"{symbol} = {text}, within its errors."
            if text
            else f"No short polynomial fits {symbol}."
        )


def _fixed_point(point: "FixedPoint") -> str:
    kind = "Stable" if point.stable else "Unstable"
    places = map(measured, np.ravel(point.position), np.ravel(point.position_error))
    text = f"{kind} fixed point at {', '.join(places)}"
    if not point.certain:
        return f"{text}, but it may be noise."
    text += f", relaxing in {-1 / np.max(point.rate):.3g}" if point.stable else ""
    return text + (
        f", turning once in {2 * np.pi / point.frequency:.3g}." if point.frequency else "."
    )


def _number(value: Any) -> str:
    text = ", ".join(f"{part:.4g}" for part in np.ravel(value))
    return f"({text})" if np.ndim(value) else text
