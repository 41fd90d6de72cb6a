"""The `automaton` commands. Heavy modules load inside them, so that `--help` stays quick."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from plexity.core.errors import InputError
from plexity.display.commands import (
    AsJson,
    Count,
    Plot,
    Scheduler,
    Seed,
    Text,
    Tolerance,
    Unit,
    Workers,
    check_plot,
    executor,
    named,
    progress_bar,
    show,
    with_options,
)
from plexity.files.options import File, ranges

Name = Annotated[str, Argument(metavar="RULE", help="A number such as 110, life, or B36/S23.")]
Cells = Annotated[str, named("N|RxC", "A ring's length, or a torus's rows and columns.")]
Bias = Annotated[Text, named("P", "The chance that a cell starts alive; or P0,P1,.. by state.")]
Forbid = Annotated[list[str] | None, named("0110", "Start without this pattern; repeatable.")]
Samples = Annotated[int, Option(metavar="N", help="Average a long period over so many times.")]
Steps = Annotated[int, named("T", "The last time.")]
Subsets = Annotated[Literal["adjacent", "all"], Option(help="Which groups of cells count.")]

# A smaller survey is over before other processes have started.
_WORTH_PROCESSES = 150


def rule_options(
    states: Annotated[int, Option(metavar="K", help="How many states a cell has.")] = 2,
    radius: Annotated[int, Option(metavar="R", help="Neighbours on each side.")] = 1,
    totalistic: Annotated[bool, Option("--totalistic", help="The rule reads only sums.")] = False,
    noise: Annotated[float, Option(metavar="P", help="A cell's chance to flip at each step.")] = 0,
) -> Callable[..., Any]:
    from plexity.automata.rules import Rule

    return partial(Rule, states=states, radius=radius, totalistic=totalistic, noise=noise)


def spectrum_options(
    subsets: Subsets = "adjacent",
    max_order: Annotated[Count, named("K", "Fit orders 2 to K only.")] = None,
    unit: Unit = "bits",
    tolerance: Tolerance = 1e-6,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="The limit for each spectrum.")
    ] = 300,
) -> dict[str, Any]:
    return dict(locals())


def start_options(
    bias: Bias = None,
    forbid: Forbid = None,
    start: Annotated[Path | None, named("FILE", "Start from these rows of states.")] = None,
) -> tuple[dict[str, Any], list[Path]]:
    """The library's keyword arguments, and the files behind them."""
    options = {"bias": _numbers(bias), "forbid": forbid or ()}
    if start is None:
        return options, []
    return options | {"start": File(start).read()}, [start]


@with_options(make=rule_options, origin=start_options, fitting=spectrum_options)
def evolve(
    make: Callable[..., Any],
    origin: tuple[dict[str, Any], list[Path]],
    fitting: dict[str, Any],
    rule: Name,
    cells: Cells,
    steps: Steps,
    as_json: AsJson = False,
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """The exact spectrum at each time from 0."""
    from plexity.automata import analysis

    check_plot(plot, *origin[1])
    with progress_bar() as progress, executor(workers, scheduler) as pool:
        result = analysis.evolve(
            make(rule),
            cells=cells,
            steps=steps,
            executor=pool,
            progress=progress,
            **origin[0],
            **fitting,
        )
    _finish(result, as_json, plot)


@with_options(make=rule_options, origin=start_options, fitting=spectrum_options)
def stationary(
    make: Callable[..., Any],
    origin: tuple[dict[str, Any], list[Path]],
    fitting: dict[str, Any],
    rule: Name,
    cells: Cells,
    samples: Samples = 16,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """The mean spectrum once the transient is over."""
    from plexity.automata import analysis

    check_plot(plot, *origin[1])
    with progress_bar() as progress, executor(workers, scheduler) as pool:
        result = analysis.stationary(
            make(rule),
            cells=cells,
            samples=samples,
            rng=seed,
            executor=pool,
            progress=progress,
            **origin[0],
            **fitting,
        )
    _finish(result, as_json, plot)


@with_options(make=rule_options, fitting=spectrum_options)
def survey(
    make: Callable[..., Any],
    fitting: dict[str, Any],
    cells: Annotated[str, named("4..12", "The sizes: a list with commas, and ranges.")],
    out: Annotated[Path, named("FILE.csv", "Saved row by row. Run again to resume.")],
    rules: Annotated[Text, named("30,110", "By default, the 88 distinct elementary ones.")] = None,
    bias: Bias = None,
    forbid: Forbid = None,
    samples: Samples = 16,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Stationary spectra of many rules and sizes, as a table."""
    from plexity.automata import surveys
    from plexity.automata.measuring import Gauge
    from plexity.automata.rules import equivalence_classes

    check_plot(plot)
    if rules is None and make(0).table.size != 8:
        raise InputError("Only elementary rules have a default list; give yours with --rules.")
    names = [same[0] for same in equivalence_classes()] if rules is None else ranges(rules)
    chosen, sizes = list(map(make, names)), ranges(cells)
    jobs = surveys.jobs_of(chosen, sizes)
    count = surveys.workers_for(jobs, Gauge(**fitting))
    if sum(1.3 ** (lattice.size - 12) for _, lattice in jobs) < _WORTH_PROCESSES:
        count = 1
    with progress_bar() as progress, executor(workers or count, scheduler, apart=True) as pool:
        result = surveys.survey(
            chosen,
            cells=sizes,
            out=out,
            bias=_numbers(bias),
            forbid=forbid or (),
            samples=samples,
            rng=seed,
            executor=pool,
            progress=progress,
            **fitting,
        )
    _finish(result, as_json, plot)


@with_options(make=rule_options)
def draw(
    make: Callable[..., Any],
    rule: Name,
    cells: Cells,
    steps: Steps,
    pattern: Annotated[Text, named("0110", "Start from this among dead cells.")] = None,
    bias: Bias = None,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
) -> None:
    """A picture of one run in space and time, from random cells by default."""
    from plexity.automata.histories import history

    check_plot(plot)
    result = history(
        make(rule), cells=cells, steps=steps, pattern=pattern, bias=_numbers(bias), rng=seed
    )
    show(result, as_json=as_json, plot=plot)


def _finish(result: Any, as_json: bool, plot: Path | None) -> None:
    show(result, as_json=as_json, plot=plot)
    if not result.converged:
        raise Exit(1)


def _numbers(text: str | None) -> Any:
    return text.split(",") if text and "," in text else text
