"""The `langevin` command. Heavy modules load inside it, so that `--help` stays quick."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from plexity.core.errors import InputError, listing, option
from plexity.display.commands import (
    AsJson,
    Count,
    Plot,
    Seed,
    Text,
    check_plot,
    named,
    show,
    with_options,
)
from plexity.files.options import File, Texts, file_options, split

if TYPE_CHECKING:
    from plexity.core.table import Column

Dates = Annotated[Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/24.")]
TimeUnit = Annotated[
    Text, named("NAME", "Count dates in seconds, minutes, hours, days or years; or name your unit.")
]

# A number, even with a currency, a unit or thousands separators, but not a date or a label.
_MEASURED = re.compile(r"\W*\d[\d ,.']*([eE][+-]?\d+)?\D*")


@with_options(source=file_options)
def langevin(
    source: File,
    columns: Annotated[Texts, named("X[,Y]", "The variables; needless if there is one.")] = None,
    dt: Annotated[float | None, named("DT", "The time between rows.")] = None,
    time: Annotated[Text, named("COLUMN", "Each row's time: numbers or dates.")] = None,
    age: Annotated[Text, named("COLUMN", "Each row's age, which counts backwards.")] = None,
    trajectories: Annotated[Text, named("COLUMN", "The run that each row belongs to.")] = None,
    log: Annotated[bool, Option("--log", help="Take natural logarithms first.")] = False,
    first: Annotated[Text, Option("--from", metavar="T", help="The least time or age.")] = None,
    last: Annotated[Text, Option("--to", metavar="T", help="The greatest time or age.")] = None,
    missing: Annotated[Texts, named("CODES", "Codes for missing, besides blank and NA.")] = None,
    dates: Dates = None,
    time_unit: TimeUnit = None,
    bins: Annotated[Count, named("N", "Give the uncorrected histogram instead of a fit.")] = None,
    out: Annotated[Path | None, named("FILE.csv", "Write the functions as a table.")] = None,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
) -> None:
    """Fit the drift and diffusion of a series, and check them.

    The model is dX = a(X) dt + sqrt(b(X)) dW. FILE has a row for each sample. The fit corrects for
    the time between samples and for measurement noise.
    """
    from plexity.core.storage import check_output
    from plexity.core.table import Table
    from plexity.files.output import write_frame
    from plexity.langevin.series import prepared

    check_plot(plot, source.path)
    if out:
        check_output(out, [source.path], suffix=".csv")
    table = Table.of(source.read())
    if dt is None and time is None and age is None:
        raise InputError(
            f"Say how time passes, with {option('dt', 1)}, or {option('time', 'COLUMN')} or "
            f"{option('age', 'COLUMN')} for one of {listing(table.names)}."
        )
    clock, ages, runs = (
        None if name is None else table[name] for name in (time, age, trajectories)
    )
    others = [column for column in table.columns if column not in (clock, ages, runs)]
    chosen = [table[name] for name in split(*columns or [])] or [_only_series(others)]
    if len(set(chosen)) < len(chosen):
        raise InputError("A column is listed twice among the variables; list each once.")
    series = prepared(
        Table(chosen),
        dt=dt,
        times=clock,
        ages=ages,
        trajectories=runs,
        window=(first, last) if first or last else None,
        log=log,
        missing=split(*missing or []),
        dates=dates,
        time_unit=time_unit,
    )
    series = replace(series, notes=(*table.notes, *series.notes))
    result: Any
    if bins is None:
        from plexity.langevin.model import Langevin

        result, kinds = Langevin(series, seed), ["drift", "diffusion", "density", "autocorrelation"]
    else:
        from plexity.langevin.binning import binned

        result, kinds = binned(series, bins), ["drift", "diffusion"]
    show(result, as_json=as_json, plot=plot, kinds=kinds)
    if out:
        write_frame(out, result.to_frame())


def _only_series(columns: list["Column"]) -> "Column":
    """The one column that could be a series: not labels, flags, or a constant."""
    if not columns:
        raise InputError("The file has no column of values beside its times; add one.")
    numeric = [
        column
        for column in columns
        if sum(bool(_MEASURED.fullmatch(str(cell))) for cell in column.values[:1000]) > 1
    ]
    if len(candidates := numeric or columns) > 1:
        names = listing([column.name for column in candidates])
        raise InputError(f"Choose one or two of {names} with {option('columns', 'X,Y')}.")
    return candidates[0]
