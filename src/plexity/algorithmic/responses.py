"""Responses as people type them and spreadsheets save them, as lists of symbols."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from plexity.algorithmic.symbols import Alphabet
from plexity.core.cells import meaning
from plexity.core.errors import InputError, listing, option
from plexity.core.table import Column, tidy

# A spreadsheet keeps 15 digits of a number, and may write fewer before an exponent.
_KEPT, _EXPONENT = 10**15, re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_AS_TEXT = "format the column as text, and enter or import it again"


def responses(
    strings: Iterable[Any] | Column, alphabet: Alphabet
) -> tuple[Column, list[list[str]]]:
    """The strings as a column, and the symbols of each of its values."""
    if isinstance(strings, str) or hasattr(strings, "columns"):
        raise InputError("Give a list or one column of strings; for a single one, `complexity`.")
    if not isinstance(strings, Column):
        strings = Column.of("strings", list(map(_joined, strings)))
    stated = list(map(str, alphabet)) if isinstance(alphabet, Iterable) else None
    texts = _folded([_symbols(_text(cell), stated) for cell in strings.values], stated)
    if not any(texts):
        raise InputError("There are no strings to score; check the column.")
    return strings, texts


def doubts(texts: list[list[str]]) -> tuple[str, ...]:
    """Whether a spreadsheet seems to have dropped leading zeros."""
    texts = [text for text in texts if len(text) > 1]
    lost = (
        len(set(map(len, texts))) > 1
        and any("0" in text for text in texts)
        and all(text[0] != "0" and "".join(text).isdigit() for text in texts)
    )
    return (f"No string begins with 0. If a spreadsheet dropped those, {_AS_TEXT}.",) * lost


def _joined(string: Any) -> Any:
    return ";".join(map(str, string)) if isinstance(string, list | tuple | np.ndarray) else string


def _text(cell: object) -> str:
    if (level := meaning(cell)) is None:
        return ""
    text = tidy(cell if isinstance(cell, str) else str(level))
    if _EXPONENT.fullmatch(text) or (isinstance(cell, float) and cell >= _KEPT):
        raise InputError(f"{cell!r} is a string that was rounded as a number; {_AS_TEXT}.")
    if isinstance(level, float) and not re.fullmatch(r"\d\d?,\d\d?", text):
        raise InputError(
            f"{cell!r} is a number and no string of symbols; save strings as text or, for a "
            f"signal, name its column with {option('signals', 'NAME')}."
        )
    return text.removesuffix(".0") if isinstance(level, int) else text


def _symbols(text: str, stated: list[str] | None) -> list[str]:
    words = re.findall(r"[^\s,;]+", text.removeprefix("[").removesuffix("]"))
    if re.search("[,;]", text.rstrip(",;")) or any(len(own) > 1 for own in stated or ()):
        return words
    if stated is None and len(words) > 1 and max(map(len, words)) > 1:
        raise InputError(
            f"In {text[:40]!r}, spaces could part symbols or only group them; name the symbols, "
            f"as in {option('alphabet', 'HT')} or {option('alphabet', '1,2,10')}."
        )
    return list("".join(words))


def _folded(texts: list[list[str]], stated: list[str] | None) -> list[list[str]]:
    """Responses typed in either case are the same, unless a stated alphabet has both."""
    used = sorted({symbol for text in texts for symbol in text})
    if stated is None:
        if len({symbol.casefold() for symbol in used}) < len(used):
            upper = ",".join(sorted({symbol.upper() for symbol in used}))
            raise InputError(
                f"The strings have {listing(used)}, which differ in case; name the symbols, in "
                f"one case or both, as in {option('alphabet', upper)}."
            )
        return texts
    spellings = {name.casefold(): name for name in stated}
    if len(spellings) < len(set(stated)):
        return texts
    return [[spellings.get(symbol.casefold(), symbol) for symbol in text] for text in texts]
