"""Tables for users' spreadsheets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from plexity.core.cells import meaning
from plexity.core.storage import replacing


def write_csv(path: Path, columns: Sequence[tuple[str, NDArray[Any]]]) -> None:
    """Named columns as CSV in which no label can act as a spreadsheet's formula."""
    from pandas import DataFrame

    frame = DataFrame({_inert(name): cells for name, cells in columns})
    for name, cells in columns:
        if cells.dtype == object:
            frame[_inert(name)] = (
                frame[_inert(name)].astype("category").map(_inert, na_action="ignore")
            )
    with replacing(path) as draft:
        frame.to_csv(draft, index=False)


def _inert(label: object) -> str:
    risky = isinstance(meaning(label), str) and str(label).startswith(("=", "+", "-", "@"))
    return "'" * risky + str(label)


def write_frame(path: Path, frame: Any) -> None:
    write_csv(path, [(name, cells.to_numpy()) for name, cells in frame.items()])
