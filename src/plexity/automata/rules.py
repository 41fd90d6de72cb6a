"""The rule of an automaton: its table, Langton's lambda, and the classes of elementary rules."""

import re
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property
from itertools import product
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole, option

_MOST_STATES, _LARGEST_TABLE = 10, 1 << 20
_BIRTH_AND_SURVIVAL = re.compile(r"b([0-8]*)/?s([0-8]*)")

# Wolfram's classes, under the least rule of each equivalence class. The rest are of class 2.
_WOLFRAM = {
    1: (0, 8, 32, 40, 128, 136, 160, 168),
    3: (18, 22, 30, 45, 60, 90, 105, 122, 126, 146, 150),
    4: (41, 54, 106, 110),
}


@dataclass(frozen=True)
class Rule:
    """Wolfram's number of a rule on a ring, or births and survivals on a torus, as in "B3/S23".

    A `totalistic` number gives the new state for each sum of the neighbourhood. With `noise`,
    each cell after each step takes another state with that probability.
    """

    name: int | str
    _: KW_ONLY
    states: int = 2
    radius: int = 1
    totalistic: bool = False
    noise: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _standard(self.name))
        check_whole("The number of states", self.states, 2)
        check_whole("The radius", self.radius, 1)
        if not (isinstance(self.noise, Real) and 0 <= self.noise < 1):
            raise InputError(f"The noise must be at least 0 and below 1, not {self.noise}.")
        if isinstance(self.name, str):
            if (self.states, self.radius, self.totalistic) != (2, 1, False):
                raise InputError(
                    f"{self.name} has two states and eight neighbours; drop the states, radius "
                    "and totalistic options."
                )
        elif self.states > _MOST_STATES or self.states ** min(self._size, 21) > _LARGEST_TABLE:
            raise InputError(
                f"A rule may have {_MOST_STATES} states and {_LARGEST_TABLE:,} neighbourhoods at "
                "most; use fewer states or a smaller radius."
            )
        elif not 0 <= self.name < (count := self.states**self._entries):
            last = count - 1 if count < 10**15 else f"{self.states}^{self._entries} - 1"
            raise InputError(
                f"With {self.states} states and radius {self.radius}, rules run from 0 to {last}; "
                f"give one of those, or say {option('states', 3)} or {option('radius', 2)}."
            )

    @classmethod
    def of(cls, rule: "Rule | int | str") -> "Rule":
        return rule if isinstance(rule, Rule) else cls(rule)

    @property
    def offsets(self) -> list[tuple[int, ...]]:
        """Where a cell's neighbours lie, in the order in which `table` reads them."""
        reach = range(-self.radius, self.radius + 1)
        return list(product(reach, repeat=2 if isinstance(self.name, str) else 1))

    @cached_property
    def table(self) -> NDArray[np.uint8]:
        """The new state, for the states of the neighbourhood read as one number."""
        seen = np.indices((self.states,) * len(self.offsets), dtype=np.uint8)
        seen = seen.reshape(len(self.offsets), -1)
        if isinstance(self.name, str):
            born, survives = (list(map(int, part[1:])) for part in self.name.split("/"))
            around = seen.sum(axis=0) - seen[4]
            return np.where(seen[4], np.isin(around, survives), np.isin(around, born)).astype("u1")
        digits, rest = np.zeros(self._entries, dtype=np.uint8), self.name
        for entry in range(min(self._entries, rest.bit_length())):
            rest, digits[entry] = divmod(rest, self.states)
        return digits[seen.sum(axis=0)] if self.totalistic else digits

    @property
    def langton(self) -> float:
        """The share of neighbourhoods that do not give state 0 (Langton, 1990)."""
        return int(np.count_nonzero(self.table)) / self.table.size

    @property
    def equivalents(self) -> tuple[int, ...]:
        """The elementary rules that mirroring, or swapping 0 and 1, makes of an elementary one."""
        if isinstance(self.name, str) or self.table.size != 8:
            return ()
        cube = self.table.reshape(2, 2, 2)
        tables = [table for side in (cube, cube.T) for table in (side, 1 - np.flip(side))]
        return tuple(sorted({int(table.ravel() @ 2 ** np.arange(8)) for table in tables}))

    @property
    def wolfram_class(self) -> int | None:
        """1 (dies out), 2 (periodic), 3 (chaotic) or 4 (complex), if the rule is elementary."""
        if self.noise or not (same := self.equivalents):
            return None
        return next((number for number, rules in _WOLFRAM.items() if same[0] in rules), 2)

    @property
    def _size(self) -> int:
        return 2 * self.radius + 1

    @property
    def _entries(self) -> int:
        return self._size * (self.states - 1) + 1 if self.totalistic else self.states**self._size


@cache
def equivalence_classes() -> tuple[tuple[int, ...], ...]:
    """The 88 classes of elementary rules, each with its least rule first."""
    return tuple(sorted({Rule(number).equivalents for number in range(256)}))


def _standard(name: object) -> int | str:
    if isinstance(name, Integral):
        return int(name)
    text = re.sub(r"\s|^(rule|r(?=\d))", "", str(name).strip().lower())
    if re.fullmatch(r"-?[0-9]{1,4000}", text):
        return int(text)
    if match := _BIRTH_AND_SURVIVAL.fullmatch("b3/s23" if text == "life" else text):
        return "B{}/S{}".format(*("".join(sorted(set(counts))) for counts in match.groups()))
    raise InputError(
        f"A rule is a number such as 110, 'life', or births and survivals such as 'B36/S23', not "
        f"{name!r}."
    )
