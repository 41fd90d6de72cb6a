"""The connected-information spectrum of a table or a distribution."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import combinations, islice
from typing import Any, Unpack, cast

from numpy.typing import ArrayLike

from plexity.core.errors import InputError, check_whole, option
from plexity.core.information import Unit, per_nat
from plexity.core.limits import Deadline, Progress
from plexity.core.results import Seed
from plexity.core.table import Key
from plexity.core.tasks import own_threads
from plexity.maxent.capacity import check_capacity, parameters_of
from plexity.maxent.distribution import Distribution
from plexity.maxent.graphs import Graph, edges, families
from plexity.maxent.sample import Sample
from plexity.maxent.solver import TIME_LIMIT, TOLERANCE, check_tolerance
from plexity.maxent.tabulation import NoCompleteRowError, Options, observed
from plexity.spectra.climb import MOST_RESAMPLED, Climb, Request
from plexity.spectra.comparison import conditions, differences, shuffled
from plexity.spectra.correction import LARGE, LEAST_RESAMPLES, Effort
from plexity.spectra.result import Spectrum, check_share
from plexity.spectra.wide import gaps
from plexity.spectra.wide.choice import Choice

# A sample with more patterns than this is described by its groups, on every machine.
MOST_CELLS = 1 << 24
_GROUP_ORDERS = 4
# Smaller fits spend their time in the interpreter.
_THREADED_CELLS = range(1 << 13, LARGE)


def spectrum(
    data: Any,
    *,
    max_order: int | None = None,
    graph: Graph | None = None,
    resamples: int | None = None,
    by: Key | ArrayLike | None = None,
    shuffle: bool = False,
    groups: int | None = None,
    group_sizes: Sequence[int] | None = None,
    groups_per_size: int | None = None,
    group_columns: Iterable[Iterable[Key]] | None = None,
    held_out: bool = False,
    share: float = 0.9,
    tolerance: float = TOLERANCE,
    time_limit: float = TIME_LIMIT,
    unit: Unit = "bits",
    rng: Seed = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Spectrum:
    """How much of the dependence in `data` lies in pairs, in triplets, and in larger groups.

    The connected information C_k is the drop in the greatest possible entropy when the marginals
    of k variables are fixed as well as those of k - 1 (Schneidman et al., 2003). With `graph`,
    only connected sets of variables count. The C_k sum to the multi-information.

    For a sample, each order is corrected for sampling and tested, up to the last that the data
    can estimate, or to `max_order`. `resamples` fixes the bootstrap's size, and 0 leaves only
    plug-in values. `by` adds a spectrum for each condition, `shuffle` a control with the trials
    of `clusters` shuffled, and `held_out` each order's log-likelihood on rows it has not seen.
    `groups` is how many groups to name at each order; by default, five where it is significant.

    A table of over 2^24 patterns is described by the spectra of groups of its columns, unless
    `max_order` names orders that can be solved whole. There are `groups_per_size` of each of the
    `group_sizes`, neighbours if there is a `graph`; or else those in `group_columns`. A binary one
    also gets its C_2, and a scan of all triplets.

    `tolerance`, in nats, bounds the bracket on each entropy. After `time_limit` seconds,
    whatever is unfinished comes back marked as not converged.
    """
    per_nat(unit)
    check_share(share)
    check_tolerance(tolerance)
    check_whole("The highest order", max_order, 2)
    check_whole("The number of groups", groups, 0)
    check_whole("The number of resamples, unless 0,", resamples or None, LEAST_RESAMPLES)
    deadline = Deadline(time_limit)
    choice = Choice(group_sizes, groups_per_size, group_columns)
    source, patchy = _source(data, by, options, choice, max_order)
    sample = source if isinstance(source, Sample) and source.size else None
    if not sample and (shuffle or held_out):
        raise InputError("Shuffling and holding out need observations, not exact probabilities.")
    if sample and resamples == 0 and (shuffle or by is not None):
        raise InputError(
            f"Plug-in values cannot be compared, since their noise differs; "
            f"drop {option('resamples', 0)}."
        )
    graph = None if graph is None else edges(graph, source.variables)
    correcting = sample is not None and resamples != 0
    last = None if choice or patchy else _last_order(source, max_order, graph, correcting)
    parts = dict(conditions(source)) if isinstance(source, Sample) else {}

    threaded = correcting and last and math.prod(source.shape) in _THREADED_CELLS
    with own_threads(executor, None if threaded else 1) as workers:
        effort = Effort(resamples, rng, workers, deadline)
        control = shuffled(sample, effort.rng) if sample and shuffle else None
        every = max_order is not None or not correcting
        analyse = _whole if last else _by_groups(source, choice, graph, effort, patchy)
        last = last or max_order or _GROUP_ORDERS
        request = Request(
            last, every, graph, groups, held_out, share, tolerance, unit, effort, progress
        )
        result = analyse(source, request)
        if not parts and not control:
            return result
        split = {name: analyse(part, request) for name, part in parts.items()}
        mixed = analyse(control, replace(request, groups=0, held_out=False)) if control else None
    changes = [
        gap for a, b in combinations(split, 2) for gap in differences((b, a), split[b], split[a])
    ]
    changes += differences(("data", "shuffled"), result, mixed) if mixed else []
    return replace(result, conditions=split, control=mixed, differences=tuple(changes))


def _source(
    data: Any, by: Key | ArrayLike | None, options: Options, choice: Choice, max_order: int | None
) -> tuple[Sample | Distribution, bool]:
    """What to analyse, and whether it keeps its incomplete rows for the sake of its groups."""
    found: Sample | Distribution | InputError
    try:
        found = observed(data, by, **options)
        reading = found.reading if isinstance(found, Sample) else None
        if not reading or reading.rows_dropped <= gaps.MOST_DROPPED * reading.rows:
            return found, False
    except NoCompleteRowError as error:
        found = error
    every = cast(Sample, observed(data, by, **options | {"keep_missing": True}))
    shown = gaps.answered(every)
    large = math.prod(shown.shape) > MOST_CELLS
    wide = choice or (large and not _last_order(shown, max_order, None, correcting=False))
    if wide and not options.get("keep_missing"):
        return gaps.with_gaps(every), True
    if isinstance(found, InputError):
        raise found
    return found, False


def _whole(source: Any, request: Request) -> Spectrum:
    return Climb(source, request).spectrum()


def _by_groups(
    source: Sample | Distribution, choice: Choice, graph: Graph | None, effort: Effort, patchy: bool
) -> Callable[[Any, Request], Spectrum]:
    """The analysis of one choice of groups, for the table and for each of its conditions."""
    from plexity.spectra.wide.analysis import wide_spectrum

    if isinstance(source, Distribution):
        raise InputError("Groups are drawn from a table; give a Distribution no group options.")
    groups = choice.groups(gaps.answered(source) if patchy else source, graph, effort.rng)
    drawn: Any = "listed" if choice.listed else "random" if graph is None else "neighbours"
    return lambda sample, request: wide_spectrum(sample, request, groups, drawn, patchy)


def _last_order(
    source: Sample | Distribution, max_order: int | None, graph: Graph | None, correcting: bool
) -> int | None:
    """The last order that may be listed for the whole table; None if it is too wide for any."""
    if isinstance(source, Distribution) or math.prod(source.shape) <= MOST_CELLS:
        return _with_room(source, max_order, graph, correcting)
    try:
        return _with_room(source, max_order, graph, correcting) if max_order else None
    except InputError:
        return None


def _with_room(
    source: Sample | Distribution, max_order: int | None, graph: Graph | None, correcting: bool
) -> int:
    """The last order that may be listed, once it is known that the fits have room."""
    shape = source.shape
    if len(shape) < 2:
        raise InputError(
            f"A spectrum needs at least two variables, but there is only {source.variables[0]!r}; "
            "give one column for each variable."
        )
    last = int(min(max_order or len(shape), len(shape)))
    if correcting and max_order is None:
        parameters = max(MOST_RESAMPLED, parameters_of(shape[:100], 2))
        check_capacity(shape, 2, parameters=parameters, resampled=True)
    elif graph is None or last == len(shape):
        check_capacity(shape, last, resampled=correcting)
    else:
        check_capacity(shape, 1)
        largest = next(islice(families(source.variables, shape, graph), last - 1, None))
        check_capacity(shape, last, parameters=largest.parameters, resampled=correcting)
    return last
