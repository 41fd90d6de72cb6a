"""Delimited text as a grid of cells, before any row is taken for a header."""

import csv
import io
import re
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import charset_normalizer
import duckdb
import numpy as np

from plexity.core.errors import InputError, option
from plexity.core.table import Column, unmasked

_SEPARATORS = "\t;,| "
_HEAD_ROWS, _HEAD_CHARACTERS = 2000, 1 << 22
_MOST_COLUMNS = 5000
# Left to choose from every code page, the detector mistakes short Western files for others.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_grid(path: Path, separator: str | None, encoding: str | None) -> list[Column]:
    """Every line's cells, as text. A cell past the end of a short line is None."""
    text = decode(path.read_bytes(), encoding)
    text = text.replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator is None:
        head = text[:_HEAD_CHARACTERS]
        separator = max(_SEPARATORS, key=lambda candidate: _evenness(head, candidate))
    elif len(separator) != 1 or not separator.isascii() or separator in '"\n':
        raise InputError(f"The separator must be one character, tab or space, not {separator!r}.")
    if separator == " ":
        text = _single_spaced(text)
    elif ' "' in text:
        text = re.sub(rf'(?<={re.escape(separator)}) +(?=")', "", text)
    rows = _rows(text[:_HEAD_CHARACTERS], separator)
    if not rows:
        raise InputError("The file is empty; it needs one row for each observation.")
    with tempfile.TemporaryDirectory() as folder:
        clean = Path(folder, "table.csv")
        clean.write_text(text, encoding="utf-8", newline="")
        return _parse(clean, separator, rows, quotes='"' in text)


def quoted(text: object) -> str:
    """A string as SQL spells it. Bound parameters would make DuckDB import pandas."""
    return "'" + str(text).replace("'", "''") + "'"


def decode(data: bytes, encoding: str | None) -> str:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=1.0
    )
    # Valid UTF-8 is hardly ever anything else, however odd its words look to the detector.
    match = next((own for own in matches if own.encoding == "utf_8"), matches.best())
    if match is None:
        raise InputError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; save it as "
            f"UTF-8, or name its encoding as in {option('encoding', 'cp1251')}."
        )
    return str(match)


def _single_spaced(text: str) -> str:
    text = re.sub("  +", " ", text.replace("\t", " "))
    text = text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
    # The mark of a comment, which numpy also puts before a header, is not a cell.
    return ("\n" + text).replace("\n# ", "\n#").replace("\n% ", "\n%")[1:]


def _rows(head: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    try:
        return [row for row in islice(reader, _HEAD_ROWS) if row]
    except csv.Error:
        raise InputError("The file has an unclosed quote, or is not a table of text.") from None


def _evenness(head: str, separator: str) -> float:
    """The share of lines that a separator cuts into the usual number of cells, if several."""
    rows = _rows(_single_spaced(head[:100_000]) if separator == " " else head, separator)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    share = max(widths.values()) / len(rows)
    if share < 0.2 and all(len(row) == 1 for row in rows[len(rows) // 2 :]):
        return 0.0  # Only a title is cut, above a single column.
    # Spaces also stand in labels, and commas in numbers, so the rarer marks win near ties.
    return share * {" ": 0.3, "|": 0.7, ",": 0.8}.get(separator, 1.0)


def _parse(path: Path, separator: str, head: list[list[str]], *, quotes: bool) -> list[Column]:
    # One spare column lets a line that is a little too long be reported like a short one.
    names = [f"c{at}" for at in range(max(map(len, head)) + 1)]
    if len(names) > _MOST_COLUMNS:
        raise InputError(
            f"The file has over {_MOST_COLUMNS:,} columns; put one observation in each row, and "
            "one variable in each column."
        )
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        try:
            database.execute(
                f"""CREATE TABLE grid AS FROM read_csv(
                    {quoted(path)}, columns = {dict.fromkeys(names, "VARCHAR")},
                    delim = {quoted(separator)}, quote = '"', escape = '"', header = false,
                    auto_detect = false, null_padding = true, nullstr = '\x01',
                    parallel = {not quotes})"""
            )
        except duckdb.Error as error:
            line = re.search(r"Line: (\d+)", str(error))
            raise InputError(
                f"{f'Line {line[1]}' if line else 'A line'} of the file has too many cells or a "
                "stray quote; give every row one cell for each column."
            ) from None
        return [
            _fetch(database, name, {cell for row in head for cell in row[at : at + 1]})
            for at, name in enumerate(names)
        ]


def _fetch(database: duckdb.DuckDBPyConnection, name: str, seen: set[str]) -> Column:
    if len(seen) > _HEAD_ROWS / 2:  # Values hardly repeat, so numbering them would not pay.
        cells = database.sql(f"SELECT {name} FROM grid").fetchnumpy()[name]
        return Column(name, unmasked(cells), np.arange(len(cells)))
    values = [row[0] for row in database.sql(f"SELECT DISTINCT {name} FROM grid").fetchall()]
    if len(values) == 1:
        code = "0"
    else:
        texts = [value for value in values if value is not None]
        database.execute(f"CREATE TYPE {name}_values AS ENUM ({', '.join(map(quoted, texts))})")
        code, values = f"coalesce(enum_code({name}::{name}_values), {len(texts)})", [*texts, None]
    width = "UTINYINT" if len(values) < 256 else "INTEGER"
    codes = database.sql(f"SELECT ({code})::{width} AS code FROM grid").fetchnumpy()["code"]
    return Column(name, np.array(values, dtype=object), np.asarray(codes))
