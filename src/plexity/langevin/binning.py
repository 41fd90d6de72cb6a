"""The histogram method of Siegert et al. (1998): the moments of a step, by where it starts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats, Integers, in_threads, kernel
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result
from plexity.langevin.series import Options, Series, check_finite, check_range, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_MOST_BINS, _MOST_VARIABLES, _MOST_MOMENTS = 1 << 20, 6, 12
# A step of more than this many usual ones is a gap.
_GAP = 1.75
_STRETCH, _BATCH = 1 << 20, 512
# Neighbouring steps fall in one bin. Each adds to its own copy, so that none waits for the last.
_COPIES = 4


@dataclass(frozen=True, repr=False, eq=False)
class Histogram(Result):
    """Each array has an axis for each variable's bins, and is NaN where too few steps start.

    With several variables, `grid`, `drift` and `moments` end in one axis over them, and `diffusion`
    in two. Errors are standard errors, and leave out the bias of a finite step and of noise.
    """

    variables: tuple[str, ...]
    time_unit: str
    dt: float
    notes: tuple[str, ...]
    grid: Floats
    counts: Integers
    drift: Floats
    diffusion: Floats
    drift_error: Floats
    diffusion_error: Floats
    moments: Floats
    """`moments[k - 1]` is the mean kth power of a step, over its duration."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.histogram/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        """One row for each bin."""
        from plexity.langevin.report import frame

        curves = self.drift, self.drift_error, self.diffusion, self.diffusion_error
        return frame(self.variables, self.grid, *curves, count=self.counts.ravel())

    def plot(self, ax: "Axes | None" = None, *, kind: str = "drift") -> "Axes":
        """The "drift" or the "diffusion"."""
        from plexity.langevin.plot import plot_histogram

        return plot_histogram(self, ax, kind)

    def report(self) -> Report:
        from plexity.langevin.report import report_histogram

        return report_histogram(self)


def histogram(
    series: Any, *, bins: int | Sequence[int] = 32, moments: int = 4, **options: Unpack[Options]
) -> Histogram:
    """The binned moments of a series' steps, over their duration, up to the power `moments`.

    They are the drift and the diffusion only if the series is sampled finely and without noise;
    `fit` corrects for both. The bins are even, and span each variable's range.
    """
    return binned(prepared(series, **options), bins, moments)


def binned(
    series: Series, bins: int | Sequence[int], moments: int = 4, limits: Floats | None = None
) -> Histogram:
    values, dimension = series.values, len(series.variables)
    shape = _shape(bins, dimension, moments)
    parts = 1 + len(values) // max(_STRETCH, 20 * math.prod(shape))
    edges = [len(values) * part // parts for part in range(parts + 1)]
    stretches = [slice(start, end + 1) for start, end in pairwise(edges)]
    if limits is None:
        extremes = in_threads(lambda at: _extremes(values[at], shape), stretches)
        limits = _range(series, np.array(extremes))
    low, high = limits
    widths, powers = (high - low) / shape, (0,) * max(moments, 4)
    times = np.zeros(0) if series.times is None else series.times

    def add_up(at: slice) -> Floats:
        sums = np.zeros(
            (
                _COPIES if math.prod(shape) <= 1024 else 1,
                math.prod(shape) + 1,
                2 + dimension * (len(powers) + dimension - 1),
            )
        )
        _accumulate(values[at], times[at], tuple(low), tuple(1 / widths), shape, powers, sums)
        return np.asarray(sums[:, :-1].sum(axis=0))

    sums = np.sum(in_threads(add_up, stretches), axis=0).reshape(*shape, -1)
    counts = sums[..., 0]
    if not counts.any():
        raise InputError("No two samples follow each other without a gap; give a longer series.")
    durations = np.where(
        counts > 0, series.step * sums[..., 0 if series.times is None else 1], np.nan
    )
    own, mixed = np.split(sums[..., 2:], [dimension * len(powers)], axis=-1)
    own = np.moveaxis(own.reshape(*shape, dimension, -1), -1, 0)
    products = own[[1, 3], ..., None] * np.eye(dimension)
    for at, (first, second) in enumerate(combinations(range(dimension), 2)):
        products[..., first, second] = products[..., second, first] = np.moveaxis(
            mixed[..., 2 * at : 2 * at + 2], -1, 0
        )

    def rate(totals: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """A sum over the time that it took, and its standard error."""
        count, time = (
            np.reshape(a, shape + (1,) * (totals.ndim - dimension)) for a in (counts, durations)
        )
        count = np.where(count > 1, count, np.nan)
        error = np.sqrt(np.maximum(squares - totals**2 / count, 0) * count / (count - 1))
        return _squeezed(totals / time, dimension), _squeezed(error / time, dimension)

    (drift, drift_error), (diffusion, diffusion_error) = rate(own[0], own[1]), rate(*products)
    grid = low + widths * (np.moveaxis(np.indices(shape), 0, -1) + 0.5)
    rates = np.array(
        [_squeezed(power / durations[..., None], dimension) for power in own[:moments]]
    )
    curves = drift, diffusion, drift_error, diffusion_error, rates
    return Histogram(
        series.variables,
        series.time_unit,
        series.step,
        series.notes,
        _squeezed(grid, dimension),
        counts.astype(np.int64),
        *curves,
    )


def _squeezed(array: Floats, dimension: int) -> Floats:
    return array.ravel() if dimension == 1 else array


def _shape(bins: int | Sequence[int], dimension: int, moments: int) -> tuple[int, ...]:
    if not 0 < dimension <= _MOST_VARIABLES:
        raise InputError(
            f"The series has {dimension:,} variables, where {_MOST_VARIABLES} can be binned; put "
            "time down the rows, and give several trajectories as a list."
        )
    shape = list(bins) if isinstance(bins, Sequence | np.ndarray) else [bins] * dimension
    for count in shape:
        check_whole("The number of bins", count or 0, 1)
    check_whole("The number of moments", moments or 0, 2)
    if (
        len(shape) != dimension
        or math.prod(map(int, shape)) > _MOST_BINS
        or moments > _MOST_MOMENTS
    ):
        raise InputError(
            f"Ask for one number of bins for each variable, with {_MOST_BINS:,} bins and "
            f"{_MOST_MOMENTS} moments at most."
        )
    return tuple(map(int, shape))


def _range(series: Series, extremes: Floats) -> Floats:
    if len(series.values) < 2 or (extremes[:, 0].min(axis=0) == np.inf).any():
        raise InputError("The series has no steps to bin; give at least two values in a row.")
    low, high = extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0)
    check_finite(limits := np.array([low, high]))
    for variable in zip(series.variables, series.values.T, low, high, strict=True):
        check_range(*variable)
    return limits


@kernel
def _extremes(values: Floats, axes: tuple[int, ...]) -> Floats:
    """The least and the greatest of each column, NaN aside, in lanes that vectorise."""
    flat, lanes = values.ravel(), 32 * len(axes)
    least, most = np.full(lanes, np.inf), np.full(lanes, -np.inf)
    for start in range(0, flat.size, lanes):
        block = flat[start : start + lanes]
        for lane in range(block.size):
            low, high, value = least[lane], most[lane], block[lane]
            least[lane], most[lane] = np.fmin(low, value), np.fmax(high, value)
    extremes = np.empty((2, len(axes)))
    for axis in range(len(axes)):
        extremes[0, axis], extremes[1, axis] = (
            least[axis :: len(axes)].min(),
            most[axis :: len(axes)].max(),
        )
    return extremes


@kernel
def _accumulate(
    values: Floats,
    times: Floats,
    low: tuple[float, ...],
    scale: tuple[float, ...],
    shape: tuple[int, ...],
    powers: tuple[int, ...],
    sums: Floats,
) -> None:
    """A bin's row: its count, its time, each variable's powers, and each product with its square.

    The lengths of tuples are known when this is compiled, so the inner loops unroll.
    """
    flat, out, dimension, unsigned = values.ravel(), sums.ravel(), len(low), np.uint64
    width, spare = 2 + len(low) * (len(powers) + len(low) - 1), sums.shape[1] - 1
    rows, steps = np.empty(_BATCH, dtype=np.uint32), np.empty((dimension, _BATCH))
    for begin in range(0, len(values) - 1, _BATCH):
        count = min(_BATCH, len(values) - 1 - begin)
        own = flat[begin * dimension :]
        # First where each step goes, which vectorises. What is left out goes to a spare bin.
        for at in range(count):
            place, whole = np.int32(0), True
            for axis in range(dimension):
                start = own[unsigned(at * dimension + axis)]
                slot = (start - low[axis]) * scale[axis]
                steps[axis, at] = step = own[unsigned((at + 1) * dimension + axis)] - start
                whole &= (step == step) & (slot >= 0) & (slot < shape[axis] + 1e-9)
                place = place * shape[axis] + np.int32(min(slot if whole else 0.0, shape[axis] - 1))
            rows[at] = ((place if whole else spare) + (at & len(sums) - 1) * (spare + 1)) * width
        for at in range(count * (times.size > 0)):
            duration = times[begin + at + 1] - times[begin + at]
            rows[at] = rows[at] if duration <= _GAP else spare * width
            out[rows[at] + 1] += duration
        for at in range(count):
            row, column = unsigned(rows[at]), 2 + dimension * len(powers)
            out[row] += 1
            for axis in range(dimension):
                power = step = steps[axis, at]
                for exponent in range(len(powers)):
                    out[row + unsigned(2 + axis * len(powers) + exponent)] += power
                    power *= step
                for other in range(axis + 1, dimension):
                    product = step * steps[other, at]
                    out[row + unsigned(column)] += product
                    out[row + unsigned(column + 1)] += product * product
                    column += 2
