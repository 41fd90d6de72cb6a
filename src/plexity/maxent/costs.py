"""What each method costs in time and memory, by which the solver chooses between them.

The times are rough seconds. They are fixed numbers, not measurements, so that the same input
takes the same path and gives the same digits on every run.
"""

from plexity.core.limits import fits_in_memory

# A factor of this size takes 2 GB, and a quarter of a minute on two cores.
MOST_PARAMETERS = 16_000


def factor_seconds(parameters: int) -> float:
    return parameters**3 / 3e11 + parameters**2 * 3e-9


def transform_seconds(cells: int) -> float:
    """The transforms and passes over the table of one Newton step with a factor."""
    return cells * 8e-9 + 5e-4


def iteration_seconds(cells: int, variables: int) -> float:
    """One conjugate-gradient iteration."""
    return cells * variables * 1e-9 + 1e-5


def barrier_seconds(cells: int, parameters: int) -> float:
    """A fit by the interior-point method on a list of a ring's cells, from a good start."""
    return 10 * (factor_seconds(parameters) + cells * 1e-6 + 1e-3)


def product_seconds(entries: int) -> float:
    """One iteration on a list of a ring's cells, with this many words among them."""
    return entries * 1e-9 + 1e-5


def cells_per_operation(windows: int) -> float:
    """How many listed cells cost as much as one multiplication in a transfer matrix."""
    return 0.8 / windows


def resample_seconds(cells: int, parameters: int) -> float:
    """Drawing one resample, and its two fits."""
    return 6e-4 + cells * (3e-7 + 5e-10 * min(parameters, cells) * (cells < 1 << 18))


def resampling_bytes(cells: int) -> int:
    """The models and fits that a correction holds beside the fit in hand."""
    return 100 * cells


def direct_bytes(cells: int, parameters: int) -> int:
    return 36 * cells + 8 * parameters**2


def iterative_bytes(cells: int, variables: int, parameters: int) -> int:
    return (80 + 6 * variables) * cells + 200 * parameters


def listed_bytes(cells: int, windows: int) -> int:
    return (4 * windows + 250) * cells


def barrier_bytes(cells: int, support: int) -> int:
    return 24 * cells + 160 * support


def can_factor(cells: int, parameters: int) -> bool:
    return parameters <= MOST_PARAMETERS and fits_in_memory(direct_bytes(cells, parameters))


def least_bytes(cells: int, variables: int, parameters: int) -> int:
    """The memory that the leanest method needs."""
    iterative = iterative_bytes(cells, variables, parameters)
    if parameters > MOST_PARAMETERS:
        return iterative
    return min(iterative, direct_bytes(cells, parameters))


def wide_seconds(variables: int, rows: int) -> float:
    """A Monte Carlo fit with its correction. Past 100 variables its tables leave the cache."""
    each = 1e-5 + 5e-9 * variables**2 * max(1, variables / 100)
    return each * max(rows, 100 * variables)
