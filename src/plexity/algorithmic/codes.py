"""A true code length: a mixture of models that every decoder could share."""

import math
from typing import Any

import numpy as np

from plexity.algorithmic.contexts import weighted_nats
from plexity.algorithmic.matches import guesses
from plexity.algorithmic.short import machine_nats
from plexity.algorithmic.symbols import Alphabet, Stack, symbolise
from plexity.core.kernels import Floats, in_threads

_NEIGHBOURS = 32
_THREADED = 1 << 15


def code_length(symbols: Any, *, alphabet: Alphabet = None, levels: int | None = None) -> float:
    """The bits of a prefix code for a string or an image, with its shape and its alphabet's size.

    It satisfies Kraft's inequality, and so bounds the complexity from above. The decoder is told
    only the names of the symbols. A real-valued signal is first cut at its median.
    """
    stack = symbolise(symbols, alphabet, levels, most_axes=2).stacked()
    return mixed_nats(stack, model_nats(stack)).item() / math.log(2)


def model_nats(stack: Stack) -> dict[str, Floats]:
    """Under each model, given the shape and the alphabet. It is infinite where one has no code."""
    rows = np.ascontiguousarray(stack.codes).reshape(len(stack.codes), -1)
    size, lags = stack.size, _lags(stack.shape)

    def contexts(copying: bool) -> Floats:
        return weighted_nats(rows, size, lags, guesses(rows, size) if copying else None)

    both = [False, True]
    plain, copied = in_threads(contexts, both) if rows.size > _THREADED else map(contexts, both)
    return {
        "noise": np.full(len(rows), rows.shape[1] * math.log(size)),
        "contexts": plain,
        "copies": copied,
        "machines": machine_nats(stack),
    }


def mixed_nats(stack: Stack, models: dict[str, Floats]) -> Floats:
    # Each of these priors sums to 1: over sides from 1, and over alphabets from 2.
    sides = [1 / math.log2(side + 1) - 1 / math.log2(side + 2) for side in stack.shape]
    prior = math.prod(sides) / (stack.size * (stack.size - 1)) / len(models)
    return np.asarray(-np.logaddexp.reduce(-np.array([*models.values()])) - math.log(prior))


def _lags(shape: tuple[int, ...]) -> list[int]:
    """How far back the nearest earlier cells lie, when rows are laid end to end."""
    if len(shape) == 1:
        return list(range(1, _NEIGHBOURS + 1))
    places = sorted((up**2 + left**2, up, left) for up in range(6) for left in range(-5, 6))
    lags = (up * shape[1] + left for _, up, left in places)
    return list(dict.fromkeys(lag for lag in lags if lag > 0))[:_NEIGHBOURS]
