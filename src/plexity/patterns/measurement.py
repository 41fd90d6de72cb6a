"""A pattern's configuration variables, and the parameters that they suggest."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from plexity.core.errors import InputError
from plexity.core.information import Unit, per_nat
from plexity.core.results import plain
from plexity.display.text import Report, Result
from plexity.patterns.correlation import Correlation, correlation_of
from plexity.patterns.counting import Triplets, counts
from plexity.patterns.fitting import Fit, fit_counts, readings
from plexity.patterns.lattices import Lattice
from plexity.patterns.picture import Options, Picture, packed, picture
from plexity.patterns.variables import Variables, shares

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCALES, _LEAST_SIDE, _MOST_TILES = 5, 16, 16
_FIELDS = (
    *("shape", "lattice", "wrap", "state_a", "threshold", "pixel_size", "unit", "counts"),
    *("variables", "entropy", "density", "boundary_share", "correlation_length", "fit"),
    *("h_readings", "enthalpy", "free_energy", "scales"),
)


@dataclass(frozen=True)
class Scale:
    """The pattern at a lower magnification: each block of pixels takes its commoner state."""

    pixel_size: float
    density: float
    boundary_share: float
    activation: float | None
    interaction: float | None
    is_equilibrium: bool | None


def measure(
    image: Any,
    *,
    lattice: Lattice = "square",
    wrap: bool = False,
    triplets: Triplets = "all",
    unit: Unit = "bits",
    **options: Unpack[Options],
) -> "Measurement":
    """The configuration variables of a two-level image, its entropy, and its two parameters.

    Ordinary images are square, with open edges. `triplets="horizontal"` is Maren's count of half
    the staggered grid's triplets; it is there to reproduce her figures, and breaks the free energy.
    """
    return Measurement(picture(image, **options), lattice, wrap, triplets, unit)


class Measurement(Result):
    """The counts are made at once, and all else when it is first asked for."""

    def __init__(
        self,
        source: Picture,
        lattice: Lattice = "square",
        wrap: bool = False,
        triplets: Triplets = "all",
        unit: Unit = "bits",
    ) -> None:
        self.picture, self.lattice, self.wrap, self.unit = source, lattice, bool(wrap), unit
        self.shape, self.state_a, self.threshold = source.shape, source.state_a, source.threshold
        self.pixel_size, self._scale = source.pixel_size, per_nat(unit)
        self._bands = counts(source, lattice, wrap=self.wrap, triplets=triplets)
        total = self._bands.sum(axis=0)
        if not total[8:].any():
            raise InputError("The mask leaves no three cells side by side; hide less of the image.")
        self.counts = dict(zip(Variables._fields, total.tolist(), strict=True))
        self.variables = Variables.of(shares(total.astype(np.float64)))
        self.entropy = self.variables.entropy() * self._scale
        self.density, self.boundary_share = self.variables.x1, 2 * self.variables.y2

    @cached_property
    def fit(self) -> Fit | None:
        """None where some kind of bond never occurs, so that no finite parameters fit."""
        # Bands that are thinner than the patches would understate the errors.
        length = (self.correlation_length or math.inf) / self.pixel_size
        merged = math.ceil(min(6 * length * len(self._bands) / self.shape[0], len(self._bands)))
        return fit_counts(self._bands, self._scale, merged)

    @property
    def enthalpy(self) -> float | None:
        """Per cell and in units of kT, at the fitted parameters."""
        fit = self.fit
        return self.variables.enthalpy(fit.activation, fit.interaction) if fit else None

    @property
    def free_energy(self) -> float | None:
        return None if self.enthalpy is None else self.enthalpy - self.variables.entropy()

    @property
    def h_readings(self) -> dict[str, float | None]:
        return readings(self.variables)

    @cached_property
    def correlation(self) -> Correlation:
        found = correlation_of(
            self.picture, None, self.lattice, wrap=self.wrap, most_tiles=_MOST_TILES
        )
        if found.length is None and (reach := min(*self.shape, 2048) // 2) > len(found.distance):
            return correlation_of(self.picture, reach, self.lattice, wrap=self.wrap, most_tiles=4)
        return found

    @property
    def correlation_length(self) -> float | None:
        return self.correlation.length

    @cached_property
    def scales(self) -> tuple[Scale, ...]:
        """With pixels 1, 2, 4, ... times as large. Blocks of a staggered grid are not staggered."""
        levels = min(_SCALES, int(math.log2(min(self.shape) / _LEAST_SIDE))) * (
            self.lattice == "square"
        )
        coarser = [counts(own, "square", wrap=False) for own in _coarser(self.picture, levels)]
        found = []
        for level, bands in enumerate([self._bands, *coarser]):
            fit, values = fit_counts(bands, 1.0), shares(bands.sum(axis=0).astype(np.float64))
            parameters = (
                (fit.activation, fit.interaction, fit.is_equilibrium) if fit else (None,) * 3
            )
            found.append(
                Scale(
                    self.pixel_size * 2**level, float(values[0]), float(2 * values[3]), *parameters
                )
            )
        return tuple(found)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": "plexity.pattern/1",
            **{name: plain(getattr(self, name)) for name in _FIELDS},
        }

    def plot(self, ax: "Axes | None" = None, *, kind: str = "pattern") -> "Axes":
        """The "pattern", its "triplets" beside the fit's, its "correlation" or its "scales"."""
        from plexity.patterns.plot import plot_measurement

        return plot_measurement(self, ax, kind)

    def report(self) -> Report:
        from plexity.patterns.report import report_measurement

        return report_measurement(self)


def _coarser(source: Picture, levels: int) -> list[Picture]:
    """A block is known if half its pixels are. A tie goes by its first pixel, to favour neither."""
    parts: list[list[Any]] = [[] for _ in range(max(levels, 0))]
    height = 2**_SCALES * max(1, (1 << 17) // source.shape[1])
    for start in range(0, source.shape[0] * (levels > 0), height):
        active, known = source.cells(slice(start, start + height))
        sums = np.array([active, known], dtype=np.uint16)
        for level, own in enumerate(parts, 1):
            sums = sums[:, : sums.shape[1] // 2 * 2, : sums.shape[2] // 2 * 2]
            sums = sums[:, ::2] + sums[:, 1::2]
            sums = sums[:, :, ::2] + sums[:, :, 1::2]
            first = active[:: 2**level, :: 2**level][: sums.shape[1], : sums.shape[2]]
            seen = 2 * sums[1] >= 4**level
            own.append([packed((2 * sums[0] + first > sums[1]) & seen), packed(seen)])
    rows, columns = source.shape
    joined = ([np.concatenate(strips) for strips in zip(*own, strict=True)] for own in parts)
    return [
        replace(source, shape=(rows >> level, columns >> level), active=active, known=known)
        for level, (active, known) in enumerate(joined, 1)
    ]
