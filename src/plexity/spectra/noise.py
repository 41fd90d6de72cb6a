"""What sampling alone adds to one order, measured by a parametric bootstrap.

In a sparse table that noise depends steeply on how sparse the fit below the order is, and a
resample's fit is sparser than its source. So each resample also records the cells that its own
fit would occupy, and the noise is read off a regression on that number, at the data's value.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.marginals import Family
from plexity.maxent.solver import Solver
from plexity.maxent.target import Target

# A tail fitted to some dozens of resamples says nothing about anything smaller.
LEAST_P = 1e-9


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws a sample from a model, and gives its error at one order and its sparsity."""

    model: Floats
    """Probabilities, flat."""
    start: Floats
    """The log-probabilities of the model's own fit to the `lower` family."""
    gain: Floats | None
    """The model's log-probabilities less `start`; None if it has nothing at this order."""
    lower: Family
    upper: Family
    rows: int
    size: int
    """The number of independent rows that `rows` are worth."""
    deadline: Deadline

    def __call__(self, seed: int) -> tuple[float, float]:
        drawn = self._draw(np.random.default_rng(seed))
        target, logs = Target(drawn.reshape(self.upper.shape)), self.start.copy()
        precision = fit_precision(self.lower, self.upper, self.size)
        below = Solver(target, self.lower, logs, self.deadline).estimate(precision)
        sparsity = occupancy(probabilities(logs), self.size)
        # The mean of the gain is the true value plus the part of the error that averages out.
        linear = 0.0 if self.gain is None else float(np.sum(drawn * self.gain))
        if self.gain is not None:
            logs += self.gain
        above = Solver(target, self.upper, logs, self.deadline).estimate(precision)
        return below - above - linear, sparsity

    def _draw(self, rng: np.random.Generator) -> Floats:
        """Frequencies as noisy as those of `size` independent rows.

        Dependent or weighted rows show more patterns than so few would, in uneven numbers, and
        so does a Dirichlet-multinomial draw of more rows. The power is set by simulation.
        """
        rows = round(self.size * (self.rows / self.size) ** 0.25)
        chances = self.model
        if rows > self.size:
            chances = rng.standard_gamma(chances * rows * (self.size - 1) / (rows - self.size))
            chances /= chances.sum()
        rows = max(rows, self.size)
        if 8 * rows > len(chances):
            return rng.multinomial(rows, chances) / rows
        # Where cells far outnumber rows, it is quicker to place each row than to ask each cell.
        cells = rng.choice(len(chances), rows, p=chances)
        return np.bincount(cells, minlength=len(chances)) / rows


class Noise:
    """The errors of some resamples, as they would be at the data's own sparsity."""

    def __init__(self, draws: list[tuple[float, float]], sparsity: float, size: int) -> None:
        self._errors, sparsities = np.array(draws).T
        self._size = size
        spread = sparsities - sparsities.mean()
        # The half cell keeps the slope at zero where the sparsity hardly varies.
        self._slope = spread / (np.sum(spread**2) + 0.5)
        self._spread, self._offset = spread, sparsity - sparsities.mean()
        self._leverage = 1 / len(draws) + self._offset**2 / (np.sum(spread**2) + 0.5)
        self.mean, variance = self._regress(self._errors)
        self.variance = max(variance, 0.25 / size**2)
        self.variance_of_mean = self.variance * self._leverage

    def __len__(self) -> int:
        return len(self._errors)

    def standard_score(self, observed: float, widening: float) -> float:
        """How far out an observed value lies. Cube roots make a chi-square nearly normal."""
        mean, variance = self._regress(np.cbrt(np.maximum(self._errors, 0)))
        # A cube root's variance is 1/9 of the value's over its 4/3 power. Where most resamples
        # are zero the regression finds far less, so at least a quarter of that is kept.
        variance = max(
            variance, self.variance / 9 / max(observed, self.mean, 1 / self._size) ** (4 / 3) / 4
        )
        return (math.cbrt(observed) - mean) / math.sqrt(variance * (widening + self._leverage))

    def p_value(self, observed: float, widening: float) -> float:
        return max(float(stdtr(len(self) - 2, -self.standard_score(observed, widening))), LEAST_P)

    def is_decisive(self, observed: float, widening: float) -> bool:
        """Whether more resamples could hardly carry the p-value across 5%."""
        score = self.standard_score(observed, widening)
        return abs(score - 1.65) > 3 * math.sqrt(self._leverage + 1.65**2 / 2 / len(self))

    def _regress(self, values: Floats) -> tuple[float, float]:
        slope = np.sum(self._slope * values)
        residuals = values - values.mean() - slope * self._spread
        return float(values.mean() + slope * self._offset), float(
            np.sum(residuals**2) / (len(self) - 2)
        )


def probabilities(logs: Floats) -> Floats:
    table = np.exp(logs)
    table /= table.sum()
    return table


def occupancy(table: Floats, size: float) -> float:
    """The number of cells that a sample of this size is expected to occupy."""
    return -float(np.expm1(-size * table).sum())


def fit_precision(lower: Family, upper: Family, size: int) -> float:
    """A small share of the standard deviation that sampling gives to the order.

    A fit ends after a step that gains less than this, which leaves far less again.
    """
    return 0.03 * math.sqrt(max(upper.parameters - lower.parameters, 1) / 2) / size
