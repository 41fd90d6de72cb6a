"""The spectrum of an automaton's distribution at one time."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from plexity.automata.capacity import check_room
from plexity.automata.configurations import Configurations
from plexity.automata.lattice import Lattice
from plexity.automata.result import Moment
from plexity.automata.rules import Rule
from plexity.core.errors import InputError, check_whole
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats
from plexity.core.limits import Deadline, Progress
from plexity.maxent.graphs import families
from plexity.maxent.ring import Ring
from plexity.maxent.solver import LEAST_TOLERANCE, TIME_LIMIT, TOLERANCE, check_tolerance
from plexity.maxent.target import Target
from plexity.spectra.ladder import Fits, Ladder, TableFits, multi_information
from plexity.spectra.result import Order

Subsets = Literal["adjacent", "all"]

# A dying rule keeps a millionth of a nat, and Sigma needs the shares of that.
_RELATIVE_TOLERANCE = 1e-4


class Fitting(TypedDict, total=False):
    """How each spectrum is taken."""

    subsets: Subsets
    """Which groups of cells count: the connected ones, which on a ring are windows, or all."""
    max_order: int | None
    """The last order to fit; by default, the number of cells."""
    tolerance: float
    """Bounds the bracket on each entropy, in nats."""
    time_limit: float
    """Seconds for each spectrum, after which it comes back marked as not converged."""
    unit: Unit


@dataclass(frozen=True)
class Gauge:
    """Takes spectra with one choice of options."""

    subsets: Subsets = "adjacent"
    max_order: int | None = None
    tolerance: float = TOLERANCE
    time_limit: float = TIME_LIMIT
    unit: Unit = "bits"

    def __post_init__(self) -> None:
        if self.subsets not in ("adjacent", "all"):
            raise InputError(f"The subsets must be 'adjacent' or 'all', not {self.subsets!r}.")
        check_whole("The highest order", self.max_order, 2)
        check_tolerance(self.tolerance)
        Deadline(self.time_limit)
        per_nat(self.unit)

    def table_order(self, lattice: Lattice) -> int:
        """The last order that is fitted to the whole table, or 0 if none is."""
        return 0 if self.subsets == "adjacent" and lattice.is_ring else self._last(lattice)

    def check_room(self, lattice: Lattice, rule: Rule) -> None:
        check_room(lattice, rule, order=self.table_order(lattice))

    def measure(
        self, space: Configurations, masses: Floats, progress: Progress | None = None
    ) -> Moment:
        fits, scale = self._fits(space, masses), per_nat(self.unit)
        finest = max(LEAST_TOLERANCE, _RELATIVE_TOLERANCE * multi_information(fits))
        ladder = Ladder(fits, min(self.tolerance, finest))
        rungs = [ladder.climb(progress) for _ in range(1, self._last(space.lattice))]
        orders = tuple(rung.reported(scale, exact=True) for rung in rungs)
        return Moment(**self.fields(space, ladder.multi_information * scale, orders))

    def fields(
        self, space: Configurations, total: float, orders: tuple[Order, ...]
    ) -> dict[str, Any]:
        """The fields of a spectrum that follow from its total and its orders."""
        pairs, remainder = orders[0].information, total - sum(order.plug_in for order in orders)
        return {
            "unit": self.unit,
            "variables": tuple(map(str, range(space.lattice.size))),
            "levels": (tuple(range(space.states)),) * space.lattice.size,
            "samples": None,
            "subsets": self.subsets,
            "multi_information": total,
            "multi_information_plug_in": total,
            "pair_share": pairs / total if total and pairs is not None else None,
            "remainder": remainder if remainder > 1e-12 else 0.0,
            "orders": orders,
            "share": 0.9,
            "reading": None,
        }

    def _last(self, lattice: Lattice) -> int:
        return int(min(self.max_order or lattice.size, lattice.size))

    def _fits(self, space: Configurations, masses: Floats) -> Fits:
        deadline, lattice = Deadline(self.time_limit), space.lattice
        if not self.table_order(lattice):
            return Ring(space.shape, masses, deadline, tied=space.tied)
        table = space.table(masses)
        graph = lattice.edges() if self.subsets == "adjacent" else None
        every = families(tuple(map(str, range(lattice.size))), space.shape, graph)
        return TableFits(Target(table), every, deadline, lattice.symmetries(table))
