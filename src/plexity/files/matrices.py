"""An image or a raster that is written out as a grid of numbers."""

import re
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from plexity.core.cells import meaning
from plexity.core.errors import InputError
from plexity.core.kernels import Floats
from plexity.files.text import decode


def read_matrix(path: Path) -> Floats:
    """Rows of numbers, or of digits with nothing between them. A blank is no data.

    The reader of tables is of no use here: it takes milliseconds a column, and 5,000 at most.
    """
    text = decode(path.read_bytes(), None)
    lines = {at: line for at, line in enumerate(text.splitlines(), 1) if line.strip()}
    usual = list(lines.values())[len(lines) // 2].strip(" ") if lines else ""
    separator = next((mark for mark in ";,\t" if mark in usual), None)
    split = partial(str.split, sep=separator) if separator or " " in usual else _characters
    rows, width = {at: _numbers(split(line)) for at, line in lines.items()}, len(split(usual))

    def is_data(at: int) -> bool:
        """Titles, comments, names and empty rows may stand above and below the numbers."""
        words, line = np.isinf(rows[at]), lines[at].strip(' \t;,"')
        if not line or (words[0] and line[0] in "#%"):
            return False
        return bool(not words.any() or np.isfinite(rows[at]).sum() > max(width / 2, 1))

    kept = list(filter(is_data, rows))
    if len(kept) < 3:
        raise InputError(f"{path.name!r} is no grid of numbers; write its cells as 0 and 1.")
    first = kept[_are_labels(rows[kept[0]][1:], rows[kept[1]][1:])]
    rows = {at: row for at, row in rows.items() if first <= at <= kept[-1]}
    named = all(np.isinf(row[0]) for row in rows.values())
    for at, row in rows.items():
        if row.size != width or np.isinf(row[named:]).any():
            raise InputError(
                f"Line {at} of {path.name!r} does not hold {width - named} numbers like the "
                "others; give it a number, or NaN for no data, in every cell."
            )
    cells = np.array(list(rows.values()))
    last = width - all(lines[at].rstrip(" ")[-1] == separator for at in rows)
    cells = cells[:, int(named or _are_labels(*cells[:, [0, min(1, width - 1)]].T)) : last]
    if blank := re.search(r"^nodata_value\s+(\S+)", text[:1000], re.IGNORECASE | re.MULTILINE):
        cells[cells == _number(blank[1])] = np.nan
    return cells


def _characters(line: str) -> list[str]:
    return list(line.strip())


def _numbers(cells: list[str]) -> Floats:
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return np.array(list(map(_number, cells)))


@lru_cache(1024)
def _number(cell: str) -> float:
    """NaN for no data, and infinity for a word."""
    level = meaning(cell.strip(' "[]'))
    if isinstance(level, str):
        return {"true": 1.0, "false": 0.0}.get(level.lower(), np.inf)
    return np.nan if level is None else float(level)


def _are_labels(outer: Floats, inner: Floats) -> bool:
    """Whether an outer row or column numbers the rest: it runs one way, and the next does not."""
    runs = [
        own.size > 3 and ((own[1:] > own[:-1]).all() or (own[1:] < own[:-1]).all())
        for own in (outer, inner)
    ]
    return bool(runs[0] and not runs[1])
