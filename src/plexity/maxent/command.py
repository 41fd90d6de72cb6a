"""The `model` and `raster` commands, and the options of every command that reads a table.

Heavy modules load inside the functions, so that `--help` stays quick.
"""

import csv
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from plexity.display.commands import (
    AsJson,
    Text,
    TimeLimit,
    Unit,
    check_plot,
    named,
    show,
    with_options,
)

Texts = list[str] | None
GraphOption = Annotated[Text, named("ring|chain|EDGES.csv", "Count only connected groups.")]


class File:
    """A file of observations, and how its text is laid out."""

    def __init__(
        self,
        file: Annotated[Path, Argument(help="CSV, TSV, text, xlsx, Parquet, npy or mat.")],
        header: Annotated[bool | None, Option(help="Whether the first row holds names.")] = None,
        skip: Annotated[int, Option(metavar="N", min=0, help="Pass over N non-empty rows.")] = 0,
        drop: Annotated[
            int, Option(metavar="N", min=0, help="Rows of units under the header.")
        ] = 0,
        separator: Annotated[Text, named("MARK", "Between cells; by default, detected.")] = None,
        encoding: Annotated[Text, named("NAME", "If not UTF-8, UTF-16 or Windows-1252.")] = None,
        sheet: Annotated[Text, named("NAME", "Of a workbook; or a mat file's variable.")] = None,
        transpose: Annotated[
            bool, Option("--transpose", help="npy or mat rows are variables.")
        ] = False,
    ) -> None:
        self.path = file
        self._layout = header, skip, drop, separator, encoding, sheet, transpose

    def read(self, graph: str | None = None) -> tuple[Any, Any]:
        """The table or distribution, and the graph on its columns."""
        from plexity.core.table import Table
        from plexity.files.tables import read_edges, read_table
        from plexity.maxent.distribution import Distribution

        read = read_table(self.path, *self._layout)
        data = read if isinstance(read, Table) else Distribution(read)
        if graph is None or graph in ("ring", "chain"):
            return data, graph
        return data, read_edges(
            Path(graph), data.names if isinstance(data, Table) else data.variables
        )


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
    return options | {name: _split(*options[name] or []) or None for name in lists}


@with_options(options=table_options, source=File)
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
    coding: Annotated[
        Literal["0/1", "-1/+1"], Option(help="Of the variables in each term.")
    ] = "0/1",
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Annotated[Path | None, named("FILE", "Draw how well the model fits.")] = None,
    time_limit: TimeLimit = 300,
) -> None:
    """Fit a maximum-entropy model: fields and couplings."""
    from plexity.maxent.fitting import fit

    check_plot(plot, source.path)
    data, edges = source.read(graph)
    marginals = [_split(names) for names in marginal] if marginal else None
    fitted = fit(
        data,
        order=order,
        marginals=marginals,
        graph=edges,
        unit=unit,
        time_limit=time_limit,
        **options,
    )
    show(fitted.parameters(coding), as_json=as_json)
    if plot:
        from plexity.display.figures import new_figure, save

        left, right = (figure := new_figure(panels=2)).axes
        fitted.plot(left, kind="patterns")
        fitted.plot(right, kind="activity")
        save(figure, plot)


@with_options(source=File)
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

    check_output(out, [source.path])
    table = Table.of(source.read()[0])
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


def _split(*lists: str) -> list[str]:
    """The items of lists with commas between them, and quotes around any that holds a comma."""
    return [name for row in csv.reader(lists, skipinitialspace=True) for name in row if name]
