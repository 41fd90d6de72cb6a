"""Whether rows depend on their neighbours, and over what distance.

Sorting makes neighbours alike too, but carries no information. So the runs that sorting explains
are found first, and only likeness within them counts.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers
from plexity.maxent.sample import Sample

# Standard scores. A dozen scales are tried, and a false alarm should stay rare.
_ALARM, _STILL_TIED = 3.5, 2.5
_LEAST_BLOCKS = 16
_MOST_LEVELS, _MOST_SCORES = 4, 24


def remove_sorting(sample: Sample) -> tuple[tuple[str, ...], Integers]:
    """The columns that the rows are sorted by, and the run of equal keys that each row is in."""
    runs, rows = np.zeros(len(sample.cells), dtype=np.int64), len(sample.cells)
    # A table of counts, written out row by row, keeps each pattern together in any order.
    coincidence = math.prod(np.sum((np.bincount(codes) / rows) ** 2) for codes in sample.codes)
    patterns = _split(runs, sample.cells)
    if patterns is not None and patterns[-1] < rows / 2 and patterns[-1] ** 2 * coincidence > 8:
        return sample.variables, patterns
    keys: list[str] = []
    candidates = [*zip(sample.variables, sample.codes, strict=True), *sample.sort_keys]
    while runs[-1] < rows - 1:
        splits = ((name, _split(runs, codes)) for name, codes in candidates)
        found = [
            (name, split) for name, split in splits if split is not None and split[-1] > runs[-1]
        ]
        if not found:
            break
        name, runs = min(found, key=lambda pair: pair[1][-1])
        keys.append(name)
    return tuple(dict.fromkeys(keys)), runs


def block_length(sample: Sample, runs: Integers) -> int | None:
    """The rows that a block needs so that it depends on its neighbours only; None if none do."""
    rows = len(runs)
    if rows < 2 * _LEAST_BLOCKS or runs[-1] >= rows / 2 or (sums := _scores(sample, runs)) is None:
        return None
    dependent = _repeats(sample.cells, runs) > _ALARM
    variance, length, reach, memory = np.einsum("rs,rs->", sums, sums, dtype=float), 1, 1, 1.0
    while len(sums) >= _LEAST_BLOCKS:
        neighbours = np.einsum("rs,rs->r", sums[1:], sums[:-1]).astype(float)
        dependent |= _standard(neighbours) > _ALARM
        if _standard(np.einsum("rs,rs->r", sums[2:], sums[:-2]).astype(float)) > _STILL_TIED:
            reach = 2 * length
        if length <= reach:
            memory = (
                np.einsum("rs,rs->", sums, sums, dtype=float) + 2 * neighbours.sum()
            ) / variance
        sums, length = sums[: len(sums) // 2 * 2 : 2] + sums[1::2], 2 * length
    return min(max(reach, math.ceil(2 * memory)), rows // _LEAST_BLOCKS) if dependent else None


def _split(runs: Integers, codes: NDArray[np.integer]) -> Integers | None:
    """The runs cut where `codes` changes, if no value comes back within a run."""
    changes = (codes[1:] != codes[:-1]) | (runs[1:] != runs[:-1])
    if np.count_nonzero(changes) >= (int(runs[-1]) + 1) * (int(codes.max()) + 1):
        return None
    starts = np.append(True, changes)
    pairs = runs[starts] * (int(codes.max()) + 1) + codes[starts].astype(np.int64)
    return np.cumsum(starts) - 1 if len(np.unique(pairs)) == len(pairs) else None


def _scores(sample: Sample, runs: Integers) -> NDArray[np.float32] | None:
    """Standardised indicators of each variable's commonest levels, centred within runs.

    Those of a wide table are added up into fewer, which keeps their memory.
    """
    width = min(sum(min(levels - 1, _MOST_LEVELS) for levels in sample.shape), _MOST_SCORES)
    scores, count, sizes = np.zeros((width, len(runs)), dtype=np.float32), 0, np.bincount(runs)
    for codes in sample.codes:
        tally = np.bincount(codes)
        for level in np.argsort(-tally)[: min(np.count_nonzero(tally) - 1, _MOST_LEVELS)]:
            present = codes == level
            shares = np.bincount(runs[present], minlength=len(sizes)) / sizes
            if (spread := math.sqrt(np.sum(sizes * shares * (1 - shares)) / len(runs))) > 0:
                means = shares.astype(np.float32)[runs if len(sizes) > 1 else 0]
                scores[count % width] += (present - means) / np.float32(spread)
                count += 1
    return scores[:count].T if count else None


def _repeats(cells: Integers, runs: Integers) -> float:
    """The standard score of how often a whole pattern follows itself, against a shuffle."""
    places = np.unique(cells, return_inverse=True)[1]
    pairs, tally = np.unique(runs * (places.max() + 1) + places, return_counts=True)
    sizes = np.bincount(runs)[pairs // (places.max() + 1)]
    expected = np.sum(tally * (tally - 1) / sizes)
    seen = np.count_nonzero((cells[1:] == cells[:-1]) & (runs[1:] == runs[:-1]))
    # Roots steady a count that is small. Patterns that fill most of a run repeat very regularly.
    regular = np.sum(tally * (tally - 1) / sizes * (1 - tally / sizes) ** 2)
    scale = math.sqrt((expected + 1) / (regular + 1))
    return 2 * (math.sqrt(seen) - math.sqrt(expected)) * min(scale, 1 + expected / 20)


def _standard(terms: Floats) -> float:
    """A sum over its own spread, which a few large terms cannot make significant."""
    return float(terms.sum() / math.sqrt(np.sum(terms**2) + 1e-300))
