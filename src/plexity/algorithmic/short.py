"""Short strings, by the coding theorem method: rarely printed means complex."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plexity.algorithmic.machines import MOST_SYMBOLS
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.algorithmic.tables import MachineTable, machine_table
from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Floats, blockwise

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
    check_whole("window", window, 1)
    string = symbolise(text, alphabet)
    table, window = table_for(string, states), min(window, len(string.codes))
    _check_reach(table, window, "choose a shorter window")
    runs = sliding_window_view(string.codes, window)
    return np.concatenate(blockwise(lambda at: table.find(runs[at])[1], np.arange(len(runs))))


def has_table(string: Symbols) -> bool:
    return string.size <= MOST_SYMBOLS[string.codes.ndim]


def table_for(string: Symbols, states: int | None = None) -> MachineTable:
    return machine_table(states, string.size, string.codes.ndim)


def machine_nats(string: Symbols, states: int | None = None) -> float:
    """Its code length among the machines' outputs of its shape; infinite if it is not one."""
    if max(shape := string.codes.shape) > _LONGEST or not has_table(string):
        return math.inf
    table = table_for(string, states)
    (bits,) = table.find(string.codes[None])[1]
    return math.inf if math.isnan(bits) else bits * math.log(2) + math.log(_share(table, shape))


def random_probability(string: Symbols, models: dict[str, float], states: int | None) -> float:
    """That the source is uniform noise and not a machine, if both were equally likely before.

    Past the shapes that the machines nearly cover, the context models stand in for them.
    """
    structured = math.log(2) - np.logaddexp(-models["contexts"], -models["copies"])
    if has_table(string) and max(string.codes.shape) <= table_for(string, states).covered:
        structured = machine_nats(string, states)
    return float(np.exp(-np.logaddexp(0, models["noise"] - structured)))


@functools.cache
def _share(table: MachineTable, shape: tuple[int, ...]) -> float:
    (found,) = (own["share"] for own in table.coverage if own["shape"] == sorted(shape))
    return float(found)


def _check_reach(table: MachineTable, side: int, remedy: str) -> None:
    if side > table.survey.longest:
        raise InputError(
            f"The table of machines ends at {table.survey.longest} cells, not {side:,}; {remedy}."
        )
