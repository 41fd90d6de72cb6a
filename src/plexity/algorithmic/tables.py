"""A table of what a family of machines prints: how often, how soon, and by which machine."""

import functools
import itertools
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from plexity.algorithmic.machines import MOST_STEPS, Cells, Family, Machine
from plexity.algorithmic.outputs import OTHERS, RECORDS, ROW, Rows, classes, keys_of, merged, shapes
from plexity.core.errors import InputError, check_whole, option
from plexity.core.kernels import Floats, Integers
from plexity.core.storage import replacing
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMAT = "plexity.machine_table/1"
_NEARLY = 0.95
_SHIPPED = Path(__file__).with_name("data")
_TURNS = ["RLDU", "LRDU", "RLUD", "LRUD", "DURL", "UDRL", "DULR", "UDLR"]


@dataclass(frozen=True)
class Survey:
    """What is enumerated: all of a family or, with `samples`, that many thinned trees."""

    family: Family
    longest: int
    samples: int | None
    seed: int
    shards: int
    most_steps: int = MOST_STEPS


@dataclass(frozen=True, repr=False, eq=False)
class MachineTable(Result):
    """A row stands for an output with its reflections and renamings, which are equally frequent."""

    survey: Survey
    done: tuple[int, ...]
    rows: Rows
    best: Integers
    """The value and the machine of each record."""

    @property
    def family(self) -> Family:
        return self.survey.family

    @functools.cached_property
    def halting(self) -> float:
        """How many machines halt on one blank; of a sample, an estimate."""
        return float(self.rows["count"].sum())

    @property
    def records(self) -> dict[str, tuple[int, Machine]]:
        """The busy beavers within the limits: most steps, marks left, and cells of output."""
        return {
            name: (int(value), Machine.unpacked(self.family, words, 1))
            for name, (value, *words) in zip(RECORDS, self.best, strict=True)
        }

    def find(self, blocks: NDArray[np.integer]) -> tuple[Rows, Floats]:
        """For a stack of blocks, their rows, and their bits: NaN where no machine printed one."""
        if max(blocks.shape[1:]) > self.survey.longest:
            return np.zeros(len(blocks), ROW), np.full(len(blocks), np.nan)
        keys, sizes = classes(self.family, keys_of(self.family, blocks))
        rows = self.rows[np.searchsorted(self._keys, keys).clip(max=len(self.rows) - 1)]
        bits = np.log2(self.halting * sizes / rows["count"])
        return rows, np.where(rows["key"] == keys, bits, np.nan)

    def errors(self, rows: Rows) -> Floats:
        """The standard error of each row's bits, from the spread of a sample's shards."""
        shards, ratio = len(self.done), rows["squares"] / rows["count"].clip(1) ** 2
        spread = np.sqrt((shards * ratio - 1).clip(0) / max(shards - 1, 1)) / np.log(2)
        return np.asarray(spread * (self.survey.samples is not None))

    def witness(self, cells: Cells) -> Machine | None:
        """A machine with the fewest instructions that prints these cells; of those, the fastest."""
        (row,), (bits,) = self.find(cells[None])
        if np.isnan(bits):
            return None
        symbols = range(self.family.symbols)
        for last, moves in itertools.product(symbols, _TURNS[: 2 * cells.ndim**2]):
            machine = Machine.unpacked(self.family, row["table"], last).renamed(symbols, moves)
            if (output := machine.run().output).shape == cells.shape:
                names = set(zip(output.ravel().tolist(), cells.ravel().tolist(), strict=True))
                if len(names) == len(np.unique(output)) == len(np.unique(cells)):
                    spare = (own for own in symbols if own not in cells)
                    renaming = [
                        dict(names)[own] if own in output else next(spare) for own in symbols
                    ]
                    return machine.renamed(renaming, "RLDU")
        raise InputError("The table is damaged, since a witness fails; compute it again.")

    @functools.cached_property
    def coverage(self) -> list[dict[str, Any]]:
        """For each shape: the outputs printed, those possible, and its share of halting runs."""
        rows = self.rows[self._keys != OTHERS]
        keys = np.ascontiguousarray(rows["key"])
        sides, sizes = np.sort(shapes(self.family, keys), axis=0), classes(self.family, keys)[1]
        printed, counts = (np.bincount([64, 1] @ sides, own) for own in (sizes, rows["count"]))
        found = []
        for at in np.flatnonzero(printed).tolist():
            height, width = divmod(at, 64)
            turns = 2 if self.family.dimensions == 2 and height != width else 1
            found.append(
                {
                    "shape": [height, width][-self.family.dimensions :],
                    "printed": round(printed[at]) // turns,
                    "possible": self.family.symbols ** (height * width),
                    "share": float(counts[at] / turns / self.halting),
                }
            )
        return found

    @functools.cached_property
    def covered(self) -> int:
        """The longest side up to which nearly every output was printed."""
        full = [
            own["shape"] for own in self.coverage if own["printed"] >= _NEARLY * own["possible"]
        ]
        return next(n for n in itertools.count() if [n + 1] * self.family.dimensions not in full)

    def joined(self, other: "MachineTable") -> "MachineTable":
        pairs = zip(self.best.tolist(), other.best.tolist(), strict=True)
        rows, best = (
            merged(np.concatenate([self.rows, other.rows])),
            np.array(list(map(max, pairs))),
        )
        return replace(self, done=tuple(sorted(self.done + other.done)), rows=rows, best=best)

    def save(self, path: Path) -> None:
        about = {"format": _FORMAT, **asdict(self.survey), "done": self.done}
        fields: dict[str, Any] = {name: self.rows[name] for name in ROW.names or ()}
        if self.survey.samples is None:
            fields["squares"] = np.zeros(len(self.rows))
        elif len(self.done) == self.survey.shards:  # Digits that are only noise do not compress.
            for name in ("count", "squares"):
                fields[name] = (fields[name].view(np.int64) + 2**31 & -(2**32)).view(np.float64)
        with replacing(path) as draft:
            np.savez_compressed(draft, about=json.dumps(about), best=self.best, **fields)

    @classmethod
    def load(cls, path: Path | str, *, partial: bool = False) -> "MachineTable":
        try:
            with np.load(path) as file:
                about = json.loads(file["about"].item())
                rows = np.zeros(len(file["key"]), ROW)
                for name in ROW.names or ():
                    rows[name] = file[name]
                known, done = about.pop("format") == _FORMAT, tuple(about.pop("done"))
                survey = Survey(Family(**about.pop("family")), **about)
                table = cls(survey, done, rows, file["best"])
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            known = False
        if not known:
            raise InputError(f"{Path(path).name!r} is no table of machines; choose another file.")
        if len(done) < survey.shards and not partial:
            raise InputError(f"{Path(path).name!r} is unfinished; run its command again to resume.")
        return table

    def to_dict(self) -> dict[str, Any]:
        records = {name: {"value": n, "machine": repr(m)} for name, (n, m) in self.records.items()}
        return {
            "format": _FORMAT,
            **asdict(self.family),
            "machines": self.family.instructions**self.family.entries,
            "halting": round(self.halting),
            "samples": self.survey.samples,
            "most_steps": self.survey.most_steps,
            "most_cells": self.family.most_cells,
            "records": records,
            "coverage": self.coverage,
        }

    def to_frame(self) -> "DataFrame":
        """The coverage of each shape."""
        from pandas import DataFrame

        return DataFrame(self.coverage)

    def report(self) -> Report:
        from plexity.algorithmic.report import report_table

        return report_table(self.to_dict())

    @functools.cached_property
    def _keys(self) -> Integers:
        return np.ascontiguousarray(self.rows["key"])


@functools.cache
def machine_table(states: int | None = None, symbols: int = 2, dimensions: int = 1) -> MachineTable:
    """A table that comes with plexity. Two symbols have five states by default, as published."""
    check_whole("states", states, 1)
    sizes = sorted(
        int(path.stem.split("-")[3]) for path in _SHIPPED.glob(f"{dimensions}d-{symbols}-*.npz")
    )
    if not sizes:
        raise InputError(
            f"No table of machines has {symbols} symbols{' in the plane' * (dimensions == 2)}; "
            "merge symbols down to 6 (in the plane, 2), or use the code length."
        )
    states = states or (5 if symbols == 2 else sizes[-1])
    if states not in sizes:
        raise InputError(
            f"No table for {symbols} symbols has {states} states; choose from "
            f"{', '.join(map(str, sizes))}, as in {option('states', sizes[-1])}."
        )
    return MachineTable.load(_SHIPPED / f"{Family(states, symbols, dimensions).name}.npz")
