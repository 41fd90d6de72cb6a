"""A table that is saved row by row, so that a job that was killed can go on where it stopped."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plexity.core.errors import InputError
from plexity.core.storage import check_output, replacing

Row = dict[str, Any]


class Journal:
    """A CSV file whose every row holds the same `settings`, among them the name of its format."""

    def __init__(
        self, path: Path, columns: Sequence[str], extra: Sequence[str], settings: Mapping[str, Any]
    ) -> None:
        """A file that exists must have the `columns` already; it gains the `extra` ones."""
        check_output(path, suffix=".csv")
        self._path, self._settings = path, settings
        found, self.rows = self._read({*columns, *settings}) if path.exists() else ([], [])
        others = [name for name in found if name not in settings]
        self._columns = list(dict.fromkeys([*columns, *extra, *others, *settings]))
        self.rewrite(self.rows)

    def append(self, row: Row) -> None:
        self._write(self._path, "a", [row])

    def rewrite(self, rows: Iterable[Row]) -> None:
        with replacing(self._path) as draft:
            self._write(draft, "w", rows)

    def _read(self, needed: set[str]) -> tuple[list[str], list[Row]]:
        text = self._path.read_text("utf-8-sig", errors="surrogateescape")
        # A last line without its end was cut short by a kill.
        reader = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
        remedy = "choose another name, or delete the file to start afresh"
        try:
            columns, rows = list(reader.fieldnames or ()), list(reader)
        except csv.Error:
            columns, rows = [], []
        if text and not needed <= set(columns):
            raise InputError(
                f"{self._path.name!r} was not saved by this command, or lost a column; {remedy}."
            )
        rows = [{name: _value(row[name]) for name in columns} for row in rows if row["format"]]
        for row in rows:
            for name, wanted in self._settings.items():
                if row[name] != _value(_cell(wanted)):
                    raise InputError(
                        f"{self._path.name!r} was made with {name} {_cell(row[name])!r}, not "
                        f"{_cell(wanted)!r}; use the same settings, {remedy}."
                    )
        return columns, rows

    def _write(self, path: Path, mode: str, rows: Iterable[Row]) -> None:
        with path.open(mode, encoding="utf-8", errors="surrogateescape", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if mode == "w":
                writer.writerow(self._columns)
            for row in rows:
                whole = {**row, **self._settings}
                writer.writerow(_cell(whole.get(name)) for name in self._columns)
            file.flush()
            os.fsync(file.fileno())


def _cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _value(cell: str | None) -> Any:
    """A number, truth value or text. A spreadsheet will have saved `true` in capitals."""
    try:
        return json.loads(cell.lower()) if cell else None
    except ValueError:
        return cell
