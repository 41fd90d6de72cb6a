"""Which groups of columns stand for a wide table."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from plexity.core.errors import InputError, check_whole, option
from plexity.core.table import Key, position
from plexity.maxent.graphs import Graph, neighbours
from plexity.maxent.sample import Sample

Columns = tuple[int, ...]

SIZES, PER_SIZE = (3, 4, 6, 8, 10), 20
# The patterns of a typical group of a default size, and of any group.
_USUAL_CELLS, _MOST_CELLS = 1 << 11, 1 << 22


@dataclass(frozen=True)
class Choice:
    sizes: Sequence[int] | None = None
    per_size: int | None = None
    listed: Iterable[Iterable[Key]] | None = None

    def __bool__(self) -> bool:
        return any(given is not None for given in vars(self).values())

    def groups(
        self, sample: Sample, graph: Graph | None, rng: np.random.Generator
    ) -> list[Columns]:
        groups = self._drawn(sample, graph, rng) if self.listed is None else self._named(sample)
        if not groups:
            raise InputError(
                "There is no group to analyse; give columns that vary, a graph that connects "
                f"enough of them, or smaller sizes, as in {option('group_sizes', 2)}."
            )
        widest = max(groups, key=lambda group: math.prod(sample.shape[at] for at in group))
        if math.prod(sample.shape[at] for at in widest) > _MOST_CELLS:
            raise InputError(
                f"A group of {len(widest)} columns has over {_MOST_CELLS:,} patterns; use smaller "
                f"groups, as in {option('group_sizes', len(widest) // 2 + 1)}, or fewer levels."
            )
        return groups

    def _named(self, sample: Sample) -> list[Columns]:
        if self.sizes is not None or self.per_size is not None:
            raise InputError("Groups are either listed or drawn; drop the list, or their sizes.")
        groups = []
        for keys in self.listed or ():
            several = isinstance(keys, Iterable) and not isinstance(keys, str)
            group = {position(sample.variables, key) for key in (keys if several else ())}
            if len(group) < 2:
                raise InputError(f"A group must list two or more columns, not {keys!r}.")
            groups.append(tuple(sorted(group)))
        return groups

    def _drawn(
        self, sample: Sample, graph: Graph | None, rng: np.random.Generator
    ) -> list[Columns]:
        check_whole("The number of groups of each size", self.per_size, 1)
        varying, count = np.flatnonzero(np.array(sample.shape) > 1), self.per_size or PER_SIZE
        if self.sizes is None:
            typical = np.log(np.maximum(sample.shape, 2)).mean()
            sizes = [size for size in SIZES if size * typical <= math.log(_USUAL_CELLS)] or [2]
        else:
            sizes = list(self.sizes) if isinstance(self.sizes, Iterable) else [self.sizes]
            for size in sizes:
                check_whole("The size of a group", size, 2)
        groups: list[Columns] = []
        for size in sorted(set(sizes)):
            if size > len(varying):
                continue
            if graph is None:
                tries = _at_random(varying.tolist(), size, rng)
            else:
                tries = _as_neighbours(neighbours(graph, sample.variables), size, rng)
            distinct = dict.fromkeys(g for g in islice(tries, 20 * count) if len(g) == size)
            groups += islice(distinct, count)
        return groups


def _at_random(columns: list[int], size: int, rng: np.random.Generator) -> Iterator[Columns]:
    """No column comes twice until nearly all have come once."""
    while True:
        order = rng.permutation(columns).tolist()
        for start in range(0, len(order) - size + 1, size):
            yield tuple(sorted(order[start : start + size]))


def _as_neighbours(
    around: list[set[int]], size: int, rng: np.random.Generator
) -> Iterator[Columns]:
    """Each group grows from a column by random neighbours, as far as there are any."""
    while True:
        for first in rng.permutation(len(around)).tolist():
            group = {first}
            while len(group) < size and (rim := set().union(*(around[at] for at in group)) - group):
                group.add(int(rng.choice(sorted(rim))))
            yield tuple(sorted(group))
