"""The reference architecture: a small computer, whose parameters are the bits of its program."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plexity.core.errors import check_whole
from plexity.core.kernels import Flags, kernel
from plexity.learning.architecture import Architecture, Settings
from plexity.learning.rules import Tables, packed

_ADD, _RIGHT, _FLIP, _AND, _LEFT, _OR, _CARRY, _AGAIN = range(8)


@dataclass(frozen=True, kw_only=True)
class Program(Architecture):
    """The inputs lie on a ring, with a head on the first. The output is 1 if the program halts.

    Three bits, the lowest first, make an instruction. In order: move right, and add the cell left
    behind (modulo 2); move right; flip the cell; move right and multiply; move left; move right
    and take the greater; add the product of the two cells to the left; on a 1, go back to just
    after the test before, or to the start. At its end a program halts on a 1, and waits on a 0.
    """

    bits: int = 18
    steps: int = 256
    """After so many instructions it counts as never halting."""

    def check(self) -> None:
        check_whole("The number of bits", self.bits or 0, 1)
        check_whole("The number of steps", self.steps or 0, 1)

    @property
    def size(self) -> int:
        return self.bits

    @property
    def work(self) -> float:
        return 5 * self.bits + (1 << self.inputs) * (self.bits + self.steps / 8)

    def choices(self) -> Sequence[int]:
        return [2] * self.bits

    def tables(self, settings: Settings) -> Tables:
        outputs = np.empty((len(settings), 1 << self.inputs), np.bool_)
        _execute(settings, self.inputs, self.steps, outputs)
        return packed(outputs)


@kernel
def _execute(settings: Settings, inputs: int, steps: int, outputs: Flags) -> None:
    """The ring turns, so that the head is always on its lowest bit."""
    code, top = np.empty(-(-settings.shape[1] // 3), np.int64), inputs - 1
    for row, setting in enumerate(settings):
        code[:] = 0
        for at, bit in enumerate(setting):
            code[at // 3] |= int(bit) << at % 3
        for given in range(outputs.shape[1]):
            ring, place, mark, left, tested = given, 0, 0, steps, -1
            while place < len(code) and left:
                instruction, place, left, cell = code[place], place + 1, left - 1, ring & 1
                if instruction == _FLIP:
                    ring ^= 1
                elif instruction == _LEFT:
                    ring = ring << 1 & (1 << inputs) - 1 | ring >> top
                elif instruction == _CARRY:
                    ring ^= ring >> top & ring >> (top - 1) % inputs & 1
                elif instruction != _AGAIN:
                    ring = ring >> 1 | cell << top
                    ring ^= cell & (instruction == _ADD)
                    ring |= cell & (instruction == _OR)
                    ring &= ~((1 - cell) & (instruction == _AND))
                elif cell:
                    # A pass that changes nothing will repeat for ever.
                    place, left, tested = mark, left * (ring != tested), ring
                else:
                    mark, tested = place, -1
            outputs[row, given] = place == len(code) and ring & 1
