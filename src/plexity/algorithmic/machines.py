"""Small Turing machines: the families that are enumerated, and single ones that can be run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import ConvergenceError, InputError, check_whole

Cells = NDArray[np.uint8]

MOVES = {"R": (0, 1), "L": (0, -1), "D": (1, 0), "U": (-1, 0)}
MOST_STEPS = 500
MOST_SIDE = 6
# By the dimensions of the tape.
MOST_SYMBOLS = {1: 6, 2: 2}
UNSET = 0xFF


@dataclass(frozen=True)
class Family:
    """Every machine with so many states and symbols, on a line or in the plane.

    A machine fits three 64-bit words, a byte for each instruction, and its tape fits one.
    """

    states: int
    symbols: int = 2
    dimensions: int = 1

    def __post_init__(self) -> None:
        check_whole("states", self.states, 1)
        check_whole("symbols", self.symbols, 2)
        if self.symbols > MOST_SYMBOLS.get(self.dimensions, 0):
            raise InputError("Machines have up to 6 symbols on a line, or 2 in the plane.")
        if self.states > (most := 7 if self.symbols < 4 else 4):
            raise InputError(f"Machines of {self.symbols} symbols have at most {most} states.")

    @property
    def name(self) -> str:
        return f"{self.dimensions}d-{self.symbols}-symbols-{self.states}-states"

    @property
    def entries(self) -> int:
        return self.states * self.symbols

    @property
    def instructions(self) -> int:
        """That an entry can hold: write, move and change state, or write and halt."""
        return self.symbols * (2 * self.dimensions * self.states + 1)

    @property
    def cell_bits(self) -> int:
        return 1 if self.symbols == 2 else 2 if self.symbols <= 4 else 4

    @property
    def most_cells(self) -> int:
        """A run that visits more, or leaves a square of this area, counts as never halting."""
        return 64 // self.cell_bits - 1 if self.dimensions == 1 else MOST_SIDE**2

    @property
    def symbol_shift(self) -> int:
        """An entry begins at bit `symbol << symbol_shift | state << 3` of the table."""
        return 6 if self.symbols < 4 else 5


class Instruction(NamedTuple):
    """To halt, `move` is empty."""

    write: int
    move: str = ""
    state: int = 0


class Run(NamedTuple):
    output: Cells
    """The cells visited or, in the plane, the rectangle around them."""
    steps: int


@dataclass(frozen=True, repr=False)
class Machine:
    """Instructions by state and symbol read. It starts in state 0, which is written A."""

    instructions: dict[tuple[int, int], Instruction]
    blank: int = 0
    dimensions: int = 1

    @classmethod
    def unpacked(cls, family: Family, words: Sequence[int], last: int) -> "Machine":
        """The machine of three words, which writes `last` and halts at its first unset entry."""
        table = sum((int(word) % 2**64) << 64 * at for at, word in enumerate(words))
        found = {}
        for state, symbol in np.ndindex(family.states, family.symbols):
            if (byte := table >> (symbol << family.symbol_shift | state << 3) & 0xFF) != UNSET:
                move = list(MOVES)[byte >> 6]
                found[state, symbol] = Instruction(byte & 7 ^ symbol, move, byte >> 3 & 7)
        entry = cls(found, 0, family.dimensions)._walk(MOST_STEPS)[1]
        return cls(found | {entry: Instruction(last)}, 0, family.dimensions)

    def run(self, most_steps: int = MOST_STEPS) -> Run:
        tape, _, steps = self._walk(most_steps)
        places = np.array(list(tape))
        places -= places.min(axis=0)
        output = np.full(places.max(axis=0) + 1, self.blank, dtype=np.uint8)
        output[tuple(places.T)] = list(tape.values())
        return Run(output[0] if self.dimensions == 1 else output, steps)

    def renamed(self, symbols: Sequence[int], moves: str) -> "Machine":
        """The machine in which symbol i is `symbols[i]`, and R, L, D and U are `moves`."""
        turned = dict(zip(MOVES, moves, strict=True))
        found = {
            (state, symbols[read]): Instruction(symbols[write], turned.get(move, ""), then)
            for (state, read), (write, move, then) in self.instructions.items()
        }
        return Machine(found, symbols[self.blank], self.dimensions)

    def __repr__(self) -> str:
        listed = (
            f"{chr(65 + state)}{read}:{write}{move + chr(65 + then) if move else '.'}"
            for (state, read), (write, move, then) in sorted(self.instructions.items())
        )
        return f"{' '.join(listed)} on blank {self.blank}"

    def _walk(self, most_steps: int) -> tuple[dict[tuple[int, int], int], tuple[int, int], int]:
        tape: dict[tuple[int, int], int] = defaultdict(lambda: self.blank)
        head, state = (0, 0), 0
        for step in range(1, most_steps + 1):
            entry = state, tape[head]
            tape[head], move, state = self.instructions.get(entry, Instruction(tape[head]))
            if not move:
                return tape, entry, step
            head = head[0] + MOVES[move][0], head[1] + MOVES[move][1]
        raise ConvergenceError(f"The machine has not halted in {most_steps:,} steps.")
