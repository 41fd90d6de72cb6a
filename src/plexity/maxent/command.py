"""The `model` and `raster` commands, and the options of every command that reads observations.

Heavy modules load inside the functions, so that `--help` stays quick.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from plexity.display.commands import (
    AsJson,
    Seed,
    Text,
    TimeLimit,
    Unit,
    check_plot,
    draw,
    named,
    progress_bar,
    show,
    with_options,
)
from plexity.files.options import File, Texts, file_options, split

GraphOption = Annotated[Text, named("ring|chain|EDGES.csv", "Count only connected groups.")]


def read(source: File, graph: str | None = None) -> tuple[Any, Any]:
    """The table or distribution, and the graph on its columns."""
    from plexity.core.table import Table
    from plexity.files.tables import read_edges
    from plexity.maxent.distribution import Distribution

    found = source.read()
    data = found if isinstance(found, Table) else Distribution(found)
    if graph is None or graph in ("ring", "chain"):
        return data, graph
    return data, read_edges(Path(graph), data.names if isinstance(data, Table) else data.variables)


def table_options(
    columns: Annotated[Texts, named("A,B,C", "The variables; by default, all columns.")] = None,
    exclude: Annotated[Texts, named("A,B", "Columns to leave out.")] = None,
    counts: Annotated[Text, named("COLUMN", "How often each row was observed.")] = None,
    weights: Annotated[Text, named("COLUMN", "Each row's survey weight.")] = None,
    probabilities: Annotated[Text, named("COLUMN", "Each row's exact probability.")] = None,
    clusters: Annotated[Text, named("COLUMN", "Trials or households, sampled whole.")] = None,
    bins: Annotated[int | None, named("N", "Cut measurements into N quantile bins.")] = None,
    missing: Annotated[Texts, named("CODES", "Codes for missing, besides blank and NA.")] = None,
    keep_missing: Annotated[bool, Option("--keep-missing", help="Make missing a level.")] = False,
    categorical: Annotated[Texts, named("A,B", "Take these columns as levels, unchecked.")] = None,
    case: Annotated[Literal["keep", "fold"] | None, Option(help="For labels like AA, Aa.")] = None,
) -> dict[str, Any]:
    """What the columns of a table mean, as the library's keyword arguments."""
    options = dict(locals())
    lists = ("columns", "exclude", "missing", "categorical")
    return options | {name: split(*options[name] or []) or None for name in lists}


@with_options(options=table_options, source=file_options)
def model(
    options: dict[str, Any],
    source: File,
    order: Annotated[
        int | None, named("K", "Match all marginals of K variables [default: 2].")
    ] = None,
    marginal: Annotated[
        list[str] | None, named("A,B,C", "Match this marginal; repeatable.")
    ] = None,
    graph: GraphOption = None,
    activity: Annotated[
        bool, Option("--activity", help="Match the count of active variables.")
    ] = False,
    coding: Annotated[
        Literal["0/1", "-1/+1"], Option(help="Of the variables in each term.")
    ] = "0/1",
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Annotated[Path | None, named("FILE", "Draw how well the model fits.")] = None,
    time_limit: TimeLimit = 300,
    seed: Seed = 0,
) -> None:
    """Fit a maximum-entropy model: fields and couplings."""
    from plexity.maxent.fitting import fit

    check_plot(plot, source.path)
    marginals = [split(names) for names in marginal] if marginal else None
    with progress_bar() as progress:
        data, edges = read(source, graph)
        fitted = fit(
            data,
            order=order,
            marginals=marginals,
            graph=edges,
            activity=activity,
            unit=unit,
            time_limit=time_limit,
            rng=seed,
            progress=progress,
            **options,
        )
        terms = fitted.parameters(coding)
    show(terms, as_json=as_json)
    draw(fitted, plot, ["patterns", "activity"])


@with_options(source=file_options)
def raster(
    source: File,
    bin_width: Annotated[float, named("TIME", "In the unit of the times.")],
    out: Annotated[Path, named("FILE.csv", "Where to write the raster.")],
    units: Annotated[str, Option(metavar="COLUMN", help="Which unit each event is of.")] = "unit",
    times: Annotated[str, Option(metavar="COLUMN", help="When each event was.")] = "time",
    trials: Annotated[Text, named("COLUMN", "The trial that each time counts from.")] = None,
    start: Annotated[float | None, named("TIME", "By default, the first event's bin.")] = None,
    stop: Annotated[float | None, named("TIME", "By default, the last event's bin.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn event times into a binary table.

    FILE has one row for each event, such as a spike, with its unit and its time.
    """
    from plexity.core.errors import InputError, option
    from plexity.core.storage import check_output
    from plexity.core.table import Table
    from plexity.files.output import write_csv
    from plexity.maxent import events

    check_output(out, [source.path], suffix=".csv")
    table = Table.of(source.read())
    if trials is None and (found := [name for name in table.names if "trial" in name.casefold()]):
        raise InputError(
            f"The file has a column {found[0]!r}; give it as {option('trials', found[0])} if the "
            f"times count from each trial, or say {option('trials', '')} if they run on."
        )
    trial = table[trials] if trials else None
    result = events.raster(
        table[units], table[times], bin_width=bin_width, start=start, stop=stop, trials=trial
    )
    write_csv(out, result.items())
    show(result, as_json=as_json)
