"""Lempel and Ziv's 1976 count of phrases.

Every position is sorted by the word of symbols that begins there. A phrase shorter than a word is
then read off a neighbour, and a longer one is sought only where its rarest word occurred before.
Where that would take more than linear time, a suffix array takes over.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydivsufsort import lempel_ziv_complexity

from plexity.algorithmic.runs import count_by_runs
from plexity.algorithmic.symbols import Codes, symbolise
from plexity.core.kernels import Integers, kernel

# Comparisons for each symbol, past which the suffix array is faster.
_PATIENCE = 12
# A string so long is counted from its runs, if their mean length is this or more.
_LONG, _RUN = 1 << 15, 7


def lempel_ziv(symbols: Any, *, levels: int | None = None) -> int:
    """The number of phrases, each the shortest piece that cannot be copied from an earlier start.

    A copy may overlap its phrase, and an unfinished last phrase counts. A real-valued signal is
    first cut at its median, or into `levels` equally full levels.
    """
    string = symbolise(symbols, None, levels)
    return int(phrase_counts(string.codes[None], string.size)[0])


def normalised(phrases: Any, length: int, size: Any) -> Any:
    """It tends to 1 for uniform noise, and to the entropy rate over log(size) in general."""
    return phrases * np.log(length) / np.log(size) / length


def phrase_counts(rows: Codes, size: int) -> Integers:
    rows = np.ascontiguousarray(rows)
    layout = (size - 1).bit_length(), rows.shape[1].bit_length()
    if rows.shape[1] > _LONG and np.count_nonzero(rows[:, 1:] != rows[:, :-1]) < rows.size / _RUN:
        return np.array([count_by_runs(row) for row in rows])
    _words(rows, *layout, words := np.empty(rows.shape, np.int64))
    counts = _counts(words, np.sort(words), *layout, np.empty((rows.shape[1], 2), np.int32))
    for row in np.flatnonzero(counts < 0):
        counts[row] = lempel_ziv_complexity(rows[row].copy())
    return counts


@kernel
def _words(rows: Codes, bits: int, low: int, words: Integers) -> None:
    """At each position, as many symbols as fit above the `low` bits that hold the position."""
    top = ((63 - low) // bits - 1) * bits
    for row in range(len(rows)):
        word = np.int64(0)
        for at in range(rows.shape[1] - 1, -1, -1):
            word = word >> bits | np.int64(rows[row, at]) << top
            words[row, at] = word << low | at


@kernel
def _shared(first: int, second: int, bits: int, low: int) -> int:
    """How many symbols two words begin with in common."""
    span, differing = (63 - low) // bits, (first ^ second) >> low
    if differing >> 52:  # A float would round it.
        differing &= -1 << 11
    length = (np.float64(differing).view(np.int64) >> 52) - 1022 if differing else 0
    return int((span * bits - length) // bits)


@kernel
def _counts(
    words: Integers, ordered: Integers, bits: int, low: int, places: NDArray[np.int32]
) -> Integers:
    """A row's count is -1 if it proved slow."""
    counts, mask = np.zeros(len(words), np.int64), (1 << low) - 1
    for row in range(len(words)):
        earlier, last = 0, -1
        for rank, word in enumerate(ordered[row]):
            earlier, last = (earlier + 1) * (word >> low == last), word >> low
            places[word & mask, 0], places[word & mask, 1] = rank, earlier
        at, patience = 0, _PATIENCE * len(places) + 1000
        while at < len(places) and patience > 0:
            search = words[row], ordered[row], places, at, bits, low
            copied, work = _long_copy(*search, patience) if places[at, 1] else _short_copy(*search)
            at, patience = at + copied + 1, patience - work
            counts[row] += 1
        if patience <= 0:
            counts[row] = -1
    return counts


@kernel
def _short_copy(
    words: Integers, ordered: Integers, places: NDArray[np.int32], at: int, bits: int, low: int
) -> tuple[int, int]:
    """The longest copy, and the work of finding it, where the word at `at` is new."""
    best, work, mask = 0, 0, (1 << low) - 1
    if at * at < 64 * len(words):  # Early on, the earlier words are fewer than those in between.
        closest = 2**63 - 1
        for word in words[:at]:
            closest = min(closest, word ^ words[at])
        return _shared(closest, 0, bits, low) if at else 0, 0
    for way in (-1, 1):
        rank = np.int64(places[at, 0]) + way
        while 0 <= rank < len(words) and ordered[rank] & mask > at:
            # The first of equal words is their earliest, so the others need no look.
            if way < 0 and rank and (ordered[rank] ^ ordered[rank - 1]) >> low == 0:
                rank -= places[ordered[rank] & mask, 1] - 1
            rank, work = rank + way, work + 1
        if 0 <= rank < len(words):
            best = max(best, _shared(ordered[rank], words[at], bits, low))
    return best, work


@kernel
def _long_copy(
    words: Integers,
    ordered: Integers,
    places: NDArray[np.int32],
    at: int,
    bits: int,
    low: int,
    patience: int,
) -> tuple[int, int]:
    span, left = (63 - low) // bits, len(words) - at
    best, work, offset, behind = span - 1, 0, 0, places[at, 1]
    while behind and work < patience:
        start = (ordered[places[at + offset, 0] - behind] & (1 << low) - 1) - offset
        behind, work, end = behind - 1, work + 1, best + 1 - span
        if start < 0 or (words[start + end] ^ words[at + end]) >> low:
            continue
        length = 0
        while length < left and (words[start + length] ^ words[at + length]) >> low == 0:
            length, work = length + span, work + 1
        if length < left:
            length += _shared(words[start + length], words[at + length], bits, low)
        if length >= left:
            return left, work
        for place in range(end + 1, length + 2 - span):
            if places[at + place, 1] < behind:
                offset, behind = place, places[at + place, 1]
        best = max(best, length)
    return best, work
