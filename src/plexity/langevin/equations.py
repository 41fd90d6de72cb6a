"""The estimating equations: sums of increments under test functions, less what a model expects.

Measurement noise e hides the true start x = y - e of an increment. Stein's lemma moves it onto the
test function: E[t(y) e f(x)] = s E[t'(y) f(x)], where s is its variance. So the equations hold
with no model for the density of x, whether or not the series is stationary.
"""

import math
from typing import NamedTuple

import numpy as np

from plexity.core.kernels import Floats
from plexity.langevin.mesh import Mesh
from plexity.langevin.moments import as_matrix
from plexity.langevin.tallies import Tally

Terms = dict[tuple[int, ...], Floats]

_NUDGE = 1e-7


class Rows(NamedTuple):
    """Equations that are independent and of unit variance, near some model."""

    residuals: Floats
    by_fields: Floats
    by_noise: Floats
    by_block: Floats
    """Each block's part of the residuals, centred, so that their squares sum to a variance."""


class Equations:
    """Those of one duration: one for each moment and test function."""

    def __init__(self, tally: Tally, mesh: Mesh) -> None:
        self.duration, self._mesh = tally.duration, mesh
        self._blocks, self._counts = tally.sums[..., 0], tally.sums[..., 0].sum(axis=0)
        self._observed = tally.sums[..., 1:].transpose(0, 2, 1) @ mesh.tests[()]
        weighted = self._counts[:, None] * mesh.to_bins
        self._designs = {along: tests.T @ weighted for along, tests in mesh.tests.items()}

    def linearised(self, moments: Floats, noise: Floats, inflation: Floats) -> Rows:
        """`inflation` scales the variance of the increments' means, and of their variances."""
        mesh, terms = self._mesh, _terms(self._mesh, moments, noise)
        expected = self._expected(terms)
        nudged = [
            (self._expected(_terms(mesh, moments[:, :, :1], noise + nudge)) - expected[:, :1])
            / _NUDGE
            for nudge in _NUDGE * np.eye(len(noise))
        ]
        residuals = self._observed.copy()
        for along, term in terms.items():
            counted = self._blocks[:, None] * (term[:, :, 0] @ mesh.to_bins.T)
            residuals -= np.tensordot(counted, mesh.tests[along], 1)
        # By numpy alone: scipy has a BLAS of its own, whose threads would fight with numpy's.
        factor = np.linalg.cholesky(self._covariance(moments[:, :, 0], noise, inflation))
        columns = np.hstack([residuals.reshape(len(residuals), -1).T, expected[:, 1:], *nudged])
        blocks, by_fields, by_noise = np.split(
            np.linalg.solve(factor, columns), [len(residuals), -len(noise)], axis=1
        )
        centred = (blocks - blocks.mean(axis=1, keepdims=True)) / math.sqrt(1 - 1 / len(residuals))
        return Rows(blocks.sum(axis=1), by_fields, by_noise, centred)

    def _expected(self, terms: Terms) -> Floats:
        return np.concatenate(
            np.sum([self._designs[along] @ term for along, term in terms.items()], axis=0)
        )

    def _covariance(self, moments: Floats, noise: Floats, inflation: Floats) -> Floats:
        """Its lower triangle. Noise adds to it through the slopes of the test functions."""
        mesh, size = self._mesh, self._mesh.tests[()].shape[1]
        parts = _covariances(mesh, moments @ mesh.to_bins.T, moments, noise)
        # Half a pair under each test function keeps the empty ones from being trusted.
        parts *= self._counts + 0.5 * size / len(self._counts)
        blur, whole = (
            np.abs(noise[mesh.diagonal]),
            np.zeros((len(moments), size, len(moments), size)),
        )
        for along, tests in mesh.tests.items():
            share = np.prod(blur[list(along)]) / math.prod(
                math.factorial(along.count(k)) for k in set(along)
            )
            covariances = share * np.tensordot([2, 2] if along else inflation, parts, 1)
            for row, column in zip(*np.tril_indices(len(moments) * bool(share)), strict=True):
                whole[row, :, column] += (tests.T * covariances[row, column]) @ tests
        square = whole.reshape(len(moments) * size, -1)
        square[np.diag_indices(len(square))] *= 1 + 1e-9
        return square


def _terms(mesh: Mesh, moments: Floats, noise: Floats) -> Terms:
    """What multiplies each derivative of a test function, in the expected moments of y."""
    if not noise.any():
        return {(): moments}
    dimension, matrix, (first, second) = mesh.dimension, as_matrix(noise), np.array(mesh.pairs).T
    drags = np.tensordot(matrix, [mesh.derivatives[along] for along in mesh.singles], 1)
    blur = mesh.blur(noise)
    # Undo the blur, as far as a series in the noise can: finer detail than that is damped.
    twice = blur @ blur
    sharpen = (np.eye(mesh.size) - blur + twice / 2) @ np.linalg.inv(
        np.eye(mesh.size) + twice.T @ twice
    )

    # E[t(y) f(x)] is the sum over derivatives of t of E[t^(n) (-s d/dx)^n f(y)] / n!.
    hidden: Terms = {(): sharpen @ moments}
    for along in list(mesh.tests)[1:]:
        hidden[along] = drags[along[-1]] @ hidden[along[:-1]] / -along.count(along[-1])
    terms: Terms = {along: term.copy() for along, term in hidden.items()}
    # The observed increment lacks the noise at its start, and holds that at its end.
    terms[()][dimension:, :, 0] += 2 * noise[:, None]
    for k, row in enumerate(matrix):
        terms[k,][:dimension, :, 0] -= row[:, None]
        for m, other in enumerate(matrix):
            terms[min(k, m), max(k, m)][dimension:, :, 0] += (row[first] * other[second])[:, None]
        for along, term in hidden.items():
            if (higher := tuple(sorted((*along, k)))) in terms:
                terms[higher][dimension:] -= row[first, None, None] * term[second]
                terms[higher][dimension:] -= row[second, None, None] * term[first]
    return terms


def _covariances(mesh: Mesh, at_bins: Floats, at_nodes: Floats, noise: Floats) -> Floats:
    """Of the raw moments of a normal increment, in each bin: from its mean, and its variance."""
    dimension, (first, second) = mesh.dimension, np.array(mesh.pairs).T
    means = at_bins[:dimension]
    spread = as_matrix(at_bins[dimension:] - means[first] * means[second])
    # Splines can undershoot a variance that spans decades.
    floors = np.abs(as_matrix(at_nodes[dimension:] - at_nodes[first] * at_nodes[second])).min(
        axis=2
    )
    for k in range(dimension):
        own = np.maximum(spread[k, k], floors[k, k] + 1e-6 * np.abs(spread[k, k]).max())
        spread[k, k] = np.maximum(own + 2 * as_matrix(noise)[k, k], own / 2)
    if dimension == 2:
        most = 0.995 * np.sqrt(spread[0, 0] * spread[1, 1])
        spread[0, 1] = spread[1, 0] = np.clip(spread[0, 1] + 2 * noise[1], -most, most)
    eye = np.eye(dimension)[:, :, None]
    loadings = np.concatenate(
        [eye + 0 * means, means[first, None] * eye[second] + means[second, None] * eye[first]]
    )
    covariances = np.zeros((2, len(at_bins), *at_bins.shape))
    covariances[0] = np.einsum("akn,kmn,bmn->abn", loadings, spread, loadings)
    fourth = (
        spread[first][:, first] * spread[second][:, second]
        + spread[first][:, second] * spread[second][:, first]
    )
    covariances[1, dimension:, dimension:] = fourth
    return covariances
