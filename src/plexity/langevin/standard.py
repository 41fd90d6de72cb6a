"""A series as it is fitted: centred, of unit variance, and not too correlated."""

import numpy as np

from plexity.core.errors import InputError
from plexity.core.kernels import Floats
from plexity.langevin.series import Series, check_range

_LEAST_POINTS = {1: 50, 2: 200}
# Beyond this correlation, a mesh along the two variables would miss how thin the cloud is.
_SHEARED = 0.6


class Standard:
    """The user's states are `centre + values @ axes.T`."""

    def __init__(self, series: Series) -> None:
        dimension = len(series.variables)
        if dimension not in _LEAST_POINTS:
            raise InputError(
                f"The series has {dimension:,} variables, where a fit takes one or two; choose "
                "those, with time down the rows and several trajectories as a list."
            )
        values, self.times = series.complete()
        if len(values) < _LEAST_POINTS[dimension]:
            raise InputError(
                f"The series has {len(values)} usable values; a fit needs at least "
                f"{_LEAST_POINTS[dimension]}, and some thousands to be of much use."
            )
        for name, own in zip(series.variables, values.T, strict=True):
            check_range(name, own, own.min(), own.max())
        sample = values[:: max(1, len(values) // 200_000) | 1]
        self.centre, spreads = sample.mean(axis=0), sample.std(axis=0)
        self.axes = np.diag(spreads := np.where(spreads > 0, spreads, 1.0))
        if dimension == 2:
            correlation = np.mean(np.prod((sample - self.centre) / spreads, axis=1))
            if abs(correlation) > 1 - 1e-9:
                raise InputError("One variable is a multiple of the other; fit only one of them.")
            if abs(correlation) > _SHEARED:
                self.axes[1] = spreads[1] * np.array([correlation, np.sqrt(1 - correlation**2)])
        self.values = self.inward(values)

    def inward(self, states: Floats) -> Floats:
        moved: Floats = states - self.centre
        return (
            np.divide(moved, self.axes, out=moved)
            if len(self.axes) == 1
            else moved @ np.linalg.inv(self.axes).T
        )

    def outward(self, values: Floats) -> Floats:
        states: Floats = self.centre + values @ self.axes.T
        return states
