"""The commands of algorithmic complexity. Heavy modules load inside them, so that `--help` stays
quick."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plexity.core.errors import InputError
from plexity.display.commands import (
    AsJson,
    Count,
    Plot,
    Scheduler,
    Seed,
    Text,
    Unit,
    Workers,
    check_plot,
    executor,
    named,
    progress_bar,
    show,
    with_options,
)
from plexity.files.options import Layout, Texts, split


@with_options(layout=Layout)
def complexity(
    layout: Layout,
    text: Annotated[Text, Argument(help="A string, or numbers: 1,2 or [-1,1].")] = None,
    file: Annotated[Path | None, named("FILE", "Text, numbers, an image or a table.")] = None,
    column: Annotated[Text, named("NAME", "Score each string in this column.")] = None,
    signals: Annotated[Texts, named("A,B", "Lempel-Ziv of these columns, or of `all`.")] = None,
    window: Annotated[Count, named("N", "Rows of a signal, or symbols of a string [5].")] = None,
    step: Annotated[Count, named("N", "Between a signal's windows.")] = None,
    alphabet: Annotated[Text, named("SYMBOLS", "Such as HT or 0,1,2; or its size.")] = None,
    levels: Annotated[Count, named("N", "Cut numbers into so many levels.")] = None,
    states: Annotated[Count, named("N", "Of the machines [default: 5 for two symbols].")] = None,
    block: Annotated[Count, named("N", "The side of a block of the decomposition.")] = None,
    out: Annotated[Path | None, named("FILE.csv", "Write the scores, windows or map.")] = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Upper bounds on the complexity of a string, a signal or an image."""
    from plexity import algorithmic
    from plexity.core.storage import check_output
    from plexity.core.table import Table
    from plexity.files import strings

    if (text is None) == (file is None) or (column and signals) or (text and (column or signals)):
        raise InputError("Give either a string or --file; with a table, --column or --signals.")
    profiled = signals or (window is not None and not column)
    for name, value, unused in (
        ("step", step, window is None or column),
        ("levels", levels, column),
        ("states", states, profiled),
        ("block", block, profiled),
    ):
        if value is not None and unused:
            raise InputError(f"--{name} has no use with these options; leave it out.")
    inputs = [file] if file else []
    check_plot(plot, *inputs)
    if out:
        check_output(out, inputs, suffix=".csv")
    symbols = _alphabet(alphabet)
    machines: dict[str, Any] = {"alphabet": symbols, "states": states, "block": block, "unit": unit}
    result: Any
    if file and column:
        table = Table.of(layout.read(file))
        with progress_bar() as progress:
            result = algorithmic.score(
                table[column], window=5 if window is None else window, progress=progress, **machines
            )
        result = replace(result, notes=table.notes + result.notes)
    else:
        read = layout.read if signals else lambda path: strings.read_string(path, layout)
        data = read(file) if file else strings.typed(text or "")
        if profiled:
            data = _channels(data, split(*signals or ["all"]))
            result = algorithmic.lempel_ziv_profile(
                data, window=window, step=step, alphabet=symbols, levels=levels
            )
        else:
            notes = data.notes if isinstance(data, Table) else ()
            found = algorithmic.complexity(_single(data), levels=levels, **machines)
            result = replace(found, notes=notes)
            if found.bdm is None and (out or plot):
                raise InputError(
                    f"There is no perturbation map for {found.symbols:,} symbols; cut numbers with "
                    "--levels 2, or leave out --plot and --out."
                )
    if out:
        _write(out, result, table if column else None)
    show(result, as_json=as_json, plot=plot)


def sequence(
    terms: Annotated[Texts, Argument(help="Whole numbers, with spaces or commas between.")] = None,
    ahead: Annotated[int, Option("--next", metavar="N", help="Terms to predict.")] = 5,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="Then the search ends.")] = 4.0,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """The shortest rule for a sequence of integers, and its next terms."""
    from plexity.algorithmic.sequences.finding import find_rule

    check_plot(plot)
    result = find_rule(_terms(" ".join(terms or ())), ahead=ahead, time_limit=time_limit)
    sys.set_int_max_str_digits(0)
    show(result, as_json=as_json, plot=plot)


def machines(
    states: Annotated[int, named("N", "Of each machine; 5 take seconds, and 6 an hour.")],
    symbols: Annotated[int, Option(metavar="N", help="On the tape.")] = 2,
    dimensions: Annotated[int, Option(metavar="N", help="Of the tape: 1 or 2.")] = 1,
    longest: Annotated[Count, named("N", "List no output with a longer side.")] = None,
    samples: Annotated[Count, named("N", "Estimate from so many thinned trees.")] = None,
    out: Annotated[Path | None, named("FILE.npz", "Saved as it goes. Run again to resume.")] = None,
    as_json: AsJson = False,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run all small Turing machines: their outputs, and the busy beavers."""
    from plexity.algorithmic.enumeration import enumerate_machines

    with progress_bar() as progress, executor(workers, scheduler) as pool:
        table = enumerate_machines(
            states,
            symbols=symbols,
            dimensions=dimensions,
            longest=longest,
            samples=samples,
            out=out,
            rng=seed,
            executor=pool,
            progress=progress,
        )
    show(table, as_json=as_json)


def _terms(text: str) -> list[str]:
    if unknown := re.search(r"--[a-z-]+", text):
        raise InputError(f"There is no option {unknown[0]}; see plexity sequence --help.")
    if re.search(r"\d[.,]0\d\d\b|\d,? +-?\d{1,3},\d{3}\b", text):
        raise InputError("The terms seem to have thousands separators; type them without.")
    text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", re.sub(r"[][(){}]", " ", text))
    known, *rest = re.split(r"\.\.+|\N{HORIZONTAL ELLIPSIS}|\?", text)
    if re.search(r"\d", "".join(rest)):
        raise InputError("Some terms are left out; give them all in order, or only those before.")
    return re.findall(r"[^\s,;]+", known)


def _alphabet(text: str | None) -> int | list[str] | None:
    if text and len(text) == 1 and text.isdigit():
        return int(text)
    return None if text is None else split(text) if "," in text else list(text)


def _channels(data: Any, names: list[str]) -> Any:
    from plexity.core.table import Table

    if not isinstance(data, Table) or (names == ["all"] and "all" not in data.names):
        return data
    return Table([data[name] for name in names], data.notes)


def _single(data: Any) -> Any:
    from plexity.algorithmic.profiles import cells_of
    from plexity.core.table import Column, Table
    from plexity.files.strings import only_series

    data = only_series(data) if isinstance(data, Table) else data
    return cells_of(data) if isinstance(data, Column) else data


def _write(path: Path, result: Any, table: Any) -> None:
    """Scores stand beside the columns that they came with."""
    from plexity.files.output import write_csv, write_frame

    if not hasattr(result, "to_frame"):
        changes = result.perturbation()
        columns = enumerate(changes.T) if changes.ndim == 2 else [("change", changes)]
        write_csv(path, [(str(name), own) for name, own in columns])
        return
    frame = result.to_frame()
    if table:
        frame = frame.drop(columns="string")
        for at, column in enumerate(table.columns):
            name = column.name + " (given)" * (column.name in frame)
            frame.insert(at, name, column.values[column.codes])
    write_frame(path, frame)
