"""An automaton's spectra, as results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plexity.core.results import plain, plain_fields
from plexity.display.text import Report, Result
from plexity.spectra.result import Order, Spectrum, check_share

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

INDEPENDENT = "The cells are independent, so single cells tell everything and Sigma is 1."


@dataclass(frozen=True)
class Automaton:
    """What was evolved, and how its distribution behaves in the long run."""

    rule: int | str
    states: int
    radius: int
    totalistic: bool
    noise: float
    langton: float
    wolfram_class: int | None
    equivalents: tuple[int, ...]
    cells: int
    shape: tuple[int, ...]
    start: str
    transient: int | None
    period: int


class _OfAutomaton:
    automaton: Automaton

    @property
    def transient(self) -> int | None:
        return self.automaton.transient

    @property
    def period(self) -> int:
        return self.automaton.period

    @property
    def langton(self) -> float:
        return self.automaton.langton


@dataclass(frozen=True, repr=False, kw_only=True)
class LatticeSpectrum(Spectrum):
    """A spectrum with its Sigma: the least order that explains a share of the dependence."""

    def order_needed(self, share: float | None = None) -> int | None:
        """Sigma. It is 1 where there is no dependence, and None where the orders fall short."""
        missing = (self.share if share is None else check_share(share)) * self._total
        if not missing:
            return 1
        for order in self.orders:
            if not order.converged:
                break
            # Rules often reach a round share exactly, so a miss within the bracket is none.
            missing -= order.plug_in
            low, high = order.entropy_bracket
            if missing <= high - low + 1e-9 * self._total:
                return order.order
        return None

    @property
    def sigma_50(self) -> int | None:
        return self.order_needed(0.5)

    @property
    def sigma_70(self) -> int | None:
        return self.order_needed(0.7)

    @property
    def sigma_90(self) -> int | None:
        return self.order_needed(0.9)

    @property
    def _total(self) -> float:
        return self.multi_information_plug_in

    def to_dict(self) -> dict[str, Any]:
        sigmas = {"sigma_50": self.sigma_50, "sigma_70": self.sigma_70, "sigma_90": self.sigma_90}
        return {**super().to_dict(), **sigmas, "note": None if self._total else INDEPENDENT}


@dataclass(frozen=True, repr=False, kw_only=True)
class Moment(LatticeSpectrum):
    """The spectrum at one time."""

    time: int = 0


@dataclass(frozen=True)
class Averaged(Order):
    """One order's mean over time."""

    standard_error: float | None = None
    """From sampling the times; None where the whole period was averaged."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Stationary(_OfAutomaton, LatticeSpectrum):
    """The mean spectrum over the stationary `times`: a whole period, or a sample of one."""

    automaton: Automaton
    times: tuple[int, ...]
    multi_information_error: float | None

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        return {**fields.pop("automaton"), **fields, "format": "plexity.stationary/1"}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.automata.plot import plot_stationary

        return plot_stationary(self, ax)

    def report(self) -> Report:
        from plexity.automata.report import report_stationary

        return report_stationary(self)


@dataclass(frozen=True, repr=False)
class Evolution(_OfAutomaton, Result):
    """The spectrum at each time from 0."""

    automaton: Automaton
    unit: str
    subsets: str
    steps: tuple[Moment, ...]

    @property
    def converged(self) -> bool:
        return all(step.converged for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        fields = {**plain_fields(self), "converged": self.converged}
        return {"format": "plexity.evolution/1", **fields.pop("automaton"), **fields}

    def to_frame(self) -> "DataFrame":
        """One row for each time and order."""
        from pandas import DataFrame

        rows = [{"time": step.time, **plain(order)} for step in self.steps for order in step.orders]
        return DataFrame(rows)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.automata.plot import plot_evolution

        return plot_evolution(self, ax)

    def report(self) -> Report:
        from plexity.automata.report import report_evolution

        return report_evolution(self)
