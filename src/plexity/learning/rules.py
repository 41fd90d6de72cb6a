"""Boolean rules as truth tables. In row i of a table, input j is bit j of i."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole
from plexity.core.kernels import Flags

# A table in each row, at 64 outputs a word, the first in the lowest bit.
Tables = NDArray[np.uint64]

MOST_INPUTS = 14


def all_inputs(inputs: int) -> NDArray[np.uint8]:
    """Every input of 0s and 1s, a row each, in the order of a truth table."""
    check_inputs(inputs)
    return (np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1).astype(np.uint8)


def check_inputs(inputs: int) -> None:
    check_whole("The number of inputs", inputs or 0, 1)
    if inputs > MOST_INPUTS:
        raise InputError(
            f"A truth table of {inputs} inputs is too large; use {MOST_INPUTS} or fewer."
        )


def words(inputs: int) -> int:
    return max(1 << inputs >> 6, 1)


def packed(outputs: Flags) -> Tables:
    tables = np.zeros((len(outputs), -(-outputs.shape[1] // 64)), dtype=np.uint64)
    tables.view(np.uint8)[:, : -(-outputs.shape[1] // 8)] = np.packbits(outputs, 1, "little")
    return tables


def unpacked(tables: Tables, inputs: int) -> Flags:
    return np.unpackbits(tables.view(np.uint8), 1, 1 << inputs, "little").view(np.bool_)


def spelled(tables: Tables, inputs: int) -> list[str]:
    return [(row + ord("0")).tobytes().decode() for row in unpacked(tables, inputs).view(np.uint8)]


def binary(values: Any, what: str) -> Flags:
    """Of 0 and 1, of -1 and 1, or of false and true."""
    values = np.asarray(values)
    if values.dtype != np.bool_ and not any(np.isin(values, (low, 1)).all() for low in (0, -1)):
        raise InputError(f"{what} must be 0 or 1 (or -1 or 1); turn scores into decisions first.")
    return np.asarray(values > 0)


def table_of(rule: Any, inputs: int) -> Tables:
    """Of a string such as 0110, a list of outputs, or a function of a row of 0s and 1s."""
    if callable(rule):
        rule = [rule(row) for row in all_inputs(inputs).astype(np.int64)]
    elif isinstance(rule, str):
        rule = [ord(mark) - ord("0") for mark in rule if mark not in ", "]
    if np.shape(rule) != (1 << inputs,):
        raise InputError(
            f"A rule of {inputs} inputs has {1 << inputs} outputs, not {np.size(rule)}; give one "
            "for each row of its truth table."
        )
    return packed(binary(rule, "A rule's outputs")[None])
