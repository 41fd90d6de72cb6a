"""The fit of a chain's windows, which is a Markov chain and needs no search."""

import math

import numpy as np

from plexity.core.information import entropy
from plexity.core.kernels import Floats


def fit_chain(probabilities: Floats, shape: tuple[int, ...], order: int, logs: Floats) -> float:
    """Write the log-probabilities of the fit to a flat table, and return its entropy."""
    rest, fitted, total = probabilities, np.zeros(1), 0.0
    for start in range(len(shape) - order + 1):
        sizes = shape[start : start + order]
        window = rest.reshape(math.prod(sizes), -1).sum(axis=1)
        rest = rest.reshape(sizes[0], -1).sum(axis=0)
        rows = window.reshape(-1, sizes[-1]) if start else window[None]
        given = rows.sum(axis=1, keepdims=True)
        total += entropy(window) - entropy(given.ravel())
        with np.errstate(divide="ignore"):
            fitted = fitted.reshape(-1, len(rows), 1) + np.log(rows / np.maximum(given, 1e-300))
    logs[:] = fitted.ravel()
    return total
