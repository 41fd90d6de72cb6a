"""The spectrum of a wide table, as a result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from plexity.core.results import plain
from plexity.display.text import Report
from plexity.maxent.parameters import MonteCarlo
from plexity.spectra.correction import LEVEL
from plexity.spectra.result import Spectrum

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


@dataclass(frozen=True)
class Spread:
    """A value over the groups that can tell it."""

    groups: int
    mean: float
    deviation: float
    least: float
    most: float

    @classmethod
    def of(cls, values: Iterable[float | None], groups: int) -> "Spread | None":
        """None unless half of the groups have a value: those few would not be typical."""
        known = np.array([value for value in values if value is not None])
        if 2 * len(known) < groups:
            return None
        deviation = known.std(ddof=len(known) > 1)
        return cls(len(known), *map(float, (known.mean(), deviation, known.min(), known.max())))


@dataclass(frozen=True)
class GroupOrder:
    """One order in the groups of one size."""

    order: int
    information: Spread
    pairwise_model: Spread | None
    """The same in draws of the whole table's pairwise model."""
    unlike_model: int | None
    """The groups that differ from that, at a false-discovery rate of 5%."""


@dataclass(frozen=True)
class GroupSize:
    size: int
    multi_information: Spread | None
    pair_share: Spread | None
    orders: tuple[GroupOrder, ...]
    groups: tuple[Spectrum, ...]
    """Each has the pairwise model's spectrum as its `control`."""

    @classmethod
    def of(cls, groups: Sequence[Spectrum], corrected: bool) -> "GroupSize":
        count, size = len(groups), len(groups[0].variables)
        orders = []
        for order in range(2, max(len(group.orders) for group in groups) + 2):
            values = (value_at(group, order, corrected) for group in groups)
            if spread := Spread.of(values, count):
                controls = (group.control for group in groups if group.control and order > 2)
                model = Spread.of((value_at(control, order, True) for control in controls), count)
                unlike = _unlike(groups, order) if model else None
                orders.append(GroupOrder(order, spread, model, unlike))
        totals = (g.multi_information if corrected else g.multi_information_plug_in for g in groups)
        shares = Spread.of((group.pair_share for group in groups), count)
        return cls(size, Spread.of(totals, count), shares, tuple(orders), tuple(groups))


def value_at(spectrum: Spectrum, order: int, corrected: bool) -> float | None:
    """A list that ended with nothing left to explain has zeros beyond its end."""
    if order - 2 >= len(spectrum.orders):
        return 0.0 if spectrum.limit == "end" else None
    found = spectrum.orders[order - 2]
    if not found.converged:
        return None
    return found.information if corrected else found.plug_in


def _unlike(groups: Sequence[Spectrum], order: int) -> int:
    chances = []
    for gap in (gap for group in groups for gap in group.differences if gap.order == order):
        # The interval is lopsided, so its half towards zero is the one that counts.
        end = (gap.interval or (0.0, 0.0))[gap.information < 0]
        chances.append(2 * ndtr(-1.96 * abs(gap.information / (gap.information - end))))
    return int(np.sum(false_discovery_control(chances) < LEVEL))


@dataclass(frozen=True)
class Triplet:
    variables: tuple[str, ...]
    information: float
    """The divergence of its table from that with the pairwise model's three-way odds ratio."""
    observed: float
    expected: float
    """The rows in which all three are active."""
    q_value: float


@dataclass(frozen=True)
class Triplets:
    tested: int
    discoveries: int
    false_discovery_rate: float
    strongest: tuple[Triplet, ...]


@dataclass(frozen=True, repr=False, kw_only=True)
class WideSpectrum(Spectrum):
    """The spectra of groups of columns. `orders` holds what is known of the whole table: C_2."""

    drawn: Literal["random", "neighbours", "listed"]
    sizes: tuple[GroupSize, ...]
    pairwise: MonteCarlo | None
    """The account of the whole table's pairwise model."""
    no_model: str | None
    """Why the groups are not judged against that model, if they are not."""
    triplets: Triplets | None

    @property
    def converged(self) -> bool:
        groups = (group for size in self.sizes for group in size.groups)
        return super().converged and all(group.converged for group in groups)

    def to_frame(self) -> "DataFrame":
        """One row for each order of each group."""
        from pandas import DataFrame

        return DataFrame(
            {"size": size.size, "variables": group.variables, **plain(order)}
            for size in self.sizes
            for group in size.groups
            for order in group.orders
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.spectra.plot import plot_sizes

        return plot_sizes(self, ax)

    def report(self) -> Report:
        from plexity.spectra.wide.report import report

        return report(self)
