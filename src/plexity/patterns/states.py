"""Stationary states of the free energy: from two parameters, and from two variables.

The stationary triplets are those of a square of four cells whose probability is a product over its
sides. So a state is three numbers: a coupling, and a field on each of the two sublattices. Working
with those, in logs, keeps every variable positive however far out the parameters lie.
"""

import math

import numpy as np

from plexity.core.kernels import Floats, kernel

_STEPS, _SETTLED = 3000, 1e-11


@kernel
def _both(first: float, second: float) -> float:
    """The log of the sum of two numbers, from their logs."""
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@kernel
def _image(state: Floats, field: float, coupling: float, out: Floats) -> float:
    """Write Kikuchi's next state, which is `state` itself where that is stationary, and return the
    free energy. Spins are +1 for A, and the energy is -coupling s t - field s."""
    tie, one, two = state[0], state[1], state[2]
    # Bonds s t in the order ++, +-, -+, --; the square's other two cells are summed out.
    bonds = np.empty(4)
    for at in range(4):
        s, t = 1 - 2 * (at >> 1), 1 - 2 * (at & 1)
        up = _both(tie * (s + 1) + two, -tie * (s + 1) - two) + tie * t + one
        down = _both(tie * (s - 1) + two, -tie * (s - 1) - two) - tie * t - one
        bonds[at] = tie * s * t + one * s + two * t + _both(up, down)
    total = _both(_both(bonds[0], bonds[1]), _both(bonds[2], bonds[3]))
    pp, pm, mp, mm = bonds[0] - total, bonds[1] - total, bonds[2] - total, bonds[3] - total
    firsts, seconds = (_both(pp, pm), _both(mp, mm)), (_both(pp, mp), _both(pm, mm))
    out[0] = coupling / 2 + (pp - pm - mp + mm) / 8
    out[1] = field / 4 + (pp + pm - mp - mm) / 4 - (firsts[0] - firsts[1]) / 8
    out[2] = field / 4 + (pp - pm + mp - mm) / 4 - (seconds[0] - seconds[1]) / 8
    agreement = math.exp(pp) - math.exp(pm) - math.exp(mp) + math.exp(mm)
    first, second = 2 * math.exp(firsts[0]) - 1, 2 * math.exp(seconds[0]) - 1
    entropy = total - 4 * tie * agreement - 2 * one * first - 2 * two * second
    for log in (pp, pm, mp, mm):
        entropy += 2 * math.exp(log) * log
    for log in (*firsts, *seconds):
        entropy -= math.exp(log) * log / 2
    return float(-2 * coupling * agreement - field * (first + second) / 2 - entropy)


@kernel
def _descend(state: Floats, field: float, coupling: float) -> float:
    """Move to a stationary state by Newton's steps or, where they would rise, by Kikuchi's.

    Returns its free energy, or infinity if none was reached.
    """
    image, trial, nudged, slopes = np.empty(3), np.empty(3), np.empty(3), np.empty((3, 3))
    for _ in range(_STEPS):
        energy = _image(state, field, coupling, image)
        if np.abs(image - state).max() < _SETTLED:
            return energy
        for axis in range(3):
            trial[:] = state
            trial[axis] += 1e-6
            _image(trial, field, coupling, nudged)
            slopes[axis] = (nudged - trial - image + state) / 1e-6
        across = np.cross(slopes[np.array([1, 2, 0])], slopes[np.array([2, 0, 1])])
        step = (across * (state - image)).sum(axis=1) / (across[0] * slopes[0]).sum()
        trial[:] = state + step / max(1.0, np.abs(step).max() / 2)
        state[:] = (
            trial
            if _image(trial, field, coupling, nudged) <= energy + 1e-14 * (1 + abs(energy))
            else image
        )
    return math.inf


@kernel
def lowest(activations: Floats, interactions: Floats) -> Floats:
    """The state of least free energy for each pair; of two mirror states, the one poor in A."""
    states, rival = np.empty((activations.size, 3)), np.empty(3)
    for at in range(activations.size):
        field, coupling = -activations[at] / 2, interactions[at]
        states[at] = coupling, field / 2, field / 2
        if coupling < 0 and abs(field) < -4 * coupling:  # A start that does not overshoot.
            states[at, 1:] = 0.0
        even = _descend(states[at], field, coupling)
        order = (1 + 2 * abs(coupling)) * (1 if field > 0 else -1)
        rival[:] = coupling, field / 2 + order, field / 2 + order * (1 if coupling > 0 else -1)
        ordered = _descend(rival, field, coupling)
        if ordered < even - 1e-13:
            states[at] = rival
        elif even == math.inf:
            states[at] = math.nan
        if coupling > 0 and states[at, 1] * order < 0:  # A step overshot into the mirror phase.
            states[at, 1:] *= -1
            if _descend(states[at], field, coupling) == math.inf:
                states[at] = math.nan
    return states


