"""The lie of the land: the clusters of state A, the ways through them, and how they scale."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from plexity.core.errors import InputError
from plexity.core.kernels import Flags, Floats
from plexity.core.limits import fits_in_memory
from plexity.core.results import Seed, generator, plain_fields
from plexity.display.text import Report, Result
from plexity.patterns.correlation import Correlation, correlation_of
from plexity.patterns.lattices import Labels, Lattice, beside, clusters, ring
from plexity.patterns.paths import Paths, paths_through
from plexity.patterns.picture import Options, picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_BYTES, _MOST_CELLS = 40, 2**31 - 1


@dataclass(frozen=True, repr=False, eq=False)
class Topography(Result):
    """A cluster is joined by nearest neighbours. Lengths and areas are in the pixel's unit."""

    state_a: str
    clusters: int
    largest_share: float
    """Of the cells in state A."""
    mean_area: float
    weighted_area: float
    """That of the cluster of a random cell in state A."""
    compactness: float
    """The least perimeter that a cluster's area allows, over its own, weighted by area."""
    spans_across: bool
    spans_down: bool
    """Whether a cluster joins those two edges, without wrapping."""
    paths: Paths
    """Within the largest cluster."""
    ht_index: int
    """How many times far more clusters are small than large, plus one (Jiang and Yin, 2014)."""
    growth_rate: float
    """The summed ratios of the mean areas of those successive levels (Gao et al., 2016)."""
    boundary_dimension: float | None
    """By box counting: 1 for a smooth boundary, and 2 for one that fills the plane."""
    perimeter_dimension: float | None
    """Twice the slope of the log of the perimeter on that of the area."""
    correlation: Correlation
    _areas: Floats
    _perimeters: Floats

    def to_dict(self) -> dict[str, Any]:
        areas, numbers = np.unique(self._areas, return_counts=True)
        sizes = {"area": areas.tolist(), "clusters": numbers.tolist()}
        return {"format": "plexity.topography/1", **plain_fields(self), "sizes": sizes}

    def to_frame(self) -> "DataFrame":
        """One row for each cluster, the largest first."""
        from pandas import DataFrame

        return DataFrame({"area": self._areas, "perimeter": self._perimeters})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "sizes") -> "Axes":
        """The "sizes" of the clusters, or the "correlation"."""
        from plexity.patterns.plot import plot_topography

        return plot_topography(self, ax, kind)

    def report(self) -> Report:
        from plexity.patterns.report import report_topography

        return report_topography(self)


def topography_of(
    image: Any,
    *,
    lattice: Lattice = "square",
    wrap: bool = False,
    rng: Seed = None,
    **options: Unpack[Options],
) -> Topography:
    """The clusters of state A. `rng` picks the cells from which paths are measured."""
    source = picture(image, **options)
    offsets, size = ring(lattice, source.shape[0], wrap=wrap), math.prod(source.shape)
    if size > _MOST_CELLS or not fits_in_memory(_BYTES * size):
        raise InputError(f"The clusters of this image need {_BYTES * size / 1e9:.3g} GB; crop it.")
    active, known = source.cells()

    def labelled(*, wrap: bool) -> tuple[Labels, Any]:
        bonds = [active & beside(active, offsets, place, wrap=wrap) for place in (2, 4)]
        labels = clusters(bonds[0], bonds[1], offsets)
        return labels, (bonds[0].view(np.uint8) + bonds[1])[active]

    labels, bonds = labelled(wrap=wrap)
    flat = labelled(wrap=False)[0] if wrap else labels
    names = np.flatnonzero(active.ravel() & (labels.ravel() == np.arange(size, dtype=np.int32)))
    numbers = np.empty(size, dtype=np.int32)
    numbers[names] = np.arange(names.size)
    members = numbers[labels[active]]
    areas = np.bincount(members).astype(np.float64)
    perimeters = 4 * areas - 2 * np.bincount(members, bonds)
    falling, side = np.argsort(-areas, kind="stable"), source.pixel_size
    least, means = 2 * np.ceil(2 * np.sqrt(areas)), _head_means(areas)
    return Topography(
        state_a=source.state_a,
        clusters=names.size,
        largest_share=float(areas.max() / areas.sum()),
        mean_area=float(areas.mean()) * side**2,
        weighted_area=float(areas @ areas / areas.sum()) * side**2,
        compactness=float(areas @ (least / np.maximum(perimeters, least)) / areas.sum()),
        spans_across=bool(np.isin(flat[active[:, 0], 0], flat[:, -1]).any()),
        spans_down=bool(np.isin(flat[0, active[0]], flat[-1]).any()),
        paths=paths_through(labels == names[falling[0]], offsets, wrap, side, generator(rng)),
        ht_index=len(means),
        growth_rate=float(
            np.sum(means[2:] / means[1:-1]) if len(means) > 2 else np.sum(means[1:] / means[0])
        ),
        boundary_dimension=_box_dimension(
            active
            & np.any(
                [beside(known & ~active, offsets, place, wrap=wrap) for place in (0, 2, 4, 6)],
                axis=0,
            )
        ),
        perimeter_dimension=_slope(areas[areas >= 10] ** 0.5, perimeters[areas >= 10].clip(1), 10),
        correlation=correlation_of(source, None, lattice, wrap=wrap),
        _areas=areas[falling] * side**2,
        _perimeters=perimeters[falling] * side,
    )


def _head_means(areas: Floats) -> Floats:
    """The least area, and then the mean at each break that leaves a minority above it."""
    means = [areas.min()]
    while 0 < (head := areas[areas > areas.mean()]).size < areas.size / 2:
        means.append(areas.mean())
        areas = head
    return np.array(means)


def _box_dimension(boundary: Flags) -> float | None:
    """Over boxes from 2 cells to an eighth of the shorter side."""
    numbers = []
    while min(boundary.shape) >= 16:
        boundary = np.pad(boundary, [(0, side % 2) for side in boundary.shape])
        boundary = boundary[::2] | boundary[1::2]
        boundary = boundary[:, ::2] | boundary[:, 1::2]
        numbers.append(max(np.count_nonzero(boundary), 1))
    return _slope(
        0.5 ** np.arange(len(numbers), dtype=np.float64), np.array(numbers, dtype=np.float64), 3
    )


def _slope(x: Floats, y: Floats, least: int) -> float | None:
    return float(np.polyfit(np.log(x), np.log(y), 1)[0]) if x.size >= least and np.ptp(x) else None
