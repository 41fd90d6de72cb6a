"""Linear recurrences: with constant or polynomial coefficients, on halves, or on a triangle's rows.

Each shape of recurrence is a set of columns with one linear relation. All are solved modulo a
prime, and the few whose coefficients come out as small fractions are checked exactly.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plexity.algorithmic.sequences import bits
from plexity.algorithmic.sequences.bits import Terms
from plexity.algorithmic.sequences.language import (
    Meter,
    Rule,
    opening,
    quotient,
    total,
)
from plexity.algorithmic.sequences.relations import PRIME, relations
from plexity.algorithmic.sequences.shapes import Shape, catalogue, layout, shape_bits

_CHECKED = 4
# The bits for each term by which a head differs from the longest lag, and for each listed error.
_EXCEPTION, _LATE = 2.0, 0.5


@dataclass(frozen=True)
class Recurrence(Rule):
    """After the head, the parts times their coefficients sum to 0."""

    shape: Shape
    coefficients: tuple[int, ...]
    head: tuple[int, ...]

    @classmethod
    def guess(cls, terms: Terms, budget: float) -> Iterator[Rule]:
        shapes, prices, columns = catalogue()
        cheap = np.flatnonzero(prices + (columns >= 0).sum(axis=1) < budget - cls.kind_bits())
        residues = np.array([term % PRIME for term in terms] + [1])
        lengths = np.cumsum([0] + [1 + abs(term).bit_length() for term in terms])
        scores, solutions = relations(residues, *layout(len(terms)), columns[cheap], lengths)
        for at in np.argsort(scores + prices[cheap])[:_CHECKED]:
            if math.isfinite(scores[at]):
                shape = shapes[cheap[at]]
                rule = cls(shape, tuple(solutions[at, : len(shape)].tolist()), ())
                wrong = [n for n in range(len(terms)) if rule._error(terms, n) is not None]
                if (start := wrong[-1] + 1 if wrong else 0) < len(terms) - 1:
                    yield cls(rule.shape, rule.coefficients, tuple(terms[:start]))

    def run(self, count: int, meter: Meter) -> list[int]:
        parts = [own for own in zip(self.shape, self.coefficients, strict=True) if own[1]]
        steps = sum(1 + (abs(times) > 1) + part.degree + part.across for part, times in parts) - 2
        terms = list(self.head[:count])
        while len(terms) < count:
            lead, rest = self._sides(terms, len(terms))
            terms.append(meter.spend(max(steps, 1), quotient(-rest, lead)))
        return terms

    def fitted(self) -> int:
        return len(self.head) + len(self.shape) - 1

    def body_bits(self) -> float:
        # The head is coded outright, or by what the recurrence gets wrong in it.
        errors = [self._error(self.head, n) or 0 for n in range(len(self.head))]
        reach = max(part.first for part in self.shape)
        length = 1 + _EXCEPTION * abs(len(self.head) - reach)
        head = 1 + min(length + bits.values(self.head), bits.sized(errors) + _LATE * len(errors))
        return (
            shape_bits()[self.shape]
            + _lead_bits(self.coefficients[0])
            + bits.values([-own for own in self.coefficients[1:]])
            + head
        )

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        triangular, sums = self.shape[-1].triangular, dict[str, list[tuple[int, str]]]()
        parts = [own for own in zip(self.shape, self.coefficients, strict=True) if own[1]]
        for part, times in sorted(parts, key=lambda own: -own[0].degree - own[0].across):
            own = (times if part.leads else -times, part.weight())
            sums.setdefault("=" if part.leads else part.term(name), []).append(own)

        def product(weights: list[tuple[int, str]], term: str) -> list[tuple[int, str]]:
            if len(weights) > 1 and term:
                return [(1, f"({total(weights)})*{term}")]
            return [(times, "*".join(filter(None, (weight, term)))) for times, weight in weights]

        left = total(product(sums.pop("="), f"{name}(r, k)" if triangular else f"{name}(n)"))
        right = total(own for term, weights in sums.items() for own in product(weights, term))
        rows = ", in the rows r of a triangle, with k from 0 to r and zeros outside" * triangular
        lag = max((part.first for part, _ in parts if part.source == "lag"), default=0)
        head = self.run(max(len(self.head), lag), Meter(math.inf))
        return f"{opening(name, head)}{left} = {right}{rows}"

    def _sides(self, terms: Terms, n: int) -> tuple[int, int]:
        """The coefficient of term n, and the sum of the other parts."""
        lead = rest = 0
        for part, times in zip(self.shape, self.coefficients, strict=True):
            if times:
                weight, index = part.at(n)
                if index == n:
                    lead += times * weight
                else:
                    rest += times * weight * (terms[index] if index >= 0 else 1)
        return lead, rest

    def _error(self, terms: Terms, n: int) -> int | None:
        """None if the recurrence gives term n; else a number from which the term can be had."""
        lead, rest = self._sides(terms, n)
        return (lead * terms[n] + rest or None) if lead else terms[n]


def _lead_bits(lead: int) -> float:
    return 0.3 if lead == 1 else 2.5 + bits.natural(lead)
