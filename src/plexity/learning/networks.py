"""The perceptron, and layered networks."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Flags, Integers, kernel
from plexity.learning.architecture import Settings, Weighted
from plexity.learning.rules import Tables, all_inputs, packed, words

_LANES = 192


@dataclass(frozen=True)
class Perceptron(Weighted):
    @property
    def size(self) -> int:
        return self.inputs + self.bias

    @property
    def work(self) -> float:
        return 3 * self.size + (1 << self.inputs) / 16

    def tables(self, settings: Settings) -> Tables:
        halves = np.zeros((len(settings), 2 * words(self.inputs)), np.uint32)
        weights = np.ascontiguousarray(settings.T)
        _perceive(weights, self.inputs, np.float32(self.low), self.tie(), halves)
        return halves.view(np.uint64)

    def _arranged(self, numbers: Settings) -> Settings:
        weights = numbers.reshape(self.size, -1)
        if self.coding == "spins" and not self.bias:
            # A rounded tie would give an impossible rule. These sums are exact, and odd.
            weights = 2 * np.rint(weights * 2**16)
            weights[0] += 1
        return weights.T


@dataclass(frozen=True, kw_only=True)
class Network(Weighted):
    """Parameters run by layer, and then by the unit that they feed. Gaussian weights are divided by
    the root of their layer's fan-in; biases are not."""

    hidden: Sequence[int] = (4,)
    activation: Literal["relu", "sign"] = "relu"
    """A sign unit gives what an input does: -1 or +1, or 0 or 1."""

    def check(self) -> None:
        super().check()
        object.__setattr__(self, "hidden", tuple(np.ravel(self.hidden).tolist()))
        for width in self.hidden:
            check_whole("A layer's width", width, 1)
        if self.activation not in ("relu", "sign"):
            raise InputError(f"The activation must be 'relu' or 'sign', not {self.activation!r}.")

    @property
    def size(self) -> int:
        return sum((fan + self.bias) * width for fan, width in itertools.pairwise(self._widths))

    @property
    def work(self) -> float:
        return self.size * (3 + (1 << self.inputs) / 50)

    def tables(self, settings: Settings) -> Tables:
        inputs = np.where(all_inputs(self.inputs).T, 1, self.low).astype(np.float32, order="C")
        fans, relu = np.array(self._widths[:-1]), self.activation == "relu"
        first, *scales = np.append(fans**-0.5 if self.gaussian else fans**0, 1).astype(np.float32)
        inputs = np.vstack([inputs * first, np.ones_like(inputs[0])])
        ties = np.array([self.tie(1 + relu * layer) for layer in range(len(fans))])
        outputs = np.empty((len(settings), 1 << self.inputs), np.bool_)
        low = np.float32(np.nan if relu else self.low)
        _feed(
            settings,
            inputs,
            np.array(self._widths),
            np.array(scales),
            ties,
            self.bias,
            low,
            outputs,
        )
        return packed(outputs)

    @property
    def _widths(self) -> tuple[int, ...]:
        return (self.inputs, *self.hidden, 1)


@kernel
def _perceive(
    weights: Settings, inputs: int, low: np.float32, tie: np.float32, halves: NDArray[np.uint32]
) -> None:
    """Settings run side by side. An input's sum is that of its first five bits plus that of the
    rest, and each of those is an earlier sum plus one weight."""
    near = min(inputs, 5)
    rises = np.zeros((inputs + 1, _LANES), np.float32)
    firsts = np.full((32, _LANES), -np.inf, np.float32)
    firsts[0] = 0
    rests = np.zeros((1 << inputs - near, _LANES), np.float32)
    signs = np.empty(_LANES, np.uint32)
    for start in range(0, len(halves), _LANES):
        lanes = min(_LANES, len(halves) - start)
        rests[0] = -tie
        for which in range(len(weights)):
            own, off = (
                weights[which, start : start + lanes],
                low if which < inputs else np.float32(1),
            )
            for lane in range(lanes):
                rests[0, lane] += own[lane] * off
                rises[which, lane] = own[lane] * (np.float32(1) - off)
        for which in range(inputs):
            sums, known = (firsts, 1 << which) if which < near else (rests, 1 << which - near)
            for row in range(known):
                for lane in range(_LANES):
                    sums[known + row, lane] = sums[row, lane] + rises[which, lane]
        for half in range(len(rests)):
            for lane in range(_LANES):
                word, rest = np.uint32(0), -rests[half, lane]
                for bit in range(32):
                    word |= np.uint32(1 << bit if firsts[bit, lane] > rest else 0)
                signs[lane] = word
            for lane in range(lanes):
                halves[start + lane, half] = signs[lane]


@kernel
def _feed(
    settings: Settings,
    inputs: Settings,
    widths: Integers,
    scales: Settings,
    ties: Settings,
    bias: bool,
    low: np.float32,
    outputs: Flags,
) -> None:
    """Where a unit's sum is not above 0 it gives `low`; if that is NaN, it is a rectifier. Each
    layer is scaled for the next, and ends in a row of ones."""
    units = np.empty((2, widths.max() + 1, inputs.shape[1]), np.float32)
    zero, one, relu = np.float32(0), np.float32(1), np.isnan(low)
    for row in range(len(settings)):
        setting, below, place = settings[row], inputs, 0
        for layer in range(len(scales)):
            fan, width, above, tie = widths[layer], widths[layer + 1], units[layer & 1], ties[layer]
            weights = setting[place : place + width * (fan + bias)].reshape(width, fan + bias)
            place += weights.size
            np.dot(weights, below[: fan + bias], above[:width])
            for unit in range(width):
                for at in range(above.shape[1]):
                    on, off = (above[unit, at], zero) if relu else (one, low)
                    above[unit, at] = (
                        on * scales[layer] if above[unit, at] > tie else off * scales[layer]
                    )
            above[width] = one
            below = above
        for at in range(inputs.shape[1]):
            outputs[row, at] = below[0, at] > 0
