"""Maximum-entropy fits to the marginals of data, and to the means of features."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plexity.core.cells import Level
from plexity.core.errors import InputError, option
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats
from plexity.core.limits import Deadline, Progress
from plexity.core.results import Seed, generator
from plexity.core.table import Key, position
from plexity.maxent.capacity import check_capacity, check_room_for_features, is_too_wide_to_fit
from plexity.maxent.distribution import Distribution
from plexity.maxent.graphs import Graph, connected_sets, families
from plexity.maxent.law import TableLaw
from plexity.maxent.marginals import Family, listed
from plexity.maxent.model import Model, patterns
from plexity.maxent.sample import Sample
from plexity.maxent.solver import TIME_LIMIT, Solver, check_tolerance
from plexity.maxent.tabulation import Options, observed
from plexity.maxent.target import Target
from plexity.maxent.zeros import clear_hidden_zeros

# A value for each cell of the table, or a function from rows of labels to a value for each row.
Feature = ArrayLike | Callable[[NDArray[Any]], ArrayLike]

# Finer than a spectrum's, since hidden zeros are told from rare patterns at this level.
_TOLERANCE = 1e-9
# More sets than any wide model takes, so that listing can stop here.
_MOST_SETS = 200_000


def fit(
    data: Any,
    *,
    order: int | None = None,
    marginals: Iterable[Iterable[Key]] | None = None,
    graph: Graph | None = None,
    features: Sequence[Feature] | None = None,
    activity: bool = False,
    tolerance: float = _TOLERANCE,
    time_limit: float = TIME_LIMIT,
    unit: Unit = "bits",
    rng: Seed = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Model:
    """The distribution of greatest entropy that agrees with `data` on what is named.

    That is the marginals of all sets of `order` variables (with `graph`, of the connected ones),
    those listed in `marginals`, and the means of `features`, in any combination. With none of
    them it is the pairwise model. `activity` adds the chance of each number of active variables.
    `tolerance`, in nats, bounds the bracket on the entropy.

    A binary sample with too many patterns to hold is fitted by Monte Carlo, drawn from `rng`.
    """
    scale = per_nat(unit)
    check_tolerance(tolerance)
    deadline = Deadline(time_limit)
    source = observed(data, **options)
    if order is None and (graph is not None or (marginals is None and features is None)):
        order = min(2, len(source.shape))
    if order is not None:
        check_order(order, 0, len(source.shape))
    if activity and max(source.shape) > 2:
        raise InputError(
            f"Only variables with two levels can be counted; drop {option('activity')}."
        )
    subsets = _subsets(source, marginals)
    if isinstance(source, Sample) and features is None and is_too_wide_to_fit(source.shape):
        from plexity.maxent.wide import fitting as wide

        if reason := wide.obstacle(source):
            raise InputError(
                f"A model of {len(source.shape):,} variables is fitted by Monte Carlo, but "
                f"{reason}; choose fewer, as in {option('columns', 'A,B,C')}."
            )
        subsets += islice(connected_sets(source.variables, order or 0, graph), _MOST_SETS)
        terms = wide.terms_of(source, subsets, activity)
        return wide.fit_wide(source, terms, unit, generator(rng), deadline, progress)

    family = _family(source, order, subsets, graph)
    given = [features] if callable(features) else list(() if features is None else features)
    names = [f"feature {number}" for number in range(len(given))]
    # The marginals of all sets of k variables leave the lowest k + 1 counts nothing to fix.
    for count in range(1 + (0 if graph else order or 0), activity * source.shape.count(2) + 1):
        given.append(sum(np.indices(source.shape, dtype=np.int8, sparse=True)) == count)
        names.append(f"{count} active")
    values = _values(given, source.levels, family) if given else None

    target = Target(source.probabilities)
    logs = target.independent(family.axes)
    solver = Solver(target, family, logs, deadline, values)
    bracket = solver.run(tolerance)
    converged = bracket.width <= tolerance
    if converged:
        clear_hidden_zeros(solver, tolerance)
        solver.polish()
    logs -= math.log(np.exp(logs).sum())
    law = TableLaw(logs.reshape(source.shape), source, family, values, names)
    return Model(
        unit=unit,
        variables=source.variables,
        levels=source.levels,
        entropy_bracket=(bracket.lower * scale, bracket.upper * scale),
        converged=converged,
        monte_carlo=None,
        reading=source.reading if isinstance(source, Sample) else None,
        _source=source,
        _law=law if converged else None,
    )


def fit_means(
    levels: Mapping[str, Sequence[Level]],
    features: Sequence[Feature],
    means: ArrayLike,
    *,
    tolerance: float = _TOLERANCE,
    time_limit: float = TIME_LIMIT,
    unit: Unit = "bits",
) -> Model:
    """The distribution of greatest entropy under which `features` have the given `means`.

    It needs no data: `levels` names each variable and the values that it can take.
    """
    from scipy.optimize import nnls

    labels = tuple(map(tuple, levels.values()))
    shape = tuple(map(len, labels))
    if not shape or not all(shape):
        raise InputError("Name at least one variable, and give each at least one level.")
    check_capacity(shape, 0)
    values = _values([features] if callable(features) else features, labels, listed(shape, []))
    wanted = np.ravel(np.asarray(means, dtype=np.float64))
    if len(wanted) != len(values) or not np.isfinite(wanted).all():
        raise InputError(f"Give one finite mean for each of the {len(values)} features.")
    # Any table with these means has the same fit, so find one and treat it as the data.
    gaps = values - wanted[:, None]
    gaps /= np.maximum(np.abs(gaps).max(axis=1, keepdims=True), 1e-300)
    table, miss = nnls(np.vstack([gaps, np.ones(gaps.shape[1])]), np.append(0 * wanted, 1.0))
    if miss > 1e-12:
        raise InputError("No distribution has all these means; check each against its range.")
    witness = Distribution(table.reshape(shape), variables=list(levels), levels=labels)
    given = list(values.reshape(-1, *shape))
    return fit(witness, features=given, tolerance=tolerance, time_limit=time_limit, unit=unit)


def check_order(order: int, least: int, variables: int) -> None:
    if not (isinstance(order, int | np.integer) and least <= order <= variables):
        raise InputError(
            f"The order must be a whole number from {least} to {variables}, the number of "
            f"variables, not {order!r}."
        )


def _subsets(
    source: Sample | Distribution, marginals: Iterable[Iterable[Key]] | None
) -> list[Sequence[int]]:
    subsets: list[Sequence[int]] = []
    for marginal in () if marginals is None else marginals:
        if isinstance(marginal, str) or not isinstance(marginal, Iterable):
            raise InputError(
                f"Each marginal must be a tuple of columns, as in "
                f"{option('marginals', [('a', 'b'), ('c',)])}, not {marginal!r}."
            )
        subsets.append([position(source.variables, key) for key in marginal])
    return subsets


def _family(
    source: Sample | Distribution,
    order: int | None,
    subsets: list[Sequence[int]],
    graph: Graph | None,
) -> Family:
    shape = source.shape
    check_capacity(shape, order if order and graph is None else 0)
    family = listed(shape, subsets)
    if order:
        family |= next(islice(families(source.variables, shape, graph), order - 1, None))
    check_capacity(shape, family.order, parameters=family.parameters)
    return family


def _values(
    features: Sequence[Feature], levels: tuple[tuple[Level, ...], ...], family: Family
) -> Floats:
    """Each feature's value in each cell."""
    shape = tuple(map(len, levels))
    check_room_for_features(family.cells, len(shape), family.parameters, len(features))
    rows = None
    values = np.empty((len(features), *shape))
    for number, feature in enumerate(features):
        if callable(feature) and rows is None:
            rows = patterns(levels, np.indices(shape, dtype=np.int32).reshape(len(shape), -1))
        given = np.asarray(feature(rows) if callable(feature) and rows is not None else feature)
        fits = given.size == family.cells if callable(feature) else given.ndim == len(shape)
        try:
            values[number] = (
                (given.reshape(shape) if callable(feature) else given) if fits else None
            )
        except (TypeError, ValueError):
            fits = False
        if not fits or not np.isfinite(values[number]).all():
            raise InputError(
                f"Feature {number} must be an array of finite numbers with shape {shape}, or a "
                "function that takes an array of rows and returns one such number for each."
            )
    return values.reshape(len(features), family.cells)
