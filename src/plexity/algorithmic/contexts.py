"""Context-tree weighting (Willems, Shtarkov and Tjalkens, 1995), from sorted contexts.

Its probability depends on counts alone, so there is no need to code symbol by symbol. A symbol is a
few binary decisions, with a tree for each. A context is the bits of the nearest earlier symbols.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.symbols import Codes
from plexity.core.kernels import Floats, Integers, kernel

_DEPTH = 32
_LOG_TWO = math.log(2)


def weighted_nats(
    rows: Codes, size: int, lags: Sequence[int], guesses: NDArray[np.int32] | None = None
) -> Floats:
    """Each row's code length, given the symbols at `lags` and, first, another model's `guesses`."""
    bits = (size - 1).bit_length()
    lags = lags[: max(1, _DEPTH // bits)]
    contexts = np.zeros(rows.shape, np.int64)
    depth = min(bits * len(lags), 59 - bits)
    _gather(rows, np.array(lags), bits, depth, contexts)
    # On long strings, what tiny nodes could save is not worth their time.
    least, totals = min(rows.shape[1] >> 15, 32), np.zeros(len(rows))
    for below in range(bits):
        keys = _keyed(rows.ravel(), contexts.ravel(), guesses, depth, below).reshape(rows.shape)
        keys.sort()
        totals -= _weigh_each(keys, depth + 1 + 3 * (guesses is not None), least)
    return totals


@kernel
def _gather(rows: Codes, lags: Integers, bits: int, depth: int, contexts: Integers) -> None:
    for row in range(len(rows)):
        for begin in range(0, rows.shape[1], 2048):
            for place, lag in enumerate(lags):
                first, shift = max(begin, lag), depth - (place + 1) * bits
                block, earlier = contexts[row][first : begin + 2048], rows[row][first - lag :]
                for at in range(len(block)):
                    block[at] |= np.int64(earlier[at]) << max(shift, 0) >> max(-shift, 0)


@kernel
def _keyed(
    codes: Codes, contexts: Integers, guesses: NDArray[np.int32] | None, depth: int, below: int
) -> Integers:
    """From the top: the bits of the symbol so far, the guess, the context, and the bit to code."""
    keys = np.empty_like(contexts)
    for at in range(len(keys)):
        known = np.int64(codes[at]) >> below
        head = known >> 1
        if guesses is not None:
            guess = guesses[at] >> 2 >> below
            trust = (guesses[at] & 3) * (guess >> 1 == head)
            head = head << 3 | trust << 1 | guess & (trust > 0)
        keys[at] = (head << depth | contexts[at]) << 1 | known & 1
    return keys


@kernel
def _weigh_each(keys: Integers, top: int, least: int) -> Floats:
    return np.array([_weigh(keys[row], top, least) for row in range(len(keys))])


@kernel
def _weigh(keys: Integers, top: int, least: int) -> float:
    """The log of the probability, over the trees that the bits from `top` up tell apart."""
    ones = np.zeros(len(keys) + 1, np.int32)
    for at, key in enumerate(keys):
        ones[at + 1] = ones[at] + (key & 1)
    # For each open node: its keys, its split, its levels without a split, its children so far.
    nodes, logs = np.empty((64, 5), np.int64), np.empty((64, 2))
    total, begin = 0.0, 0
    while begin < len(keys):
        end = stop = begin + np.searchsorted(keys[begin:], keys[begin] | (1 << top) - 1, "right")
        open_nodes, free = 0, top
        while True:
            count, set_bits = end - begin, ones[end] - ones[begin]
            value = (
                math.lgamma(set_bits + 0.5)
                + math.lgamma(count - set_bits + 0.5)
                - math.lgamma(count + 1.0)
                - math.log(math.pi)
            )
            differing = (keys[begin] ^ keys[end - 1]) >> 1
            if differing:
                split = free - 1
                while not differing >> (split - 1):
                    split -= 1
                if count > least and 0 < set_bits < count:
                    middle = begin + np.searchsorted(
                        keys[begin:end], keys[end - 1] >> split << split
                    )
                    for field, number in enumerate((middle, end, split, free - split, 0)):
                        nodes[open_nodes, field] = number
                    logs[open_nodes, 0], logs[open_nodes, 1] = value, 0.0
                    open_nodes, end, free = open_nodes + 1, middle, split
                    continue
                # Leaving out the children only lowers a probability, so the code stays a code.
                value += math.log1p(-(0.5 ** (free - split)))
            while open_nodes and nodes[open_nodes - 1, 4]:
                open_nodes -= 1
                levels = nodes[open_nodes, 3]
                leaf = logs[open_nodes, 0] + math.log1p(-(0.5**levels))
                value = np.logaddexp(leaf, logs[open_nodes, 1] + value - levels * _LOG_TWO)
            if not open_nodes:
                break
            node = nodes[open_nodes - 1]
            logs[open_nodes - 1, 1], node[4] = value, 1
            begin, end, free = node[0], node[1], node[2]
        total, begin = total + value, stop
    return total
