"""A true code length: a mixture of models that every decoder could share."""

import math
from typing import Any

import numpy as np

from plexity.algorithmic.contexts import weighted_nats
from plexity.algorithmic.matches import guesses
from plexity.algorithmic.short import machine_nats
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.kernels import in_threads

_NEIGHBOURS = 32
_THREADED = 1 << 15


def code_length(symbols: Any, *, alphabet: Alphabet = None, levels: int | None = None) -> float:
    """The bits of a prefix code for a string or an image, with its shape and its alphabet's size.

    It satisfies Kraft's inequality, and so bounds the complexity from above. The decoder is told
    only the names of the symbols. A real-valued signal is first cut at its median.
    """
    string = symbolise(symbols, alphabet, levels, most_axes=2)
    return mixed_nats(string, model_nats(string)) / math.log(2)


def model_nats(string: Symbols) -> dict[str, float]:
    """Under each model, given the shape and the alphabet. It is infinite where one has no code."""
    codes, size, lags = string.codes.ravel(), string.size, _lags(string.codes.shape)

    def contexts(copying: bool) -> float:
        return weighted_nats(codes, size, lags, guesses(codes, size) if copying else None)

    both = [False, True]
    plain, copied = in_threads(contexts, both) if codes.size > _THREADED else map(contexts, both)
    return {
        "noise": codes.size * math.log(size),
        "contexts": plain,
        "copies": copied,
        "machines": machine_nats(string),
    }


def mixed_nats(string: Symbols, models: dict[str, float]) -> float:
    # Each of these priors sums to 1: over sides from 1, and over alphabets from 2.
    sides = [1 / math.log2(side + 1) - 1 / math.log2(side + 2) for side in string.codes.shape]
    prior = math.prod(sides) / (string.size * (string.size - 1)) / len(models)
    return -float(np.logaddexp.reduce([-nats for nats in models.values()])) - math.log(prior)


def _lags(shape: tuple[int, ...]) -> list[int]:
    """How far back the nearest earlier cells lie, when rows are laid end to end."""
    if len(shape) == 1:
        return list(range(1, _NEIGHBOURS + 1))
    places = sorted((up**2 + left**2, up, left) for up in range(6) for left in range(-5, 6))
    lags = (up * shape[1] + left for _, up, left in places)
    return list(dict.fromkeys(lag for lag in lags if lag > 0))[:_NEIGHBOURS]
