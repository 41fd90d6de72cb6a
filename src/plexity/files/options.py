"""The options of every command that reads a table. Heavy modules load only when it is read."""

import csv
import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from plexity.core.errors import InputError
from plexity.display.commands import Text, named, with_options

Texts = list[str] | None

_MOST_LISTED = 100_000


class Layout:
    """How a table stands in its file."""

    def __init__(
        self,
        header: Annotated[bool | None, Option(help="Whether the first row holds names.")] = None,
        skip: Annotated[int, Option(metavar="N", min=0, help="Pass over N non-empty rows.")] = 0,
        drop: Annotated[
            int, Option(metavar="N", min=0, help="Rows of units under the header.")
        ] = 0,
        separator: Annotated[Text, named("MARK", "Between cells; by default, detected.")] = None,
        encoding: Annotated[Text, named("NAME", "If not UTF-8, UTF-16 or Windows-1252.")] = None,
        sheet: Annotated[Text, named("NAME", "Of a workbook; or a mat file's variable.")] = None,
        transpose: Annotated[
            bool, Option("--transpose", help="npy or mat rows are variables.")
        ] = False,
    ) -> None:
        self.encoding = encoding
        self._options = header, skip, drop, separator, encoding, sheet, transpose

    def read(self, path: Path) -> Any:
        """A table, or an array of probabilities."""
        from plexity.files.tables import read_table

        return read_table(path, *self._options)


class File(NamedTuple):
    path: Path
    layout: Layout = Layout()

    def read(self) -> Any:
        return self.layout.read(self.path)


@with_options(layout=Layout)
def file_options(
    file: Annotated[Path, Argument(help="CSV, TSV, text, xlsx, Parquet, npy or mat.")],
    layout: Layout,
) -> File:
    return File(file, layout)


def split(*lists: str) -> list[str]:
    """The items of lists with commas between them, and quotes around any that holds a comma."""
    return [name for row in csv.reader(lists, skipinitialspace=True) for name in row if name]


def ranges(text: str) -> list[Any]:
    """The items of a list with commas, in which 4..12 or 4-12 stands for a range."""
    items: list[Any] = []
    for item in filter(None, map(str.strip, re.split(r"[,;]", text))):
        if ends := re.fullmatch(r"([0-9]{1,18}) *(?:\.\.+|-|:) *([0-9]{1,18})", item):
            first, last = map(int, ends.groups())
            if not 0 <= last - first < _MOST_LISTED:
                raise InputError(f"The range {item!r} must rise, by less than {_MOST_LISTED:,}.")
            items += range(first, last + 1)
        else:
            items.append(int(item) if re.fullmatch("[0-9]{1,18}", item) else item)
    return items
