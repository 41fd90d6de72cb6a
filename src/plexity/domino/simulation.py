"""Dropping balls on a ring, one at a time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats, Integers, kernel
from plexity.core.limits import Progress, fits_in_memory
from plexity.core.results import Seed, generator, plain_fields
from plexity.display.text import Report, Result
from plexity.domino.clusters import Clusters, check_eta, summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Counts = NDArray[np.int32]

CELLS, AVALANCHES = 1000, 1_000_000
_MOST_CELLS, _MOST_DROPS = 10**8, 10**12
_BATCHES, _BURN_IN = 32, 10
# Random numbers are drawn this many at a time, which keeps them in the cache.
_DRAWN = 1 << 15


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Simulation(Clusters, Result):
    """A run, once the ring has forgotten that it started empty. Errors are standard errors."""

    eta: float
    cells: int
    avalanches: int
    drops: int
    density_error: float | None
    mean_avalanche_error: float | None
    _occupied: Counts
    _sizes: Counts

    @property
    def densities(self) -> Floats:
        """The density after each avalanche: on average, a little below `density`."""
        return self._occupied / self.cells

    @property
    def avalanche_sizes(self) -> Counts:
        return self._sizes

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.domino_simulation/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        """One row for each avalanche."""
        from pandas import DataFrame

        return DataFrame({"density": self.densities, "avalanche_size": self._sizes})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "density") -> "Axes":
        """The first values of the "density" or of the "avalanches"."""
        from plexity.domino.plot import plot_series

        return plot_series(self, ax, kind)

    def report(self) -> Report:
        from plexity.domino.report import heading, table

        return [heading(self), table(simulation=self)]


def simulate(
    eta: float,
    *,
    cells: int = CELLS,
    avalanches: int = AVALANCHES,
    rng: Seed = None,
    progress: Progress | None = None,
) -> Simulation:
    """A ball falls on a random cell. It fills an empty one, or empties an occupied one's whole
    cluster; `eta` is the ratio of the second's chance to the first's, the larger being 1."""
    eta = check_eta(eta)
    check_whole("The number of cells", cells or 0, 2)
    check_whole("The number of avalanches", avalanches or 0, 1)
    warming = _BURN_IN * cells
    drops = (avalanches + warming) * (2 + eta + 1 / eta)
    if cells > _MOST_CELLS or drops > _MOST_DROPS or not fits_in_memory(24 * avalanches):
        raise InputError(
            f"That would take about {drops:.1g} drops and {24e-9 * avalanches:.1g} GB; ask for "
            "fewer cells or avalanches."
        )
    ring = _Ring(eta, int(cells), generator(rng))
    for done in range(0, warming, AVALANCHES):
        ring.run(*np.empty((2, min(AVALANCHES, warming - done) + 1), dtype=np.int32))
    occupied, sizes = np.empty((2, avalanches + 1), dtype=np.int32)
    edges, batches = np.linspace(0, avalanches, min(_BATCHES, avalanches) + 1).astype(int), []
    fallen = np.zeros(1, dtype=np.int64)
    for start, end in pairwise(edges):
        batches.append(
            (*ring.run(occupied[start : end + 1], sizes[start : end + 1]), sizes[start:end].mean())
        )
        own = np.bincount(sizes[start:end], minlength=fallen.size)
        fallen = own + np.pad(fallen, (0, own.size - fallen.size))
        if progress:
            progress(f"{end:,} avalanches", end / avalanches)
    counts, totals, means = np.array(batches, dtype=np.float64).T
    # Balls see the ring as it is on average, and strike a cluster in proportion to its size.
    numbers = fallen[1:] / np.arange(1, fallen.size)
    numbers *= totals.sum() / counts.sum() / cells / avalanches
    # Batches shorter than the ring's memory would be too much alike.
    errors = [
        float(np.std(own, ddof=1) / _BATCHES**0.5)
        if avalanches >= _BATCHES * cells / 2 and len(own) == _BATCHES
        else None
        for own in (totals / counts / cells, means)
    ]
    return Simulation(
        **summary(numbers),
        cluster_sizes=numbers,
        eta=eta,
        cells=int(cells),
        avalanches=int(avalanches),
        drops=int(counts.sum()),
        density_error=errors[0],
        mean_avalanche_error=errors[1],
        _occupied=occupied[:-1],
        _sizes=sizes[:-1],
    )


class _Ring:
    """The cells as bits, 32 to a word, with the random numbers that are yet to be used."""

    def __init__(self, eta: float, cells: int, rng: np.random.Generator) -> None:
        self._words, self._cells = np.zeros(cells // 32 + 1, dtype=np.int64), cells
        self._chances = min(1.0, 1 / eta), min(1.0, eta)
        self._rng, self._draws, self._occupied = rng, np.empty(0), 0

    def run(self, occupied: Counts, sizes: Counts) -> tuple[int, int]:
        """Record avalanches in all but the last place; return the drops, and the occupied cells
        that they met in all."""
        done = drops = total = 0
        while done < sizes.size - 1:
            if not self._draws.size:
                self._draws = self._rng.random(_DRAWN)
            state = self._words, self._cells, self._occupied, *self._chances
            used, count, met, self._occupied = _drop(
                *state, self._draws, occupied[done:], sizes[done:]
            )
            self._draws, done, drops, total = (
                self._draws[used:],
                done + count,
                drops + used,
                total + met,
            )
        return drops, total


@kernel
def _top_bit(number: int) -> int:
    return int(np.float64(number).view(np.int64) >> 52) - 1023


@kernel
def _topple(words: Integers, cells: int, cell: int, way: int) -> int:
    """Empty the occupied cells that follow one, and count them."""
    count = 0
    while True:
        cell += way
        cell += cells * ((cell < 0) - (cell == cells))
        at, bit = np.uint64(cell >> 5), 1 << (cell & 31)
        if not words[at] & bit:
            return count
        words[at] ^= bit
        count += 1


@kernel
def _drop(
    words: Integers,
    cells: int,
    filled: int,
    filling: float,
    falling: float,
    draws: Floats,
    occupied: Counts,
    sizes: Counts,
) -> tuple[int, int, int, int]:
    """Which way a drop goes is a coin that no processor can predict, so nothing branches on it."""
    used = count = met = 0
    while used < draws.size and count < sizes.size - 1:
        spot = draws[np.uint64(used)] * cells
        cell = min(int(spot), cells - 1)
        at, bit = np.uint64(cell >> 5), 1 << (cell & 31)
        word = words[at]
        taken = word >> (cell & 31) & 1
        falls, fills = taken & (spot - cell < falling), (1 - taken) & (spot - cell < filling)
        # The cluster runs from bit `low` up to below bit `high`.
        low, high = _top_bit((~word & bit - 1) << 1 | 1), _top_bit((word + bit) & ~word)
        size, fallen = (high - low) * falls, (1 << high) - (1 << low) & -falls
        words[at] = word ^ fallen | bit * fills
        if fallen & (1 | 1 << min(31, cells - 1 - (cell & -32))):  # It may go on in another word.
            size += _topple(words, cells, (cell & -32) + low, -1)
            size += _topple(words, cells, (cell & -32) + high - 1, 1)
        met += filled
        filled += fills - size
        occupied[np.uint64(count)], sizes[np.uint64(count)] = filled, size
        used, count = used + 1, count + falls
    return used, count, met, filled
