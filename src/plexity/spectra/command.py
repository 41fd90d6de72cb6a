"""The `spectrum` command. Heavy modules load inside it, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from plexity.display.commands import (
    AsJson,
    Count,
    Scheduler,
    Seed,
    Text,
    TimeLimit,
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
from plexity.files.options import File, file_options, ranges, split
from plexity.maxent.command import GraphOption, read, table_options


@with_options(options=table_options, source=file_options)
def spectrum(
    options: dict[str, Any],
    source: File,
    max_order: Annotated[Count, named("K", "List orders 2 to K, estimable or not.")] = None,
    graph: GraphOption = None,
    by: Annotated[Text, named("COLUMN", "Compare the conditions in this column.")] = None,
    shuffle: Annotated[bool, Option("--shuffle", help="Add a trial-shuffled control.")] = False,
    groups: Annotated[Count, named("N", "Name up to N groups at each order.")] = None,
    group_sizes: Annotated[Text, named("4,8", "Analyse groups of so many columns.")] = None,
    groups_per_size: Annotated[Count, named("N", "How many to draw [default: 20].")] = None,
    group_columns: Annotated[
        list[str] | None, named("A,B,C", "Analyse this group; repeatable.")
    ] = None,
    held_out: Annotated[bool, Option("--held-out", help="Add held-out likelihoods.")] = False,
    resamples: Annotated[Count, named("N", "For each order; 0 for plug-in values only.")] = None,
    share: Annotated[
        float, Option(metavar="SHARE", help="Report the order that reaches it.")
    ] = 0.9,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Annotated[Path | None, named("FILE", "Draw the spectrum: .png, .pdf or .svg.")] = None,
    tolerance: Tolerance = 1e-6,
    time_limit: TimeLimit = 300,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Divide dependence among pairs, triplets and more.

    FILE has one column for each discrete variable, and one row for each observation, or for each
    pattern with its count. Values from a sample are corrected for its noise. A table of over 24
    binary columns is described by groups of them, by its pairs, and by a scan of its triplets.
    """
    from plexity.spectra import analysis

    check_plot(plot, source.path)
    with progress_bar() as progress, executor(workers, scheduler) as pool:
        data, edges = read(source, graph)
        result = analysis.spectrum(
            data,
            max_order=max_order,
            graph=edges,
            resamples=resamples,
            by=by,
            shuffle=shuffle,
            groups=groups,
            group_sizes=ranges(group_sizes) if group_sizes else None,
            groups_per_size=groups_per_size,
            group_columns=[split(names) for names in group_columns] if group_columns else None,
            held_out=held_out,
            share=share,
            tolerance=tolerance,
            time_limit=time_limit,
            unit=unit,
            rng=seed,
            executor=pool,
            progress=progress,
            **options,
        )
    show(result, as_json=as_json, plot=plot)
    if not result.converged:
        raise Exit(1)
