"""An automaton's distribution, one configuration and one cell at a time."""

from itertools import product

import numpy as np


def ring_step(number, states=2, radius=1, totalistic=False):
    def step(cells):
        new = []
        for at in range(len(cells)):
            seen = [cells[(at + off) % len(cells)] for off in range(-radius, radius + 1)]
            entry = sum(seen) if totalistic else int("".join(map(str, seen)), states)
            new.append(number // states**entry % states)
        return tuple(new)

    return step


def life_step(shape, born=(3,), survives=(2, 3)):
    def step(cells):
        grid = np.reshape(cells, shape)
        around = sum(np.roll(grid, off, (0, 1)) for off in product((-1, 0, 1), repeat=2)) - grid
        return tuple(np.where(grid, np.isin(around, survives), np.isin(around, born)).ravel() * 1)

    return step


def transitions(step, shape, noise=0.0):
    """The matrix that takes a flat table one step on."""
    every = np.array(list(np.ndindex(shape)))
    images = np.array([step(tuple(cells)) for cells in every.tolist()])
    changed = (every[:, None] != images).sum(axis=2)
    return (noise / (shape[0] - 1)) ** changed * (1 - noise) ** (len(shape) - changed)


def transient_and_period(matrix, counts):
    seen = {}
    while (key := counts.tobytes()) not in seen:
        seen[key], counts = len(seen), matrix @ counts
    return seen[key], len(seen) - seen[key]
