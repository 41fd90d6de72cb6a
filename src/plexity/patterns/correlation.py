"""How alike two cells are, by how far apart they lie."""

import math
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Flags, Floats, in_threads
from plexity.core.results import generator, plain_fields
from plexity.display.text import Grid, Report, Result
from plexity.patterns.lattices import Lattice, ring
from plexity.patterns.picture import Options, Picture, picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TILE, _REACH, _MOST_REACH = 2048, 128, 2048


@dataclass(frozen=True, repr=False, eq=False)
class Correlation(Result):
    """Averaged over directions. Distances are in the unit of the pixel's size."""

    distance: Floats
    correlation: Floats
    length: float | None
    """Where the correlation first falls to 1/e; None if that is out of reach."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.correlation/1", **plain_fields(self)}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.patterns.plot import plot_correlation

        return plot_correlation(self, ax)

    def report(self) -> Report:
        shown = 2 ** np.arange(int(math.log2(max(len(self.distance) - 1, 1))) + 1)
        rows = [[f"{self.distance[at]:g}", f"{self.correlation[at]:.3f}"] for at in shown]
        return [Grid(["distance", "correlation"], rows)]


def two_point(
    image: Any,
    *,
    reach: int | None = None,
    lattice: Lattice = "square",
    wrap: bool = False,
    **options: Unpack[Options],
) -> Correlation:
    """The two-point correlation, over all pairs of known cells up to `reach` cells apart.

    By default that is 128, or half the shorter side.
    """
    check_whole("The reach", reach, 1)
    return correlation_of(picture(image, **options), reach, lattice, wrap=wrap)


def correlation_of(
    source: Picture, reach: int | None, lattice: str, *, wrap: bool, most_tiles: int | None = None
) -> Correlation:
    """`most_tiles` limits the work on a huge picture to a fixed sample of it."""
    ring(lattice, source.shape[0], wrap=wrap)
    reach = min(_REACH, min(source.shape) // 2) if reach is None else reach
    if reach > min(_MOST_REACH, max(source.shape)):
        raise InputError(f"The reach can be at most {min(_MOST_REACH, max(source.shape))} cells.")
    density = source.density
    # On the staggered grid, every second column of a grid twice as wide holds a cell.
    spacing = math.sqrt(2) if lattice == "staggered" else 1.0
    margin = math.ceil((reach + 0.5) * spacing) if lattice == "staggered" else reach
    corners = list(product(*(range(0, side, _TILE) for side in source.shape)))
    if most_tiles and len(corners) > most_tiles:
        corners = [corner for corner in corners if _has_data(source, *corner)]
        # Even steps through the list could all fall in one column of tiles.
        corners = [corners[at] for at in generator(None).permutation(len(corners))[:most_tiles]]

    def tile(corner: tuple[int, int]) -> Floats:
        active, known, inner = _surroundings(source, corner, margin, wrap, lattice == "staggered")
        centred = np.where(known, active - np.float32(density), np.float32(0))
        if known[inner].sum() == known.sum() == known[inner].size:
            sides = (
                np.maximum(side - np.abs(np.arange(-margin, margin + 1)), 0)
                for side in known[inner].shape
            )
            pairs = np.outer(*sides)
        else:
            pairs = _products(known.astype(np.float32), inner, margin).round()
        return np.array([_products(centred, inner, margin), pairs])

    sums, pairs = np.sum(in_threads(tile, corners), axis=0)
    rings = np.rint(np.hypot(*(np.indices(sums.shape) - margin)) / spacing).astype(int).ravel()
    sums, pairs = (np.bincount(rings, own.ravel())[: reach + 1] for own in (sums, pairs))
    covariance = np.where(pairs > 0.5, sums / pairs.clip(0.5), np.nan)
    correlation, length = covariance / covariance[0], None
    if (fallen := np.flatnonzero(correlation < 1 / math.e)).size:
        before, after = correlation[fallen[0] - 1 : fallen[0] + 1]
        length = float(fallen[0] - (1 / math.e - after) / (before - after)) * source.pixel_size
    return Correlation(np.arange(reach + 1.0) * source.pixel_size, correlation, length)


def _has_data(source: Picture, top: int, left: int) -> bool:
    words = slice(left // 64, -(-(left + _TILE) // 64))
    return source.known is None or bool(source.known[top : top + _TILE, words].any())


def _products(values: NDArray[np.float32], inner: tuple[slice, slice], margin: int) -> Floats:
    """The sum, over the `inner` cells, of each one's value times that at each offset from it."""
    from scipy import fft

    shape = [fft.next_fast_len(side, real=True) for side in values.shape]
    own = np.zeros_like(values)
    own[inner] = values[inner]
    spectrum = fft.rfft2(values, shape)
    spectrum *= (spectrum if np.array_equal(own, values) else fft.rfft2(own, shape)).conj()
    offsets = np.arange(-margin, margin + 1)
    return np.array(fft.irfft2(spectrum, shape)[np.ix_(offsets, offsets)], dtype=np.float64)


def _surroundings(
    source: Picture, corner: tuple[int, int], margin: int, wrap: bool, staggered: bool
) -> tuple[Flags, Flags, tuple[slice, slice]]:
    """A tile with a margin around it: which cells are A, which are known, and where the tile is."""
    lines = [
        np.arange(start - margin, min(start + _TILE, side) + margin)
        for start, side in zip(corner, source.shape, strict=True)
    ]
    rows, columns = (line % side for line, side in zip(lines, source.shape, strict=True))
    active, known = (own.take(columns, axis=1) for own in source.cells(rows))
    if not wrap:
        known &= (rows == lines[0])[:, None] & (columns == lines[1])
    if staggered:
        active, known = (own.repeat(2, axis=1) for own in (active, known))
        known &= (lines[0][:, None] + np.arange(known.shape[1])) % 2 == 0
    wide = margin * (1 + staggered)
    return active, known, (slice(margin, -margin), slice(wide, -wide))
