"""Every configuration of an automaton at once, each with its probability."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypedDict

import numpy as np

from plexity.automata import noise, starts
from plexity.automata.capacity import check_room
from plexity.automata.configurations import Configurations
from plexity.automata.lattice import Cells, Lattice
from plexity.automata.orbits import Cycles
from plexity.automata.rules import Rule
from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats
from plexity.maxent.distribution import Distribution


class Start(TypedDict, total=False):
    """The distribution at time 0. By default, every configuration is equally likely."""

    bias: starts.Bias
    """Cells are independent, and alive with this probability; or one for each state."""
    start: Any
    """A `Distribution` or array with one axis for each cell; or a table of configurations, one
    column for each cell, with an optional last column of weights."""
    forbid: Sequence[str]
    """Patterns that appear nowhere, such as "0110" or, on a torus, "11/10"."""


class Ensemble:
    """The exact distribution of an automaton at any time.

    `transient` and `period` are the least T and P for which the distributions at T and T + P are
    equal. With noise it only nears its limit: the transient is None and the period 1.
    """

    def __init__(
        self,
        rule: Rule | int | str,
        *,
        cells: Cells,
        bias: starts.Bias = None,
        start: Any = None,
        forbid: Sequence[str] = (),
    ) -> None:
        self.rule = rule = Rule.of(rule)
        self.lattice = lattice = Lattice.of(cells, rule)
        if bias is not None and start is not None:
            raise InputError("A start of your own has its own bias; give only one of the two.")
        check_room(lattice, rule, whole=start is not None)
        shares = starts.chances(bias, rule.states)
        self.origin = describe_start(rule, lattice, bias, forbid, own=start is not None)
        self.space = space = Configurations(lattice, rule.states, lattice.is_ring)
        if start is None:
            masses = starts.independent(space, shares)
        else:
            table = starts.given_table(start, space.shape)
            if lattice.symmetries(table) is None:
                self.space = space = Configurations(lattice, rule.states, tied=False)
            masses = space.masses(table)
        for pattern in _several(forbid):
            starts.forbid(space, masses, starts.block(pattern, lattice, rule.states))
        if not (total := masses.sum()) > 0:
            raise InputError(
                "The start leaves no configuration possible; forbid less, or weigh some."
            )
        self._start, self._successors = np.divide(masses, total, out=masses), space.successors(rule)
        self._cycles = None if rule.noise else Cycles(self._successors, self._start)
        self.transient = self._cycles.transient if self._cycles else None
        self.period = self._cycles.period if self._cycles else 1

    def distribution(self, time: int | None = None) -> Distribution:
        """The distribution after `time` steps; by default, the first stationary one."""
        check_whole("The time", time, 0)
        check_room(self.lattice, self.rule, whole=True)
        return Distribution(self.space.table(self.masses(time)))

    def masses(self, time: int | None) -> Floats:
        """The same, with one entry for each configuration of `space`."""
        if self._cycles and (time is None or time >= self._cycles.transient):
            return self._cycles.at(self._cycles.transient if time is None else int(time))
        return self._settled if time is None else next(islice(self.course(), time, None))

    def course(self) -> Iterator[Floats]:
        """The masses at times 0, 1, 2, ..."""
        masses = self._start
        while True:
            yield masses
            masses = self._step(masses)

    def _step(self, masses: Floats) -> Floats:
        moved = np.bincount(self._successors, masses, masses.size).astype(np.float64, copy=False)
        if not self.rule.noise:
            return moved
        table = self.space.table(moved)
        noise.blur(table.reshape(-1), self.rule.states, float(self.rule.noise))
        return self.space.masses(table)

    @cached_property
    def _settled(self) -> Floats:
        untouched = (1 - self.rule.noise) ** self.lattice.size
        return noise.settled(self._step, self._successors, untouched)


def describe_start(
    rule: Rule, lattice: Lattice, bias: starts.Bias, forbid: Sequence[str], *, own: bool = False
) -> str:
    """A start in words, the same however it was spelled."""
    shares = starts.chances(bias, rule.states)
    text = "given" if own else "uniform"
    if np.ptp(shares):
        text = "bias " + " ".join(f"{share:.12g}" for share in shares[rule.states == 2 :])
    blocks = (np.atleast_2d(starts.block(text, lattice, rule.states)) for text in _several(forbid))
    patterns = sorted({"/".join("".join(map(str, row)) for row in rows) for rows in blocks})
    return f"{text} without {' or '.join(patterns)}" if patterns else text


def _several(patterns: Sequence[str] | None) -> Sequence[str]:
    return [patterns] if isinstance(patterns, str | int) else patterns or ()
