"""How far apart two points must be for the motion between them to stand out from the noise."""

import numpy as np

from plexity.core.kernels import Floats

_SAMPLE = 100_000


def variogram(values: Floats, times: Floats | None, lag: int) -> Floats:
    """The mean square of each coordinate's increments over `lag` points, gaps aside."""
    stride = max(1, len(values) // _SAMPLE) | 1
    steps = values[lag::stride] - values[:-lag:stride]
    if times is not None:
        steps = steps[times[lag::stride] - times[:-lag:stride] <= 4 * lag]
    return np.asarray(np.mean(steps**2, axis=0) if len(steps) > 10 else values[0] * np.nan)


def choose_lag(values: Floats, times: Floats | None) -> int:
    """For a standardised series. Noise adds the same to the variogram at every lag.

    The lag doubles until a third of the variogram is motion, unless that has begun to level off.
    """
    lag, here, twice = 1, variogram(values, times, 1), variogram(values, times, 2)
    while 200 * lag <= len(values) and (twice < 1.3 * here).any():
        further = variogram(values, times, 4 * lag)
        slight = (twice < 1.15 * here) & (here < 1.2)
        if not (slight | (further - twice > 1.5 * (twice - here))).all() or np.isnan(further).any():
            break
        lag, here, twice = 2 * lag, twice, further
    return lag
