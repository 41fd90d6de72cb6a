"""The propensities of an architecture, and their entropies."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import InputError, check_whole
from plexity.core.information import per_nat
from plexity.core.kernels import Floats, Integers
from plexity.core.results import plain
from plexity.display.text import Report, Result
from plexity.learning.bounds import check_confidence, exact_limit
from plexity.learning.rules import Tables, binary, packed, spelled, table_of, unpacked

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

# An entropy has converged if its interval is no wider than this share of it, or of one nat.
_SETTLED = 0.01
_FIELDS = (
    *("architecture", "inputs", "unit", "settings", "exact", "rules"),
    *("entropy", "entropy_interval", "unseen", "converged"),
)
_BETAS, _LISTED = (0.0, 0.5, 1.0, 2.0), 8


@dataclass(frozen=True, repr=False, eq=False)
class Propensities(Result):
    architecture: str
    inputs: int
    unit: str
    settings: int
    """How many were run."""
    complete: bool
    """Whether those were all."""
    most_nats: float
    """The log of the most rules that there could be."""
    tables: Tables = field(repr=False)
    counts: Integers = field(repr=False)
    weights: Floats | None = field(repr=False)
    """If not all rules could be kept, how many each of these stands for."""

    @property
    def exact(self) -> bool:
        return self.complete and self.weights is None

    @property
    def rules(self) -> int:
        """Those that were met; an estimate if not all were kept."""
        return round(float(self.spectrum[1].sum()))

    @property
    def entropy(self) -> float:
        """Of a sample that has not `converged`, it is a lower estimate."""
        return self.entropy_at(1)

    @property
    def unseen(self) -> float:
        """The chance that one more setting gives a new rule (Good and Turing)."""
        counts, rules = self.spectrum
        return 0.0 if self.complete else float(rules[counts == 1].sum() / (counts @ rules))

    @property
    def entropy_interval(self) -> tuple[float, float] | None:
        """Two standard errors wide, and above that as much as bias and unseen rules could add."""
        if self.exact:
            return None
        counts, rules = self.spectrum
        size, nats = self.settings, self.entropy / per_nat(self.unit)
        shares, kept = counts / size, self.counts.sum()
        error = 2 * math.sqrt((shares * rules) @ (np.log(shares) + nats) ** 2 / kept)
        unseen = min(self.unseen + (2 * math.sqrt(self.unseen * size) + 3) / size, 1)
        missed = math.log1p(self.rules / size) + unseen * (self.most_nats - math.log(unseen))
        missed *= not self.complete
        low, high = np.clip([nats - error, nats + error + missed], 0, self.most_nats).tolist()
        return low * per_nat(self.unit), high * per_nat(self.unit)

    @property
    def converged(self) -> bool:
        low, high = self.entropy_interval or (0, 0)
        return high - low <= _SETTLED * max(self.entropy, per_nat(self.unit))

    def partition(self, beta: float) -> float:
        """Z(beta), the sum of the propensities to that power. At 0 it counts the rules."""
        return float(np.exp(np.logaddexp.reduce(self._tilted(beta))))

    def entropy_at(self, beta: float) -> float:
        """S(beta), the entropy of the propensities raised to that power, and normalised."""
        logs = self._tilted(beta)
        logs -= np.logaddexp.reduce(logs)
        return max(float(np.exp(logs) @ (np.log(self.spectrum[1]) - logs)), 0) * per_nat(self.unit)

    def propensity(self, rule: Any) -> float:
        """Of a string such as 0110, a list of outputs, or a function of a row of 0s and 1s."""
        return self._count(rule) / self.settings

    def guarantee(self, rule: Any, examples: int, *, confidence: float = 0.95) -> float:
        """Occam's bound: the most error of a rule that fits so many independent random examples.

        A sampled propensity is taken at its lower limit. The bound is 1 if that is 0.
        """
        check_whole("The number of examples", examples or 0, 1)
        surprise = check_confidence(confidence)
        prior = (
            self.propensity(rule)
            if self.complete
            else exact_limit(self._count(rule), self.settings, surprise)
        )
        return min((surprise - math.log(prior)) / examples, 1.0) if prior else 1.0

    def agreeing(self, examples: Mapping[Any, Any]) -> "Propensities":
        """What learning selects: the rules that give these outputs. An input is a row of the truth
        table, by its number or as a tuple of 0s and 1s."""
        known, outputs = np.zeros((2, 1, 1 << self.inputs), np.bool_)
        for given, output in examples.items():
            whole = np.shape(given) == (self.inputs,)
            row = binary(given, "Inputs") @ (1 << np.arange(self.inputs)) if whole else given
            if not isinstance(row, int | np.integer) or not 0 <= row < known.size:
                raise InputError(f"{given!r} is no row of a truth table of {self.inputs} inputs.")
            known[0, row], outputs[0, row] = True, binary(output, "Outputs")
        kept = ~((self.tables ^ packed(outputs)) & packed(known)).any(axis=1)
        if not kept.any():
            raise InputError("No rule met fits the examples; give fewer, or sample more.")
        weights = None if self.weights is None else self.weights[kept]
        settings = round(self.masses[kept].sum())
        return replace(
            self,
            settings=settings,
            tables=self.tables[kept],
            counts=self.counts[kept],
            weights=weights,
        )

    def predict(self) -> Floats:
        """For each input, the share of settings that give 1."""
        parts = np.array_split(
            np.arange(len(self.counts)), 1 + (len(self.counts) << self.inputs >> 24)
        )
        ones = sum(self.masses[own] @ unpacked(self.tables[own], self.inputs) for own in parts)
        return np.asarray(ones / self.masses.sum())

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in _FIELDS}
        found["tilted"] = [
            {"beta": beta, "partition": self.partition(beta), "entropy": self.entropy_at(beta)}
            for beta in _BETAS
        ]
        found["likeliest"] = [
            {"rule": rule, "propensity": share}
            for rule, share in zip(*self._likeliest(_LISTED), strict=True)
        ]
        return {"format": "plexity.propensities/1", **plain(found)}

    def to_frame(self) -> "DataFrame":
        """The rules that were kept, from the likeliest."""
        from pandas import DataFrame

        rules, shares = self._likeliest(len(self.counts))
        return DataFrame({"rule": rules, "propensity": shares})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "rank") -> "Axes":
        """Propensity against "rank" or against "complexity"; or the entropy against "beta"."""
        from plexity.learning.plot import plot_propensities

        return plot_propensities(self, ax, kind)

    def report(self) -> Report:
        from plexity.learning.report import report_propensities

        return report_propensities(self.to_dict(), thinned=self.weights is not None)

    @functools.cached_property
    def masses(self) -> Floats:
        """The settings that each kept rule stands for."""
        return self.counts.astype(np.float64) * (1 if self.weights is None else self.weights)

    @functools.cached_property
    def spectrum(self) -> tuple[Integers, Floats]:
        """Each count that occurs, from the least, and the number of rules that have it."""
        counts, rules = np.unique(self.counts, return_counts=True)
        if self.weights is None:
            return counts, rules.astype(np.float64)
        return counts, np.bincount(np.searchsorted(counts, self.counts), self.weights).astype(
            np.float64
        )

    def _tilted(self, beta: float) -> Floats:
        if not math.isfinite(beta):
            raise InputError(f"Beta must be a finite number, not {beta}.")
        counts, rules = self.spectrum
        return np.asarray(beta * np.log(counts / (counts @ rules)) + np.log(rules))

    def _count(self, rule: Any) -> int:
        return int(self.counts[(self.tables == table_of(rule, self.inputs)).all(axis=1)].sum())

    def _likeliest(self, most: int) -> tuple[list[str], Floats]:
        near = np.flatnonzero(self.counts >= np.sort(self.counts)[-most:][0])
        best = near[np.argsort(-self.counts[near], kind="stable")[:most]]
        return spelled(self.tables[best], self.inputs), self.counts[best] / self.settings
