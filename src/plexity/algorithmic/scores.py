"""Many short responses, scored alike."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.blocks import bdm
from plexity.algorithmic.codes import mixed_nats, model_nats
from plexity.algorithmic.phrases import lempel_ziv
from plexity.algorithmic.short import local_complexity, random_probability, table_for
from plexity.algorithmic.symbols import Alphabet, Symbols, symbolise
from plexity.core.cells import meaning
from plexity.core.errors import InputError, listing, option
from plexity.core.information import Unit, per_nat
from plexity.core.limits import Progress
from plexity.core.results import plain
from plexity.core.table import Column, tidy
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

    Spaces and commas within a string only set its symbols apart. `local_complexity` is the mean
    `ctm` of its runs of `window` symbols.
    """
    if isinstance(strings, str):
        raise InputError("Give a list of strings, or measure this one with `complexity`.")
    scale = per_nat(unit) * math.log(2)
    column = Column.of("strings", strings if isinstance(strings, Column) else list(strings))
    texts = _folded([_response(cell) for cell in column.values], alphabet)
    if not any(texts):
        raise InputError("There are no strings to score; check the column.")
    whole = symbolise([symbol for text in texts for symbol in text], alphabet)
    tabled = bool(whole.size <= 6 or states or block)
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
    )


def _response(cell: object) -> list[str]:
    if (level := meaning(cell)) is None:
        return []
    if isinstance(level, float) and not re.fullmatch(r"\d\d?,\d\d?", str(cell)):
        raise InputError(
            f"{cell!r} is a number and no string of symbols; save strings as text or, for a "
            f"signal, name its column with {option('signals', 'NAME')}."
        )
    text = tidy(cell if isinstance(cell, str) else str(level))
    parts = text.replace(",", " ").replace(";", " ").split()
    return parts if len(parts) > 1 and text.count(",") else list("".join(parts))


def _folded(texts: list[list[str]], alphabet: Alphabet) -> list[list[str]]:
    """Responses typed in either case are the same, unless a stated alphabet has both."""
    used = sorted({symbol for text in texts for symbol in text})
    if alphabet is None or isinstance(alphabet, int):
        if len({symbol.casefold() for symbol in used}) < len(used):
            upper = "".join(sorted({*"".join(used).upper()}))
            raise InputError(
                f"The strings have {listing(used)}, which differ in case; name the symbols, in "
                f"one case or both, as in {option('alphabet', upper)}."
            )
        return texts
    spellings = {str(name).casefold(): str(name) for name in alphabet}
    if len(spellings) < len(set(alphabet)):
        return texts
    return [[spellings.get(symbol.casefold(), symbol) for symbol in text] for text in texts]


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
