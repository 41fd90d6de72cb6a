"""Parameters that vary: across an image, and through a stack of frames."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from plexity.core.errors import InputError, check_whole, option
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats
from plexity.core.results import plain, plain_fields
from plexity.display.text import Report, Result
from plexity.patterns.counting import window_counts
from plexity.patterns.lattices import Lattice, ring
from plexity.patterns.measurement import Measurement, measure
from plexity.patterns.picture import Options, picture
from plexity.patterns.states import matching
from plexity.patterns.variables import Variables, entropies, shares

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_BATCH_PIXELS = 1 << 22
_MOST_WINDOWS = 250_000
_MAPS = ("density", "boundary_share", "entropy", "activation", "interaction")
_MEASURED = ("density", "boundary_share", "correlation_length", "entropy", "threshold")
_FITTED = (
    "activation",
    "activation_error",
    "interaction",
    "interaction_error",
    "h",
    "is_equilibrium",
    "missed",
)


@dataclass(frozen=True, repr=False, eq=False)
class LocalMap(Result):
    """Each map has a value for each window. It is NaN where that is over half hidden, and the
    parameters also where it lacks some kind of bond."""

    state_a: str
    window: int
    unit: str
    x: Floats
    y: Floats
    """Of the windows' centres, from the top left corner, in the unit of the pixel's size."""
    density: Floats
    boundary_share: Floats
    entropy: Floats
    activation: Floats
    interaction: Floats

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.local_map/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        columns = dict(zip("xy", np.meshgrid(self.x, self.y), strict=True)) | {
            n: getattr(self, n) for n in _MAPS
        }
        return DataFrame({name: own.ravel() for name, own in columns.items()})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "interaction") -> "Axes":
        """The "density", "boundary_share", "entropy", "activation" or "interaction"."""
        from plexity.patterns.plot import plot_map

        return plot_map(self, ax, kind, _MAPS)

    def report(self) -> Report:
        from plexity.patterns.report import report_map

        return report_map(self, _MAPS)


@dataclass(frozen=True, repr=False)
class Trajectory(Result):
    """A row for each frame. One that cannot be measured has the reason as its `note`."""

    unit: str
    rows: tuple[dict[str, Any], ...]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.trajectory/1", "unit": self.unit, "rows": plain(self.rows)}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.rows)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.patterns.plot import plot_trajectory

        return plot_trajectory(self, ax)

    def report(self) -> Report:
        from plexity.patterns.report import report_trajectory

        return report_trajectory(self)


def local_map(
    image: Any,
    *,
    window: int | None = None,
    step: int | None = None,
    lattice: Lattice = "square",
    unit: Unit = "bits",
    **options: Unpack[Options],
) -> LocalMap:
    """The fit within a square window that slides over the image.

    By default the window is an eighth of the shorter side, and the step a quarter of the window.
    """
    source, scale = picture(image, **options), per_nat(unit)
    check_whole("The window", window, 4)
    check_whole("The step", step, 1)
    window = window or min(max(min(source.shape) // 8, 16), *source.shape)
    if window > min(source.shape):
        raise InputError(f"The window must fit in the image; give {min(source.shape)} or less.")
    if step is None:
        step = max(window // 4, 1)
        while math.prod((side - window) // step + 1 for side in source.shape) > _MOST_WINDOWS:
            step *= 2
    step += step % 2 * (lattice == "staggered")  # Or odd rows would turn even.
    tops, lefts = (np.arange(0, side - window + 1, step) for side in source.shape)
    if tops.size * lefts.size > _MOST_WINDOWS:
        raise InputError(
            f"A map has {_MOST_WINDOWS:,} windows at most; take a longer step, as in "
            f"{option('step', 4 * step)}."
        )
    batches = np.array_split(lefts, min(1 + lefts.size * window**2 // _BATCH_PIXELS, lefts.size))
    found = np.vstack(
        [
            window_counts(source, lattice, int(top), some, window)
            for top in tops
            for some in batches
        ],
        dtype=np.float64,
    )
    values = shares(found * (found[:, :2].sum(axis=1, keepdims=True) >= window**2 / 2))
    maps = (
        values[:, 0],
        2 * values[:, 3],
        entropies(values) * scale,
        *matching(values)[:2],
    )
    x, y = ((starts + window / 2) * source.pixel_size for starts in (lefts, tops))
    grids = (own.reshape(y.size, x.size) for own in maps)
    return LocalMap(source.state_a, int(window), unit, x, y, *grids)


def trajectory(
    frames: Iterable[Any],
    *,
    lattice: Lattice = "square",
    wrap: bool = False,
    unit: Unit = "bits",
    **options: Unpack[Options],
) -> Trajectory:
    """The measurement of each frame of a stack or list, or of a mapping from names to images.

    A frame may be a function that loads it, so that only one is held at a time.
    """
    per_nat(unit)
    ring(lattice)
    rows = []
    for name, frame in frames.items() if isinstance(frames, Mapping) else enumerate(frames):
        try:
            image = frame() if callable(frame) else frame
            found = measure(image, lattice=lattice, wrap=wrap, unit=unit, **options)
        except InputError as error:
            rows.append(row_of(name, None) | {"note": str(error)})
        else:
            rows.append(row_of(name, found))
    if all(row["note"] for row in rows):
        raise InputError(rows[0]["note"] if rows else "There are no frames; give at least one.")
    return Trajectory(unit, tuple(rows))


def row_of(frame: Any, found: Measurement | None) -> dict[str, Any]:
    parts = (found, found and found.fit, found and found.variables)
    names = zip(parts, (_MEASURED, _FITTED, Variables._fields), strict=True)
    fields = {key: getattr(part, key, None) for part, keys in names for key in keys}
    return {"frame": frame, **fields, "note": None}
