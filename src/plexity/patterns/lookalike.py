"""A new pattern with the statistics of a given one.

Triplets alone leave the patches far too small. So a cut through a random field first takes on the
source's correlation. Then pixels flip, one by one, to match its neighbourhoods of 3 by 3 at several
spacings, which carry the shapes, while a slower pull holds the correlation.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from plexity.core.kernels import Flags, Floats, Integers, kernel
from plexity.core.limits import Progress

REACH = 48
_SPACINGS = np.array([1, 2, 4, 7])
# The weights of the spacings' misfits, and of the correlation's.
_WEIGHTS, _PULL = np.array([10.0, 1.5, 0.7, 0.5]), 1.5
# That of the density, which would otherwise drift where one state is rare.
_HOLD = 300.0
_DAMPED = 10.0
_SHAPING, _ROUNDS, _HEAT = 12, 240, 0.5

Codes = NDArray[np.uint16]


class Offsets:
    """The correlation of patterns of one shape, with open edges, at each offset within `reach`."""

    def __init__(self, known: Flags, reach: int) -> None:
        self._known, self.padded = (
            known,
            [fft.next_fast_len(side + reach, real=True) for side in known.shape],
        )
        self._within = np.ix_(*[np.arange(-reach, reach + 1)] * 2)
        self.pairs = (
            self._products(fft.rfft2(known.astype(np.float64), self.padded)).round().clip(1)
        )

    def transform(self, cells: Flags) -> NDArray[np.complex64]:
        density = np.count_nonzero(cells) / np.count_nonzero(self._known)
        scores = (
            (cells - np.float32(density))
            * self._known
            / np.float32((density * (1 - density) or 1) ** 0.5)
        )
        return np.asarray(fft.rfft2(scores, self.padded))

    def correlation(self, transform: NDArray[np.complex64]) -> Floats:
        return np.asarray(self._products(transform) / self.pairs)

    def power(self, values: Floats) -> NDArray[np.float32]:
        """The transform of an even function of the offset."""
        whole = np.zeros(self.padded, dtype=np.float32)
        whole[self._within] = values
        return np.asarray(fft.rfft2(whole).real)

    def _products(self, transform: NDArray[np.complexfloating]) -> Floats:
        return np.asarray(fft.irfft2(transform * transform.conj(), self.padded)[self._within])


def look_alike(
    source: Flags,
    known: Flags,
    shape: tuple[int, int],
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[Flags, float]:
    """The pattern, and the greatest error in its correlation at any offset out to 32 pixels."""
    reach = min(REACH, min(*source.shape, *shape) // 2)
    theirs, ours = Offsets(known, reach), Offsets(np.ones(shape, dtype=np.bool_), reach)
    wanted = theirs.correlation(theirs.transform(source))
    distances = np.hypot(*(np.indices(wanted.shape) - reach))
    taper = np.sin(np.pi / 2 * np.clip(4 * (1 - distances / (reach + 1)), 0, 1)) ** 2
    density = np.count_nonzero(source) / np.count_nonzero(known)
    cells = _shaped(ours, wanted, taper, density, shape, rng)

    spacings = _SPACINGS[min(*source.shape, *shape) >= 8 * _SPACINGS]
    codes = np.array([_codes(cells, spacing) for spacing in spacings])
    tallies = np.array([np.bincount(own.ravel(), minlength=513)[:512] for own in codes])
    aims = np.array(
        [np.bincount(_codes(source, s)[_codes(known, s) == 511], minlength=512) for s in spacings],
        dtype=np.float64,
    )
    aims *= tallies.sum(axis=1, keepdims=True) / aims.sum(axis=1, keepdims=True).clip(1)
    excess, weights = (
        tallies - aims,
        _WEIGHTS[: len(spacings), None] / (aims + 2e-4 * cells.size + 1),
    )
    # Long waves answer a pull the most, and would swing to and fro if it were not damped for them.
    gains = 4 * _PULL / (1 + np.abs(ours.power(wanted * taper)) / _DAMPED)
    for done in range(_ROUNDS):
        transform = ours.transform(cells)
        misfit = (ours.correlation(transform) - wanted) * taper
        pull = fft.irfft2(transform * gains * ours.power(misfit), ours.padded)[
            : shape[0], : shape[1]
        ]
        # The pull goes stale as pixels flip, so fewer flip as the misfit shrinks.
        late = done / _ROUNDS
        budget = int(cells.size * (0.02 * (1 - late) ** 2 + 0.0005)) + 1
        places = rng.integers(cells.size, size=cells.size // 3)
        _flip_some(
            cells,
            codes,
            spacings,
            excess,
            weights,
            pull,
            places,
            _HEAT * (1 - late) ** 2 * rng.standard_exponential(places.size),
            budget,
            float(np.count_nonzero(cells) - density * cells.size),
            _HOLD / (density * (1 - density) * cells.size + 1),
        )
        if progress:
            progress("matching", late)
    misfit = np.abs(ours.correlation(ours.transform(cells)) - wanted)
    return cells, float(misfit[distances <= min(32, 0.7 * reach)].max())


def _shaped(
    offsets: Offsets,
    wanted: Floats,
    taper: Floats,
    density: float,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Flags:
    """A cut through a field of random phases, whose power is corrected by what each cut gives."""
    power = offsets.power(np.sin(np.pi / 2 * wanted) * taper).clip(0)
    phases = fft.rfft2(rng.standard_normal(offsets.padded, np.float32))
    phases /= np.abs(phases).clip(1e-20)
    for _ in range(_SHAPING):
        field = fft.irfft2(np.sqrt(power) * phases, offsets.padded)[: shape[0], : shape[1]]
        cells: Flags = field > np.quantile(field, 1 - density)
        misfit = wanted - offsets.correlation(offsets.transform(cells))
        power = (power + offsets.power(misfit * taper)).clip(0)
    return cells


def _codes(cells: Flags, spacing: int) -> Codes:
    """The nine cells around each as bits; 512 where they would reach past the edge."""
    codes, (rows, columns) = (
        np.full(cells.shape, 512, dtype=np.uint16),
        np.subtract(cells.shape, 2 * spacing),
    )
    inner = codes[spacing:-spacing, spacing:-spacing]
    inner[:] = 0
    for bit, (down, across) in enumerate(spacing * np.array(list(np.ndindex(3, 3)))):
        inner |= cells[down : down + rows, across : across + columns].astype(np.uint16) << bit
    return codes


@kernel
def _flip_some(
    cells: Flags,
    codes: Codes,
    spacings: Integers,
    excess: Floats,
    weights: Floats,
    pull: Floats,
    places: Integers,
    allowances: Floats,
    budget: int,
    surplus: float,
    hold: float,
) -> None:
    """Flip each pixel whose flip raises the misfit by less than its allowance.

    `surplus` is of pixels in state A, and `hold` the weight of its square.
    """
    rows, columns = cells.shape
    for trial in range(places.size):
        row, column = divmod(places[trial], columns)
        # Most pixels lie deep in a patch, where a flip is seldom wanted.
        if codes[0, row, column] % 511 == 0 and trial % 16:
            continue
        for undoing in range(2):
            change = 1 - 2 * cells[row, column]
            rise = pull[row, column] * change + hold * (1 + 2 * change * surplus)
            surplus += change
            cells[row, column] = not cells[row, column]
            for level in range(spacings.size):
                for bit in range(9):
                    down, across = (
                        row - (bit // 3 - 1) * spacings[level],
                        column - (bit % 3 - 1) * spacings[level],
                    )
                    if (
                        0 <= down < rows
                        and 0 <= across < columns
                        and codes[level, down, across] < 512
                    ):
                        old = codes[level, down, across]
                        codes[level, down, across] = new = old ^ 1 << bit
                        rise += weights[level, old] * (1 - 2 * excess[level, old])
                        rise += weights[level, new] * (1 + 2 * excess[level, new])
                        excess[level, old] -= 1
                        excess[level, new] += 1
            if not undoing and rise < allowances[trial]:
                budget -= 1
                break
        if not budget:
            return
