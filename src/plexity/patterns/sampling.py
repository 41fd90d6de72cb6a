"""True equilibrium samples of the Ising model on a wrapped grid.

Heat-bath sweeps settle the details. Where the interaction is strong, Swendsen and Wang's flips of
whole clusters move the patches, which single flips would take ages to.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from plexity.core.errors import ConvergenceError, option
from plexity.core.kernels import Flags, Integers, kernel
from plexity.core.limits import Deadline
from plexity.patterns.lattices import beside, clusters, ring
from plexity.patterns.phases import equilibrium

_STRONG, _SWEEPS, _LEAST_ROUNDS = 0.3, 3, 8


def sample(
    shape: tuple[int, int],
    lattice: str,
    activation: float,
    interaction: float,
    rng: np.random.Generator,
    deadline: Deadline,
) -> Flags:
    """Rounds double until the last quarter of them no longer drifts from the quarter before."""
    offsets, state = ring(lattice, shape[0], wrap=True), equilibrium(activation, interaction)
    rows, columns = np.indices(shape, sparse=True)
    colours = (rows + columns * (lattice == "square")) % 2 * 2 - 1
    # Starting in the expected order leaves no walls between domains, which are slow to go.
    cells: Flags = rng.random(shape) < state.variables.x1 + colours * state.order / 2
    chances = (expit(2 * interaction * np.arange(-4, 5, 2) - activation) * (2**32 - 1)).astype(
        np.uint32
    )
    history: list[list[float]] = []
    while (
        len(history) < _LEAST_ROUNDS or len(history).bit_count() > 1 or _drifts(np.array(history))
    ):
        if deadline.passed:
            raise ConvergenceError(
                "The pattern had not reached equilibrium in time, as happens near a transition; "
                f"allow more, as in {option('time_limit', 3600)}, or make it smaller."
            )
        if abs(interaction) > _STRONG:
            _flip_clusters(cells, offsets, activation, interaction, rng)
        for _ in range(1 if abs(interaction) > _STRONG else _SWEEPS):
            draws = rng.bit_generator.random_raw(-(-cells.size // 2)).view(np.uint32)
            _sweep(cells.view(np.uint8), offsets, chances, draws)
        unlike = np.count_nonzero(cells != beside(cells, offsets, 2, wrap=True))
        ordered = np.count_nonzero(cells ^ (colours > 0) if interaction < 0 else cells)
        history.append([float(unlike), abs(ordered - cells.size / 2)])
    return cells


def _drifts(history: NDArray[np.float64]) -> bool:
    earlier, later = np.split(history[len(history) // 2 :], 2)
    jitter = np.sqrt(np.mean(np.diff(history[len(history) // 2 :], 2, axis=0) ** 2, axis=0) / 6)
    return bool((np.abs(later.mean(axis=0) - earlier.mean(axis=0)) > 3 * jitter + 1).any())


def _flip_clusters(
    cells: Flags, offsets: Integers, activation: float, interaction: float, rng: np.random.Generator
) -> None:
    binding = -np.expm1(-2 * abs(interaction))
    first, second = (
        (cells ^ beside(cells, offsets, place, wrap=True) ^ (interaction > 0))
        & (rng.random(cells.shape, np.float32) < binding)
        for place in (2, 4)
    )
    labels = clusters(first, second, offsets).ravel()
    odds = (
        activation * np.bincount(labels, 2.0 * cells.ravel() - 1, cells.size) if activation else 0.0
    )
    cells ^= (rng.random(cells.size, np.float32) < expit(odds)).take(labels).reshape(cells.shape)


@kernel
def _sweep(
    cells: NDArray[np.uint8],
    offsets: Integers,
    chances: NDArray[np.uint32],
    draws: NDArray[np.uint32],
) -> None:
    rows, columns = cells.shape
    for row in range(rows):
        own = offsets[row & 1]
        lines = [cells[(row + own[place, 0]) % rows] for place in (0, 2, 4, 6)]
        first, second, third, fourth = lines[0], lines[1], lines[2], lines[3]
        a, b, c, d = own[0, 1], own[2, 1], own[4, 1], own[6, 1]
        # Counting from the end lets an index one past either edge wrap by itself.
        for step in range(columns):
            at = step - columns * (step > 0)
            around = first[at + a] + second[at + b] + third[at + c] + fourth[at + d]
            cells[row, step] = draws[row * columns + step] < chances[np.uint64(around)]
