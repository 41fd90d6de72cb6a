"""Generating functions with a short numerator over factors 1 - x^k, as in counts of partitions."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plexity.algorithmic.sequences import bits
from plexity.algorithmic.sequences.bits import Terms
from plexity.algorithmic.sequences.language import Meter, Rule, grouped, power, total
from plexity.core.kernels import Floats, Integers, kernel

# The bits of a factor, by how far its k lies above the one before, and of there being no more.
_GAPS = -np.log2(0.75 * np.append(0.3, 0.7 * 0.3 * 0.7 ** np.arange(63)))
_END = 2.0
_MOST_FACTORS, _KEPT = 12, 4
_CONFIRMED = 2


@dataclass(frozen=True)
class Series(Rule):
    numerator: tuple[int, ...]
    factors: tuple[int, ...]

    @classmethod
    def guess(cls, terms: Terms, effort: float) -> tuple[list[Rule], float]:
        """Among all sets of factors of up to `effort` bits; and the bits of the terms as a listed
        numerator that need not end."""
        if not terms[0] or max(map(abs, terms)) >> 48:
            return [], math.inf
        scores, found = _search(np.array(terms), _GAPS, effort)
        rules, listed = list[Rule](), math.inf
        for degree, sign, *row in found[np.isfinite(scores)].tolist():
            factors, numerator = tuple(filter(None, row)), list(terms)
            for lag in factors:
                numerator[lag:] = bits.differences(numerator, lag)
            listed = min(listed, cls.kind_bits() + _factor_bits(factors) + bits.values(numerator))
            numerator += [sign * numerator[degree - at] for at in range(len(terms), degree + 1)]
            rules += [cls(tuple(numerator[: degree + 1]), factors)] * (degree >= 0)
        return rules, listed

    def run(self, count: int, meter: Meter) -> list[int]:
        terms = [*self.numerator, *[0] * count][:count]
        for lag in self.factors:
            for at in range(lag, count):
                terms[at] += terms[at - lag]
            meter.spend(max(count - lag, 0), terms[-1])
        return terms

    def fitted(self) -> int:
        mirrored = [*map(abs, self.numerator)] == [*map(abs, self.numerator[::-1])]
        return len(self.factors) + (len(self.numerator) + mirrored) // (1 + mirrored)

    def body_bits(self) -> float:
        return _factor_bits(self.factors) + bits.sized(self.numerator)

    def spelled(self, name: str, fresh: Iterator[str]) -> str:
        above = total((times, power("x", at)) for at, times in enumerate(self.numerator))
        below = "*".join(
            power(f"(1 - {power('x', lag)})", times) for lag, times in Counter(self.factors).items()
        )
        return f"{name}(n) = the coefficient of x^n in {grouped(above)} / {grouped(below, '*')}"


def _factor_bits(factors: Terms) -> float:
    return _END + sum(float(_GAPS[b - a]) for a, b in itertools.pairwise((1, *factors)))


@kernel
def _rough_bits(numerator: Integers, count: int) -> float:
    product = 1.0
    for at in range(count):
        product *= 2 + 3 * abs(numerator[at])
    return math.log2(product)


@kernel
def _ending(numerator: Integers) -> tuple[float, int, int]:
    """The cheapest end for what is seen of a numerator, in zeros or as its own mirror image: its
    bits, its degree, and the sign of the mirror."""
    count = last = len(numerator)
    while not numerator[last - 1]:
        last -= 1
    best = math.inf, 0, 0
    if count - last >= _CONFIRMED:
        best = _rough_bits(numerator, last), last - 1, 0
    for degree in range(last - 1, 2 * (count - _CONFIRMED)):
        if degree >= count or degree == last - 1:
            for sign in (1, -1):
                at = min(degree, count - 1)
                while 2 * at >= degree and numerator[at] == sign * numerator[degree - at]:
                    at -= 1
                if 2 * at < degree and count - 1 - degree // 2 >= _CONFIRMED:
                    score = 3 + _rough_bits(numerator, degree // 2 + 1)
                    if score < best[0]:
                        best = score, degree, sign
    return best


@kernel
def _search(terms: Integers, gaps: Floats, effort: float) -> tuple[Floats, Integers]:
    """The best few, each as its numerator's degree and sign, and its factors. The last has no
    end, and the degree -1."""
    scores, found = np.full(_KEPT + 1, math.inf), np.zeros((_KEPT + 1, 2 + _MOST_FACTORS), np.int64)
    numerators, spent = (
        np.empty((_MOST_FACTORS + 1, len(terms)), np.int64),
        np.zeros(_MOST_FACTORS + 1),
    )
    lags = np.ones(_MOST_FACTORS + 2, np.int64)
    numerators[0], depth = terms, 1
    while depth:
        lag = lags[depth]
        if (
            depth > _MOST_FACTORS
            or lag >= len(terms)
            or spent[depth - 1] + gaps[lag - lags[depth - 1]] > effort
        ):
            depth -= 1
            lags[depth] += 1
            continue
        spent[depth] = spent[depth - 1] + gaps[lag - lags[depth - 1]]
        for at in range(len(terms)):
            earlier = numerators[depth - 1, at - lag] if at >= lag else 0
            numerators[depth, at] = numerators[depth - 1, at] - earlier
        ended, endless = _ending(numerators[depth]), _rough_bits(numerators[depth], len(terms))
        for place in (scores[:_KEPT].argmax() if ended[0] < math.inf else _KEPT, _KEPT):
            score, degree, sign = ended if place < _KEPT else (endless, -1, 0)
            if score + spent[depth] < scores[place]:
                scores[place], found[place, 0], found[place, 1] = score + spent[depth], degree, sign
                for at in range(_MOST_FACTORS):
                    found[place, 2 + at] = lags[at + 1] * (at < depth)
        depth += 1
        lags[depth] = lag
    return scores, found
