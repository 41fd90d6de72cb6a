"""A spectrum, as a result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from plexity.core.cells import Level
from plexity.core.errors import InputError
from plexity.core.results import plain, plain_fields
from plexity.display.text import Report, Result
from plexity.maxent.design import Sampling
from plexity.maxent.sample import Reading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Interval = tuple[float, float]

# Why a sample's corrected orders stop early: nothing is left for the next to add, the data cannot
# estimate it, it has too many parameters to resample by default, or time ran out.
Limit = Literal["none", "end", "data", "size", "time"]


@dataclass(frozen=True)
class Group:
    """Variables that act together, with what they add to the groups listed before them."""

    variables: tuple[str, ...]
    information: float
    p_value: float | None
    """Corrected for testing every group of the order."""


@dataclass(frozen=True)
class Order:
    """The connected information of one order: what groups of this size add to smaller ones."""

    order: int
    plug_in: float
    """Of the observed frequencies."""
    error_bound: float
    """On the solver's error in `plug_in`."""
    converged: bool
    entropy_bracket: Interval
    """On the greatest entropy that the marginals of this order allow."""
    information: float | None
    """The value to quote: exact, or corrected for sampling; None where the data cannot tell."""
    interval: Interval | None = None
    p_value: float | None = None
    noise_floor: float | None = None
    """The plug-in value expected with no structure at this order."""
    resamples: int = 0
    effective_samples: int | None = None
    """The number of independent rows that would have this order's noise."""
    groups: tuple[Group, ...] = ()


@dataclass(frozen=True)
class HeldOut:
    """How well an order's model predicts rows that it was not fitted to."""

    order: int
    log_likelihood: float
    """The mean for a row, in the spectrum's unit."""
    change_error: float
    """The standard error of its change from the order before."""


@dataclass(frozen=True)
class Difference:
    """The `first` spectrum less the `second`, at one order or, for None, in multi-information."""

    first: str
    second: str
    order: int | None
    information: float
    interval: Interval | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Spectrum(Result):
    """How the dependence among some variables divides among pairs, triplets and larger groups."""

    unit: str
    variables: tuple[str, ...]
    levels: tuple[tuple[Level, ...], ...]
    samples: int | None
    scope: Literal["whole", "groups"] = "whole"
    subsets: Literal["all", "connected", "adjacent"]
    multi_information: float | None
    multi_information_interval: Interval | None = None
    multi_information_plug_in: float
    pair_share: float | None
    pair_share_interval: Interval | None = None
    remainder: float
    """The plug-in multi-information that the listed orders leave."""
    orders: tuple[Order, ...]
    share: float
    reading: Reading | None
    sampling: Sampling | None = None
    """None unless the values were corrected for sampling."""
    limit: Limit = "none"
    held_out: tuple[HeldOut, ...] = ()
    conditions: dict[str, "Spectrum"] = field(default_factory=dict)
    control: "Spectrum | None" = None
    control_is: Literal["trials shuffled", "pairwise model"] = "trials shuffled"
    differences: tuple[Difference, ...] = ()

    @property
    def converged(self) -> bool:
        """Whether everything that was asked for was finished within the time limit."""
        parts: list[Order | Spectrum] = [
            *self.orders,
            *self.conditions.values(),
            *filter(None, [self.control]),
        ]
        return self.limit != "time" and all(part.converged for part in parts)

    def order_needed(self, share: float | None = None) -> int | None:
        """The least order that explains this share of the multi-information, by default `share`.

        It is 1 where no dependence shows, and None where the known orders fall short. Without
        a correction for sampling, it is that of the plug-in values.
        """
        share = self.share if share is None else check_share(share)
        total = self.multi_information if self.sampling else self.multi_information_plug_in
        if total is None:
            return None
        if (self.multi_information_interval or (total,))[0] <= 0:
            return 1
        explained = 0.0
        for order in self.orders:
            value = order.information if self.sampling else order.plug_in
            if value is None or not order.converged:
                break
            if (explained := explained + value) >= share * total * (1 - 1e-12):
                return order.order
        return None

    def to_dict(self) -> dict[str, Any]:
        derived = {"order_needed": self.order_needed(), "converged": self.converged}
        return {"format": "plexity.spectrum/1", **plain_fields(self), **derived}

    def to_frame(self) -> "DataFrame":
        """One row for each order."""
        from pandas import DataFrame

        return DataFrame(plain(self.orders))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.spectra.plot import plot_spectrum

        return plot_spectrum(self, ax)

    def report(self) -> Report:
        from plexity.spectra.report import report

        return report(self)


def check_share(share: float) -> float:
    if not 0 < share <= 1:
        raise InputError(f"The share must be above 0 and at most 1, such as 0.9, not {share}.")
    return share
