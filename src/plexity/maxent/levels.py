"""A column as a discrete variable: its levels, and the checks that it really is one."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plexity.core.cells import Level, is_code, meaning, numbers, plain_numbers
from plexity.core.errors import InputError, listing, option
from plexity.core.table import Column

Case = Literal["keep", "fold"]

MISSING = "(missing)"

# With more levels than this, and few rows for each, a column is not taken for categories.
_MANY_LEVELS = 20
# Labels such as "5+", "<2", "10-19" and "0010" belong among numbers.
_NUMBER_LIKE = re.compile(
    r"[<>≤≥]?=? ?\.?\d[\d.,]*( ?(\+|[-\N{EN DASH}/] ?[\d.,]+|or more|or less))?"
)
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si"}
_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})


@dataclass(frozen=True, eq=False)
class Variable:
    """Row i has `levels[codes[i]]`. A code one past the last level marks a missing cell."""

    name: str
    levels: list[Level]
    codes: NDArray[np.integer]
    notes: list[str] = field(default_factory=list)
    missing_codes: Collection[Level | None] = ()
    spellings: dict[str, str] = field(default_factory=dict)
    cuts: Sequence[float] = ()
    """The upper edge of each bin but the last, if it was cut from a measurement."""

    def level_of(self, cell: Level | None) -> Level:
        """What a further cell would be read as. It need not be one of the levels."""
        if cell is None or is_code(cell, self.missing_codes):
            return MISSING
        if isinstance(cell, str):
            return self.spellings.get(cell, cell)
        return self.levels[bisect_left(self.cuts, cell)] if self.cuts else cell

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.codes >= len(self.levels)


def categorical(
    column: Column, missing: Collection[Level | None], case: Case | None, rows: float | None
) -> Variable:
    """The variable whose levels are the column's values.

    Given the number of observations as `rows`, it refuses a column that is something else.
    """
    if rows is not None and len(column.values) > 1000:
        # Enough to refuse a million measurements by, without reading each.
        _check(column.name, {meaning(value) for value in column.values[:1000]} - {None}, None)
    cells = [
        None if is_code(level := meaning(value), missing) else level for value in column.values
    ]
    spelling, notes = _spellings(column, cells, case)
    cells = [spelling.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
    found = {cell for cell in cells if cell is not None}
    if rows is not None:
        _check(column.name, found, rows)
    levels = sorted(found, key=lambda x: (1, x.casefold(), x) if isinstance(x, str) else (0, x))
    places: dict[Level | None, int] = {level: place for place, level in enumerate([*levels, None])}
    recoded = np.array([places[cell] for cell in cells], dtype=np.min_scalar_type(len(levels)))
    unchanged = recoded.dtype == column.codes.dtype and np.array_equal(recoded, range(len(cells)))
    codes = column.codes if unchanged else recoded.take(column.codes)
    return Variable(column.name, levels, codes, notes, missing, spelling)


def has_more_numbers_than(column: Column, bins: int) -> bool:
    """Whether the column is numeric, but for stray cells, and has more values than `bins`."""
    if (values := plain_numbers(column)) is not None:
        return len(np.unique(values[~np.isnan(values)])) > bins
    levels = {meaning(value) for value in column.values[:1000]} - {None}
    return sum(not isinstance(level, str) for level in levels) > max(bins, len(levels) / 2)


def binned(
    column: Column,
    missing: Collection[Level | None],
    bins: int,
    weights: NDArray[np.float64] | None,
) -> Variable:
    """The variable of a measurement's quantile bins. Ties share a bin."""
    values = numbers(column, missing)
    known = ~np.isnan(values)
    distinct, places = np.unique(values[known], return_inverse=True)
    shares = np.bincount(places, None if weights is None else weights[known]).cumsum()
    if len(distinct) < 2:
        return categorical(column, missing, None, None)
    # Cut between the values nearest to each quantile, so that heavy ties cannot undo a cut.
    wanted = shares[-1] * np.arange(1, bins) / bins
    cuts = distinct[np.unique([np.abs(shares[:-1] - share).argmin() for share in wanted])]
    codes = np.where(known, np.searchsorted(cuts, values), len(cuts) + 1)
    digits = next(n for n in range(4, 18) if len({f"{cut:.{n}g}" for cut in cuts}) == len(cuts))
    edges = [f"{cut:.{digits}g}" for cut in cuts]
    between = [f"{low} to {high}" for low, high in pairwise(edges)]
    levels: list[Level] = [f"up to {edges[0]}", *between, f"over {edges[-1]}"]
    small = codes.astype(np.min_scalar_type(bins + 1))
    return Variable(column.name, levels, small, missing_codes=missing, cuts=cuts.tolist())


