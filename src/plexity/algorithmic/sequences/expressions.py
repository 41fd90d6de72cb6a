"""Expressions in the index n: their exact values, and their spelling."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.sequences.language import (
    Meter,
    UndefinedError,
    grouped,
    shifted,
)
from plexity.algorithmic.sequences.primitives import (
    DIFFERENCE,
    POWER,
    WHOLE,
    Operation,
)

# None is the index n; a number is itself; otherwise an operation and its arguments.
Expression = tuple[Any, ...] | int | None


def evaluate(expression: Expression, count: int, meter: Meter) -> NDArray[Any]:
    """The values for n from 0, with NaN where there is none."""
    if not isinstance(expression, tuple):
        return (
            np.arange(count, dtype=object)
            if expression is None
            else np.full(count, expression, object)
        )
    operation, *inner = expression
    arguments = [evaluate(own, count + (operation is DIFFERENCE), meter) for own in inner]
    if operation is DIFFERENCE or operation in WHOLE:
        meter.spend(count * operation.steps(count))
        try:
            return np.asarray(operation.function(*arguments)[:count])
        except OverflowError:  # A huge number met an undefined one.
            raise UndefinedError from None

    def apply(*numbers: Any) -> Any:
        if not all(isinstance(number, int) for number in numbers):
            return math.nan
        meter.spend(operation.steps(*numbers))
        return or_nan(operation, numbers)

    return np.array([*map(apply, *arguments)], dtype=object)


def or_nan(operation: Operation, numbers: tuple[int, ...]) -> Any:
    try:
        return operation.function(*numbers)
    except (ArithmeticError, ValueError):
        return math.nan


def spell(expression: Expression, start: int, index: str = "n", names: str = "kjih") -> str:
    if not isinstance(expression, tuple):
        return shifted(start, index) if expression is None else str(expression)
    operation, *inner = expression
    if operation in WHOLE:
        body = spell(inner[0], 0, names[0], names[1:])
        return str(operation.spelling.format(body, names[0], spell(None, start, index, names)))
    if operation is DIFFERENCE:
        parts = [spell(inner[0], start + later, index, names) for later in (1, 0)]
    else:
        parts = [spell(own, start, index, names) for own in inner]
    sign = operation.spelling.strip("{} ")
    if sign == "*" and inner[0] == inner[1]:
        return spell((POWER, inner[0], 2), start, index, names)
    looser = {"+": "m", "-": "+-m", "*": "+-/m", "//": "+-*/m", "mod": "+-*/m", "^": "+-*/^m"}
    signs = looser.get(sign, "")
    parts = [f"({own})" if signs and " mod " in own else grouped(own, signs[:-1]) for own in parts]
    return str(operation.spelling.format(*parts))
