"""The two parameters that best describe a pattern's counts."""

import math
from dataclasses import dataclass

import numpy as np

from plexity.core.kernels import Integers
from plexity.patterns.states import described, lowest, matching
from plexity.patterns.variables import Variables, analytic, entropies, shares

_LEAST_BANDS = 4


@dataclass(frozen=True)
class Fit:
    """The stationary state with the pattern's density and its share of unlike bonds."""

    activation: float
    interaction: float
    h: float
    activation_error: float | None
    interaction_error: float | None
    """Standard errors, from leaving out one band of rows at a time."""
    is_equilibrium: bool
    """If not, the equilibrium at these parameters does not look like the pattern."""
    missed: float
    """The state's entropy less the pattern's: the order in its triplets that the fit lacks."""


def fit_counts(bands: Integers, scale: float, merged: int = 1) -> Fit | None:
    """None where some kind of bond never occurs. `merged` bands count as one, for the errors."""
    total = bands.sum(axis=0)
    groups = np.add.reduceat(
        bands, range(0, len(bands), max(1, min(merged, len(bands) // _LEAST_BANDS)))
    )
    values = shares(np.vstack([total, total - groups]).astype(np.float64))
    activations, interactions, states = matching(values)
    activation, interaction = float(activations[0]), float(interactions[0])
    if not math.isfinite(activation + interaction):
        return None
    errors = [
        float(np.std(own[1:]) * (len(groups) - 1) ** 0.5) for own in (activations, interactions)
    ]
    known = len(groups) >= _LEAST_BANDS and math.isfinite(sum(errors))
    best, entropy, _ = described(lowest(activations[:1], interactions[:1]))
    least = Variables.of(best[0]).enthalpy(activation, interaction) - entropy[0]
    return Fit(
        activation,
        interaction,
        math.exp(2 * interaction),
        errors[0] if known else None,
        errors[1] if known else None,
        bool(Variables.of(states[0]).free_energy(activation, interaction) < least + 1e-10),
        float(entropies(states[0]) - entropies(values[0])) * scale,
    )


def readings(variables: Variables) -> dict[str, float | None]:
    """The h at which the analytic solution takes each of three variables' values (Maren).

    They agree only for a pattern in equilibrium at a density of one half.
    """
    from scipy.optimize import brentq

    def reading(name: str) -> float | None:
        def gap(h: float) -> float:
            return float(getattr(analytic(h), name) - getattr(variables, name))

        return float(brentq(gap, 1 / 3, 3)) if gap(1 / 3) * gap(3) <= 0 else None

    return {name: reading(name) for name in ("z1", "z3", "y2")}
