"""Sampling a wide model, also where it has a second mode that plain chains would never find.

Pairwise models of sparse activity often hide a mode in which most units are active. So the chains
run under a potential that lifts every count of active variables to a floor, and their records are
weighted back. The chance of each count follows from the rates of stepping up and down from it
(de Oliveira et al., 1996), which needs no chain to cross from one mode to the other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, softmax

from plexity.core.kernels import Floats, Integers
from plexity.core.limits import Deadline
from plexity.maxent.wide.bits import Packed, active, column, in_parts, unpack
from plexity.maxent.wide.sweeps import CHAINS, Sweeper
from plexity.maxent.wide.terms import Terms

# The most of the chains' time that goes to the lifted counts, beside 1 for the others.
_LIFTED = 0.25
_BURN_IN, _BATCH = 8, 1 << 19
# Multiplications between looks at the clock.
_STRETCH = 1 << 33


class UnmixedError(Exception):
    """The chains do not sample the model. It holds the places of the slowest variables."""


@dataclass(frozen=True, eq=False)
class Records:
    """The chains' states, one time after another, and the log-probability of each count."""

    rows: Packed
    counts: Integers
    levels: Floats

    @cached_property
    def weights(self) -> Floats:
        tally = np.bincount(self.counts, minlength=len(self.levels))
        shares = softmax(np.where(tally, self.levels, -np.inf))
        return np.asarray((shares / np.maximum(tally, 1))[self.counts])

    @cached_property
    def wall(self) -> Floats:
        """A potential on the count that makes its chances fall all the way from their peak."""
        peak, wall = int(np.argmax(self.levels)), np.zeros_like(self.levels)
        for side in (slice(peak, None), slice(peak, None, -1)):
            rise = self.levels[side] - np.minimum.accumulate(self.levels[side])
            wall[side] = -rise - np.cumsum(rise > 0.5) / 2
        return wall

    def head(self, size: int) -> "Records":
        return Records(self.rows[:size], self.counts[:size], self.levels)

    def by_count(self, values: Floats) -> Floats:
        """The mean at each count, interpolated where no record has that count."""
        tally = np.bincount(self.counts)
        seen = np.flatnonzero(tally)
        means = np.bincount(self.counts, values)[seen] / tally[seen]
        return np.interp(np.arange(len(self.levels)), seen, means)

    def variance(self, terms: Terms, values: Floats) -> float:
        """That of the energy."""
        energies = terms.energies(values, self.rows)
        return float(np.sum(self.weights * (energies - np.sum(self.weights * energies)) ** 2))

    def memories(self) -> Floats:
        """For each variable, the number of a chain's records that are worth one fresh draw.

        The weights settle what the count explains, so only the rest is judged.
        """
        some, memories = self.head(64 * CHAINS), []
        for site in range(len(self.levels) - 1):
            values = column(some.rows, site).astype(np.float64)
            rest = (values - some.by_count(values)[some.counts]) * some.weights
            between = np.sum(rest.reshape(-1, CHAINS).sum(axis=0) ** 2)
            # A few events in one chain are no evidence.
            memories.append(between / (np.sum(rest**2) + 30 / len(rest) ** 2))
        return np.array(memories)


