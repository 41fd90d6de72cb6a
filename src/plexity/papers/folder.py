"""The folder that a reproduction fills, and the claims that it ends with."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from plexity.core.errors import InputError
from plexity.core.limits import Progress
from plexity.core.results import plain_fields
from plexity.core.storage import replacing
from plexity.display.figures import axes, save
from plexity.display.text import Grid, Report, Result
from plexity.files.output import write_csv

Verdict = Literal["holds", "partly", "fails"]


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    ours: str
    verdict: Verdict


def verdict(holds: object, partly: object = False) -> Verdict:
    return "holds" if holds else "partly" if partly else "fails"


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    paper: str
    files: tuple[str, ...]
    claims: tuple[Claim, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.reproduction/1", **plain_fields(self)}

    def report(self) -> Report:
        rows = [[claim.verdict, claim.claim] for claim in self.claims]
        heads = ["verdict", "claim"]
        return [self.paper, Grid(heads, rows, left=heads), f"Wrote {', '.join(self.files)}."]


@dataclass
class Folder:
    """Where a paper's module puts its results, and what it may use to compute them."""

    path: Path
    data: Path | None
    """Where the paper's own data are, which are not ours to ship."""
    seed: int
    executor: Executor | None
    progress: Progress | None
    _files: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.path.is_file():
            raise InputError(f"{str(self.path)!r} is a file; name a folder for the results.")
        self.path.mkdir(parents=True, exist_ok=True)

    def file(self, name: str) -> Path:
        self._files.append(name)
        return self.path / name

    @contextmanager
    def figure(
        self,
        name: str,
        rows: int = 1,
        columns: int = 1,
        panel: tuple[float, float] = (6.4, 4.0),
        **shared: Any,
    ) -> Iterator[list[Axes]]:
        """The axes of a figure, which is saved once they are drawn."""
        size = (panel[0] * columns, panel[1] * rows)
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        figure.subplots(rows, columns, **shared)
        yield [axes(ax) for ax in figure.axes]
        save(figure, self.file(f"{name}.png"))

    def table(self, name: str, columns: Mapping[str, ArrayLike]) -> None:
        write_csv(self.file(f"{name}.csv"), [(k, np.asarray(v)) for k, v in columns.items()])

    def conclude(self, paper: str, claims: Iterable[Claim]) -> Reproduction:
        claims = tuple(claims)
        rows = [("Claim", "The paper", "plexity", "Verdict"), ("---",) * 4]
        rows += [(claim.claim, claim.paper, claim.ours, claim.verdict) for claim in claims]
        with replacing(self.file("claims.md")) as draft:
            table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
            draft.write_text(f"# {paper}\n\n{table}", encoding="utf-8")
        return Reproduction(paper, tuple(self._files), claims)
