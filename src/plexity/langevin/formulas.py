"""The shortest polynomial that the data cannot tell from a fitted function, if there is one."""

from collections.abc import Callable, Sequence
from itertools import combinations, product

import numpy as np
from scipy.special import chdtri

from plexity.core.kernels import Floats

_Whitening = Callable[[Floats], Floats]

_DEGREE, _MOST_TERMS = {1: 5, 2: 3}, 4
# A polynomial may also stray from the fit, in any way, by about this share of its error.
_SLACK = 0.2
# To say that a function is zero claims much, so it takes a closer fit.
_LEVEL, _LEVEL_OF_ZERO = 0.01, 0.3


def formula(
    points: Floats, values: Floats, spreads: Floats, names: Sequence[str], *, positive: bool
) -> str | None:
    """In Python's notation. The `points` should be as dense as the series' visits, and `spreads`
    times standard normal numbers a draw of the error in the `values`."""
    scales, means = points.std(axis=0), points.mean(axis=0)
    # Far from zero, powers could only cancel each other.
    units = 10.0 ** np.floor(np.log10(scales))
    centres = np.where(np.abs(means) > 4 * scales, np.round(means / units) * units, 0.0)
    degree = _DEGREE[len(names)]
    every = (p for p in product(range(degree + 1), repeat=len(names)) if sum(p) <= degree)
    powers = np.array(sorted(every, key=lambda power: (sum(power), power[::-1])))
    terms = np.prod(((points - centres) / scales)[:, None] ** powers, axis=2)
    scale = values[:, None] if positive else 1.0
    whiten, freedom = _whitening(spreads / scale)
    white = whiten(np.column_stack([terms, values]) / scale)

    for size in range(positive, _MOST_TERMS + 1):
        fits, limit = [], chdtri(max(freedom - size, 1), _LEVEL if size else _LEVEL_OF_ZERO)
        for chosen in map(list, combinations(range(len(powers)), size)):
            coefficients = np.asarray(np.linalg.lstsq(white[:, chosen], white[:, -1])[0], float)
            misfit = float(np.sum((white[:, -1] - white[:, chosen] @ coefficients) ** 2))
            if positive and misfit < limit:
                coefficients, misfit = _in_logs(terms[:, chosen], coefficients, values, whiten)
            if misfit < limit:
                # Of those that fit, the lowest powers, unless higher ones fit clearly better.
                fits.append((misfit + 2 * powers[chosen].sum(), chosen, coefficients))
        if fits:
            _, chosen, coefficients = min(fits, key=lambda fit: fit[0])
            coefficients /= np.prod(scales ** powers[chosen], axis=1)
            bases = [
                f"({x} {'+-'[int(c > 0)]} {abs(c):.12g})" if c else x
                for x, c in zip(names, centres, strict=True)
            ]
            parts = (
                _term(c, bases, powers[at]) for at, c in zip(chosen, coefficients, strict=True)
            )
            return " + ".join(parts).replace("+ -", "- ") or "0"
    return None


def _in_logs(
    terms: Floats, coefficients: Floats, values: Floats, whiten: _Whitening
) -> tuple[Floats, float]:
    """A fit redone in logs, with its misfit. A diffusion's errors are in proportion to it, so a
    plain fit would cling to its lowest values."""
    for _ in range(4):
        fitted = np.maximum(terms @ coefficients, values / 100)[:, None]
        white = whiten(np.hstack([terms / fitted, np.log(values[:, None] / fitted)]))
        coefficients = coefficients + np.linalg.lstsq(white[:, :-1], white[:, -1])[0]
    return coefficients, float(np.sum(white[:, -1] ** 2))


def _whitening(spreads: Floats) -> tuple[_Whitening, float]:
    """What makes the errors in some columns independent, and how many of those errors count."""
    errors = np.linalg.norm(spreads, axis=1, keepdims=True) * len(spreads) ** 0.5
    modes, sizes, _ = np.linalg.svd(spreads / errors, full_matrices=False)
    totals = np.hypot(sizes, _SLACK)

    def whiten(columns: Floats) -> Floats:
        along = modes.T @ (columns / errors)
        return np.vstack([along / totals[:, None], (columns / errors - modes @ along) / _SLACK])

    return whiten, float(np.sum((sizes / totals) ** 2))


def _term(coefficient: float, bases: list[str], powers: Sequence[int]) -> str:
    factors = (
        x + f"**{power}" * int(power > 1) for x, power in zip(bases, powers, strict=True) if power
    )
    return "*".join([f"{coefficient:.4g}", *factors])
