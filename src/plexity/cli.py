"""The command line: each instrument's commands, gathered."""

from collections.abc import Callable

import typer

from plexity.automata import command as automata
from plexity.display.commands import guarded
from plexity.domino import command as domino
from plexity.langevin import command as langevin
from plexity.maxent import command as maxent
from plexity.papers import command as papers
from plexity.patterns import command as patterns
from plexity.spectra import command as spectra


def _group(summary: str, *commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(
        help=summary, add_completion=False, no_args_is_help=True, rich_markup_mode=None
    )
    for command in commands:
        group.command()(guarded(command))
    return group


app = _group(
    "Find where the structure in your data lives.",
    spectra.spectrum,
    maxent.model,
    maxent.raster,
    langevin.langevin,
    domino.domino,
    papers.reproduce,
)
app.add_typer(
    _group(
        "Evolve a cellular automaton's whole distribution.",
        automata.evolve,
        automata.stationary,
        automata.survey,
        automata.draw,
    ),
    name="automaton",
)
app.add_typer(
    _group(
        "Describe and generate two-level images.",
        patterns.measure,
        patterns.local,
        patterns.topography,
        patterns.equilibrium,
        patterns.phases,
        patterns.generate,
    ),
    name="pattern",
)


def main() -> None:
    app(prog_name="plexity")
