"""The `reproduce` command. Heavy modules load inside it, so that `--help` stays quick."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from plexity.display.commands import (
    AsJson,
    Count,
    Scheduler,
    Seed,
    Workers,
    executor,
    named,
    progress_bar,
    show,
)


def reproduce(
    paper: Annotated[
        Literal["maxent", "domino", "patterns", "intelligence", "evidence"],
        Argument(help="Which paper."),
    ],
    out: Annotated[Path, named("FOLDER", "For its figures, its tables and claims.md.")],
    cells: Annotated[
        Count, named("N", "The largest ring or side [default: 16; domino, 2000].")
    ] = None,
    data: Annotated[Path | None, named("FOLDER", "With the patterns paper's two grids.")] = None,
    as_json: AsJson = False,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Recompute a paper's figures and tables, and test its claims."""
    from plexity.core.tasks import cores
    from plexity.papers.folder import Folder

    with progress_bar() as progress, executor(workers or cores(), scheduler, apart=True) as pool:
        folder = Folder(out, data, seed, pool, progress)
        module = import_module(f"plexity.papers.{paper}")
        result = folder.conclude(module.TITLE, module.reproduce(folder, cells))
    show(result, as_json=as_json)
