"""One pass over the series: sums of its increments, by where they start and how long they take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, kernel
from plexity.langevin.mesh import Mesh

Places = NDArray[np.int16]

# Durations fall into classes a factor of root 2 apart, of which this many lie below the usual one.
_CLASSES = 6
_LEAST_PAIRS = 12
_LOOKUP = 1 << 16


@dataclass(frozen=True, eq=False)
class Tally:
    """The pairs of one duration. `sums[block, bin]` holds their count, then the sums of their
    increments, then those of the increments' products. Blocks are stretches of the series."""

    duration: float
    sums: Floats


def places_of(values: Floats, mesh: Mesh) -> Places:
    """The bin of each point, or -1 beyond the mesh."""
    spans = mesh.high - mesh.low
    middles = mesh.low + spans * ((np.arange(_LOOKUP) + 0.5) / _LOOKUP)[:, None]
    lookup = [
        np.searchsorted(axis.edges, x) - 1 for axis, x in zip(mesh.axes, middles.T, strict=True)
    ]
    bins = len(mesh.axes[0].edges) - 1
    return _places(
        values, tuple(mesh.low), tuple(_LOOKUP / spans), np.array(lookup, np.int16), bins
    )


def tallies(
    values: Floats,
    times: Floats | None,
    places: Places,
    mesh: Mesh,
    lag: int,
    longest: float,
    blocks: int,
) -> list[Tally]:
    """The pairs `lag` points apart that take no longer than `longest`. Even steps take time 1."""
    kinds, durations = np.zeros(0, dtype=np.int8), np.array([float(lag)])
    if times is not None:
        spans = times[lag:] - times[:-lag]
        usual = np.median(spans[spans <= longest]) if (spans <= longest).any() else 1.0
        powers = np.frexp(np.square(spans / usual) * 2**0.5)[1] - 1 + _CLASSES
        kinds = np.where(spans <= longest, powers.clip(0) + 1, 0).astype(np.int8)
        durations = (np.bincount(kinds, spans) / np.bincount(kinds).clip(1))[1:]
    sums = np.zeros((len(durations), blocks, len(mesh.bins), 1 + mesh.dimension + len(mesh.pairs)))
    _tally(values, places, kinds, lag, (0,) * mesh.dimension, sums)
    counts = sums[..., 0].sum(axis=(1, 2))
    return [Tally(float(durations[at]), sums[at]) for at in np.flatnonzero(counts >= _LEAST_PAIRS)]


@kernel
def _places(
    values: Floats, low: tuple[float, ...], scale: tuple[float, ...], lookup: Places, bins: int
) -> Places:
    places = np.empty(len(values), dtype=np.int16)
    for at in range(len(values)):
        place, inside = 0, True
        for axis in range(len(low)):
            slot = (values[at, axis] - low[axis]) * scale[axis]
            inside &= 0 <= slot < _LOOKUP
            place = place * bins + lookup[axis, np.uint64(min(max(slot, 0.0), _LOOKUP - 1.0))]
        places[at] = place if inside else -1
    return places


@kernel
def _tally(
    values: Floats,
    places: Places,
    kinds: NDArray[np.int8],
    lag: int,
    axes: tuple[int, ...],
    sums: Floats,
) -> None:
    """`axes` is a tuple only so that its length is known when this is compiled."""
    pairs, blocks = len(values) - lag, sums.shape[1]
    for block in range(blocks):
        for at in range(
            block * len(values) // blocks, min((block + 1) * len(values) // blocks, pairs)
        ):
            kind, place = kinds[at] - 1 if kinds.size else 0, places[at]
            if kind < 0 or place < 0:
                continue
            sums[kind, block, place, 0] += 1
            column = 1 + len(axes)
            for first in range(len(axes)):
                step = values[at + lag, first] - values[at, first]
                sums[kind, block, place, 1 + first] += step
                for second in range(first, len(axes)):
                    sums[kind, block, place, column] += step * (
                        values[at + lag, second] - values[at, second]
                    )
                    column += 1
