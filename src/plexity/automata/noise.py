"""Rules with noise: the blur after each step, and the one distribution that they settle on."""

from collections.abc import Callable

import numpy as np

from plexity.automata.orbits import Nodes
from plexity.core.errors import ConvergenceError
from plexity.core.kernels import Floats, kernel
from plexity.core.results import generator

KRYLOV_VECTORS = 80
_RESTARTS = 10
# Two solves from different guesses must agree to this much mass.
_AGREEMENT = 1e-9


def settled(step: Callable[[Floats], Floats], successors: Nodes, untouched: float) -> Floats:
    """The fixed point of `step`, which follows `successors` exactly with chance `untouched`.

    That part is solved exactly, so the iterations count flips, however rare, and not steps.
    """
    from scipy import sparse
    from scipy.sparse.linalg import LinearOperator, gmres, splu

    size, untouched = successors.size, min(untouched, 1 - 1e-12)
    moves = sparse.csc_array(
        (np.full(size, untouched), successors, np.arange(size + 1)), (size,) * 2
    )
    follow = splu(sparse.eye_array(size, format="csc") - moves).solve

    rounding = max(1e-13, 1e-15 / (1 - untouched))

    def solve(guess: Floats) -> Floats:
        def imbalance(flipped: Floats) -> Floats:
            masses: Floats = follow(flipped)
            return masses - step(masses) + guess * float(flipped.sum())

        operator = LinearOperator((size, size), imbalance, dtype=np.float64)
        flipped = gmres(operator, guess, rtol=rounding, restart=KRYLOV_VECTORS, maxiter=_RESTARTS)[
            0
        ]
        masses = step(np.maximum(follow(flipped), 0))
        return masses / float(masses.sum())

    uneven = generator(None).exponential(size=size) ** 8
    first, second = solve(np.full(size, 1 / size)), solve(uneven / uneven.sum())
    if not np.abs(first - second).sum() <= _AGREEMENT:
        raise ConvergenceError(
            "With so little noise the rule forgets its start too slowly for its stationary "
            "distribution to be found; use more noise, or evolve it for a number of steps."
        )
    return first


@kernel
def blur(table: Floats, states: int, noise: float) -> None:
    """Give each cell another state with probability `noise`, in a flat table, in place."""
    other = noise / (states - 1)
    same = 1 - noise - other
    stride = 1
    while stride < table.size:
        for start in range(0, table.size, stride * states):
            if states == 2:
                for i in range(np.uint64(start), np.uint64(start + stride)):
                    j = i + np.uint64(stride)
                    shared = other * (table[i] + table[j])
                    table[i], table[j] = same * table[i] + shared, same * table[j] + shared
                continue
            for first in range(start, start + stride):
                shared = 0.0
                for at in range(first, start + stride * states, stride):
                    shared += other * table[at]
                for at in range(first, start + stride * states, stride):
                    table[at] = same * table[at] + shared
        stride *= states
