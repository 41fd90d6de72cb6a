"""The mean and covariance of an increment over a finite time, and how they depend on the model.

With the generator L = a d/dx + b/2 d2/dx2, Kolmogorov's backward equation gives, for the mean m
and the variance v of an increment from x,

    dm/dt = L m + a        dv/dt = L v + b (1 + dm/dx)^2.

Both are smooth in x however short the time, so a few nodes hold them where the density of the
increment itself would need thousands.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from plexity.core.kernels import Floats
from plexity.langevin.mesh import Mesh

_STEPS_PER_RELAXATION, _MOST_STEPS = 8, 16


def diffusion_of(fields: Floats) -> tuple[Floats, Floats]:
    """The entries of the diffusion matrix, and the derivative of each by each of the `fields`.

    Those are the logs of the diagonal and, between them, the inverse tanh of the correlation, so
    that any values give a positive matrix.
    """
    entries = np.exp(fields)
    slopes = np.einsum("ef,e...->ef...", np.eye(len(fields)), entries)
    if len(fields) == 3:
        root = np.sqrt(entries[0] * entries[2])
        entries[1] = root * np.tanh(fields[1])
        slopes[1] = entries[1] / 2, root / np.cosh(fields[1]) ** 2, entries[1] / 2
    return entries, slopes


def as_matrix(entries: Floats) -> Floats:
    """A symmetric matrix on the first two axes, from its upper triangle on the first."""
    return entries.take([[0]] if len(entries) == 1 else [[0, 1], [1, 2]], axis=0)


def moments(
    mesh: Mesh, fields: Floats, durations: Sequence[float], rate: float
) -> Iterator[Floats]:
    """The raw moments after each of the rising `durations`, for a model that relaxes at `rate`.

    `fields` holds the drift's components and then the diffusion's, a row for each. An array that
    is yielded runs over moments, nodes, and then the value followed by its derivative by each
    entry of `fields`.
    """
    dimension, size, eye = mesh.dimension, mesh.size, np.eye(mesh.size)
    drift, (diffusion, slopes) = fields[:dimension], diffusion_of(fields[dimension:])
    operators, slopes_along = (
        _operators(mesh, drift),
        np.array([mesh.derivatives[k] for k in mesh.singles]),
    )
    generator = np.einsum("fn,fnm->nm", np.concatenate([drift, diffusion]), operators)
    means = np.zeros((dimension, size, 1 + fields.size))
    variances = np.zeros((len(mesh.pairs), size, 1 + fields.size))
    first, second = np.array(mesh.pairs).T
    matrix = as_matrix(diffusion)

    def force(
        state: Floats, source: Floats, direct: Floats, indirect: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """One step of d state / dt = L state + source, and the state half way."""
        after = decay @ state
        after[:, :, 0] += source @ spread.T
        middle = (state[:, :, 0] + after[:, :, 0]) / 2
        pushes = direct + (operators @ middle.T).transpose(2, 0, 1)
        pushes[:, dimension:] = np.einsum("ken,efn->kfn", pushes[:, dimension:], slopes)
        after[:, :, 1:] += (spread[:, None] * pushes[:, None]).reshape(len(state), size, -1)
        if indirect is not None:
            after[:, :, 1:] += spread @ indirect
        return after, middle

    now = 0.0
    for duration in durations:
        steps = min(max(math.ceil((duration - now) * rate * _STEPS_PER_RELAXATION), 1), _MOST_STEPS)
        # Pade's (1, 2) approximant to the exponential: of third order, and it damps stiff modes.
        step = (duration - now) / steps
        scaled = step * generator
        spread = np.linalg.solve(
            eye - 2 / 3 * scaled + scaled @ scaled / 6, step * (eye - scaled / 6)
        )
        decay = eye + generator @ spread
        for _ in range(steps):
            before = means
            means, middle = force(means, drift, np.eye(dimension, len(fields))[:, :, None])
            # gradients[i, k] is the slope along k of the mean position's component i.
            gradients = np.eye(dimension)[:, :, None] + (slopes_along @ middle.T).transpose(2, 0, 1)
            pulled = np.einsum("ikn,kln->iln", gradients, matrix)
            source = np.sum(pulled[first] * gradients[second], axis=1)
            direct = np.zeros((len(first), len(fields), size))
            for entry, (k, m) in enumerate(mesh.pairs, dimension):
                direct[:, entry] = gradients[first, k] * gradients[second, m]
                direct[:, entry] += (k != m) * gradients[first, m] * gradients[second, k]
            changes = slopes_along @ ((before + means)[:, None, :, 1:] / 2)
            halves = np.einsum("jkn,iknp->ijnp", pulled, changes)
            variances, _ = force(
                variances, source, direct, halves[first, second] + halves[second, first]
            )
        now = duration
        raw = variances + means[first] * means[second, :, :1]
        raw[:, :, 1:] += means[first, :, :1] * means[second, :, 1:]
        yield np.concatenate([means, raw])


def _operators(mesh: Mesh, drift: Floats) -> Floats:
    """What each entry of the drift and the diffusion multiplies in the generator.

    At the mesh's edge, a term that would look beyond it is dropped: it would be unstable.
    """
    outward = (mesh.nodes == mesh.high).T * 1.0 - (mesh.nodes == mesh.low).T
    operators = []
    for along, matrix in mesh.derivatives.items():
        beyond = (
            outward[along] * drift[along] > 0 if len(along) == 1 else outward[[*along]].any(axis=0)
        )
        operators.append(matrix * ~beyond[:, None] * len(set(along)) / len(along))
    return np.array(operators)
