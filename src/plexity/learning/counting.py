"""Counting truth tables in bounded memory.

One large hash table would miss the cache at every rule. So tables are only dealt into buckets, by
their hash, and a bucket's repeats are merged when it is full, within the cache.

A bucket keeps its first rules, and goes on counting them exactly: any rule that is at all common is
among them. Of the later ones, a share chosen by their hash is kept, also with exact counts, and
that share halves whenever merging frees too little room.
"""

import numpy as np

from plexity.core.kernels import Floats, Integers, in_threads, kernel
from plexity.learning.rules import Tables

# At a power of two, the buckets' ends would compete for the same lines of the cache.
_BYTES = 260_000_000
_BUCKET = 1 << 14
_MIXER = -0x61C8864680B583EB


class Counter:
    def __init__(self, words: int, most: int) -> None:
        """For up to `most` different tables of so many words."""
        room = min(3 * most // 2 + 1024, _BYTES // (8 * words + 8))
        buckets = 1 << (room // (2 * _BUCKET)).bit_length()
        self._rows = np.empty((buckets, room // buckets, words + 1), np.int64)
        self._used, self._halvings, self._dropped = np.zeros((3, buckets), np.int64)
        self._first = room // buckets // 3
        # The length of a tuple is known when a kernel is compiled, so its loops unroll.
        self._words = (0,) * words

    def add(self, tables: Tables) -> None:
        pending, room = tables.view(np.int64), self._rows.shape[1]
        hashes = _hashes(pending, self._words)
        while len(pending):
            taken, bucket = _deal(pending, hashes, self._words, self._rows, self._used)
            pending, hashes = pending[taken:], hashes[taken:]
            if self._used[bucket] == room:
                while self._tidy(bucket) > 3 * room // 4:
                    self._halvings[bucket] += 1

    def result(self) -> tuple[Tables, Integers, Floats | None]:
        """The rules, their counts and, if some were dropped, how many rules each stands for."""
        in_threads(self._tidy, list(range(len(self._rows))))
        weights = self._weights() if self._dropped.any() else None
        rows, end = self._rows.reshape(-1, self._rows.shape[2]), 0
        for bucket, used in zip(self._rows, self._used, strict=True):
            rows[end : end + used] = bucket[:used]
            end += used
        return rows[:end, :-1].view(np.uint64), rows[:end, -1], weights

    def _tidy(self, bucket: int) -> int:
        rows = self._rows[bucket, : self._used[bucket]]
        self._used[bucket], lost = _merge(rows, self._words, self._first, self._halvings[bucket])
        self._dropped[bucket] += lost
        return int(self._used[bucket])

    def _weights(self) -> Floats:
        weights, first = np.ones(self._used.sum()), self._first
        for rows, own, dropped in zip(
            self._rows, np.split(weights, self._used.cumsum()[:-1]), self._dropped, strict=True
        ):
            own[first:] += dropped / max(rows[first : len(own), -1].sum(), 1)
        return weights


@kernel
def _hashes(rows: Integers, words: tuple[int, ...]) -> Integers:
    """Low bits give the slot, those from 16 the bucket, and those from 32 the share."""
    flat, hashes = rows.ravel(), np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        mixed = 1
        for word in range(len(words)):
            own = flat[np.uint64(at * rows.shape[1] + word)] + word * _MIXER
            own = (own ^ own >> 32 & 0xFFFFFFFF) * _MIXER
            mixed += own ^ own >> 32 & 0xFFFFFFFF
        mixed *= _MIXER
        hashes[at] = mixed ^ mixed >> 29 & 0x7FFFFFFFF
    return hashes


@kernel
def _deal(
    tables: Integers, hashes: Integers, words: tuple[int, ...], rows: Integers, used: Integers
) -> tuple[int, int]:
    """Stops at a bucket that it fills. Returns the tables taken, and the last one's bucket."""
    for at in range(len(tables)):
        bucket = np.uint64(hashes[at] >> 16 & len(rows) - 1)
        place = np.uint64(used[bucket])
        for word in range(len(words)):
            rows[bucket, place, word] = tables[at, word]
        rows[bucket, place, len(words)] = 1
        used[bucket] += 1
        if used[bucket] == rows.shape[1]:
            break
    return at + 1, int(bucket)


@kernel
def _merge(rows: Integers, words: tuple[int, ...], first: int, halvings: int) -> tuple[int, int]:
    """Returns how many rules are left, in their first order, and how many tables were dropped."""
    hashes, count, mask = _hashes(rows, words), len(words), 15
    while mask < min(4 * len(rows), 0xFFFF):
        mask += mask + 1
    slots, used, dropped = np.zeros(mask + 1, np.uint16), 0, 0
    for at in range(len(rows)):
        place = np.uint64(hashes[at] & mask)
        while slots[place]:
            row, differs = np.uint64(slots[place] - 1), False
            for word in range(len(words)):
                differs |= rows[row, word] != rows[at, word]
            if not differs:
                rows[row, count] += rows[at, count]
                break
            place = np.uint64(np.int64(place) + 1 & mask)
        else:
            if hashes[at] >> 32 & (1 << halvings) - 1 and used >= first:
                dropped += rows[at, count]
                continue
            for word in range(len(words) + 1):
                rows[np.uint64(used), word] = rows[at, word]
            slots[place] = used = used + 1
    return used, dropped
