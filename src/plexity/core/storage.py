"""Writing a file whole or not at all, and never over an input."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from plexity.core.errors import InputError


def check_output(path: Path, inputs: Iterable[Path] = (), *, suffix: str = "") -> None:
    """Raise now for what would go wrong in writing later, after the work is done."""
    if not path.name.lower().endswith(suffix):
        raise InputError(f"Cannot write {path.name!r}; end its name in {suffix}.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}; name a file in a folder that exists.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"Writing {str(path)!r} would replace an input; choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which takes the name `path` once the writing has succeeded."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".plexity-") as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(path)
