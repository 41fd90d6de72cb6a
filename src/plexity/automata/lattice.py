"""The cells of an automaton: a ring or a torus, with its neighbours and its symmetries."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from plexity.automata.rules import Rule
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats, Integers

# A ring's length, or a torus's rows and columns, as numbers or as text such as "4x4".
Cells = int | str | Sequence[int]


@dataclass(frozen=True)
class Lattice:
    """Cells are numbered along a ring, and row by row on a torus."""

    shape: tuple[int, ...]

    @classmethod
    def of(cls, cells: Cells, rule: Rule) -> "Lattice":
        sides: Sequence[object] = cells if isinstance(cells, Sequence) else [cells]
        if isinstance(cells, str):
            parts = re.split(r"[xX*\N{MULTIPLICATION SIGN}]", cells)
            sides = [int(part) if re.fullmatch(r" *[0-9]{1,18} *", part) else 0 for part in parts]
        whole = [int(side) for side in sides if isinstance(side, Integral) and int(side) >= 2]
        if not len(whole) == len(sides) == len(rule.offsets[0]):
            ring = len(rule.offsets[0]) == 1
            where, example = ("ring of", 12) if ring else ("torus with sides of", "4x4")
            raise InputError(
                f"Rule {rule.name} runs on a {where} 2 cells or more, as in "
                f"{option('cells', example)}, not {cells!r}."
            )
        return cls(tuple(whole))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_ring(self) -> bool:
        return len(self.shape) == 1

    @property
    def name(self) -> str:
        return "x".join(map(str, self.shape))

    def neighbours(self, offsets: Sequence[Sequence[int]]) -> Integers:
        """For each cell, the cell at each offset from it."""
        places = np.indices(self.shape).reshape(len(self.shape), -1, 1)
        moved = places + np.array(offsets).T[:, None]
        return np.asarray(np.ravel_multi_index(tuple(moved), self.shape, mode="wrap"))

    def edges(self) -> list[tuple[int, int]]:
        beside = self.neighbours(np.eye(len(self.shape), dtype=int).tolist())
        return [(cell, other) for cell, others in enumerate(beside.tolist()) for other in others]

    def symmetries(self, table: Floats) -> Integers | None:
        """The translations, turns and reflections that keep a table, if all translations do."""

        def keeps(permutation: Integers) -> bool:
            return np.allclose(table, table.transpose(permutation), rtol=1e-12, atol=0)

        if not all(map(keeps, self.neighbours(np.eye(len(self.shape), dtype=int).tolist()).T)):
            return None
        shifts = self.neighbours(list(np.ndindex(self.shape))).T
        grids = [np.arange(self.size).reshape(self.shape)]
        for axis in range(len(self.shape)):
            grids += [np.flip(grid, axis) for grid in grids]
        grids += [grid.T for grid in grids if self.shape == self.shape[::-1] and not self.is_ring]
        turns = [grid.ravel() for grid in grids if keeps(grid.ravel())]
        return np.unique(np.concatenate([turn[shifts] for turn in turns]), axis=0)
