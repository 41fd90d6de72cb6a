"""The equilibrium of the cluster variation method, over the whole plane of its two parameters."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plexity.core.errors import ConvergenceError, InputError
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats, in_threads
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result
from plexity.patterns.states import described, lowest
from plexity.patterns.variables import CRITICAL_H, Variables

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Phase = Literal["uniform", "two-phase", "checkerboard"]

CRITICAL_INTERACTION = math.log(CRITICAL_H) / 2
_MOST_ACTIVATION, _MOST_INTERACTION, _MOST_POINTS = 100.0, 10.0, 10**6


@dataclass(frozen=True, repr=False)
class Equilibrium(Result):
    """The enthalpy and the free energy are per cell, in units of kT."""

    activation: float
    interaction: float
    h: float
    phase: Phase
    order: float
    """The difference in density between the two colours of a checkerboard."""
    variables: Variables
    unit: str
    entropy: float
    enthalpy: float
    free_energy: float

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.equilibrium/1", **plain_fields(self)}

    def report(self) -> Report:
        from plexity.patterns.report import report_equilibrium

        return report_equilibrium(self)


@dataclass(frozen=True, repr=False, eq=False)
class PhaseMap(Result):
    """Arrays have a row for each interaction, and a column for each activation."""

    activation: Floats
    interaction: Floats
    phase: NDArray[np.str_]
    order: Floats
    variables: dict[str, Floats]
    unit: str
    entropy: Floats
    enthalpy: Floats
    free_energy: Floats

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.phase_map/1", **plain_fields(self)}

    def to_frame(self) -> "DataFrame":
        """One row for each point."""
        from pandas import DataFrame

        first, second = np.meshgrid(self.activation, self.interaction)
        names = ("phase", "order", "entropy", "enthalpy", "free_energy")
        columns = {"activation": first, "interaction": second} | {
            n: getattr(self, n) for n in names
        }
        return DataFrame({name: own.ravel() for name, own in (columns | self.variables).items()})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "x1") -> "Axes":
        """Any variable, or the "order", "entropy", "enthalpy" or "free_energy"."""
        from plexity.patterns.plot import plot_phases

        return plot_phases(self, ax, kind)

    def report(self) -> Report:
        from plexity.patterns.report import report_phases

        return report_phases(self)


def equilibrium(
    activation: float | None = None,
    interaction: float = 0.0,
    *,
    density: float | None = None,
    unit: Unit = "bits",
) -> Equilibrium:
    """The state of least free energy: the square Ising model, in Kikuchi's approximation.

    A positive activation makes state A rarer, and a positive interaction puts like beside like.
    With `density`, the activation is the one that gives that share of A.
    """
    scale = per_nat(unit)
    check_parameters(activation, interaction, density)
    if density is not None:
        activation = _activation_for(density, interaction)
    activation = float(activation or 0)
    values, entropy, order, phase = (
        own[0] for own in _solved(np.array([activation]), np.array([float(interaction)]))
    )
    if density is not None and phase == "two-phase":  # The two phases share out the area.
        mirrored = values[[1, 0, 4, 3, 2, 7, 6, 5, 13, 12, 11, 10, 9, 8]]
        values = values + (density - values[0]) / (mirrored[0] - values[0]) * (mirrored - values)
    variables = Variables.of(values)
    enthalpy = variables.enthalpy(activation, interaction)
    energies = float(entropy) * scale, enthalpy, enthalpy - float(entropy)
    return Equilibrium(
        activation,
        float(interaction),
        math.exp(2 * interaction),
        phase.item(),
        float(order),
        variables,
        unit,
        *energies,
    )


def phase_map(
    activations: ArrayLike | None = None,
    interactions: ArrayLike | None = None,
    *,
    unit: Unit = "bits",
) -> PhaseMap:
    """The equilibrium at every pair; by default, activations to 4 and interactions to 1 in size."""
    scale = per_nat(unit)
    first, second = (
        np.linspace(-most, most, 101)
        if given is None
        else np.ravel(np.asarray(given, dtype=np.float64))
        for given, most in ((activations, 4), (interactions, 1))
    )
    if not 0 < first.size * second.size <= _MOST_POINTS:
        raise InputError(f"A phase map has from 1 to {_MOST_POINTS:,} points; ask for fewer.")
    check_parameters(np.abs(first).max(), np.abs(second).max())
    activation, interaction = np.meshgrid(first, second)
    values, entropy, order, phase = (
        own.reshape(*activation.shape, *own.shape[1:])
        for own in _solved(activation.ravel(), interaction.ravel())
    )
    variables = dict(zip(Variables._fields, np.moveaxis(values, 2, 0), strict=True))
    enthalpy = np.asarray(Variables(**variables).enthalpy(activation, interaction))  # type: ignore[arg-type]
    return PhaseMap(
        first, second, phase, order, variables, unit, entropy * scale, enthalpy, enthalpy - entropy
    )


def check_parameters(activation: object, interaction: object, density: object = None) -> None:
    limits = (
        ("activation", activation or 0, _MOST_ACTIVATION),
        ("interaction", interaction, _MOST_INTERACTION),
    )
    for name, value, most in limits:
        if not (isinstance(value, Real) and abs(float(value)) <= most):
            raise InputError(f"The {name} must lie from {-most:g} to {most:g}, not {value}.")
    if density is not None and activation is not None:
        raise InputError("The density fixes the activation; give only one of the two.")
    if density is not None and not (isinstance(density, Real) and 1e-9 < float(density) < 1 - 1e-9):
        raise InputError(f"The density must lie between 0 and 1, such as 0.3, not {density}.")


def _solved(activations: Floats, interactions: Floats) -> tuple[NDArray[Any], ...]:
    parts = np.array_split(np.arange(activations.size), 1 + activations.size // 2000)
    states = np.concatenate(
        in_threads(lambda part: lowest(activations[part], interactions[part]), parts)
    )
    if np.isnan(states).any():
        raise ConvergenceError("An equilibrium did not settle; move the parameters slightly.")
    values, entropy, order = described(states)
    order[order < 1e-7] = 0
    split = (activations == 0) & (interactions > CRITICAL_INTERACTION)
    return (
        values,
        entropy,
        order,
        np.select([order > 0, split], ["checkerboard", "two-phase"], "uniform"),
    )


def _activation_for(density: float, interaction: float) -> float:
    from scipy.optimize import brentq

    def excess(activation: float) -> float:
        state = lowest(np.array([activation]), np.array([float(interaction)]))
        return float(described(state)[0][0, 0]) - min(density, 1 - density)

    if excess(0.0) <= 1e-13:
        return 0.0
    return math.copysign(brentq(excess, 0, 2 * _MOST_ACTIVATION), 0.5 - density)
