"""The spectrum of an automaton through time, and its average once the start is forgotten."""

import random
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Unpack

import numpy as np

from plexity.automata.capacity import workers_with_room
from plexity.automata.ensemble import Ensemble, Start
from plexity.automata.lattice import Cells, Lattice
from plexity.automata.measuring import Fitting, Gauge
from plexity.automata.result import Automaton, Averaged, Evolution, Moment, Stationary
from plexity.automata.rules import Rule
from plexity.core.errors import InputError, check_whole
from plexity.core.limits import Progress
from plexity.core.results import Seed, generator
from plexity.core.tasks import finished, own_threads
from plexity.spectra.result import Interval, Order

SAMPLES, _MOST_TIMES = 16, 100_000
# A period is averaged exactly if it is this short, or has this few configurations over its times.
_SHORT, _CHEAP = 60, 1 << 18
# Smaller spectra spend their time in the interpreter, where threads only wait for each other.
_THREADED = 10_000


class Options(Start, Fitting, total=False):
    """The start of an automaton, and how its spectra are taken."""


def evolve(
    rule: Rule | int | str,
    *,
    cells: Cells,
    steps: int,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Evolution:
    """The exact spectrum of an automaton's distribution at each time from 0 to `steps`."""
    _check_count("The number of steps", steps, 0)
    ensemble, gauge = _prepare(rule, cells, dict(options))
    # Once round the cycle is enough: later times repeat.
    first = steps + 1 if ensemble.transient is None else ensemble.transient
    distinct = min(steps + 1, first + ensemble.period)
    course, task = islice(ensemble.course(), distinct), partial(gauge.measure, ensemble.space)
    found: list[Moment] = []
    width = _workers(ensemble, gauge)
    with own_threads(executor, width) as pool:
        # A few at a time, since each holds a whole distribution.
        while batch := list(islice(course, max(1, 2**24 // ensemble.space.count, width))):
            for moment in pool.map(task, batch) if pool else map(task, batch):
                found.append(moment)
                if progress:
                    progress(f"time {len(found)}", len(found) / distinct)
    places = (t if t < first else first + (t - first) % ensemble.period for t in range(steps + 1))
    moments = tuple(replace(found[place], time=time) for time, place in enumerate(places))
    return Evolution(_described(ensemble), gauge.unit, gauge.subsets, moments)


def stationary(
    rule: Rule | int | str,
    *,
    cells: Cells,
    samples: int = SAMPLES,
    rng: Seed = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Stationary:
    """The mean of an automaton's spectrum over one period of its distribution.

    That is not the spectrum of the mean distribution. Periods up to 60 or `samples` are averaged
    exactly, and longer ones on small lattices. Others are averaged over `samples` random times,
    with a standard error.
    """
    check_samples(samples)
    ensemble, gauge = _prepare(rule, cells, dict(options))
    with own_threads(executor, _workers(ensemble, gauge) if ensemble.period > 1 else 1) as pool:
        return averaged(ensemble, gauge, samples, rng, pool, progress)


def averaged(
    ensemble: Ensemble,
    gauge: Gauge,
    samples: int,
    rng: Seed,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Stationary:
    times = _times(ensemble, samples, rng)
    found: dict[int | None, Moment] = {}
    if len(times) == 1:
        found[times[0]] = gauge.measure(ensemble.space, ensemble.masses(times[0]), progress)
    else:
        for time, moment in finished(partial(_at, ensemble, gauge), times, executor):
            found[time] = moment
            if progress:
                progress(f"{len(found)} of {len(times)} times", len(found) / len(times))
    moments, unseen = [found[time] for time in times], 1 - len(times) / ensemble.period
    total, error, interval = _mean([m.multi_information_plug_in for m in moments], unseen)
    each = zip(*(moment.orders for moment in moments), strict=True)
    return Stationary(
        **gauge.fields(ensemble.space, total, tuple(_average(own, unseen) for own in each)),
        multi_information_interval=interval,
        multi_information_error=error,
        automaton=_described(ensemble),
        times=tuple(time for time in times if time is not None),
    )


def check_samples(samples: int) -> None:
    _check_count("The number of samples", samples, 2)


def _check_count(name: str, count: int, least: int) -> None:
    check_whole(name, -1 if count is None else count, least)
    if count > _MOST_TIMES:
        raise InputError(f"{name} can be at most {_MOST_TIMES:,}; ask for fewer.")


def _prepare(
    rule: Rule | int | str, cells: Cells, options: dict[str, Any]
) -> tuple[Ensemble, Gauge]:
    start = {name: options.pop(name) for name in Start.__annotations__ if name in options}
    rule, gauge = Rule.of(rule), Gauge(**options)
    gauge.check_room(Lattice.of(cells, rule), rule)
    return Ensemble(rule, cells=cells, **start), gauge


def _workers(ensemble: Ensemble, gauge: Gauge) -> int:
    if ensemble.space.count < _THREADED:
        return 1
    return workers_with_room(ensemble.lattice, ensemble.rule, gauge.table_order(ensemble.lattice))


def _times(ensemble: Ensemble, samples: int, rng: Seed) -> list[int | None]:
    first, period = ensemble.transient, ensemble.period
    if first is None:
        return [None]
    if period <= max(_SHORT, samples, _CHEAP >> ensemble.space.width * ensemble.lattice.size):
        return list(range(first, first + period))
    # A period can be too long for numpy's integers.
    draws, chosen = random.Random(int(generator(rng).integers(2**63))), set[int]()
    while len(chosen) < samples:
        chosen.add(first + draws.randrange(period))
    return [*sorted(chosen)]


def _at(ensemble: Ensemble, gauge: Gauge, time: int | None) -> Moment:
    return gauge.measure(ensemble.space, ensemble.masses(time))


def _mean(values: list[float], unseen: float) -> tuple[float, float | None, Interval | None]:
    """With its standard error and 95% interval, unless the values are the whole period's."""
    mean = sum(values) / len(values)
    if not unseen:
        return mean, None, None
    from scipy.special import stdtrit

    error = float(np.std(values, ddof=1) * np.sqrt(unseen / len(values)))
    reach = float(stdtrit(len(values) - 1, 0.975)) * error
    return mean, error, (max(0.0, mean - reach), mean + reach)


def _average(orders: tuple[Order, ...], unseen: float) -> Averaged:
    mean, error, interval = _mean([order.plug_in for order in orders], unseen)
    converged, count = all(order.converged for order in orders), len(orders)
    lower, upper = (sum(order.entropy_bracket[end] for order in orders) / count for end in (0, 1))
    return Averaged(
        order=orders[0].order,
        plug_in=mean,
        error_bound=sum(order.error_bound for order in orders) / count,
        converged=converged,
        entropy_bracket=(lower, upper),
        information=mean if converged else None,
        interval=interval if converged else None,
        standard_error=error if converged else None,
    )


def _described(ensemble: Ensemble) -> Automaton:
    rule, lattice = ensemble.rule, ensemble.lattice
    return Automaton(
        rule=rule.name,
        states=int(rule.states),
        radius=int(rule.radius),
        totalistic=bool(rule.totalistic),
        noise=float(rule.noise),
        langton=rule.langton,
        wolfram_class=rule.wolfram_class,
        equivalents=rule.equivalents,
        cells=lattice.size,
        shape=lattice.shape,
        start=ensemble.origin,
        transient=ensemble.transient,
        period=ensemble.period,
    )
