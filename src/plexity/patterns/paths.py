"""The ways through one cluster, and whether it is a small world."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Flags, Floats, Integers, in_threads, kernel
from plexity.core.tasks import cores
from plexity.patterns.lattices import beside

# Paths are measured from as many cells as this many visits allow, within these limits.
_VISITS, _SOURCES = 4_000_000, (8, 400)


@dataclass(frozen=True)
class Paths:
    """Nearest neighbours make no triangle, so the last three also join next-nearest ones."""

    mean_geodesic: float | None
    """The mean length of the shortest path between two cells, along nearest neighbours."""
    mean_geodesic_error: float | None
    """From starting at only some of the cells."""
    clustering: float | None
    small_worldness: float | None
    """The clustering over the path length, each relative to a random graph's."""
    small_world_propensity: float | None
    """From 0 to 1 (Muldoon et al., 2016), between a ring lattice and a random graph."""


def paths_through(
    cluster: Flags, offsets: Integers, wrap: bool, side: float, rng: np.random.Generator
) -> Paths:
    cells = np.flatnonzero(cluster)
    if (count := cells.size) < 3:
        return Paths(None, None, None, None, None)
    starts = rng.choice(cells, min(count, np.clip(_VISITS // count, *_SOURCES)), replace=False)
    parts = np.array_split(starts, min(cores(), starts.size))
    near, wide = (
        np.concatenate(in_threads(partial(_distances, cluster, offsets, step, wrap), parts))
        / (count - 1)
        for step in (2, 1)
    )
    error = near.std(ddof=1) * math.sqrt(1 / starts.size - 1 / count)
    around = np.array([beside(cluster, offsets, place, wrap=wrap)[cluster] for place in range(8)])
    degrees = around.sum(axis=0, dtype=np.int16)
    # Places next to each other in the ring are joined, and so are successive nearest neighbours.
    joined = sum(np.count_nonzero(own & np.roll(own, 1, axis=0)) for own in (around, around[::2]))
    clustering = joined / float(np.sum(degrees * (degrees - 1) // 2, dtype=np.int64))
    worldness = propensity = None
    degree, length = float(degrees.mean()), float(wide.mean())
    if degree > 2 and count > 4 * degree:
        random = degree / count, math.log(count) / math.log(degree)
        regular = 3 * (degree - 2) / (4 * (degree - 1)), count / (2 * degree)
        worldness = clustering / random[0] / (length / random[1])
        gaps = (
            (regular[0] - clustering) / (regular[0] - random[0] or 1),
            (length - random[1]) / (regular[1] - random[1] or 1),
        )
        propensity = 1 - math.sqrt(np.mean(np.clip(gaps, 0, 1) ** 2))
    return Paths(
        float(near.mean()) * side, float(error) * side, float(clustering), worldness, propensity
    )


@kernel
def _distances(
    cluster: Flags, offsets: Integers, step: int, wrap: bool, starts: Integers
) -> Floats:
    """Their sum from each start, over every `step`th place of the ring."""
    waiting, queue = cluster.copy(), np.empty((np.count_nonzero(cluster), 2), dtype=np.int32)
    totals = np.empty(starts.size)
    for at in range(starts.size):
        totals[at] = _spread(waiting, queue, offsets, step, wrap, starts[at])
        for cell in range(len(queue)):  # A fresh copy would cost the whole image each time.
            waiting[queue[cell, 0], queue[cell, 1]] = True
    return totals


@kernel
def _spread(
    waiting: Flags, queue: NDArray[np.int32], offsets: Integers, step: int, wrap: bool, start: int
) -> float:
    """The sum of the distances from one cell, breadth first."""
    rows, columns = waiting.shape
    queue[0, 0], queue[0, 1] = divmod(start, columns)
    waiting[queue[0, 0], queue[0, 1]] = False
    done, found, depth, total = 0, 1, 0, 0.0
    while done < found:
        total += depth * (found - done)
        first, done = done, found
        for at in range(first, done):
            for place in range(0, 8, step):
                row = queue[at, 0] + offsets[queue[at, 0] & 1, place, 0]
                column = queue[at, 1] + offsets[queue[at, 0] & 1, place, 1]
                if not (0 <= row < rows and 0 <= column < columns):
                    if not wrap:
                        continue
                    row, column = row % rows, column % columns
                if waiting[row, column]:
                    waiting[row, column], queue[found, 0], queue[found, 1] = False, row, column
                    found += 1
        depth += 1
    return total
