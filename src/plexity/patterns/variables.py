"""The configuration variables of the cluster variation method, and the entropy that they give."""

from typing import NamedTuple

import numpy as np

from plexity.core.errors import InputError
from plexity.core.kernels import Floats

CRITICAL_H = (5 + 17**0.5) / 4
# A class that is not its own mirror image stands for two configurations.
DEGENERACY = np.array([1, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1])
FAMILY = np.repeat(range(4), [2, 3, 3, 6])
# How often each family's entropy counts in that of a cell.
_WEIGHTS = np.array([1, -2, -1, 2])[FAMILY]


class Variables(NamedTuple):
    """The probability of each configuration of cells, each A or B.

    x is of cells: A, B. y is of nearest pairs and w of next-nearest ones: AA, AB, BB. z is of bent
    triplets, with the centre in the middle: AAA, AAB, ABA, BAB, ABB, BBB.
    """

    x1: float
    x2: float
    y1: float
    y2: float
    y3: float
    w1: float
    w2: float
    w3: float
    z1: float
    z2: float
    z3: float
    z4: float
    z5: float
    z6: float

    @classmethod
    def of(cls, values: Floats) -> "Variables":
        return cls(*values.tolist())

    def entropy(self) -> float:
        """In nats per cell."""
        return float(entropies(np.array(self)))

    def enthalpy(self, activation: float, interaction: float) -> float:
        """Per cell, in units of kT."""
        return activation * self.x1 + 2 * interaction * (self.z3 + self.z4 - self.z1 - self.z6)

    def free_energy(self, activation: float, interaction: float) -> float:
        return self.enthalpy(activation, interaction) - self.entropy()


def shares(counts: Floats) -> Floats:
    """The variables, from the counts of their classes on the last axis."""
    totals = counts @ (FAMILY[:, None] == FAMILY)
    return np.asarray(counts / (DEGENERACY * np.where(totals > 0, totals, np.nan)))


def entropies(values: Floats) -> Floats:
    return np.asarray(-(values * np.log(np.where(values > 0, values, 1))) @ (_WEIGHTS * DEGENERACY))


def analytic(h: float) -> Variables:
    """The stationary state without activation, for h = exp(2 interaction) (Kikuchi and Brush).

    It is the equilibrium only between 1 / 2.28 and 2.28.
    """
    if not 1 / 3 <= h <= 3:
        raise InputError(f"The analytic solution needs h from 1/3 to 3, not {h}.")
    like, unlike, scale = 3 * h - 1, 3 - h, 8 * (6 * h - h * h - 1)
    y1, y2 = 4 * like / scale, 4 * h * unlike / scale
    z1, z2, z3 = like * (h + 1) / scale, like * unlike / scale, unlike * (h + 1) / scale
    return Variables(0.5, 0.5, y1, y2, y1, z1 + z3, 2 * z2, z1 + z3, z1, z2, z3, z3, z2, z1)
