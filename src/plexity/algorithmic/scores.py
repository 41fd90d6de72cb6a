"""Many short responses, scored alike."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.blocks import bdm_of_each
from plexity.algorithmic.codes import mixed_nats, model_nats
from plexity.algorithmic.phrases import phrase_counts
from plexity.algorithmic.responses import doubts, responses
from plexity.algorithmic.short import has_table, random_probability, table_for, window_bits
from plexity.algorithmic.symbols import Alphabet, Stack, symbolise
from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Integers
from plexity.core.limits import Progress
from plexity.core.results import plain
from plexity.core.table import Column
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_COUNTS = ("length", "lempel_ziv", "depth")
_AMOUNTS = ("code_length", "bdm", "ctm", "local_complexity")
_FIELDS = ("length", *_AMOUNTS, "depth", "lempel_ziv", "random_probability")
_STACKED = 1 << 17


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    unit: str
    alphabet: tuple[str, ...]
    """The symbols that occur."""
    symbols: int
    states: int | None
    window: int
    columns: dict[str, NDArray[Any]]
    """NaN for a missing string, and for what no machine printed."""
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        about = {name: plain(own) for name, own in vars(self).items() if name != "columns"}
        rows = zip(*map(plain, self.columns.values()), strict=True)
        scores = [
            {k: v and int(v) if k in _COUNTS else v for k, v in zip(self.columns, row, strict=True)}
            for row in rows
        ]
        return {"format": "plexity.scores/1", **about, "scores": scores}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.columns).astype(dict.fromkeys(_COUNTS, "Int64"))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.algorithmic.plot import plot_scores

        return plot_scores(self, ax)

    def report(self) -> Report:
        from plexity.algorithmic.report import report_scores

        return report_scores(self)


def score(
    strings: Iterable[Any] | Column,
    *,
    alphabet: Alphabet = None,
    window: int = 5,
    states: int | None = None,
    block: int | None = None,
    unit: Unit = "bits",
    progress: Progress | None = None,
) -> Scores:
    """A row of scores for each string, over one alphabet: by default, all symbols that occur.

    A string is text, perhaps with commas or spaces between its symbols, or a list of symbols.
    `local_complexity` is the mean `ctm` of its runs of `window` symbols.
    """
    scale = per_nat(unit) * math.log(2)
    column, texts = responses(strings, alphabet)
    whole = symbolise([symbol for text in texts for symbol in text], alphabet)
    tabled = has_table(whole) or states is not None or block is not None
    lengths = np.array([len(text) for text in texts])
    starts, done = lengths.cumsum() - lengths, 0
    columns = {name: np.full(len(texts), np.nan) for name in _FIELDS}
    for rows in _equally_long(lengths):
        stack = Stack(whole.codes[starts[rows, None] + np.arange(lengths[rows[0]])], whole.size)
        for name, values in _scores(stack, window, states, block, tabled=tabled).items():
            columns[name][rows] = values * (scale if name in _AMOUNTS else 1)
        if progress:
            progress("scoring", (done := done + stack.codes.size) / whole.codes.size)
    spacer = " " * any(len(name) > 1 for name in whole.names)
    spelled = np.array([spacer.join(text) or None for text in texts], dtype=object)
    return Scores(
        unit,
        tuple(whole.names.tolist()),
        whole.size,
        table_for(whole, states).family.states if tabled else None,
        window,
        {name: values[column.codes] for name, values in {"string": spelled, **columns}.items()},
        doubts(texts),
    )


def _equally_long(lengths: Integers) -> Iterator[Integers]:
    for length in np.unique(lengths[lengths > 0]):
        rows, most = np.flatnonzero(lengths == length), max(_STACKED // length, 1)
        yield from np.split(rows, range(most, len(rows), most))


def _scores(
    stack: Stack, window: int, states: int | None, block: int | None, *, tabled: bool
) -> dict[str, Any]:
    models = model_nats(stack)
    scores = {
        "length": stack.shape[0],
        "code_length": mixed_nats(stack, models) / math.log(2),
        "lempel_ziv": phrase_counts(stack.codes, stack.size),
        "random_probability": random_probability(stack, models, states),
    }
    if tabled:
        found, bits = table_for(stack, states).find(stack.codes)
        scores |= {"ctm": bits, "depth": np.where(np.isnan(bits), np.nan, found["depth"])}
        scores["bdm"] = bdm_of_each(stack, states, block)
        scores["local_complexity"] = window_bits(stack, window, states).mean(axis=1)
    return scores
