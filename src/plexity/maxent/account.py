"""An account, in words, of what was read and how its rows were taken to be drawn."""

from collections import defaultdict
from collections.abc import Sequence

from plexity.core.cells import Level
from plexity.core.errors import option
from plexity.display.text import counted
from plexity.maxent.design import Sampling
from plexity.maxent.sample import Reading

_LEVELS_SHOWN, _COLUMNS_SHOWN, _NAMES_SHOWN = 8, 3, 30


def what_was_read(
    variables: Sequence[str],
    levels: Sequence[tuple[Level, ...]],
    samples: int | None,
    reading: Reading | None,
) -> list[str]:
    source = "An exact distribution" if samples is None else counted(samples, "observation")
    names = defaultdict(list)
    for name, labels in zip(variables, levels, strict=True):
        names[labels].append(name)
    lines = [f"{source} of {counted(len(variables), 'variable')}:"]
    for labels, sharing in names.items():
        more = f", ... ({len(labels)} levels)" * (len(labels) > _LEVELS_SHOWN)
        if len(sharing) > _NAMES_SHOWN:
            sharing = [*sharing[:3], f"... {sharing[-1]} ({len(sharing):,} columns)"]
        lines.append(f"  {', '.join(sharing)}: {', '.join(map(str, labels[:_LEVELS_SHOWN]))}{more}")
    return lines + ([*_missing(reading), *reading.notes] if reading else [])


def how_sampled(sampling: Sampling | None) -> list[str]:
    if sampling is None:
        return []
    lines = [
        "Rows are weighted, and the errors allow for their uneven weights."
    ] * sampling.weighted
    if sampling.clusters:
        lines.append(
            f"The errors allow for dependence within each of {sampling.clusters:,} clusters."
        )
    if sampling.stretch_rows:
        lines.append(
            "Rows depend on their neighbours, as in a time series; the errors allow for dependence "
            f"over {sampling.stretch_rows:,} rows."
        )
    if keys := sampling.sorted_by:
        which = ", ".join(keys[:_COLUMNS_SHOWN]) + " and more" * (len(keys) > _COLUMNS_SHOWN)
        lines.append(
            f"Rows are sorted by {which}, and are taken as independent; if they were sampled in "
            f"groups, name those as in {option('clusters', 'COLUMN')}."
        )
    return lines


def _missing(reading: Reading) -> list[str]:
    costs = [f"{name} ({rows:,})" for name, rows in reading.missing_by_column.items()]
    worst = ", ".join(costs[:_COLUMNS_SHOWN]) + " and others" * (len(costs) > _COLUMNS_SHOWN)
    if reading.rows_dropped:
        dropped = f"{reading.rows_dropped:,} of {reading.rows:,} rows"
        return [f"Dropped {dropped} for missing cells, in {worst}."]
    return [f"Missing is a level in {worst}."] if costs else []
