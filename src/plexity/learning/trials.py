"""What a count of right predictions shows."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from scipy.special import entr

from plexity.core.errors import InputError, check_whole
from plexity.core.information import Unit, per_nat
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result
from plexity.learning import bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TRIALS = 10**12


@dataclass(frozen=True, repr=False)
class Evidence(Result):
    """Limits are one-sided. Evidence of x bits arises at chance with probability at most 2^-x. All
    are charged the model's bits, but for `p_value` and the two kinds of active information."""

    unit: str
    correct: int
    trials: int
    accuracy: float
    baseline: float
    confidence: float
    model_bits: float
    accuracy_at_least: float
    p_value: float
    active_information: float
    """For each trial."""
    evidence: float
    exact_evidence: float
    """From the binomial tail itself."""
    anytime_accuracy_at_least: float
    anytime_evidence: float
    """These two stay valid if they are checked after every trial."""
    chernoff_bound: float
    """The accuracy against which `evidence` is just enough."""
    holloway_active_information: float | None
    holloway_bound: float | None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.evidence/1", **plain_fields(self)}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The evidence against every baseline."""
        from plexity.learning.plot import plot_evidence

        return plot_evidence(self, ax)

    def report(self) -> Report:
        from plexity.learning.report import report_evidence

        return report_evidence(self)


def evidence(
    correct: int,
    trials: int,
    *,
    baseline: float = 0.5,
    confidence: float = 0.95,
    model_bits: float = 0.0,
    unit: Unit = "bits",
) -> Evidence:
    """The least accuracy that independent trials support, and the evidence against a baseline.

    If the predictor was chosen with the help of these trials, give `model_bits`: the length of its
    code, or log2 of the number of candidates.
    """
    scale, allowed = per_nat(unit), bounds.check_confidence(confidence)
    _check(correct, trials, baseline, model_bits)
    correct, trials, charge = int(correct), int(trials), model_bits * math.log(2)
    share, surprise = correct / trials, allowed + charge
    tail, active = (
        bounds.tail_surprise(correct, trials, baseline),
        bounds.divergence(share, baseline),
    )

    def earned(nats: float) -> float:
        return max(nats - charge, 0.0) * scale if share > baseline else 0.0

    spread = float(entr(share) + entr(1 - share))
    papers, limit = -math.log(baseline) - spread, math.exp(-spread - surprise / trials)
    return Evidence(
        unit,
        correct,
        trials,
        share,
        float(baseline),
        float(confidence),
        float(model_bits),
        bounds.exact_limit(correct, trials, surprise),
        math.exp(-tail),
        active * scale,
        earned(trials * active),
        earned(tail),
        bounds.least_rate(
            lambda rate: bounds.anytime_surprise(correct, trials, rate), share, surprise
        ),
        earned(bounds.anytime_surprise(correct, trials, baseline)),
        bounds.least_rate(lambda rate: trials * bounds.divergence(share, rate), share, surprise),
        max(papers, 0) * scale if share >= baseline >= 0.5 and papers > -1e-15 else None,
        limit if share >= 0.5 and limit >= 0.5 else None,
    )


def _check(correct: int, trials: int, baseline: float, model_bits: float) -> None:
    check_whole("The number of trials", trials or 0, 1)
    check_whole("The number of right predictions", -1 if correct is None else correct, 0)
    if correct > trials:
        raise InputError(f"{correct:,} of {trials:,} trials cannot be right; check the two counts.")
    if trials > _MOST_TRIALS:
        raise InputError(f"At most {_MOST_TRIALS:,} trials are taken; check the count.")
    if not (isinstance(baseline, Real) and 0 < baseline < 1):
        raise InputError(f"The baseline must lie between 0 and 1, such as 0.5, not {baseline}.")
    if not (isinstance(model_bits, Real) and 0 <= model_bits < math.inf):
        raise InputError(f"The model's bits must be 0 or more, not {model_bits}.")
