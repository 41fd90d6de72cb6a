"""The stationary numbers of clusters and gaps, if neighbouring ones are independent in size."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from plexity.core.errors import InputError
from plexity.core.kernels import Floats, kernel

_LEAST_ETA, _MOST_ETA = 1e-4, 1e3
_MOST_SIZES = 40_000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Clusters:
    """What follows from the number of clusters of each size, per cell and averaged over drops."""

    density: float
    clusters: float
    mean_cluster: float
    mean_avalanche: float
    temperature: float
    """The clusters' squared deviations from their mean size, summed: per cell, not per cluster."""
    cluster_sizes: Floats
    """Of the sizes 1, 2, ..."""


def summary(counts: Floats) -> dict[str, float]:
    """The scalar fields of `Clusters`."""
    number, density, squares = (
        float(counts @ np.arange(1.0, counts.size + 1) ** k) for k in range(3)
    )
    return {
        "density": density,
        "clusters": number,
        "mean_cluster": density / number,
        "mean_avalanche": squares / density,
        "temperature": squares - density**2 / number,
    }


def check_eta(eta: float) -> float:
    if not (isinstance(eta, Real) and _LEAST_ETA <= eta <= _MOST_ETA):
        raise InputError(
            f"Eta, the chance of an avalanche over that of filling a cell, must lie from "
            f"{_LEAST_ETA:g} to {_MOST_ETA:g}, not {eta}."
        )
    return float(eta)


def stationary(eta: float) -> tuple[Floats, Floats]:
    """The numbers per cell of the clusters, and of the gaps, of sizes 1, 2, ...

    Only at the right density do the clusters add up to the number that the balance of ends gives.
    The first moment would not serve: it has a double root there.
    """
    low, high, counts = 0.0, 1 / (1 + eta), np.empty(_MOST_SIZES)
    while low < (density := (low + high) / 2) < high:
        low, high = (low, density) if _clusters(eta, density, counts)[0] > 0 else (density, high)
    counts = counts[: _clusters(eta, low, counts)[1]].copy()
    return counts, _gaps(eta, low, counts)


@kernel
def _clusters(eta: float, density: float, counts: Floats) -> tuple[float, int]:
    """Fill `counts`; return their excess over the number of clusters, and how many there are."""
    number = (1 - (1 + eta) * density) / 2
    narrow = 2 * number / (3 + 2 * eta * density / number)
    total = counts[0] = (1 - density - 2 * number + narrow) / (eta + 2)
    for size in range(2, counts.size + 1):
        joined = 0.0
        for left in range(size - 2):
            joined += counts[left] * counts[size - 3 - left]
        gain = 2 * (1 - narrow / number) * counts[size - 2] + narrow / number**2 * joined
        counts[size - 1] = gain / (eta * size + 2)
        total += counts[size - 1]
        if total > number or counts[size - 1] * size**3 < 1e-22 * number:
            break
    return total - number, size


@kernel
def _gaps(eta: float, density: float, clusters: Floats) -> Floats:
    """A gap is lost when a cell of it fills or a cluster beside it falls. It is made by the
    filling of a longer one, or by the fall of a cluster between two shorter ones."""
    number = (1 - (1 + eta) * density) / 2
    gaps, pairs, longer = np.zeros(_MOST_SIZES), np.zeros(_MOST_SIZES), number
    for size in range(1, _MOST_SIZES):
        opened = 0.0
        for cluster in range(1, min(size - 1, clusters.size + 1)):
            opened += cluster * clusters[cluster - 1] * pairs[size - cluster]
        gaps[size] = (2 * longer + eta * opened / number**2) / (
            size + 2 + 2 * eta * density / number
        )
        longer -= gaps[size]
        for left in range(1, size + 1):
            pairs[size + 1] += gaps[left] * gaps[size + 1 - left]
        if longer < 1e-11 * number:
            break
    return gaps[1 : size + 1].copy()
