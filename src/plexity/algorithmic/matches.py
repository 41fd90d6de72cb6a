"""A guess at each symbol: what followed the last time that its recent past occurred."""

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.symbols import Codes
from plexity.core.kernels import Integers, kernel

_BASE, _MIXER = 0x2545F4914F6CDD1D, -0x61C8864680B583EB
_LONG_BITS = 256


def guesses(rows: Codes, size: int) -> NDArray[np.int32]:
    """Row after row, each guess above two bits that say for how long its source has been right."""
    bits, reach = (size - 1).bit_length(), rows.shape[1].bit_length()
    # The shorter span is seldom met by chance; the longer tells apart copies of a sparse string.
    spans = np.array([-(-(reach + 8) // bits), _LONG_BITS // bits])
    powers = np.array([pow(_BASE, int(span), 2**64) for span in spans], np.uint64).view(np.int64)
    found = np.zeros(rows.shape, np.int32)
    _guess_each(rows, spans, powers, np.empty((2, 1 << max(reach - 2, 8)), np.int64), found)
    return found.ravel()


@kernel
def _guess_each(
    rows: Codes, spans: Integers, powers: Integers, seen: Integers, found: NDArray[np.int32]
) -> None:
    for row in range(len(rows)):
        seen[:] = 0
        _guess(rows[row], spans, powers, seen, found[row])


@kernel
def _guess(
    codes: Codes, spans: Integers, powers: Integers, seen: Integers, found: NDArray[np.int32]
) -> None:
    hashes = np.zeros(2, np.int64)
    source = run = 0
    for at in range(len(codes)):
        symbol = np.int64(codes[at])
        if source:
            guess = np.int64(codes[source])
            found[at] = guess << 2 | 1 + (run >= spans[0]) + (run >= spans[1])
            source, run = source + 1, (run + 1) * (guess == symbol)
        for order in range(2):
            span = spans[order]
            leaving = np.int64(codes[at - span]) + 1 if at >= span else 0
            hashes[order] = hashes[order] * _BASE + symbol + 1 - leaving * powers[order]
            mixed = (hashes[order] ^ hashes[order] >> 29) * _MIXER
            # One context in four is enough to find a copy soon, and spares the cache.
            if mixed >> 62 == 0:
                slot, check = mixed >> 32 & seen.shape[1] - 1, mixed << 32
                if run < span and seen[order, slot] and (seen[order, slot] ^ check) >> 32 == 0:
                    source, run = seen[order, slot] & 0xFFFFFFFF, span
                seen[order, slot] = check | at + 1
