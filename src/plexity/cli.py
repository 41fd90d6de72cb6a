"""The command line: each instrument's commands, gathered."""

from collections.abc import Callable

import typer

from plexity.algorithmic import command as algorithmic
from plexity.automata import command as automata
from plexity.display.commands import guarded
from plexity.domino import command as domino
from plexity.langevin import command as langevin
from plexity.learning import command as learning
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
    algorithmic.complexity,
    algorithmic.machines,
    learning.propensity,
    learning.evidence,
    papers.reproduce,
)
# A negative term is no option.
app.command(context_settings={"ignore_unknown_options": True})(guarded(algorithmic.sequence))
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
