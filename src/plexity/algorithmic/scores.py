"""Many short responses, scored alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.blocks import bdm
from plexity.algorithmic.codes import mixed_nats, model_nats
from plexity.algorithmic.phrases import lempel_ziv
from plexity.algorithmic.responses import doubts, responses
from plexity.algorithmic.short import has_table, local_complexity, random_probability, table_for
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.information import Unit, per_nat
from plexity.core.limits import Progress
from plexity.core.results import plain
from plexity.core.table import Column
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_COUNTS = ("length", "lempel_ziv", "depth")
_AMOUNTS = ("code_length", "bdm", "ctm", "local_complexity")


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
    rows, ends = [], np.cumsum([len(text) for text in texts])
    for at, codes in enumerate(np.split(whole.codes, ends[:-1])):
        string = replace(whole, codes=codes)
        rows.append(_row(string, window, states, block, tabled=tabled) if len(codes) else {})
        if progress:
            progress("scoring", at / len(texts))
    spacer = " " * any(len(name) > 1 for name in whole.names)
    columns = {"string": np.array([spacer.join(text) or None for text in texts], dtype=object)}
    for name in ("length", *_AMOUNTS, "depth", "lempel_ziv", "random_probability"):
        values = np.array([row.get(name, np.nan) for row in rows], dtype=np.float64)
        columns[name] = values * (scale if name in _AMOUNTS else 1)
    return Scores(
        unit,
        tuple(whole.names.tolist()),
        whole.size,
        table_for(whole, states).family.states if tabled else None,
        window,
        {name: values[column.codes] for name, values in columns.items()},
        doubts(texts),
    )


def _row(
    string: Symbols, window: int, states: int | None, block: int | None, *, tabled: bool
) -> dict[str, float]:
    models = model_nats(string)
    row = {
        "length": len(string.codes),
        "code_length": mixed_nats(string, models) / math.log(2),
        "lempel_ziv": lempel_ziv(string),
        "random_probability": random_probability(string, models, states),
    }
    if tabled:
        (found,), (bits,) = table_for(string, states).find(string.codes[None])
        row |= {"ctm": bits, "depth": np.nan if math.isnan(bits) else found["depth"]}
        row["bdm"] = bdm(string, states=states, block=block)
        row["local_complexity"] = local_complexity(string, window=window, states=states).mean()
    return row
