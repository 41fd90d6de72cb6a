"""An architecture: parameters, each from a list or a Gaussian, and the rule that they give."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, option
from plexity.learning.rules import Tables, check_inputs, spelled, table_of

Settings = NDArray[np.float32]
Weights = Sequence[float] | Literal["gaussian"]
Coding = Literal["spins", "binary"]

_MOST_PARAMETERS, _MOST_WORK = 100_000, 1e9


def gaussians(rng: np.random.Generator, count: int) -> Settings:
    """By Box and Muller's method. On numpy's vector functions it beats numpy's own threefold."""
    raw = rng.bit_generator.random_raw(-(-count // 2)).view(np.int32).reshape(2, -1)
    radii, angles = both = (raw | 1).astype(np.float32)
    np.abs(radii, out=radii)
    radii *= np.float32(2**-31)
    angles *= np.float32(np.pi * 2**-31)
    np.log(radii, out=radii)
    radii *= np.float32(-2)
    lengths = np.sqrt(radii)
    np.cos(angles, out=radii)
    np.sin(angles, out=angles)
    both *= lengths
    return both.ravel()[:count]


@dataclass(frozen=True)
class Architecture(ABC):
    inputs: int

    def __post_init__(self) -> None:
        check_inputs(self.inputs)
        self.check()
        if self.size > _MOST_PARAMETERS or self.work > _MOST_WORK:
            raise InputError("That architecture is too large to sample; make it smaller or faster.")

    @abstractmethod
    def check(self) -> None: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of parameters."""

    @property
    @abstractmethod
    def work(self) -> float:
        """Roughly, the nanoseconds that one setting takes."""

    @abstractmethod
    def choices(self) -> Sequence[int] | None:
        """How many values each parameter has; None if they are Gaussian."""

    @abstractmethod
    def tables(self, settings: Settings) -> Tables:
        """The rule of each row of parameters."""

    def values(self, picks: NDArray[np.integer]) -> Settings:
        return picks.astype(np.float32)

    @property
    def settings(self) -> float:
        choices = self.choices()
        return math.inf if choices is None else math.prod(choices)

    def listed(self, start: int, count: int) -> Tables:
        """The rules of some settings, out of all in a fixed order."""
        choices = np.array(self.choices())
        numbers = np.arange(start, start + count)[:, None]
        return self.tables(self.values(numbers // (choices.cumprod() // choices) % choices))

    def drawn(self, rng: np.random.Generator, count: int) -> Tables:
        if (choices := self.choices()) is None:
            return self.tables(self._arranged(gaussians(rng, count * self.size)))
        tops = choices[0] if len(set(choices)) == 1 else choices
        return self.tables(
            self.values(rng.integers(tops, size=(count, self.size), dtype=np.uint16))
        )

    def rule(self, setting: Sequence[float]) -> str:
        """The truth table that one setting of the parameters gives."""
        return spelled(self._table(setting), self.inputs)[0]

    def errors(self, setting: Sequence[float], rule: Any) -> int:
        """The inputs on which a setting and a rule differ."""
        return int(np.bitwise_count(self._table(setting) ^ table_of(rule, self.inputs)).sum())

    def _arranged(self, numbers: Settings) -> Settings:
        return numbers.reshape(-1, self.size)

    def _table(self, setting: Sequence[float]) -> Tables:
        row = np.array(setting, np.float32, ndmin=2)
        if row.shape != (1, self.size) or not np.isfinite(row).all():
            raise InputError(f"A setting is a list of {self.size} numbers; give one for each.")
        if (
            not isinstance(self, Weighted)
            and ((row % 1 != 0) | (row < 0) | (row >= np.array(self.choices()))).any()
        ):
            raise InputError("A parameter is not among its choices; number them from 0.")
        return self.tables(row)


@dataclass(frozen=True, kw_only=True)
class Weighted(Architecture):
    """Units that fire where a weighted sum is above 0. A bias is one more weight, the last."""

    weights: Weights = (-1, 1)
    """The values that each weight takes with equal chance, or "gaussian"."""
    bias: bool = False
    coding: Coding = "spins"
    """Whether inputs are -1 and +1, or 0 and 1."""

    def check(self) -> None:
        if self.coding not in ("spins", "binary"):
            raise InputError(f"The coding must be 'spins' or 'binary', not {self.coding!r}.")
        if self.gaussian:
            return
        try:
            sizes = np.abs(values := np.array(self.weights, np.float64))
        except (TypeError, ValueError):
            sizes = values = np.zeros(0)
        if (
            sizes.ndim != 1
            or not 0 < sizes.size <= 1000
            or not (sizes.any() and sizes.max() <= 1000 * sizes[sizes > 0].min() <= 1e9)
        ):
            raise InputError(
                f"The weights must be {option('weights', 'gaussian')} or a short list such as "
                "-1,0,1, within a thousandfold of each other in size."
            )
        object.__setattr__(
            self, "weights", tuple(int(own) if own % 1 == 0 else own for own in values.tolist())
        )

    @property
    def gaussian(self) -> bool:
        return isinstance(self.weights, str) and self.weights == "gaussian"

    @property
    def low(self) -> float:
        """An input that is off."""
        return -1.0 if self.coding == "spins" else 0.0

    def tie(self, layers: int = 1) -> np.float32:
        """A sum up to this is a tie that was rounded, as of 0.1 + 0.2 - 0.3."""
        if self.gaussian:
            return np.float32(0)
        sizes = np.abs(np.array(self.weights, np.float64))
        return np.float32(1e-5 * sizes.max() ** layers * (sizes % 1).any())

    def choices(self) -> Sequence[int] | None:
        return None if self.gaussian else [len(self.weights)] * self.size

    def values(self, picks: NDArray[np.integer]) -> Settings:
        return np.array(self.weights, np.float32).take(picks)