def _check(name: str, levels: Collection[Level | None], rows: float | None) -> None:
    labels = [level for level in levels if isinstance(level, str)]
    fractions = sum(isinstance(level, float) for level in levels)
    keep = f"or keep its values as levels with {option('categorical', name)}"
    thin = rows is not None and (
        len(levels) > max(_MANY_LEVELS, rows / 5) or len(levels) > max(0.9 * rows, 7)
    )
    lone = rows is not None and len(levels) >= max(rows, 3)
    if fractions > _MANY_LEVELS or (fractions and (thin or lone)):
        raise InputError(
            f"Column {name!r} holds continuous values; cut it into quantiles with "
            f"{option('bins', 3)}, leave it out with {option('exclude', name)}, {keep}."
        )
    if thin:
        raise InputError(
            f"Column {name!r} has {len(levels):,} different values, like identifiers or "
            f"measurements; leave it out with {option('exclude', name)}, cut it with "
            f"{option('bins', 3)}, {keep}."
        )
    words = [label for label in labels if not _NUMBER_LIKE.fullmatch(label)]
    if words and len(levels) - len(labels) > len(words):
        raise InputError(
            f"Column {name!r} has {words[0]!r} among numbers; mark it as missing with "
            f"{option('missing', words[0])}, {keep}."
        )


def _spellings(
    column: Column, cells: list[Level | None], case: Case | None
) -> tuple[dict[str, str], list[str]]:
    """The commonest spelling of each label that occurs in several, and a note on each."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label in dict.fromkeys(cell for cell in cells if isinstance(cell, str)):
        groups[re.sub(r"(?<=[^\W\d]{2})\.$", "", label).casefold()].append(label)
    spelling: dict[str, str] = {}
    notes = []
    for folded, labels in groups.items():
        if len(labels) == 1 or case == "keep":
            continue
        if case is None and not _is_word(folded, labels) and set(groups) not in _INITIALS:
            raise InputError(
                f"In column {column.name!r}, {listing(labels)} differ only in letter case; keep "
                f"them apart with {option('case', 'keep')} or merge them with "
                f"{option('case', 'fold')}."
            )
        uses = dict.fromkeys(labels, 0)
        for cell, times in zip(cells, column.tally(), strict=True):
            if cell in uses:
                uses[cell] += times
        usual = max(sorted(labels), key=uses.__getitem__)
        spelling |= dict.fromkeys(labels, usual)
        notes.append(f"Merged {listing(sorted(labels))} in {column.name!r}.")
    return spelling, notes


def _is_word(folded: str, labels: list[str]) -> bool:
    """Whether spellings are those of one word, and not codes such as AA and Aa, or AaBb."""
    plain = all(x in (x.lower(), x.upper(), x.title(), x.capitalize()) for x in labels)
    letters = re.sub(r"\W", "", folded)
    doubled = re.fullmatch(r"((.)\2+)+", letters) is not None
    genotype = re.fullmatch(r"(\w+)[/|]\1", folded) is not None
    return plain and not doubled and not genotype and (len(letters) > 2 or folded in _SHORT_WORDS)
