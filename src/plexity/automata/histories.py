"""One run of an automaton, for a picture of it in space and time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plexity.automata.lattice import Cells, Lattice
from plexity.automata.rules import Rule
from plexity.automata.starts import Bias, block, chances
from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import kernel
from plexity.core.results import Seed, generator, plain_fields
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STATES = 10**8
_SHOWN = 60


@dataclass(frozen=True, repr=False, eq=False)
class History(Result):
    """The state of each cell at each time from 0, with time on the first axis."""

    rule: Rule
    states: NDArray[np.uint8]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.history/1", **plain_fields(self)}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.automata.plot import plot_history

        return plot_history(self, ax)

    def report(self) -> Report:
        ring, steps = self.states.ndim == 2, len(self.states) - 1
        picture = self.states if ring else self.states[-1]
        heading = f"Rule {self.rule.name}, " + (f"times 0 to {steps}" if ring else f"time {steps}")
        if max(picture.shape) > _SHOWN:
            return [f"{heading}: only a plot can show so many cells."]
        marks = np.array(list(".#" if self.rule.states == 2 else ".123456789"))
        return [f"{heading}:", *map("".join, marks[picture])]


def history(
    rule: Rule | int | str,
    *,
    cells: Cells,
    steps: int,
    pattern: str | None = None,
    bias: Bias = None,
    rng: Seed = None,
) -> History:
    """One run, from random cells or from a `pattern` such as "1" in the middle of dead ones."""
    rule, draws = Rule.of(rule), generator(rng)
    lattice = Lattice.of(cells, rule)
    check_whole("The number of steps", steps, 0)
    if lattice.size * max(steps + 1, 8 * len(rule.offsets)) > _MOST_STATES or steps > 10**6:
        raise InputError(f"A picture can hold {_MOST_STATES:,} states; use fewer cells or steps.")
    if pattern is not None and bias is not None:
        raise InputError("A pattern leaves nothing to chance; drop either it or the bias.")
    states = np.zeros((steps + 1, *lattice.shape), dtype=np.uint8)
    if pattern is None:
        states[0] = draws.choice(rule.states, lattice.shape, p=chances(bias, rule.states))
    else:
        seed = block(pattern, lattice, rule.states)
        corner = (np.array(lattice.shape) - seed.shape) // 2
        states[0][tuple(map(slice, corner, corner + seed.shape))] = seed
    flat, neighbours = states.reshape(steps + 1, -1), lattice.neighbours(rule.offsets)
    around, words = (
        np.ascontiguousarray(neighbours.T, np.uint32),
        np.empty(flat.shape[1], np.uint32),
    )
    for old, new in pairwise(flat):
        _step(old, around, np.uint32(rule.states), rule.table, words, new)
        if rule.noise:
            shifts = draws.integers(1, rule.states, new.size) * (
                draws.random(new.size) < rule.noise
            )
            new[:] = (new + shifts) % rule.states
    return History(rule, states)


@kernel
def _step(
    old: NDArray[np.uint8],
    around: NDArray[np.uint32],
    states: np.uint32,
    table: NDArray[np.uint8],
    words: NDArray[np.uint32],
    new: NDArray[np.uint8],
) -> None:
    words[:] = 0
    for places in around:
        for cell in range(len(old)):
            words[cell] = words[cell] * states + old[places[cell]]
    for cell in range(len(old)):
        new[cell] = table[words[cell]]