class Chains:
    """Chains that keep their states while the model's `values` change."""

    def __init__(
        self, sweeper: Sweeper, values: Floats, start: Packed, rng: np.random.Generator
    ) -> None:
        self.sweeper, self.terms, self.values, self.rng = sweeper, sweeper.terms, values, rng
        self.states = start[rng.integers(len(start), size=CHAINS)]
        self.levels: Floats | None = None
        self.every = 1
        """The sweeps between records."""

    def record(self, size: int, deadline: Deadline) -> Records:
        if self.levels is None:
            self._explore(deadline)
        self._run(_BURN_IN, deadline)
        return self._run(-(-size // CHAINS), deadline)

    def batches(self, size: int, deadline: Deadline) -> Iterator[Records]:
        """So many records in all, in equal batches that take little memory."""
        count = -(-size // _BATCH)
        return (self.record(size // count, deadline) for _ in range(count))

    def draw(self, size: int, deadline: Deadline) -> Packed:
        """Rows that are as good as independent, if `every` is as long as the chains' memory."""
        rows = np.empty((size, self.states.shape[1]), dtype=np.uint8)
        for part in np.array_split(rows, 1 + 2 * size // _BATCH):
            records = self.record(len(part) * 3 // 2 + 16 * CHAINS, deadline)
            tally = np.bincount(records.counts)
            wanted = self.rng.multinomial(len(part), np.bincount(records.counts, records.weights))
            places = [
                self.rng.choice(np.flatnonzero(records.counts == count), n, n > tally[count])
                for count, n in enumerate(wanted)
                if n
            ]
            part[:] = records.rows[self.rng.permutation(np.concatenate([wanted[:0], *places]))]
        return rows

    def slowest(self, deadline: Deadline) -> Integers:
        return np.argsort(-self.record(32 * CHAINS, deadline).memories())[:3]

    def _explore(self, deadline: Deadline) -> None:
        """Learn the lifting potential, from chains of which some start at every count."""
        sites = self.terms.variables
        spread = self.rng.random((CHAINS // 4, sites)) < self.rng.random((CHAINS // 4, 1))
        self.states = self.states.copy()
        self.states[::4] = np.packbits(spread, axis=1, bitorder="little")
        self.levels = _by_rates(self.terms, self.values, self.states, active(self.states))
        for _ in range(6):
            self._run(4, deadline)

    def _run(self, times: int, deadline: Deadline) -> Records:
        model = self.terms.split(self.values)
        lift = np.maximum(np.log(_LIFTED / len(model.counts)) - np.asarray(self.levels), 0)
        lifted, still = model._replace(counts=model.counts + lift), np.zeros(self.terms.variables)
        rows = np.empty((times, *self.states.shape), dtype=np.uint8)
        step = max(1, _STRETCH // (CHAINS * self.every * len(self.sweeper.sites) * len(still)))
        for start in range(0, times, step):
            deadline.check()
            stretch = rows[start : start + step]
            sweeps = np.ones(len(stretch) * self.every)
            stretch[:] = self.sweeper.run(self.states, lifted, still, sweeps, self.every, self.rng)[
                0
            ]
            self.states = stretch[-1].copy()
        rows = rows.reshape(-1, rows.shape[2])
        counts = active(rows)
        self.levels = _by_visits(_by_rates(self.terms, self.values, rows, counts), counts, lift)
        return Records(rows, counts, self.levels)


def _by_rates(terms: Terms, values: Floats, rows: Packed, counts: Integers) -> Floats:
    """The log-probability of each count, by detailed balance between it and the next."""
    # A few thousand records of each count are plenty, and the rare counts are those that matter.
    tally = np.bincount(counts, minlength=terms.variables + 1)
    stride = 1 + tally // max(len(rows) // len(tally), 256)
    kept = np.arange(len(rows)) // CHAINS % stride[counts] == 0
    kept |= np.bincount(counts[kept], minlength=len(tally))[counts] == 0
    rows, counts, conditionals = rows[kept], counts[kept], terms.conditionals(values)
    rates = np.empty((2, len(rows)))

    def fill(chunks: Iterator[slice]) -> None:
        for chunk in chunks:
            bits = unpack(rows[chunk])
            chances = conditionals(rows[chunk], bits)
            rates[0, chunk] = np.einsum("rv,rv->r", chances, 1 - bits)
            rates[1, chunk] = np.einsum("rv,rv->r", 1 - chances, bits)

    in_parts(fill, rows)
    tally, every = np.bincount(counts, minlength=len(tally)), np.arange(len(tally))
    logs = []
    for rate, movable in zip(rates, (every[::-1], every), strict=True):
        sums = np.bincount(counts, rate, len(tally)) + 1e-30
        seen = np.flatnonzero(tally * movable)
        each = np.log(sums[seen] / (tally * movable)[seen])
        filled = np.interp(every, seen, each) if len(seen) else 0  # All may sit at one end.
        logs.append(filled + np.log(np.maximum(movable, 1)))
    return log_softmax(np.cumsum(np.append(0, logs[0][:-1] - logs[1][1:])))


def _by_visits(levels: Floats, counts: Integers, lift: Floats) -> Floats:
    """The levels, sharpened by the visits to those counts among which the chains move freely."""
    tally = np.bincount(counts, minlength=len(levels))
    bulk = (lift == 0) & (tally > 0)
    if not bulk.any():
        return levels
    modes = np.cumsum(~bulk)
    before, after = counts[:-CHAINS], counts[CHAINS:]
    jumps = np.count_nonzero(bulk[before] & bulk[after] & (modes[before] != modes[after]))
    if jumps < len(before) / 10:
        bulk &= modes == modes[np.argmax(tally * bulk)]
    trusted = np.flatnonzero(bulk)
    offsets = np.log(tally[trusted]) - levels[trusted]
    # The outermost count is the noisiest, so each tail follows the mean of its side.
    middle = np.searchsorted(np.cumsum(tally[trusted]), tally[trusted].sum() / 2)
    sides = slice(middle + 1), slice(middle, None)
    left, right = (np.average(offsets[side], weights=tally[trusted][side]) for side in sides)
    return log_softmax(levels + np.interp(np.arange(len(levels)), trusted, offsets, left, right))
