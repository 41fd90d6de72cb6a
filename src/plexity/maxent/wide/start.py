"""Where a Monte Carlo fit starts: the fields and couplings of greatest pseudo-likelihood."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from plexity.core.kernels import Floats
from plexity.core.limits import Deadline
from plexity.maxent.wide.bits import Packed, in_parts, unpack
from plexity.maxent.wide.curvature import Whitening
from plexity.maxent.wide.terms import ByVariable, Terms

_MOST_ROWS, _ITERATIONS = 1 << 17, 30


def pseudo_likelihood(
    terms: Terms, rows: Packed, weights: Floats, rates: Floats, penalty: Floats, deadline: Deadline
) -> Floats:
    """The coefficients that best predict each variable from the others (Besag, 1975)."""
    pairwise = replace(terms, triplets=terms.triplets[:0], activity=False)
    stride, sites = 1 + len(rows) // _MOST_ROWS, terms.variables
    rows, weights = np.ascontiguousarray(rows[::stride]), weights[::stride]
    weights, penalty = weights / weights.sum(), stride * penalty[: len(pairwise)]
    means = pairwise.sums(rows, weights)
    whitening = Whitening(pairwise, means, pairwise.spreads(means) + penalty + 1 / len(rows))
    independent, factors = pairwise.independent(rates), 1 + (np.arange(len(pairwise)) >= sites)

    def loss(white: Floats) -> tuple[float, Floats]:
        deadline.check()
        values = independent + whitening.forward(white)
        conditionals = pairwise.conditionals(values)
        gradient = factors * (pairwise.sums(rows, weights, conditionals) - means + penalty * values)
        surprise = _surprise(rows, weights, conditionals)
        return surprise + np.sum(factors * penalty * values**2) / 2, whitening.backward(gradient)

    options: Any = {"maxiter": _ITERATIONS, "ftol": 0.01 * len(pairwise) / len(rows) / sites}
    best = minimize(loss, 0 * independent, jac=True, method="L-BFGS-B", options=options).x
    return np.pad(independent + whitening.forward(best), (0, len(terms) - len(pairwise)))


def _surprise(rows: Packed, weights: Floats, conditionals: ByVariable) -> float:
    def add_up(chunks: Iterator[slice]) -> float:
        total = 0.0
        for chunk in chunks:
            bits = unpack(rows[chunk])
            logs = np.log(np.abs(1 - bits - conditionals(rows[chunk], bits)) + 1e-30)
            total -= np.sum(np.einsum("rv->r", logs) * weights[chunk])
        return total

    return sum(in_parts(add_up, rows))
