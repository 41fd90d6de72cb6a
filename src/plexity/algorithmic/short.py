"""Short strings, by the coding theorem method: rarely printed means complex."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plexity.algorithmic.machines import MOST_SYMBOLS
from plexity.algorithmic.symbols import Alphabet, Stack, Symbols, symbolise
from plexity.algorithmic.tables import MachineTable, machine_table
from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats, Integers, blockwise

# No table holds a longer string.
_LONGEST = 63


def ctm(text: Any, *, states: int | None = None, alphabet: Alphabet = None) -> float:
    """Minus the log, in bits, of the share of halting machines that print a string or an image.

    It is NaN if none printed it. Two symbols have five states by default, as published.
    """
    string = symbolise(text, alphabet, most_axes=2)
    table = table_for(string, states)
    _check_reach(table, max(string.codes.shape), "use block decomposition, or the code length")
    return float(table.find(string.codes[None])[1][0])


def local_complexity(
    text: Any, *, window: int = 5, states: int | None = None, alphabet: Alphabet = None
) -> Floats:
    """The `ctm` of every run of `window` symbols; of a shorter string, its own."""
    return window_bits(symbolise(text, alphabet).stacked(), window, states).ravel()


def window_bits(stack: Stack, window: int, states: int | None) -> Floats:
    check_whole("window", window, 1)
    table, window = table_for(stack, states), min(window, *stack.shape)
    _check_reach(table, window, "choose a shorter window")
    runs = sliding_window_view(stack.codes, window, axis=1)

    def bits(starts: Integers) -> Floats:
        own = runs[:, starts[0] : starts[-1] + 1]
        return table.find(own.reshape(-1, window))[1].reshape(own.shape[:2])

    return np.hstack(blockwise(bits, np.arange(runs.shape[1])))


def has_table(string: Symbols | Stack) -> bool:
    return string.size <= MOST_SYMBOLS[len(string.shape)]


def table_for(string: Symbols | Stack, states: int | None = None) -> MachineTable:
    return machine_table(states, string.size, len(string.shape))


def machine_nats(stack: Stack, states: int | None = None) -> Floats:
    """Code lengths among the machines' outputs of this shape; infinite for what is not one."""
    nats = np.full(len(stack.codes), np.inf)
    if max(stack.shape) <= _LONGEST and has_table(stack):
        table = table_for(stack, states)
        bits = table.find(stack.codes)[1]
        if (printed := ~np.isnan(bits)).any():
            nats[printed] = bits[printed] * math.log(2) + math.log(_share(table, stack.shape))
    return nats


def random_probability(stack: Stack, models: dict[str, Floats], states: int | None) -> Floats:
    """That the source is uniform noise and not a machine, if both were equally likely before.

    Past the shapes that the machines nearly cover, the context models stand in for them.
    """
    structured = math.log(2) - np.logaddexp(-models["contexts"], -models["copies"])
    if has_table(stack) and max(stack.shape) <= table_for(stack, states).covered:
        structured = machine_nats(stack, states)
    return np.asarray(np.exp(-np.logaddexp(0, models["noise"] - structured)))


@functools.cache
def _share(table: MachineTable, shape: tuple[int, ...]) -> float:
    (found,) = (own["share"] for own in table.coverage if own["shape"] == sorted(shape))
    return float(found)


def _check_reach(table: MachineTable, side: int, remedy: str) -> None:
    if side > table.survey.longest:
        raise InputError(
            f"The table of machines ends at {table.survey.longest} cells, not {side:,}; {remedy}."
        )
