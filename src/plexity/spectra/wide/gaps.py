"""Wide tables with missing cells, in which few rows are whole but any one group has many."""

import math
from dataclasses import replace

import numpy as np

from plexity.core.kernels import Flags
from plexity.core.table import Column
from plexity.maxent.levels import MISSING
from plexity.maxent.sample import Reading, Sample

# Past this share of incomplete rows, each group keeps those that are complete in it.
MOST_DROPPED = 0.2


def answered(sample: Sample) -> Sample:
    """A sample in which missing is a level, as far as its shape goes without that level."""
    levels = tuple(tuple(level for level in own if level != MISSING) for own in sample.levels)
    return replace(sample, levels=levels)


def with_gaps(sample: Sample) -> Sample:
    """The same sample, with an account that says how its missing cells are treated."""
    reading = sample.reading or Reading(0)
    share = np.mean(~_complete(sample))
    note = (
        f"{math.floor(100 * share)}% of the rows have a missing cell, so each group uses the rows "
        "that are complete in it."
    )
    return replace(
        sample, reading=Reading(reading.rows, reading.rows_dropped, {}, (*reading.notes, note))
    )


def complete_rows(sample: Sample) -> Sample | None:
    """Those rows with only the levels that they have, or None if there are none."""
    kept = _complete(sample)
    if not (kept if sample.amounts is None else sample.amounts[kept]).any():
        return None
    columns = [
        Column("", np.array(levels, dtype=object), codes).take(kept)
        for levels, codes in zip(sample.levels, sample.codes, strict=True)
    ]
    levels = tuple(tuple(column.values) for column in columns)
    return replace(sample.take(kept), levels=levels, codes=[column.codes for column in columns])


def _complete(sample: Sample) -> Flags:
    kept = np.ones(len(sample.codes[0]), dtype=bool)
    for levels, codes in zip(sample.levels, sample.codes, strict=True):
        if MISSING in levels:
            kept &= codes != levels.index(MISSING)
    return kept
