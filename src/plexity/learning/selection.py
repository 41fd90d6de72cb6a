"""Learning as selection: a learner ends at a random one of the settings that fit its examples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import check_whole
from plexity.core.kernels import Floats, Integers, kernel
from plexity.core.results import Seed, generator, plain_fields
from plexity.display.text import Report, Result
from plexity.learning.bounds import check_confidence
from plexity.learning.propensity import Propensities
from plexity.learning.rules import spelled, table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

# A sample can tell no more once this share of the settings that fit are alone with their rule,
_UNSEEN = 0.05
# unless, for the error alone, there are still so many of them.
_ENOUGH = 30


@dataclass(frozen=True, repr=False, eq=False)
class Generalisation(Result):
    """Arrays run over the number of distinct examples, from none to all. They are means over
    random orders of the examples, and NaN where a sample has too few settings left to tell."""

    rule: str
    propensity: float
    confidence: float
    examples_needed: int | None
    """For the rule to be learned whole, with that confidence."""
    guarantee: Floats
    """Occam's bound on the error, were the examples drawn with replacement."""
    error: Floats
    """On the inputs not shown, in the orders for which some setting fits."""
    error_spread: Floats
    """Its standard deviation over the orders."""
    learned: Floats
    """The chance of ending at the rule itself."""
    fitted: Floats
    """The share of orders for which some setting fits."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.generalisation/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        names = ("error", "error_spread", "learned", "fitted", "guarantee")
        return DataFrame(
            {"examples": range(len(self.error))} | {n: getattr(self, n) for n in names}
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.learning.plot import plot_generalisation

        return plot_generalisation(self, ax)

    def report(self) -> Report:
        from plexity.learning.report import report_generalisation

        return report_generalisation(self)


def generalisation(
    learner: Propensities,
    rule: Any,
    *,
    orders: int = 200,
    confidence: float = 0.95,
    rng: Seed = None,
) -> Generalisation:
    """How the error on unseen inputs falls as examples of a rule are shown."""
    check_whole("orders", orders or 0, 1)
    check_confidence(confidence)
    table, size = table_of(rule, learner.inputs), 1 << learner.inputs
    (text,), wrong = spelled(table, learner.inputs), learner.tables ^ table
    shown = generator(rng).permuted(np.tile(np.arange(size), (orders, 1)), axis=1)
    alone = (learner.counts == 1) * (not learner.complete)
    sums = (
        learner.masses[:, None] * np.c_[np.ones(len(wrong)), np.bitwise_count(wrong).sum(1), alone]
    )
    dropped = _dropped(wrong.view(np.int64), sums, shown)
    fitting, errors, lone = np.moveaxis(dropped[:, ::-1].cumsum(axis=1)[:, ::-1], 2, 0)
    propensity, fits = learner.propensity(text), fitting > 0
    rates = errors / fitting.clip(1) / (size - np.arange(size + 1)).clip(1)
    error = rates.sum(axis=0) / fits.sum(axis=0).clip(1)
    spread = np.sqrt(((rates - error) ** 2 * fits).sum(axis=0) / fits.sum(axis=0).clip(1))
    learned = (propensity * learner.settings / fitting.clip(1)).mean(axis=0)
    unseen = np.where(fits, lone / fitting.clip(1), not learner.converged).mean(axis=0)
    plenty = np.median(fitting, axis=0) >= _ENOUGH
    told = learner.complete | (plenty & (unseen <= _UNSEEN))
    known = (learner.complete | plenty) & fits.any(axis=0)
    sure = np.flatnonzero(told & (learned >= confidence))
    # The bound falls as one over the examples, so one call gives it for all.
    many = 1 << 40
    nats = learner.guarantee(text, many, confidence=confidence) * many
    return Generalisation(
        text,
        propensity,
        confidence,
        int(sure[0]) if sure.size else None,
        np.append(1, np.minimum(nats / np.arange(1, size + 1), 1)),
        np.where(known, error, np.nan),
        np.where(known, spread, np.nan),
        np.where(told | plenty, learned, np.nan),
        np.where(learner.complete | learner.converged | plenty, fits.mean(axis=0), np.nan),
    )


@kernel
def _dropped(wrong: Integers, sums: Floats, shown: Integers) -> Floats:
    """For each order and each number of examples, the sums over the rules that the next one rules
    out. The last holds the rule that is never wrong."""
    dropped = np.zeros((len(shown), shown.shape[1] + 1, sums.shape[1]))
    for start in range(0, len(wrong), 2048):
        for which, order in enumerate(shown):
            for rule in range(start, min(start + 2048, len(wrong))):
                at = 0
                while at < len(order) and not wrong[rule, order[at] >> 6] >> (order[at] & 63) & 1:
                    at += 1
                for column in range(sums.shape[1]):
                    dropped[which, at, column] += sums[rule, column]
    return dropped
