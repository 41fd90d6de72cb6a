"""Lempel and Ziv's phrases of a string that seldom changes, from a suffix array of its runs.

A phrase begins with the rest of a run. Its copy begins as far from the end of an earlier run that
is long enough, and the best of those is the one after which the suffix sorts nearest.
"""

import numpy as np
from numpy.typing import NDArray
from pydivsufsort import divsufsort

from plexity.algorithmic.symbols import Codes
from plexity.core.kernels import Integers, kernel


def count_by_runs(codes: Codes) -> int:
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    symbols, lengths = codes[starts], np.diff(starts, append=len(codes))
    runs = symbols.astype(np.int64) << 32 | lengths
    suffixes = divsufsort(np.unique(runs, return_inverse=True)[1].astype(np.uint32))
    # The runs by their symbol, and then by what follows them; nothing follows the last.
    order = np.append(len(runs) - 1, suffixes[suffixes > 0] - 1)
    return _count(symbols, lengths, order[np.argsort(symbols[order], kind="stable")])


@kernel
def _count(symbols: Codes, lengths: Integers, order: Integers) -> int:
    leaves = 1
    while leaves < len(order):
        leaves *= 2
    # A binary tree over that order, with the longest run that has been passed under each node.
    tree, places = np.zeros(2 * leaves, np.int32), np.empty_like(order)
    for rank, run in enumerate(order):
        places[run] = leaves + rank
    longest = np.zeros(np.int64(symbols.max()) + 1, np.int64)
    count, offset = 0, np.int64(0)
    for run, symbol in enumerate(symbols):
        while offset < lengths[run]:
            rest = lengths[run] - offset
            copied = rest if offset else min(rest, longest[symbol])
            for side in range(2):
                rank = _nearest(tree, places[run], side, rest)
                if rank >= 0 and symbols[order[rank]] == symbol:
                    copied = max(copied, rest + _shared(symbols, lengths, order[rank] + 1, run + 1))
            offset += copied + 1
            count += 1
        offset -= lengths[run]
        node = places[run]
        longest[symbol] = max(longest[symbol], lengths[run])
        while node and tree[node] < lengths[run]:
            tree[node], node = lengths[run], node >> 1
    return count


@kernel
def _nearest(tree: NDArray[np.int32], node: int, side: int, least: int) -> int:
    """The rank of the nearest run so long, to the left (0) or the right (1); else -1."""
    while node & 1 == side or tree[node ^ 1] < least:
        node >>= 1
        if node <= 1:
            return -1
    node ^= 1
    while 2 * node < len(tree):
        node = 2 * node + 1 - side
        node ^= tree[node] < least
    return node - len(tree) // 2


@kernel
def _shared(symbols: Codes, lengths: Integers, early: int, late: int) -> int:
    """How many symbols are the same from the starts of two runs."""
    shared = 0
    while late < len(symbols) and symbols[early] == symbols[late]:
        shared += min(lengths[early], lengths[late])
        if lengths[early] != lengths[late]:
            break
        early, late = early + 1, late + 1
    return shared
