"""Evidence against a success rate, and lower limits on it. A surprise is minus a log chance."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np
from scipy.special import betainc, betaincinv, betaln, rel_entr

from plexity.core.errors import InputError

# Past this many nats a probability underflows.
_DEEP = 600.0


def check_confidence(confidence: float) -> float:
    """Returns the surprise of being wrong."""
    if not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise InputError(
            f"The confidence must lie between 0 and 1, such as 0.95, not {confidence}."
        )
    return -math.log1p(-confidence)


def divergence(share: float, rate: float) -> float:
    """Of a coin from one with a lower rate; otherwise 0."""
    return (
        max(float(rel_entr(share, rate) + rel_entr(1 - share, 1 - rate)), 0)
        if share > rate
        else 0.0
    )


def tail_surprise(hits: int, trials: int, rate: float) -> float:
    """Of at least so many hits."""
    if not hits:
        return 0.0
    if (tail := float(betainc(hits, trials - hits + 1, rate))) > math.exp(-_DEEP):
        return -math.log(tail) + 0.0
    more = hits + np.arange(min(trials - hits, 100_000) + 1.0)
    ratios = (trials - more) / (more + 1) * rate / (1 - rate)
    # The ratios fall, so the terms left out are less than a geometric series.
    terms = np.cumprod(ratios)
    rest = 1 + terms[:-1].sum() + terms[-1] / (1 - ratios[-1])
    ways = -math.log(trials + 1) - betaln(hits + 1, trials - hits + 1)
    return -float(ways + _log_chance(hits, trials, rate) + math.log(rest))


def anytime_surprise(hits: int, trials: int, rate: float) -> float:
    """The log of Krichevsky and Trofimov's mixture over the rate's own chance. By Ville's
    inequality it ever reaches x with probability at most exp(-x)."""
    if hits / trials <= rate:
        return 0.0
    mixture = betaln(hits + 0.5, trials - hits + 0.5) - math.log(math.pi)
    return float(mixture - _log_chance(hits, trials, rate))


def exact_limit(hits: int, trials: int, surprise: float) -> float:
    """Clopper and Pearson's."""
    if hits and surprise < _DEEP:
        limit = float(betaincinv(hits, trials - hits + 1, math.exp(-surprise)))
        if limit > 0 and math.isclose(tail_surprise(hits, trials, limit), surprise, rel_tol=1e-6):
            return limit
    return least_rate(lambda rate: tail_surprise(hits, trials, rate), 1.0 * (hits > 0), surprise)


def least_rate(against: Callable[[float], float], highest: float, surprise: float) -> float:
    """The least rate against which the evidence is within `surprise`. It never errs upwards."""
    low, high = 0.0, highest
    while low < (middle := (low + high) / 2) < high and high > 1e-300:
        low, high = (middle, high) if against(middle) > surprise else (low, middle)
    return low


def _log_chance(hits: int, trials: int, rate: float) -> float:
    return hits * math.log(rate) + (trials - hits) * math.log1p(-rate)
