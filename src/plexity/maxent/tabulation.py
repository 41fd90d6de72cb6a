"""From a user's table to a sample: which columns play which part, and which rows are kept."""

import math
import re
from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from plexity.core.cells import Level, meaning
from plexity.core.errors import InputError, option
from plexity.core.kernels import Floats
from plexity.core.table import Column, Key, Table
from plexity.maxent import roles
from plexity.maxent.distribution import Distribution, check_total
from plexity.maxent.levels import (
    MISSING,
    Case,
    Variable,
    binned,
    categorical,
    has_more_numbers_than,
)
from plexity.maxent.sample import Codes, Kind, Reading, Sample

_AMOUNTS: tuple[Kind, ...] = ("counts", "weights", "probabilities")


class NoCompleteRowError(InputError):
    """Every row has a missing cell."""


class Options(TypedDict, total=False):
    """How to read a table. Wherever several names or codes are allowed, one will do."""

    counts: Key | ArrayLike | None
    """How often each row was observed: a column, or an array."""
    weights: Key | ArrayLike | None
    """Each row's survey weight: a column, or an array. Their scale does not matter."""
    clusters: Key | ArrayLike | None
    """The trial or household of each row, if those were sampled whole: a column, or an array."""
    probabilities: Key | ArrayLike | None
    """The exact probability of each row: a column, or an array."""
    columns: Sequence[Key] | None
    """The variables to analyse; by default, all."""
    exclude: Sequence[Key] | None
    """Columns to leave out."""
    categorical: Sequence[Key] | None
    """Columns whose values are levels, even if they look like counts or identifiers."""
    bins: int | None
    """Cut each numeric column that has more values into this many quantile bins."""
    missing: Sequence[Level] | None
    """Codes for a missing cell, besides blanks, NA, N/A, NaN, null, "?" and "."."""
    keep_missing: bool
    """Make missing a level of its own, instead of dropping the row."""
    case: Case | None
    """Whether labels that differ only in letter case stay apart or merge."""


