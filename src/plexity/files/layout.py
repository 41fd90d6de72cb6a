"""Where the table stands in a grid of cells: its header, and the rows that are not data."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plexity.core.cells import meaning, plain_numbers
from plexity.core.errors import InputError, option
from plexity.core.table import Column, Table
from plexity.files.grid import TYPICAL, Grid, filled

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


def arrange(columns: Sequence[Column], header: bool | None, skip: int, drop: int) -> Table:
    """The table in a grid, after `skip` rows and less the `drop` rows under its header.

    Whatever else is passed over, but for empty lines, is noted.
    """
    grid, notes = Grid(columns), list[str]()
    rows = _without_remarks(grid, np.flatnonzero(grid.filled)[skip:], notes)
    length = grid.usual_length
    if _has_header(grid, rows) if header is None else header:
        top, rows = (
            rows[0],
            _below_header(grid, rows[0], rows[1 + drop :], notes, doubt=header is None),
        )
        names = _names(grid, top, rows)
    else:
        names = [str(at) for at in range(length)]
        notes.append(
            f"Found no header, so columns are numbered from 0; {option('header')} if wrong."
        )
    if not len(rows):
        raise InputError("The file has a header but no rows; it needs one for each observation.")
    spilled = [filled(column) for column in columns[length:]]
    if (uneven := np.logical_or.reduce([grid.length < length, *spilled])[rows]).any():
        raise _ragged(grid, rows[uneven.argmax()], f"Data row {uneven.argmax() + 1}")
    span = slice(rows[0], rows[-1] + 1)
    if blank := int(np.count_nonzero((grid.filled[span] == 0) & (grid.length[span] >= length))):
        notes.append(f"Skipped the empty rows among the data ({blank:,}).")

    kept = []
    for at, name in enumerate(names):
        column = columns[at].take(span if rows[-1] - rows[0] < len(rows) else rows)
        if name in ("", "Unnamed: 0") and at == 0 and _counts_rows(column, slice(None)):
            notes.append("Skipped the first column, which has no name and only labels the rows.")
        elif (name and name != str(at)) or filled(column).any():
            kept.append(replace(column, name=name or f"column {at}"))
    return Table(kept, tuple(notes))


def _without_remarks(grid: Grid, rows: NDArray[np.intp], notes: list[str]) -> NDArray[np.intp]:
    if not len(rows):
        raise InputError("The file has no rows of data; it needs one for each observation.")
    width = int(np.percentile(grid.filled[rows[:TYPICAL]], 90, method="lower"))
    every = rows
    while len(rows) > 1 and _precedes_table(grid, rows, width):
        rows = rows[1:]
    if len(above := every[: len(every) - len(rows)]) > 3:
        notes.append(f"Skipped {len(above)} lines above the table, from {grid.shown(above[0])} on.")
    else:
        notes += [f"Skipped the line {grid.shown(row)} above the table." for row in above]
    while len(rows) > 2 and _follows_table(grid, rows[-1], width):
        notes.append(f"Skipped the line {grid.shown(rows[-1])} below the table.")
        rows = rows[:-1]
    return rows


def _names(grid: Grid, top: int, rows: NDArray[np.intp]) -> list[str]:
    names, length = grid.texts(top), grid.usual_length
    names[0] = names[0].lstrip("#% ") or names[0]
    if grid.length[top] == length - 1 and _counts_rows(grid.columns[0], rows):
        return ["", *names[: length - 1]]  # R leaves the column of row names without a heading.
    if grid.length[top] < length or any(names[length:]):
        raise _ragged(grid, top, "The header")
    return names[:length]


def _precedes_table(grid: Grid, rows: NDArray[np.intp], width: int) -> bool:
    """Whether the first row is a remark, or a row of group names above the header."""
    if grid.is_remark(rows[0], width):
        return True
    if width == 1:  # A phrase, above the word that heads a single column.
        phrase = re.search(r" |^sep=|^```", grid.texts(rows[0])[0])
        return bool(phrase) and all(_all_strange(grid, row) for row in rows[:2])
    if grid.filled[rows[0]] >= grid.filled[rows[1:6]].max() or not _all_strange(grid, rows[0]):
        return False
    return any(grid.filled[row] >= width and _all_strange(grid, row) for row in rows[1:6])


def _follows_table(grid: Grid, row: int, width: int) -> bool:
    first = next(text for text in grid.texts(row) if text)
    total = _TOTAL.fullmatch(first) and all(grid.strangers(row)[:1])
    # A last row that is merely incomplete holds a label; a footnote is a phrase, set apart.
    apart = ":" in first or grid.length[row] < width or not grid.filled[row - 1]
    footnote = apart and grid.is_remark(row, width) and re.search(r"[ :`]", first)
    return bool(total or footnote) or (_all_strange(grid, row) and _holds_sums(grid, row))


def _holds_sums(grid: Grid, row: int) -> bool:
    checks = []
    for column, cell in zip(grid.columns, map(meaning, grid.cells(row)), strict=True):
        if cell is not None:
            above = column.take(slice(row))
            terms = zip(map(meaning, above.values), above.tally(), strict=True)
            total = sum(x * n for x, n in terms if not isinstance(x, str | None))
            checks.append(not isinstance(cell, str) and math.isclose(total, cell))
    return len(checks) > 1 and all(checks)


def _all_strange(grid: Grid, row: int) -> bool:
    verdicts = grid.strangers(row)
    return bool(verdicts) and all(verdicts)


def _has_header(grid: Grid, rows: NDArray[np.intp]) -> bool:
    cells = [cell for cell in map(meaning, grid.cells(rows[0])) if cell is not None]
    verdicts, words = grid.strangers(rows[0]), any(isinstance(cell, str) for cell in cells)
    distinct = len(set(cells)) == len(cells)
    if words and distinct and _repeats(grid, rows[0]).any():
        return True
    if not verdicts:
        return words
    if len(rows) > 3 and not grid.texts(rows[0])[0] and _counts_rows(grid.columns[0], rows[1:]):
        return True
    if cells in (list(range(len(cells))), list(range(1, len(cells) + 1))) and any(verdicts):
        return True
    if sum(verdicts) > len(verdicts) / 2:
        return words or distinct
    numbered = len(cells) > 2 and cells == list(range(len(cells)))
    if not numbered and not (any(verdicts) and distinct and words):
        return False
    raise InputError(
        f"The first row, {grid.shown(rows[0])}, could be names or data; say which with "
        f"{option('header')} or {option('header', False)}."
    )


def _repeats(grid: Grid, top: int) -> NDArray[np.bool_]:
    """The later rows that equal row `top`, if its words occur nowhere else: files joined end to
    end repeat their header. Many such rows are data in which the columns simply agree."""
    first = next(column for column, text in zip(grid.columns, grid.texts(top), strict=True) if text)
    word = first.values[first.codes[top]]
    same: NDArray[np.bool_] = (first.values == word).take(first.codes)
    same[: top + 1] = False
    rows = np.flatnonzero(same)
    if not isinstance(meaning(word), str) or len(rows) > len(same) / 10:
        return np.zeros_like(same)
    same &= all(grid.cells(row) == grid.cells(top) for row in rows.tolist())
    return same


def _below_header(
    grid: Grid, top: int, rows: NDArray[np.intp], notes: list[str], *, doubt: bool
) -> NDArray[np.intp]:
    if (repeats := _repeats(grid, top)[rows]).any():
        notes.append("Skipped lines that repeat the header.")
        rows = rows[~repeats]
    if doubt and len(rows) > 4 and _is_second_header(grid, rows[0]):
        raise InputError(
            f"The row {grid.shown(rows[0])} looks like units or a second header; pass over it "
            f"with {option('drop', 1)}, or keep it as data with {option('header')}."
        )
    return rows


def _is_second_header(grid: Grid, row: int) -> bool:
    words = all(isinstance(meaning(cell), str | None) for cell in grid.cells(row))
    return words and _all_strange(grid, row) and len(grid.strangers(row)) > 1


def _counts_rows(column: Column, rows: NDArray[np.intp] | slice) -> bool:
    """Whether a column gives each row its own label or whole number."""
    column = column.take(rows)
    values = plain_numbers(column)
    whole = values is None or bool((values == np.rint(values)).all())
    return whole and len(set(column.values)) == len(column.codes)


def _ragged(grid: Grid, row: int, which: str) -> InputError:
    return InputError(
        f"{which}, {grid.shown(row)}, has {grid.length[row]} cells where the others have "
        f"{grid.usual_length}; give every row one cell for each column."
    )
