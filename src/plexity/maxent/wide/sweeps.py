"""Heat-bath sweeps of many chains side by side, so that each step fills the vector registers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.kernels import Floats, Integers, in_threads, kernel
from plexity.maxent.wide.bits import Packed, Singles, unpack
from plexity.maxent.wide.terms import Parts, Terms

LANES, CHAINS = 128, 1024

# Variables that are correlated beyond this, on average, also flip all at once.
_TIED = 0.3


@dataclass(frozen=True, eq=False)
class Sweeper:
    """Each move flips a set of variables: `sites[starts[move] : starts[move + 1]]`."""

    terms: Terms
    starts: Integers
    sites: Integers

    @classmethod
    def of(cls, terms: Terms, correlations: Floats) -> "Sweeper":
        moves = [[site] for site in range(terms.variables)] + _tied_sets(correlations)
        return cls(terms, np.cumsum([0, *map(len, moves)]), np.concatenate(moves))

    def run(
        self,
        states: Packed,
        model: Parts,
        base: Floats,
        strengths: Floats,
        every: int,
        rng: np.random.Generator,
    ) -> tuple[Packed, Floats]:
        """One sweep for each strength, under the fields `base` plus that multiple of `model`.

        Gives the chains' states after `every` so many sweeps, and the mean over the sweeps of
        each chain's rise in the model's energy.
        """
        turns = self.terms.triplets[:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
        order = np.argsort(turns[:, 0], kind="stable")
        firsts = np.searchsorted(turns[order, 0], np.arange(self.terms.variables + 1))
        numbers = (base, model.singles, model.pairs, model.triplets[order // 3], model.counts)
        singles: Any = [np.ascontiguousarray(array, dtype=np.float32) for array in numbers]
        seeds = rng.integers(1, 2**63, (len(states) // LANES, 2, LANES), dtype=np.uint64)
        records = np.empty((len(strengths) // every, *states.shape), dtype=np.uint8)

        def block(number: int) -> Floats:
            lanes = slice(number * LANES, (number + 1) * LANES)
            bits = np.ascontiguousarray(unpack(states[lanes]).T)
            layout: Any = self.starts, self.sites, firsts, turns[order], strengths, every
            records[:, lanes], rises = _sweeps(bits, seeds[number], *[*singles, *layout])
            return rises

        return records, np.concatenate(in_threads(block, list(range(len(seeds)))))


def _tied_sets(correlations: Floats) -> list[list[int]]:
    """Sets that single flips would be slow to turn over: the tight branches of a cluster tree."""
    from scipy.cluster.hierarchy import linkage

    count = len(correlations)
    distances = np.maximum(1 - np.abs(correlations[np.triu_indices(count, 1)]), 0)
    members, lowest = [[site] for site in range(count)], [0.0] * count
    tied = []
    for *children, distance, _ in [*linkage(distances, "average"), (2 * count - 2, 2.0, 0)]:
        for child in map(int, children):
            # A branch counts if it stands clear of the level at which it joins the rest.
            if count <= child and lowest[child] < min(1 - _TIED, distance / 1.25):
                tied.append(members[child])
        members.append([site for child in children for site in members[int(child)]])
        lowest.append(distance)
    return tied


@kernel
def _sweeps(
    bits: Singles,
    seeds: NDArray[np.uint64],
    base: Singles,
    fields: Singles,
    couplings: Singles,
    triplet_values: Singles,
    count_values: Singles,
    starts: Integers,
    sites: Integers,
    firsts: Integers,
    turns: Integers,
    strengths: Floats,
    every: int,
) -> tuple[Packed, Floats]:
    one, lanes = np.float32(1), bits.shape[1]
    records = np.zeros((len(strengths) // every, lanes, len(bits) // 8), dtype=np.uint8)
    energy, rises, count = np.zeros(lanes), np.zeros(lanes), bits.sum(axis=0)
    field, gain = np.empty_like(count), np.empty_like(count)
    tilt, moved, refused = np.empty_like(count), np.empty_like(count), np.empty_like(count)
    for sweep, strength in enumerate(strengths):
        for move in range(len(starts) - 1):
            for lane in range(lanes):
                gain[lane], tilt[lane], moved[lane] = 0, 0, count[lane]
            for place in range(starts[move], starts[move + 1]):
                site = sites[place]
                _couple(field, fields[site], couplings[site], bits)
                for turn in range(firsts[site], firsts[site + 1]):
                    value, left, right = triplet_values[turn], turns[turn, 1], turns[turn, 2]
                    for lane in range(lanes):
                        field[lane] += value * bits[left, lane] * bits[right, lane]
                pull = base[site]
                for lane in range(lanes):
                    sign = one - bits[site, lane] - bits[site, lane]
                    gain[lane] += sign * field[lane]
                    tilt[lane] += sign * pull
                    moved[lane] += sign
                    bits[site, lane] += sign
            for lane in range(lanes):
                gain[lane] += (
                    count_values[np.uint32(moved[lane])] - count_values[np.uint32(count[lane])]
                )
                tilt[lane] += np.float32(strength) * gain[lane]
            _refuse(refused, tilt, seeds)
            for lane in range(lanes):
                energy[lane] += (one - refused[lane]) * gain[lane]
                count[lane] += (one - refused[lane]) * (moved[lane] - count[lane])
            for place in range(starts[move], starts[move + 1]):
                site = sites[place]
                for lane in range(lanes):
                    bits[site, lane] = abs(bits[site, lane] - refused[lane])
        rises += energy
        if (sweep + 1) % every == 0:
            for place in range(len(bits) // 8):
                field[:] = 0
                for bit in range(8):
                    for lane in range(lanes):
                        field[lane] += np.float32(1 << bit) * bits[8 * place + bit, lane]
                for lane in range(lanes):
                    records[sweep // every, lane, place] = np.uint8(field[lane])
    return records, rises / len(strengths)


@kernel
def _couple(field: Singles, own: np.float32, couplings: Singles, bits: Singles) -> None:
    """A variable's field in each chain. Eight terms at a time spare most of the stores."""
    field[:] = own
    for place in range(len(bits) // 8):
        a, b, c, d, e, f, g, h = couplings[8 * place : 8 * place + 8]
        rows = bits[8 * place : 8 * place + 8]
        for lane in range(len(field)):
            field[lane] += (
                a * rows[0, lane] + b * rows[1, lane] + c * rows[2, lane] + d * rows[3, lane]
            ) + (e * rows[4, lane] + f * rows[5, lane] + g * rows[6, lane] + h * rows[7, lane])


@kernel
def _refuse(refused: Singles, log_odds: Singles, seeds: NDArray[np.uint64]) -> None:
    """One where a move is refused. The generator (xorshift128+) and the exponential (a series,
    squared six times) are spelled out, since calls to either would not vectorise."""
    one = np.float32(1)
    for lane in range(len(refused)):
        old, new = seeds[0, lane], seeds[1, lane]
        old ^= old << np.uint64(23)
        old ^= new ^ (old >> np.uint64(18)) ^ (new >> np.uint64(5))
        seeds[0, lane], seeds[1, lane] = new, old
        uniform = np.float32(np.int32((old + new) >> np.uint64(33))) * np.float32(2.0**-31)
        small = min(max(log_odds[lane], np.float32(-32)), np.float32(32)) * np.float32(-1 / 64)
        against = one
        for power in range(7, 0, -1):
            against = one + against * small * np.float32(1 / power)
        for _ in range(6):
            against *= against
        refused[lane] = (uniform + np.float32(2.0**-32)) * (one + against) > one