def observed(
    data: Any, by: Key | ArrayLike | None = None, **options: Unpack[Options]
) -> Sample | Distribution:
    """Whatever a user passes as data, ready for a fit. `by` gives each row's condition."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if not isinstance(data, Distribution):
        return _sample(Table.of(data), by, options)
    for name, value in {**options, "by": by}.items():
        if value is not None and value is not False:
            raise InputError(f"The option {name!r} is for tables; drop it for a Distribution.")
    return data


def _sample(table: Table, by: Key | ArrayLike | None, options: Options) -> Sample:
    notes = list(table.notes)
    cluster, condition = (
        _column(table, "clusters", options.get("clusters")),
        _column(table, "by", by),
    )
    aside = [*(table[key] for key in _several(options.get("exclude"))), cluster, condition]
    trusted = [table[key] for key in _several(options.get("categorical"))]
    listed = [table[key] for key in _several(options.get("columns"))]
    if len(set(listed)) < len(listed):
        raise InputError("A column is listed twice among the variables; list each once.")
    source, kind, amounts = _amounts(table, options, listed, [*aside, *trusted], notes)
    columns = [column for column in listed or table.columns if column not in [*aside, source]]
    if not columns:
        raise InputError("No column is left to analyse; choose at least two as variables.")

    unweighted = []
    if source and amounts is not None:  # A row without a weight is incomplete.
        unweighted = [Variable(source.name, [0], np.isnan(amounts).view(np.uint8))]
        amounts = np.nan_to_num(amounts)
    variables = _variables(columns, trusted, kind, amounts, options)
    missing = {meaning(code) for code in _several(options.get("missing"))}
    trial = categorical(cluster, (), "keep", None) if cluster else None
    group = categorical(condition, missing, options.get("case"), None) if condition else None
    notes += [note for variable in [*variables, *filter(None, [group])] for note in variable.notes]
    needed = [*([] if options.get("keep_missing") else variables), *filter(None, [trial, group])]
    kept, costs = _complete_rows([*needed, *unweighted], variables, amounts)
    labelled = [_labelled(variable, kept) for variable in variables]
    unbinned = [c for c, variable in zip(columns, variables, strict=True) if not variable.cuts]
    others = [column for column in table.columns if column not in [*unbinned, source]]
    return Sample(
        variables=tuple(column.name for column in labelled),
        levels=tuple(tuple(column.values) for column in labelled),
        codes=[column.codes for column in labelled],
        kind=kind,
        amounts=None if amounts is None else amounts[kept],
        reading=Reading(len(table), len(table) - len(labelled[0].codes), costs, tuple(notes)),
        clusters=trial.codes[kept] if trial else None,
        positions=_positions(trial.codes)[kept] if trial else None,
        conditions=_labelled(group, kept) if group else None,
        sort_keys=[(c.name, c.codes[kept]) for c in others if roles.may_sort(c, c in columns)],
        readers=[variable.level_of for variable in variables],
    )


def _variables(
    columns: list[Column],
    trusted: list[Column],
    kind: Kind,
    amounts: Floats | None,
    options: Options,
) -> list[Variable]:
    bins, case = options.get("bins"), options.get("case")
    if bins is not None and not (isinstance(bins, int | np.integer) and 2 <= bins <= 1000):
        raise InputError(f"The number of bins must be a whole number from 2 to 1000, not {bins}.")
    if case not in (None, "keep", "fold"):
        raise InputError(f"The choice of case must be 'keep' or 'fold', not {case!r}.")
    missing = {meaning(code) for code in _several(options.get("missing"))}
    rows = math.inf if kind == "probabilities" else len(columns[0].codes)
    if kind == "counts" and amounts is not None:
        rows = amounts.sum()
    variables = []
    for column in columns:
        if column in trusted:
            variables.append(categorical(column, missing, case, None))
            continue
        roles.refuse_identifiers(column, columns)
        if amounts is not None:
            roles.refuse_echo(column, amounts)
        if bins and has_more_numbers_than(column, bins):
            variables.append(binned(column, missing, bins, amounts))
        else:
            variables.append(categorical(column, missing, case, rows))
            if amounts is not None:
                _refuse_margins(variables[-1])
    return variables


def _several(keys: Any) -> list[Any]:
    return [] if keys is None else [keys] if np.isscalar(keys) else list(keys)


def _column(table: Table, name: str, given: Any) -> Column | None:
    """The column that an option names, or holds."""
    if given is None:
        return None
    if isinstance(given, str | int | np.integer):
        return table[given if isinstance(given, str) else int(given)]
    column = Column.of(name, given)
    if len(column.codes) != len(table):
        raise InputError(
            f"There are {len(column.codes)} {name} for {len(table)} rows; give one for each row."
        )
    # One of the table's own columns, given by value, must not stay on as a variable.
    cells = column.values[column.codes]
    for own in table.columns:
        telling = len(table) > 8 or own.name == getattr(given, "name", None)
        alike = telling and np.array_equal(own.values[own.codes[:9]], cells[:9])
        if alike and np.array_equal(own.values[own.codes], cells):
            return own
    return column


def _amounts(
    table: Table,
    options: Options,
    listed: list[Column],
    settled: list[Column | None],
    notes: list[str],
) -> tuple[Column | None, Kind, Floats | None]:
    """The column of counts, weights or probabilities, which it is, and its values."""
    kinds = [kind for kind in _AMOUNTS if options.get(kind) is not None]
    if len(kinds) > 1:
        raise InputError(f"Give either {kinds[0]} or {kinds[1]}, not both.")
    kind = kinds[0] if kinds else "counts"
    source = _column(table, kind, options.get(kind))
    if source is None:
        source = roles.implied_counts(table.columns)
        if source is None or source in [*listed, *settled]:
            doubtful = [column for column in table.columns if column not in settled]
            if doubtful and not options.get("bins"):
                roles.refuse_cross_table(doubtful)
            for column in doubtful:
                measured = column in listed and bool(options.get("bins"))
                roles.refuse_amounts(column, table.columns, measurement=measured)
            return None, "rows", None
        notes.append(f"Took column {source.name!r} as the count of each row.")
    if kind == "counts":
        return source, kind, roles.read_counts(source)
    amounts = roles.read_amounts(source, "weight" if kind == "weights" else "probability")
    if kind == "probabilities":
        check_total(float(amounts.sum()))
    return source, kind, amounts


def _refuse_margins(variable: Variable) -> None:
    for level in variable.levels:
        if isinstance(level, str) and re.fullmatch(r"(grand |sub)?totals?|sum", level.casefold()):
            raise InputError(
                f"The rows with {level!r} in column {variable.name!r} look like sums of other "
                f"rows; drop them with {option('missing', level)}, or keep them with "
                f"{option('categorical', variable.name)}."
            )


def _complete_rows(
    needed: list[Variable], variables: list[Variable], amounts: Floats | None
) -> tuple[Any, dict[str, int]]:
    """The rows that have all the `needed` columns, and the rows that each column is missing in."""
    costs = {v.name: int(np.count_nonzero(v.missing)) for v in [*variables, *needed]}
    costs = {name: rows for name, rows in sorted(costs.items(), key=lambda x: -x[1]) if rows}
    if not (gaps := [variable.missing for variable in needed if variable.name in costs]):
        return slice(None), costs
    kept = ~np.logical_or.reduce(gaps)
    if not (kept if amounts is None else amounts[kept]).any():
        worst = next(iter(costs))
        raise NoCompleteRowError(
            f"No row is complete, and {worst!r} is missing in {costs[worst]:,} of {len(kept):,}; "
            f"leave it out with {option('exclude', worst)}, or use {option('keep_missing')}."
        )
    return kept, costs


def _labelled(variable: Variable, kept: Any) -> Column:
    """A variable's kept rows, with only the levels that they have."""
    labels = np.array([*variable.levels, MISSING], dtype=object)
    if isinstance(kept, slice) and not variable.missing.any():
        return Column(variable.name, labels[:-1], variable.codes)
    return Column(variable.name, labels, variable.codes).take(kept)


def _positions(clusters: Codes) -> Codes:
    """How many earlier rows each row's cluster has."""
    rows, positions = np.argsort(clusters, kind="stable"), np.empty(len(clusters), dtype=np.intp)
    positions[rows] = np.arange(len(rows)) - np.searchsorted(clusters[rows], clusters[rows])
    return positions
