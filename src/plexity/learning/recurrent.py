"""An asymmetric recurrent network, run until its states repeat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Flags, kernel
from plexity.learning.architecture import Settings, Weighted
from plexity.learning.rules import Tables, packed

_MOST_UNITS = 20


@dataclass(frozen=True, kw_only=True)
class Recurrent(Weighted):
    """Each unit has a weight from every input, which is held fixed, and then from every unit. Units
    start off, and change together. The output is 1 if the first is on for most of the cycle."""

    units: int = 3
    steps: int | None = None
    """If given, the first unit is read after so many steps instead."""

    def check(self) -> None:
        super().check()
        check_whole("The number of units", self.units or 0, 1)
        check_whole("The number of steps", self.steps, 1)
        if self.units > _MOST_UNITS:
            raise InputError(f"A recurrent network has at most {_MOST_UNITS} units; use fewer.")

    @property
    def size(self) -> int:
        return self.units * (self.inputs + self.units + self.bias)

    @property
    def work(self) -> float:
        return (1 << self.inputs) * (self.steps or 2 + 1.3**self.units) * (10 + self.size)

    def tables(self, settings: Settings) -> Tables:
        outputs = np.empty((len(settings), 1 << self.inputs), np.bool_)
        weights = settings.reshape(len(settings), self.units, -1)
        _settle(weights, self.inputs, np.float32(self.low), self.tie(), self.steps or 0, outputs)
        return packed(outputs)


@kernel
def _next(weights: Settings, row: int, cells: int, low: np.float32, tie: np.float32) -> int:
    """The units' next state. `cells` has a bit for each input, each unit, and the bias."""
    state = 0
    for unit in range(weights.shape[1]):
        total = np.float32(0)
        for at in range(weights.shape[2]):
            total += weights[row, unit, at] * (np.float32(1) if cells >> at & 1 else low)
        state |= int(total > tie) << unit
    return state


@kernel
def _settle(
    weights: Settings, inputs: int, low: np.float32, tie: np.float32, steps: int, outputs: Flags
) -> None:
    units = weights.shape[1]
    # When each state was last met, and for how long the first unit had been on by then.
    met: NDArray[np.int64] = np.zeros((1 << units, 2), np.int64)
    clock = on = 0
    for row in range(len(weights)):
        for given in range(outputs.shape[1]):
            state, start = 0, clock
            while clock - start < steps if steps else met[state, 0] <= start:
                clock += 1
                met[state, 0], met[state, 1] = clock, on
                on += state & 1
                state = _next(weights, row, given | (state | 1 << units) << inputs, low, tie)
            mostly = 2 * (on - met[state, 1]) > clock + 1 - met[state, 0]
            outputs[row, given] = state & 1 if steps else mostly
