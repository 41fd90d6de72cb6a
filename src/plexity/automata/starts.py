"""The distribution at time 0: independent cells or the user's own, less what is forbidden."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from plexity.automata.configurations import Configurations
from plexity.automata.lattice import Lattice
from plexity.core.cells import meaning, numbers
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats, Integers, blockwise
from plexity.core.table import Column, Table
from plexity.maxent.distribution import Distribution

Bias = float | Sequence[float] | None

_WEIGHTS = re.compile("weight|count|prob|freq|^[npw]$", re.IGNORECASE)


def chances(bias: Bias, states: int) -> Floats:
    """The probability of each state. One number is that of not being in state 0."""
    if bias is None:
        return np.full(states, 1 / states)
    try:
        given = np.array(bias, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        given = np.zeros(0)
    if given.size == 1:
        given = np.append(1 - given, np.full(states - 1, given / (states - 1)))
    if given.size != states or not (given >= 0).all() or abs(given.sum() - 1) > 0.011:
        raise InputError(
            f"The bias must be the probability that a cell is alive, as in {option('bias', 0.3)}, "
            f"or {states} probabilities that sum to 1, not {bias}."
        )
    return given / float(given.sum())


def independent(space: Configurations, shares: Floats) -> Floats:
    codes, sizes = space.listed()
    masses = sizes.astype(np.float64)
    if (shares != shares[0]).any():

        def weigh(block: Integers, out: Floats) -> None:
            for cell in range(space.lattice.size):
                out *= shares[block >> cell * space.width & (1 << space.width) - 1]

        blockwise(weigh, codes, masses)
    return masses


def block(pattern: str, lattice: Lattice, states: int) -> Integers:
    """The states in a text such as "0110" or, on a torus, "11/10"."""
    rows = re.sub(r"[\s,]", "", pattern).split("/") if isinstance(pattern, str) else [""]
    if len(set(map(len, rows))) == 1 and re.fullmatch(f"[0-{states - 1}]+", "".join(rows)):
        cells = np.array([list(map(int, row)) for row in rows])
        if all(np.less_equal(cells.shape, (1, *lattice.shape)[-2:])):
            return cells[0] if lattice.is_ring else cells
    example = "0110" if lattice.is_ring else "11/10"
    raise InputError(
        f"A pattern is text of the states 0 to {states - 1}, such as {example!r}, that fits on "
        f"{lattice.name} cells, not {pattern!r}."
    )


def forbid(space: Configurations, masses: Floats, pattern: Integers) -> None:
    """Take all mass from the configurations that show a pattern anywhere."""
    lattice = space.lattice
    shifts = (lattice.size - 1 - lattice.neighbours(list(np.ndindex(pattern.shape)))) * space.width
    masks = ((1 << space.width) - 1 << shifts).sum(axis=1)
    shown = (pattern.ravel() << shifts).sum(axis=1)

    def clear(codes: Integers, out: Floats) -> None:
        for mask, bits in zip(masks, shown, strict=True):
            out[codes & mask == bits] = 0

    blockwise(clear, space.listed()[0], masses)


def given_table(start: Any, shape: tuple[int, ...]) -> Floats:
    """A distribution or array of this shape, or rows of states with an optional last column of
    weights, as a table."""
    if isinstance(start, np.ndarray) and (start.shape == shape or start.ndim > 2):
        start = Distribution(start)
    if isinstance(start, Distribution):
        if start.shape != shape:
            raise InputError(
                f"The start has shape {start.shape}; give it {len(shape)} axes, one for each "
                f"cell, of {shape[0]} states each."
            )
        return start.probabilities.copy()
    rows = Table.of(start)
    if len(rows.columns) - len(shape) not in (0, 1):
        raise InputError(
            f"The start has {len(rows.columns)} columns; give it one for each of the {len(shape)} "
            "cells and, if the rows are not equally likely, a last one of weights."
        )
    weights = np.ones(len(rows))
    if len(rows.columns) > len(shape):
        weights = numbers(rows.columns[-1])
        if np.isin(weights, range(shape[0])).all() and not _WEIGHTS.search(rows.names[-1]):
            raise InputError(
                f"The start's last column, {rows.names[-1]!r}, could be one cell too many; drop "
                "it, or name it 'weight'."
            )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("Some weights of the start are missing or negative; give zero or more.")
    table = np.zeros(shape)
    states = (_states(column, shape[0]) for column in rows.columns[: len(shape)])
    np.add.at(table, tuple(states), weights)
    return table


def _states(column: Column, states: int) -> Integers:
    values = [meaning(value) for value in column.values]
    if wrong := [value for value in values if value not in range(states)]:
        held = "a blank" if wrong[0] is None else repr(wrong[0])
        raise InputError(
            f"Column {column.name!r} of the start holds {held}; give every cell a state from 0 to "
            f"{states - 1}."
        )
    return np.array(values, dtype=np.int64).take(column.codes)
