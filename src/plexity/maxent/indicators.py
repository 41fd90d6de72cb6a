"""The indicator basis of a family, and its fast transforms.

Each variable has a reference level, its commonest. A basis function is 1 where the variables of
one face take given other levels, and is filed under the cell that has those levels and the
reference elsewhere. The product of two is a third or zero, so one transform of the weights
holds the whole Hessian. Its entries are sums of positive terms, exact even for rare events.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, blockwise, duplicate, in_threads, kernel
from plexity.maxent.marginals import Family
from plexity.maxent.target import Target

# Rows of (target, source, length): add one stretch of the table to another.
Additions = NDArray[np.uint64]

_TASK = 1 << 19


class Transform:
    """Sums over the variables at their reference level, for the cells with few others."""

    def __init__(self, shape: tuple[int, ...], reference: Integers, order: int) -> None:
        width = math.prod(shape)
        starts, budgets = np.zeros(1, dtype=np.int64), np.array([order])
        stages, early = [], 0
        for levels, common in zip(shape, reference, strict=True):
            early += width > _TASK
            width //= levels
            targets = starts + common * width
            sources = starts[:, None] + np.delete(np.arange(levels), common) * width
            columns = np.broadcast_arrays(targets[:, None], sources, width, starts[:, None])
            stages.append(np.stack(columns, axis=-1).reshape(-1, 4))
            open_ = budgets > 0
            starts = np.concatenate([targets, sources[open_].ravel()])
            budgets = np.concatenate([budgets, np.repeat(budgets[open_] - 1, levels - 1)])

        # Long additions are cut across, into tasks that share no cell. After them the table
        # falls into blocks that fit the cache, and each is one task.
        self._rounds = [_slices(stage) for stage in stages[:early]]
        if late := stages[early:]:
            rows = np.concatenate(late)
            blocks = rows[:, 3] // math.prod(shape[early:])
            by_block = np.argsort(blocks, kind="stable")
            ends = np.flatnonzero(np.diff(blocks[by_block])) + 1
            self._rounds.append(np.split(rows[by_block, :3].astype(np.uint64), ends))

    def gather(self, table: Floats) -> None:
        """Turn a table into its moments, in place."""
        for tasks in self._rounds:
            _run(table, tasks, transposed=False)

    def spread(self, table: Floats) -> None:
        """Turn coefficients, in a table that is zero elsewhere, into values, in place."""
        for tasks in reversed(self._rounds):
            _run(table, tasks, transposed=True)


class Indicators:
    """The basis functions of a family; unless `complete`, only those that the target has seen.

    Functions that `symmetries` carry into each other are summed into one. These permutations of
    the axes must take each axis to every other.
    """

    def __init__(
        self,
        family: Family,
        target: Target,
        *,
        complete: bool = False,
        symmetries: Integers | None = None,
    ) -> None:
        shape, reference = family.shape, target.commonest
        if symmetries is not None:  # Rounding may have broken a tie unevenly.
            reference = np.full_like(reference, reference[0])
        strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], int)
        self._origin = int(reference @ strides)
        self._single = Transform(shape, reference, family.order)
        self._family, self._reference = family, reference

        faces, levels = family.faces, np.tile(reference, (family.faces.size, 1))
        for axis, count in enumerate(shape):
            inside = faces >> axis & 1
            copies = np.where(inside, count - 1, 1)
            faces, levels = np.repeat(faces, copies), np.repeat(levels, copies, axis=0)
            others = np.delete(np.arange(count), reference[axis])
            levels[faces >> axis & 1 == 1, axis] = np.tile(others, inside.sum())
        places, kept = levels @ strides, np.arange(len(faces))
        if not complete:
            self._single.gather(seen := duplicate(target.probabilities))
            kept = kept[seen[places] > 0]
        self._ends = np.arange(kept.size + 1)
        if symmetries is not None:
            # The constant is the only function with no face, and must stay the first.
            orbits = (levels[kept] @ strides[symmetries].T).min(axis=1) - family.cells * (kept == 0)
            kept = kept[np.argsort(orbits, kind="stable")]
            self._ends = np.append(0, np.unique(orbits, return_counts=True)[1].cumsum())
        self.faces, self.levels, self._places = faces[kept], levels[kept], places[kept]
        self._offsets = (self.levels - reference) * strides

    @cached_property
    def _double(self) -> Transform:
        return Transform(self._family.shape, self._reference, 2 * self._family.order)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def moments(self, table: Floats) -> Floats:
        self._single.gather(table)
        return np.add.reduceat(table[self._places], self._ends[:-1])

    def combine(self, coefficients: Floats, out: Floats) -> None:
        blockwise(lambda block: block.fill(0), out)
        out[self._places] = np.repeat(coefficients, np.diff(self._ends))
        self._single.spread(out)

    def fill_gram(self, weights: Floats, gram: Floats) -> None:
        self._double.gather(weights)
        _fill_gram(weights, self.faces, self._offsets, self._places, self._ends, self._origin, gram)


def _slices(stage: Integers) -> list[Additions]:
    width = stage[0, 2]
    step = max(_TASK * 4 // len(stage), 4096)
    return [
        np.column_stack(
            [stage[:, :2] + start, np.full(len(stage), min(step, width - start))]
        ).astype(np.uint64)
        for start in range(0, width, step)
    ]


def _run(table: Floats, tasks: list[Additions], *, transposed: bool) -> None:
    in_threads(lambda task: _add(table, task, transposed), tasks)


@kernel
def _add(table: Floats, additions: Additions, transposed: bool) -> None:
    for count in range(len(additions)):
        row = len(additions) - 1 - count if transposed else count
        target, source = additions[row, int(transposed)], additions[row, 1 - int(transposed)]
        for i in range(additions[row, 2]):
            table[target + i] += table[source + i]


@kernel
def _fill_gram(
    moments: Floats,
    faces: Integers,
    offsets: Integers,
    places: Integers,
    ends: Integers,
    origin: int,
    gram: Floats,
) -> None:
    """By symmetry, the first function of a row's sum stands for them all."""
    for row in range(ends.size - 1):
        first, copies = ends[row], ends[row + 1] - ends[row]
        for column in range(row + 1):
            total = 0.0
            for other in range(ends[column], ends[column + 1]):
                place = places[first] + places[other] - origin
                shared = faces[first] & faces[other]
                while shared:
                    axis = (np.float64(shared & -shared).view(np.int64) >> 52) - 1023
                    if offsets[first, axis] != offsets[other, axis]:
                        break
                    place -= offsets[first, axis]
                    shared &= shared - 1
                if not shared:
                    total += moments[place]
            gram[row, column] = copies * total
