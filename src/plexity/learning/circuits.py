"""Random Boolean circuits, as Carnevali and Patarnello trained them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plexity.core.errors import InputError, check_whole, listing
from plexity.core.kernels import Integers, kernel
from plexity.learning.architecture import Architecture, Settings
from plexity.learning.rules import Tables, all_inputs, packed, words

# Each gate's own truth table.
_GATES = {"and": 0b1000, "or": 0b1110, "xor": 0b0110, "nand": 0b0111, "nor": 0b0001, "xnor": 0b1001}


@dataclass(frozen=True, kw_only=True)
class Circuit(Architecture):
    """A gate has three parameters: its operation, and two wires among the inputs and the gates
    before it. The last gate is the output."""

    gates: int = 4
    operations: Sequence[str] = ("and", "or", "nand", "xor")

    def check(self) -> None:
        check_whole("The number of gates", self.gates or 0, 1)
        object.__setattr__(self, "operations", tuple(own.lower() for own in self.operations))
        if not self.operations or set(self.operations) - _GATES.keys():
            raise InputError(f"The operations must be a list out of {listing(list(_GATES))}.")

    @property
    def size(self) -> int:
        return 3 * self.gates

    @property
    def work(self) -> float:
        return self.gates * (30 + 2 * words(self.inputs))

    def choices(self) -> Sequence[int]:
        wires = range(self.inputs, self.inputs + self.gates)
        return [count for own in wires for count in (len(self.operations), own, own)]

    def tables(self, settings: Settings) -> Tables:
        wires = np.zeros((self.inputs + self.gates, words(self.inputs)), np.int64)
        wires[: self.inputs] = packed(all_inputs(self.inputs).T > 0).view(np.int64)
        gates = np.array([_GATES[own] for own in self.operations])
        tables = _switch(settings, gates, wires, self.inputs).view(np.uint64)
        return tables & packed(np.ones((1, 1 << self.inputs), np.bool_))


@kernel
def _switch(settings: Settings, gates: Integers, wires: Integers, inputs: int) -> Integers:
    tables = np.empty((len(settings), wires.shape[1]), np.int64)
    for row, setting in enumerate(settings):
        for at in range(len(wires) - inputs):
            gate, left, right = (
                gates[int(setting[3 * at])],
                int(setting[3 * at + 1]),
                int(setting[3 * at + 2]),
            )
            for word in range(wires.shape[1]):
                a, b = wires[left, word], wires[right, word]
                tables[row, word] = wires[inputs + at, word] = (
                    -(gate & 1) & ~(a | b) | -(gate >> 1 & 1) & (a ^ b) | -(gate >> 3) & a & b
                )
    return tables