def described(states: Floats) -> tuple[Floats, Floats, Floats]:
    """Of each state: its variables, its entropy, and the gap between its sublattices' densities."""
    spins = 1 - 2 * np.indices((2,) * 4).reshape(4, -1)
    terms = np.array([(spins * np.roll(spins, 1, 0)).sum(0), spins[::2].sum(0), spins[1::2].sum(0)])
    logs = states @ terms
    squares = np.exp(logs - logs.max(axis=1, keepdims=True))
    squares = (squares / squares.sum(axis=1, keepdims=True)).reshape(-1, 2, 2, 2, 2)
    bonds = squares.sum(axis=(3, 4))
    sides = bonds.sum(axis=2), bonds.sum(axis=1)

    def entropy(table: Floats) -> Floats:
        return np.asarray(
            -(table * np.log(table.clip(1e-300))).reshape(len(states), -1).sum(axis=1)
        )

    triplets = (squares.sum(axis=4) + squares.sum(axis=1)) / 2
    variables = from_triplets(triplets.reshape(-1, 8)[:, [0, 1, 2, 5, 3, 7]])
    total = entropy(squares) - 2 * entropy(bonds) + (entropy(sides[0]) + entropy(sides[1])) / 2
    return variables, total, np.abs(sides[0][:, 0] - sides[1][:, 0])


def from_triplets(triplets: Floats) -> Floats:
    z1, z2, z3, z4, z5, z6 = triplets.T
    y1, y2, y3 = z1 + z2, (z2 + z3 + z4 + z5) / 2, z5 + z6
    return np.stack([y1 + y2, y2 + y3, y1, y2, y3, z1 + z3, z2 + z5, z4 + z6, *triplets.T], axis=-1)


def matching(variables: Floats) -> tuple[Floats, Floats, Floats]:
    """The uniform stationary state with the x1 and y2 of each row of variables: its activation,
    its interaction and its variables. They are NaN where some kind of bond is lacking."""
    density, unlike = variables[:, 0], variables[:, 3]
    # At open edges and holes, x1 and y2 can imply a bond that never occurs, or deny one that does.
    implied = unlike < np.minimum(density, 1 - density) * (1 - 1e-12)
    y2 = np.where(implied & (variables[:, 2:5] > 0).all(axis=1), unlike, np.nan)
    y1, y3 = density - y2, 1 - density - y2

    def triplets(ratio: Floats) -> Floats:
        """Those for which z1 z4 / z2^2 = z3 z6 / z5^2 = ratio, without cancellation."""
        z2, z5 = (
            2 * y * y2 / (y + y2 + np.sqrt((y - y2) ** 2 + 4 * ratio * y * y2)) for y in (y1, y3)
        )
        larger = [np.maximum(y, y2) - z for y, z in ((y1, z2), (y3, z5))]
        smaller = [ratio * z**2 / big for z, big in zip((z2, z5), larger, strict=True)]
        (z1, z4), (z6, z3) = (
            np.where(y > y2, [big, small], [small, big])
            for y, big, small in zip((y1, y3), larger, smaller, strict=True)
        )
        return np.stack([z1, z2, z3, z4, z5, z6], axis=-1)

    low, high = np.full_like(y2, -1.0), np.full_like(y2, 30.0)
    for _ in range(55):
        z1, z2, z3, z4, z5, z6 = triplets(np.exp(middle := (low + high) / 2)).T
        rising = np.log((z1 + z3) * (z4 + z6) / (z2 + z5) ** 2) > 2 * middle
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    states = from_triplets(triplets(np.exp(low)))
    x1, x2, y1, y2, y3, w1, _, w3, z1, _, z3, z4, _, z6 = np.log(states).T
    return (
        2 * (y1 - y3 - z1 + z6) + w1 - w3 - x1 + x2,
        (2 * y2 + z1 + z6 - y1 - y3 - z3 - z4) / 4,
        states,
    )
