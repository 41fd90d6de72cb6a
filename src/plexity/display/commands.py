"""How every command behaves: its progress bar, its last words and its exit status."""

import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, ParamSpec

import typer

from plexity.core.errors import ConvergenceError, InputError, as_flags
from plexity.core.limits import Progress
from plexity.display.text import as_text, printable

_Parameters = ParamSpec("_Parameters")

_Command = Callable[..., Any]

_QUIET_SECONDS = 1.0


def named(metavar: str, explanation: str) -> Any:
    """An option whose value has a name in the help, and no default to show."""
    return typer.Option(metavar=metavar, help=explanation, show_default=False)


Text = str | None
Count = int | None
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Unit = Annotated[Literal["bits", "nats"], typer.Option(help="The unit of information.")]
Tolerance = Annotated[float, typer.Option(metavar="NATS", help="Of each entropy's bracket.")]
TimeLimit = Annotated[float, typer.Option(metavar="SECONDS", help="Then stop, as not converged.")]
Plot = Annotated[Path | None, named("FILE", "Draw the result: .png, .pdf or .svg.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Of the random draws.")]
Workers = Annotated[Count, typer.Option(metavar="N", min=1, help="By default, one for each core.")]
Scheduler = Annotated[Text, named("ADDRESS", "Of a Dask cluster to do the work.")]


def with_options(**groups: Callable[..., Any]) -> Callable[[_Command], _Command]:
    """Share options among commands: each named parameter is built by its function, whose own
    parameters become the command's options."""

    def decorate(command: _Command) -> _Command:
        own = [p for name, p in signature(command).parameters.items() if name not in groups]
        shared = {name: signature(build).parameters for name, build in groups.items()}

        @functools.wraps(command)
        def run(**values: Any) -> Any:
            for name, parameters in shared.items():
                values[name] = groups[name](**{key: values.pop(key) for key in parameters})
            return command(**values)

        every = [*own, *(p for parameters in shared.values() for p in parameters.values())]
        run.__dict__["__signature__"] = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in every])
        run.__annotations__ = {p.name: p.annotation for p in every}
        return run

    return decorate


def guarded(command: Callable[_Parameters, None]) -> Callable[_Parameters, None]:
    """The command, ending in one sentence and an exit status where it would raise."""

    @functools.wraps(command)
    def run(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except InputError as error:
            fail(str(error), 2)
        except ConvergenceError as error:
            fail(str(error), 1)
        except MemoryError:
            fail("The machine ran out of memory; make the job smaller, or close other programs.", 2)
        except BrokenExecutor:
            fail("A worker was killed, perhaps for its memory; run again with --workers 1.", 1)
        except BrokenPipeError:
            raise
        except OSError as error:
            fail(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.", 2)
        except KeyboardInterrupt:
            typer.echo("Stopped.", err=True)
            os._exit(130)  # A library call may still be running aside; do not wait for it.

    return run


def executor(
    workers: int | None, scheduler: str | None = None, *, apart: bool = False
) -> AbstractContextManager[Executor | None]:
    """What the options ask for: a cluster, threads or, if `apart`, processes; else nothing."""
    from plexity.core import tasks

    if scheduler:
        return tasks.cluster(scheduler)
    if not workers:
        return nullcontext()
    return tasks.processes(workers) if apart and workers > 1 else tasks.threads(workers)


def check_plot(plot: Path | None, *inputs: Path) -> None:
    if plot:
        from plexity.core.storage import check_output
        from plexity.display.figures import check_format

        check_format(plot)
        check_output(plot, inputs)


def show(
    result: Any, *, as_json: bool, plot: Path | None = None, kinds: Sequence[str] = ()
) -> None:
    """Print a result, and save its plot if one is asked for."""
    text = (
        json.dumps(result.to_dict(), allow_nan=False)
        if as_json
        else as_text(result.report(), as_flags)
    )
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, "backslashreplace").decode(encoding))
    draw(result, plot, kinds)


def draw(result: Any, path: Path | None, kinds: Sequence[str] = ()) -> None:
    """Save a result's plot, or a panel for each of its `kinds` of plot."""
    if path:
        from plexity.display.figures import new_figure, save

        figure = new_figure(len(kinds) or 1)
        for ax, options in zip(
            figure.axes, [{"kind": kind} for kind in kinds] or [{}], strict=True
        ):
            result.plot(ax, **options)
        save(figure, path)


def fail(message: str, status: int) -> NoReturn:
    typer.echo(f"Error: {printable(as_flags(message))}", err=True)
    raise typer.Exit(status)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar on a terminal's standard error. It appears only once the job has proved long."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("starting", total=1)
    reveal = threading.Timer(_QUIET_SECONDS, bar.start)
    reveal.start()
    try:
        yield lambda stage, share: bar.update(task, description=printable(stage), completed=share)
    finally:
        reveal.cancel()
        reveal.join()
        if bar.live.is_started:
            bar.stop()
