"""A file, or typed text, that holds one string of symbols or one series of numbers."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from plexity.core.cells import meaning, numbers
from plexity.core.errors import InputError, listing, option
from plexity.core.table import Column, Table
from plexity.files.options import Layout

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".mat")
_NUMBER = re.compile(r"[+\N{MINUS SIGN}-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
# Digits that are too many for a number, or that begin with 0, are symbols.
_PACKED = re.compile(r"0\d+|\d{16,}")
_JUDGED, _WRAPPED = 1 << 16, 16


def read_string(path: Path, layout: Layout) -> Any:
    """A string, an array or a table. An image is an array, and numbers in lines are a table."""
    from plexity.files.images import PICTURES, frames
    from plexity.files.text import decode

    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}; check its name and folder.")
    if path.suffix.lower() in (*PICTURES, ".npy"):
        if len(found := frames(path)) > 1:
            raise InputError(f"{path.name!r} holds {len(found)} images; save the one to measure.")
        return next(iter(found.values()))()
    if path.suffix.lower() in _TABLES:
        return layout.read(path)
    text = "\n".join(decode(path.read_bytes(), layout.encoding).splitlines()).strip()
    tabular = "\n" in text and text[0] != "[" and _rows(text[:_JUDGED].splitlines())
    return layout.read(path) if tabular and not _packed(_words(text[:_JUDGED])) else typed(text)


def typed(text: str) -> Any:
    """Numbers with spaces or commas between them, or else characters. Line breaks only wrap a
    text that has no spaces, and spaces only group digits."""
    words = _words(text)
    if _packed(words):
        return "".join(words)
    if len(words) > 1 and all(map(_NUMBER.fullmatch, set(words))):
        return numbers(Column.of("text", words))
    if len(words) > 1 and max(map(len, words)) == 1:
        return "".join(words)
    if len(words) > 1 and _mostly(map(_NUMBER.fullmatch, words[:_JUDGED])):
        stray = next(word for word in words if not _NUMBER.fullmatch(word))
        raise InputError(f"Among the numbers is {stray[:40]!r}; correct it, or leave it out.")
    return text if " " in text else text.replace("\n", "")


def only_series(table: Table) -> Any:
    """A table's one column or, if it is a single row, that; of a single cell, its text."""
    firsts = [own.values[own.codes[0]] for own in table.columns]
    if len(table) == 1:
        return typed(str(firsts[0])) if len(firsts) == 1 else Column.of("row", np.array(firsts))
    column = table.columns[0]
    texts = [own.strip() for own in column.values[:_JUDGED] if isinstance(meaning(own), str)]
    if len(firsts) > 1 or any(map(_PACKED.fullmatch, texts)) or len(texts) > max(len(table) / 2, 6):
        raise InputError(
            f"The table has {listing(table.names)}; score the strings in a column with "
            f"{option('column', table.names[-1])}, or take series down the columns with "
            f"{option('signals', 'all')}."
        )
    return column


def _words(text: str) -> list[str]:
    decimal_commas = ";" in text or re.search(r"\d,\d+ +-?\d+,\d", text)
    return re.findall(r"[^\s;]+" if decimal_commas else r"[^\s;,]+", text.strip("[]() \n"))


def _rows(lines: list[str]) -> bool:
    """Whether lines hold numbers, or labels that are short and repeat, and are no wrapped text."""
    lines = list(filter(None, lines))
    labels = len(set(lines)) < len(lines) / 3 and max(map(len, lines)) > 1
    short = _mostly(len(line) < _WRAPPED for line in lines)
    return (labels and short) or _mostly(re.search(r"\b\d+\b", line) for line in lines)


def _mostly(checks: Iterable[object]) -> bool:
    return bool(np.mean(list(map(bool, checks))) > 0.7)


def _packed(words: list[str]) -> bool:
    return all(map(str.isdigit, words)) and any(map(_PACKED.fullmatch, words))
