"""What a user would otherwise run: the fastest peer, or else the plain way in numpy or scipy."""

import zlib
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import ndimage, stats


def pairwise(rows):
    """Proportional fitting of the pairs, to 1e-6 in each marginal."""
    shape = rows.max(axis=0) + 1
    table = np.bincount(np.ravel_multi_index(rows.T, shape), minlength=shape.prod()) / len(rows)
    table, fit = table.reshape(shape), np.full(shape, 1 / shape.prod())
    others = list(combinations(range(len(shape)), len(shape) - 2))
    wanted, error = [table.sum(axis=axes, keepdims=True) for axes in others], 1
    while error > 1e-6:
        error = 0
        for axes, target in zip(others, wanted, strict=True):
            marginal = fit.sum(axis=axes, keepdims=True)
            error = max(error, np.abs(marginal - target).max())
            fit *= target / (marginal + 1e-300)
    return fit


def raster(events):
    return pd.crosstab((events[1] / 0.02).astype(int), events[0]) > 0


def automaton(cells, steps=500):
    table, rows = np.unpackbits(np.uint8([30]), bitorder="little"), [np.arange(cells) % 7 // 6]
    for _ in range(steps):
        rows.append(table[4 * np.roll(rows[-1], 1) + 2 * rows[-1] + np.roll(rows[-1], -1)])
    return np.array(rows)


def binned(series):
    from kramersmoyal import km

    return km(series.reshape(-1, 1), np.array([32]), np.arange(5)[:, None])


def pairs(image):
    from skimage.feature import graycomatrix

    return graycomatrix((image > 0).view(np.uint8), [1], np.arange(4) * np.pi / 4, levels=2)


def windows(image):
    starts = [range(0, side - 47, 12) for side in image.shape]
    return [
        pairs(image[top : top + 48, left : left + 48]) for top in starts[0] for left in starts[1]
    ]


def two_point(image):
    from porespy.metrics import two_point_correlation

    return two_point_correlation(image > 0)


def clusters(image):
    from skimage.measure import regionprops_table

    return regionprops_table(ndimage.label(image)[0], properties=["area", "perimeter"])


def decomposition(cells):
    from pybdm import BDM

    return BDM(cells.ndim).bdm(cells.astype(int))


def perturbation(cells):
    from pybdm import BDM, PerturbationExperiment

    return PerturbationExperiment(BDM(cells.ndim), cells.astype(int)).run()


def responses(strings):
    from pybdm import BDM, PartitionRecursive

    peer = BDM(1, partition=PartitionRecursive, min_length=1, warn_if_missing_ctm=False)
    return [peer.bdm(np.array(list(string), int), check_data=False) for string in strings]


def phrases(symbols):
    from pydivsufsort import lempel_ziv_complexity

    return lempel_ziv_complexity(symbols.astype(np.uint8))


def profile(signals):
    from antropy import lziv_complexity

    cut = signals.T.reshape(-1, 500)
    return [lziv_complexity(own > np.median(own)) for own in cut]


def compressed(symbols):
    return zlib.compress(symbols.astype(np.uint8), 9)


def accuracy(labels):
    hits, share = int(np.sum(labels[0] == labels[1])), pd.Series(labels[1]).value_counts().max()
    return stats.binomtest(hits, len(labels[0]), share / len(labels[0]), "greater").proportion_ci()
