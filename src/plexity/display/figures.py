"""The look of every plot."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from plexity.core.errors import InputError
from plexity.core.storage import replacing
from plexity.display.text import printable

# From Okabe and Ito's palette, which holds under colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[3]
GREY = "#8C8C8C"

_SIZE = (6.4, 4.0)


def new_figure(panels: int = 1) -> Figure:
    """A figure for a file, with its axes. It needs no display, and pyplot does not keep it."""
    rows, columns = (2, panels // 2) if panels > 3 else (1, panels)
    size = _SIZE[0] * (1 + columns) / 2, _SIZE[1] * (1 + 3 * rows) / 4
    figure = Figure(figsize=size, dpi=150, layout="constrained")
    figure.subplots(rows, columns)
    return figure


def literal(text: str) -> str:
    """A user's label as a legend shows it unchanged: not as mathematics, and not hidden."""
    return " " * text.startswith("_") + printable(text).replace("$", r"\$")


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure, in plexity's style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=_SIZE, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    return ax


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)


def check_format(path: Path) -> None:
    if path.suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise InputError(f"Cannot draw {path.name!r}; end the plot's name in .png, .pdf or .svg.")
