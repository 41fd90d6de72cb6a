"""Refusing a table that is too large, before any memory is taken, with what would fit."""

import math
from collections.abc import Sequence
from functools import partial

from plexity.core.errors import InputError, option
from plexity.core.limits import fits_in_memory, free_memory
from plexity.maxent import costs

# numpy's limit on the axes of an array, less the bits that a mask of variables cannot use.
_MOST_VARIABLES = 62


def is_too_wide_to_fit(shape: Sequence[int]) -> bool:
    """Whether a model of a sample must do without the table of all patterns."""
    if len(shape) > _MOST_VARIABLES or math.prod(shape) > 1 << 28:
        return True
    return math.prod(shape) > 1 << 24 and not fits_in_memory(_needed(shape, 2, resampled=False))


def check_capacity(
    shape: Sequence[int], order: int, *, parameters: int | None = None, resampled: bool = False
) -> None:
    """Raise unless fits up to `order` have room: of all subsets, unless `parameters` is given."""
    size = partial(_needed, resampled=resampled)
    if len(shape) <= _MOST_VARIABLES and fits_in_memory(needed := size(shape, order, parameters)):
        return
    room = free_memory()
    leading = range(min(len(shape), _MOST_VARIABLES), 0, -1)
    columns = next((count for count in leading if size(shape[:count], order) <= room), 1)
    remedy = f"the first {columns} columns would fit (choose with {option('columns', 'A,B,C')})"
    if len(shape) > _MOST_VARIABLES:
        raise InputError(
            f"A table of {len(shape):,} variables has too many patterns to hold; {remedy}, and if "
            "the variables are in rows, transpose the table."
        )
    lower = next((k for k in range(order - 1, 1, -1) if size(shape, k) <= room), None)
    plain_orders = [k for k in (3, 2) if _needed(shape, k, resampled=False) <= room]
    if resampled and plain_orders and not lower:
        plain = f"{option('resamples', 0)} {option('max_order', plain_orders[0])}"
        remedy = f"plug-in values would fit, with {plain}, or for corrected ones {remedy}"
    elif lower and parameters is None:
        remedy = f"{option('max_order', lower)} would fit, or for these orders {remedy}"
    raise InputError(
        f"These {len(shape)} variables have {math.prod(map(float, shape)):.3g} patterns, which "
        f"need {needed / 1e9:,.3g} GB where {room / 1e9:.3g} GB is free; {remedy}."
    )


def check_room_for_features(cells: int, variables: int, parameters: int, features: int) -> None:
    """Raise unless a fit with features has room. It always factors its Hessian."""
    if parameters + features > costs.MOST_PARAMETERS:
        raise InputError(
            f"A fit with features can have {costs.MOST_PARAMETERS:,} parameters, not "
            f"{parameters + features:,}; use fewer features or a lower order."
        )
    needed = costs.direct_bytes(cells, parameters + features) + 24 * cells * (features + variables)
    if not fits_in_memory(needed):
        raise InputError(
            f"These features need {needed / 1e9:,.3g} GB on {cells:,} patterns, where "
            f"{free_memory() / 1e9:.3g} GB is free; use fewer features or fewer variables."
        )


def parameters_of(shape: Sequence[int], order: int) -> int:
    """The dimension of the model of all subsets, without listing them."""
    by_size = [1] + [0] * order
    for levels in shape:
        for size in range(order, 0, -1):
            by_size[size] += by_size[size - 1] * (levels - 1)
    return sum(by_size)


def _needed(
    shape: Sequence[int], order: int, parameters: int | None = None, *, resampled: bool
) -> float:
    cells = math.prod(shape)
    least = costs.least_bytes(cells, len(shape), parameters or parameters_of(shape, order))
    return float(min(least + resampled * costs.resampling_bytes(cells), 10**300))
