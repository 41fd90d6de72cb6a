"""Series from known diffusions, all seeded."""

import math
from functools import cache

import numba
import numpy as np

# Drift and diffusion as functions of x, and the relaxation time.
MODELS = {
    "Ornstein-Uhlenbeck": (lambda x: -x, lambda x: 1 + 0 * x, 1.0),
    "double well": (lambda x: x - x**3, lambda x: 0.5 + 0.25 * x**2, 0.5),
    "multiplicative": (lambda x: 1 - x, lambda x: 0.05 + 0.3 * x**2, 1.0),
    "non-polynomial": (
        lambda x: -np.tanh(2 * x) - 0.3 * x + 0.4 * np.sin(4 * x),
        lambda x: 0.8 + 0.4 * np.exp(-2 * x**2),
        0.6,
    ),
}

# The two drifts, then the diffusion's entries xx, xy and yy.
PLANAR = {
    "2-D rotation": (lambda x, y: (y - x, -x - y, 1 + 0 * x, 0 * x, 1 + 0 * x), 1.0),
    "2-D double well": (
        lambda x, y: (x - x**3, x - 2 * y, 0.5 + 0.2 * y**2, 0.1 + 0 * x, 0.5 + 0 * x),
        0.5,
    ),
    "2-D limit cycle": (
        lambda x, y: (
            x - y - x * (x * x + y * y),
            x + y - y * (x * x + y * y),
            0.3 + 0 * x,
            0 * x,
            0.3 + 0.1 * x * x,
        ),
        0.5,
    ),
}


def relaxation(name):
    return (MODELS | PLANAR)[name][-1]


def truth(name, x):
    """The drift and diffusion at some states, shaped as a fit gives them."""
    if name in MODELS:
        return MODELS[name][0](x), MODELS[name][1](x)
    ax, ay, xx, xy, yy = PLANAR[name][0](*x.T)
    return np.column_stack([ax, ay]), np.moveaxis([[xx, xy], [xy, yy]], 2, 0)


@cache
def _simulator(name):
    if name in MODELS:
        drift, diffusion = map(numba.njit, MODELS[name][:2])
        model = numba.njit(lambda x, y: (drift(x), 0.0, diffusion(x), 0.0, 0.0))
    else:
        model = numba.njit(PLANAR[name][0])
    planar = name in PLANAR

    @numba.njit
    def run(steps, longest, rng):
        """Heun's method for the drift, so that long steps leave no bias."""
        path, x, y = np.empty((steps.size, 2)), 1.0, 0.0
        for at, duration in enumerate(steps):
            count = math.ceil(duration / longest)
            for _ in range(count):
                dt = duration / count
                ax, ay, xx, xy, yy = model(x, y)
                first = rng.standard_normal() * math.sqrt(dt / xx)
                dx, dy = xx * first, xy * first
                if planar:
                    dy += rng.standard_normal() * math.sqrt(dt * (yy - xy * xy / xx))
                bx, by = model(x + ax * dt + dx, y + ay * dt + dy)[:2]
                x, y = x + (ax + bx) / 2 * dt + dx, y + (ay + by) / 2 * dt + dy
            path[at] = x, y
        return path

    return run


def series(name, steps, seed, noise=0.0, longest=0.005):
    """The states after each of `steps`, with white noise of this share of their spread."""
    rng = np.random.default_rng(seed)
    path = _simulator(name)(np.append(10.0, steps), longest, rng)[1:]
    path = path if name in PLANAR else path[:, 0].copy()
    return path + noise * path.std(axis=0) * rng.standard_normal(path.shape), path


def visited(path, count=2000):
    """States in the central 95%, as often as the series visits them."""
    some = path[:: max(1, len(path) // count)]
    share = 2.5 / some.ndim
    low, high = np.percentile(some, [share, 100 - share], axis=0)
    return some[((some >= low) & (some <= high)).reshape(len(some), -1).all(axis=1)]


def relative_error(fitted, true):
    return math.sqrt(np.sum((fitted - true) ** 2) / np.sum(true**2))
