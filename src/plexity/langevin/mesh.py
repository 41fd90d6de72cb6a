"""Where the series goes: nodes that carry the fitted functions, and fine bins that tally it.

Both are even in a warped coordinate, in which a skewed or heavy-tailed series looks normal.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy.interpolate import BSpline, NdBSpline, make_interp_spline

from plexity.core.errors import InputError
from plexity.core.kernels import Floats

_DEGREE, _LEAST_VALUES = 5, 6
# The share of the series left beyond each end, so that one wild value cannot stretch the mesh.
_TRIMMED = 2e-4


class Axis:
    """One coordinate: x = centre + width sinh(z), for z from `first` to `last`."""

    def __init__(self, values: Floats, nodes: int, bins: int) -> None:
        values, cut = np.sort(values), int(_TRIMMED * len(values))
        low, high = values[cut], values[-1 - cut]
        quantiles = values[(np.linspace(0.005, 0.995, 100) * len(values)).astype(int)]
        if np.unique(quantiles).size < _LEAST_VALUES:
            raise InputError(
                "The series takes too few different values to be a diffusion; give a continuous "
                "measurement, with more digits if it was rounded."
            )
        self.centre, self.width = _warp(quantiles, high - low)
        self.first, self.last = self.warped(np.array([low, high]))
        self.nodes, self.edges = self.spaced(nodes), self.spaced(bins + 1)
        self.cardinals = make_interp_spline(self.nodes, np.eye(nodes), _DEGREE)
        # Those that vanish with their slope at the ends, where integration by parts would fail.
        self.tests = BSpline(self.cardinals.t, np.eye(nodes)[:, 2:-2], _DEGREE)

    def warped(self, x: Floats) -> Floats:
        return np.arcsinh((x - self.centre) / self.width)

    def spaced(self, count: int) -> Floats:
        return self.centre + self.width * np.sinh(np.linspace(self.first, self.last, count))


class Mesh:
    """A function is held as its values at the nodes, and interpolated by splines.

    A derivative is named by the axes along which it is taken: (), (0,), (0, 1), ...
    """

    def __init__(self, sample: Floats, nodes: int, bins: int) -> None:
        self.axes = [Axis(values, nodes, bins) for values in sample.T]
        self.dimension, self.size = len(self.axes), nodes ** len(self.axes)
        self.singles = [(axis,) for axis in range(self.dimension)]
        self.pairs = list(combinations_with_replacement(range(self.dimension), 2))
        self.diagonal = [at for at, (k, m) in enumerate(self.pairs) if k == m]
        self.nodes = grid([axis.nodes for axis in self.axes])
        self.low, self.high = self.nodes[0], self.nodes[-1]
        self._middles = [(axis.edges[1:] + axis.edges[:-1]) / 2 for axis in self.axes]
        self.bins = grid(self._middles)

    @cached_property
    def derivatives(self) -> dict[tuple[int, ...], Floats]:
        """The matrices that take a function at the nodes to its derivatives there."""
        splines, places = [axis.cardinals for axis in self.axes], [a.nodes for a in self.axes]
        return {along: _product(splines, places, along) for along in [*self.singles, *self.pairs]}

    @cached_property
    def tests(self) -> dict[tuple[int, ...], Floats]:
        """The test functions and their derivatives, with a row for each bin."""
        splines = [axis.tests for axis in self.axes]
        every = [(), *self.singles, *self.pairs, *[(0, 0, 0)] * (self.dimension == 1)]
        return {along: _product(splines, self._middles, along) for along in every}

    @cached_property
    def to_bins(self) -> Floats:
        return _product([axis.cardinals for axis in self.axes], self._middles, ())

    def blur(self, noise: Floats) -> Floats:
        """What noise adds to a function, to first order. It is its covariance's upper triangle."""
        halves = [
            variance * len(set(pair)) / 2 for variance, pair in zip(noise, self.pairs, strict=True)
        ]
        return np.tensordot(halves, [self.derivatives[pair] for pair in self.pairs], 1)

    def evaluate(self, functions: Floats, points: Floats, along: tuple[int, ...] = ()) -> Floats:
        """Functions, with the nodes on their first axis, at some points, which take its place.

        Beyond the mesh, its edge stands in.
        """
        coefficients = functions.reshape(*(len(axis.nodes) for axis in self.axes), -1)
        for at, axis in enumerate(self.axes):
            coefficients = np.tensordot(axis.cardinals.c, coefficients, (1, at)).swapaxes(0, at)
        spline = NdBSpline(
            tuple(axis.cardinals.t for axis in self.axes),
            np.ascontiguousarray(coefficients),
            _DEGREE,
        )
        orders = [along.count(at) for at in range(self.dimension)]
        values = spline(np.clip(points, self.low, self.high), nu=orders)
        return np.reshape(values, (len(points), *functions.shape[1:]))


def grid(lines: Sequence[Floats]) -> Floats:
    """Every combination of the coordinates, one in each row, the last varying fastest."""
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, len(lines))


def _product(splines: list[BSpline], places: list[Floats], along: tuple[int, ...]) -> Floats:
    product = np.ones((1, 1))
    for at, (spline, x) in enumerate(zip(splines, places, strict=True)):
        product = np.asarray(np.kron(product, spline(x, along.count(at))))
    return product


def _warp(quantiles: Floats, span: float) -> tuple[float, float]:
    """The centre and width under which the warped quantiles are likeliest as a normal sample."""
    centres = quantiles[[0, 5, 25, 50, 74, 94, 99], None, None]
    widths = span * np.geomspace(3, 0.005, 12)[:, None]
    scaled = (quantiles - centres) / widths
    losses = (
        np.log(np.arcsinh(scaled).std(axis=2) * widths[:, 0] + 1e-300)
        + np.log1p(scaled**2).mean(axis=2) / 2
    )
    # A warp must earn its keep, since polynomials are simplest without one.
    losses[:, 1:] += 0.02
    centre, width = np.unravel_index(losses.argmin(), losses.shape)
    return float(centres[centre, 0, 0]), float(widths[width, 0])
