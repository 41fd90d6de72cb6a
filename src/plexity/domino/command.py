"""The `domino` command. Heavy modules load inside it, so that `--help` stays quick."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated

from typer import Option

from plexity.core.errors import InputError
from plexity.display.commands import AsJson, Plot, Seed, check_plot, named, progress_bar, show


def domino(
    eta: Annotated[str, named("RATIO", "An avalanche's chance over a filling's: 4, 0.25 or 1/4.")],
    cells: Annotated[int, Option(metavar="N", help="The length of the ring.")] = 1000,
    avalanches: Annotated[int, Option(metavar="N", help="How many to simulate.")] = 1_000_000,
    out: Annotated[
        Path | None, named("FILE.csv", "Write each avalanche's density and size.")
    ] = None,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
) -> None:
    """Simulate the random domino automaton, beside its theory."""
    from plexity.core.storage import check_output
    from plexity.domino.comparison import compare
    from plexity.files.output import write_frame

    check_plot(plot)
    if out:
        check_output(out, suffix=".csv")
    try:
        ratio = float(Fraction(eta) if "/" in eta else eta)
    except (ValueError, ZeroDivisionError, OverflowError):
        raise InputError(f"Eta must be a number such as 0.25 or 1/4, not {eta!r}.") from None
    with progress_bar() as progress:
        result = compare(ratio, cells=cells, avalanches=avalanches, rng=seed, progress=progress)
    show(result, as_json=as_json, plot=plot, kinds=["density", "clusters", "drift", "diffusion"])
    if out:
        write_frame(out, result.simulation.to_frame())
