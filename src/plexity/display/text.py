"""Results as text: users' words kept harmless, numbers kept honest, tables kept plain."""

import html
import io
import math
import shutil
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Grid:
    """A table of text. Columns are set to the right, but for those named in `left`."""

    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[str] = ()


_RULED = "    \n    \n -- \n    \n    \n    \n    \n    \n"

# Paragraphs and tables, in the order of reading.
Report = Sequence[str | Grid]


class Result(ABC):
    """A result that shows its report in a terminal or a notebook."""

    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def __repr__(self) -> str:
        return as_text(self.report())

    def _repr_html_(self) -> str:
        return as_html(self.report())


def printable(text: str) -> str:
    """Text in which control characters are spelled out, so that a terminal cannot obey them."""
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)


def amount(value: float | None) -> str:
    """Four decimals, or two figures of what they would hide. Only a true zero prints as 0."""
    if value is None:
        return "-"
    if value == 0:
        return "0"
    return f"{value:.4f}" if abs(value) >= 1e-4 else f"{value:.1e}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(amount, interval or ()))


def measured(value: Any, error: Any) -> str:
    """A value with its error, to the error's second figure."""
    if error is None or not 0 < error < math.inf:
        return f"{value:.4g}"
    decimals = 1 - math.floor(math.log10(error))
    if -4 < decimals < 8:
        both = (round(float(part), decimals) + 0.0 for part in (value, error))
        return " +- ".join(f"{part:.{max(decimals, 0)}f}" for part in both)
    figures = max(0, decimals + math.floor(math.log10(abs(value) + error)))
    return f"{value:.{figures}e} +- {error:.1e}"


def chance(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def bound(value: float) -> str:
    """One figure, rounded up, so that it is still a bound."""
    if value == 0:
        return "0"
    power = 10.0 ** math.floor(math.log10(value))
    return f"{math.ceil(value / power - 1e-9) * power:.0e}"


def percent(share: float) -> str:
    """A share that shows as 0% or 100% only if it is."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def as_text(report: Report, reword: Callable[[str], str] = str) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    width = max(60, min(100, shutil.get_terminal_size((100, 24)).columns))
    page = io.StringIO()
    console = Console(
        file=page,
        width=width,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None,
        force_jupyter=False,
    )
    for part in report:
        if isinstance(part, str):
            text = printable(reword(part))
            hanging = "    " if text.startswith(" ") else ""
            page.write(
                textwrap.fill(text, width, subsequent_indent=hanging, break_on_hyphens=False) + "\n"
            )
            continue
        table = Table(box=box.Box(_RULED, ascii=True), pad_edge=False)
        for head in part.heads:
            side: Literal["left", "right"] = "left" if head in part.left else "right"
            table.add_column(printable(head), justify=side, overflow="fold")
        for row in part.rows:
            table.add_row(*map(printable, row))
        console.print(table)
    text = "\n".join(line.rstrip() for line in page.getvalue().splitlines())
    return text.replace("\n\n\n", "\n\n").strip("\n")


def as_html(report: Report) -> str:
    def tagged(tag: str, texts: Sequence[str]) -> str:
        # A notebook would otherwise typeset whatever stands between two dollar signs.
        safe = (html.escape(printable(text)).replace("$", "<span>$</span>") for text in texts)
        return "".join(f"<{tag}>{text}</{tag}>" for text in safe)

    def table(grid: Grid) -> str:
        rows = [tagged("th", grid.heads), *(tagged("td", row) for row in grid.rows)]
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    return "".join(tagged("p", [part]) if isinstance(part, str) else table(part) for part in report)
