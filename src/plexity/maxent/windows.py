"""The windows of one length on a ring, with a place for every word that each could show."""

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Flags, Floats, Integers, blockwise, kernel
from plexity.maxent.packing import Packing

# One row for each cell, with the number of the word in each window.
Held = NDArray[np.uint32]


class Windows:
    """The marginals of the given cells. If the windows are `tied`, they share one set of words,
    whose marginals then sum to the number of windows."""

    def __init__(
        self, packing: Packing, order: int, tied: bool, codes: Integers, probabilities: Floats
    ) -> None:
        self.packing, self.order, self._tied = packing, order, tied
        self._bits = packing.window_bits(order)
        self.offsets = self._offsets(self._bits)
        places = len(packing.shape)
        firsts = np.zeros(places, dtype=np.int64) if tied else self.offsets[:-1]
        self._layout = np.stack([packing.starts[:places], packing.bits - self._bits, firsts])
        self.marginals = np.zeros(self.offsets[-1])
        _tally(codes, probabilities, packing.bits, self._layout, self.marginals)

    def overlaps(self, words: Integers) -> tuple[Integers, Integers]:
        """Each word without its last variable, and without its first, as words one shorter."""
        bits = self.packing.window_bits(self.order - 1)
        offsets = self._offsets(bits)
        here = np.searchsorted(self.offsets, words, side="right") - 1
        after = (here + 1) % (offsets.size - 1)
        words = words - self.offsets[here]
        prefixes = offsets[here] + (words >> (self._bits - bits)[here])
        return prefixes, offsets[after] + (words & (1 << bits[after]) - 1)

    def allowed(self, codes: Integers) -> Flags:
        """Whether all of each cell's words were seen."""
        return _allowed(codes, self.packing.bits, self._layout, self.marginals > 0)

    def held(self, codes: Integers) -> Held:
        held = np.empty((codes.size, len(self.packing.shape)), dtype=np.uint32)
        _hold(codes, self.packing.bits, self._layout, held)
        return held

    def add(self, values: Floats, codes: Integers, totals: Floats) -> None:
        """Add to each cell's total the values of its words."""
        blockwise(_add, codes, totals, bits=self.packing.bits, layout=self._layout, values=values)

    def _offsets(self, bits: Integers) -> Integers:
        return np.concatenate([[0], 1 << bits[: 1 if self._tied else None]]).cumsum()


@kernel
def _word(code: int, bits: int, layout: Integers, place: int) -> np.uint64:
    start, rest = layout[0, place], layout[1, place]
    turned = (code << start | code >> (bits - start)) & ((1 << bits) - 1)
    return np.uint64(layout[2, place] + (turned >> rest))


@kernel
def _tally(codes: Integers, masses: Floats, bits: int, layout: Integers, out: Floats) -> None:
    # In batches: one long sum of equal terms would drift by more than a bracket's defect allows.
    batch, partial = max(1024, out.size), np.zeros_like(out)
    for start in range(0, codes.size, batch):
        for cell in range(start, min(start + batch, codes.size)):
            for place in range(layout.shape[1]):
                partial[_word(codes[cell], bits, layout, place)] += masses[cell]
        for word in range(out.size):
            out[word] += partial[word]
            partial[word] = 0.0


@kernel
def _allowed(codes: Integers, bits: int, layout: Integers, seen: Flags) -> Flags:
    allowed = np.ones(codes.size, dtype=np.bool_)
    for cell in range(codes.size):
        for place in range(layout.shape[1]):
            if not seen[_word(codes[cell], bits, layout, place)]:
                allowed[cell] = False
                break
    return allowed


@kernel
def _hold(codes: Integers, bits: int, layout: Integers, held: Held) -> None:
    for cell in range(codes.size):
        for place in range(layout.shape[1]):
            held[cell, place] = _word(codes[cell], bits, layout, place)


@kernel
def _add(codes: Integers, totals: Floats, bits: int, layout: Integers, values: Floats) -> None:
    for place in range(layout.shape[1]):
        for cell in range(codes.size):
            totals[cell] += values[_word(codes[cell], bits, layout, place)]
