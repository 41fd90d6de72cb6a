"""The stationary spectra of many rules at many sizes, saved as they are found."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from numpy.random import Generator

from plexity.automata.analysis import SAMPLES, averaged, check_samples
from plexity.automata.capacity import workers_with_room
from plexity.automata.ensemble import Ensemble, describe_start
from plexity.automata.lattice import Cells, Lattice
from plexity.automata.measuring import Fitting, Gauge
from plexity.automata.rules import Rule, equivalence_classes
from plexity.automata.starts import Bias
from plexity.core.errors import InputError, option
from plexity.core.journal import Journal, Row
from plexity.core.limits import Progress
from plexity.core.results import DEFAULT_SEED, Seed, plain
from plexity.core.tasks import finished, own_threads
from plexity.display.text import Grid, Report, Result, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FORMAT = "plexity.survey/1"
_COLUMNS = (
    *("rule", "cells", "shape", "langton", "wolfram_class", "transient", "period", "times"),
    *("multi_information", "sigma_50", "sigma_70", "sigma_90", "standard_error", "error_bound"),
    *("converged", "note"),
)
_SIZES_SHOWN = 16

Job = tuple[Rule, Lattice]


@dataclass(frozen=True, repr=False)
class Survey(Result):
    """One row for each rule and size."""

    settings: Row
    rows: tuple[Row, ...]
    resumed: int
    """How many of the rows were found in the file, and not computed again."""

    @property
    def converged(self) -> bool:
        return all(row["converged"] for row in self.rows)

    def sigmas(self) -> dict[int | str, dict[int | str, int | None]]:
        """Sigma at 90%, by rule and then by shape."""
        table: dict[int | str, dict[int | str, int | None]] = {}
        for row in self.rows:
            table.setdefault(row["rule"], {})[row["shape"]] = row["sigma_90"]
        return table

    def to_dict(self) -> dict[str, Any]:
        state = {"resumed": self.resumed, "converged": self.converged}
        return {**self.settings, **state, "rows": plain(self.rows)}

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.rows)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.automata.plot import plot_survey

        return plot_survey(self, ax)

    def report(self) -> Report:
        table = self.sigmas()
        shapes = list(next(iter(table.values())))[-_SIZES_SHOWN:]
        rows = [[str(rule), *(str(own[s] or "-") for s in shapes)] for rule, own in table.items()]
        parts: list[str | Grid] = [
            f"Sigma at 90% over {self.settings['subsets']} subsets, by number of cells; it is 1 "
            "where there is no dependence:",
            Grid(["rule", *map(str, shapes)], rows),
            f"{counted(len(self.rows), 'row')}"
            + f", {self.resumed:,} already saved" * bool(self.resumed)
            + ".",
        ]
        if open_ := sum(not row["converged"] for row in self.rows):
            parts.append(f"{open_} did not converge; run again with {option('time_limit', 3600)}.")
        return parts


def survey(
    rules: Iterable[Rule | int | str] | None = None,
    *,
    cells: Iterable[Cells],
    out: Path | str | None = None,
    bias: Bias = None,
    forbid: Sequence[str] = (),
    samples: int = SAMPLES,
    rng: Seed = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Fitting],
) -> Survey:
    """The stationary spectrum of each rule, by default one of each of the 88 elementary classes,
    at each size. A row holds what `stationary` gives with the same options.

    With `out`, each row is saved to that CSV file when it is done. Run again, the survey keeps
    the file's rows and computes the rest, but refuses a file made with other settings.
    """
    check_samples(samples)
    gauge, jobs = Gauge(**options), jobs_of(rules, cells)
    rule, smallest = min(jobs, key=lambda job: job[1].size)
    largest = max((lattice for _, lattice in jobs), key=lambda lattice: lattice.size)
    gauge.check_room(largest, rule)
    if isinstance(rng, Generator):
        rng = int(rng.integers(2**31))
    seed = DEFAULT_SEED if rng is None else int(rng)
    settings = {
        "format": FORMAT,
        **_fields(gauge, "unit", "subsets", "max_order", "tolerance"),
        **_fields(rule, "states", "radius", "totalistic", "noise"),
        "start": describe_start(rule, smallest, bias, forbid),
        "samples": int(samples),
        "seed": seed,
    }
    orders = [f"c_{k}" for k in range(2, min(gauge.max_order or largest.size, largest.size) + 1)]
    journal = Journal(Path(out), _COLUMNS, orders, settings) if out else None
    rows = (
        {(row.get("rule"), str(row.get("shape"))): row for row in journal.rows} if journal else {}
    )
    # The largest first, so that no worker is left alone with one of them at the end.
    left = [job for job in jobs if not rows.get(_key(job), {}).get("converged")]
    left.sort(key=lambda job: (-job[1].size, -(job[0].wolfram_class or 0)))
    task = partial(_row, gauge=gauge, bias=bias, forbid=forbid, samples=samples, seed=seed)
    with own_threads(executor, workers_for(jobs, gauge) if largest.size > 17 else 1) as pool:
        for done, (job, row) in enumerate(finished(task, left, pool), 1):
            rows[_key(job)] = row
            if journal:
                journal.append(row)
            if progress:
                progress(f"{done:,} of {len(left):,} rows", done / len(left))
    if journal:
        journal.rewrite(sorted(rows.values(), key=_place))
    asked = (rows[_key(job)] for job in jobs)
    tidy = tuple({name: row.get(name) for name in (*_COLUMNS, *orders)} for row in asked)
    return Survey(settings, tidy, len(jobs) - len(left))


def jobs_of(rules: Iterable[Rule | int | str] | None, cells: Iterable[Cells]) -> list[Job]:
    if rules is None:
        rules = (same[0] for same in equivalence_classes())
    chosen = dict.fromkeys(map(Rule.of, _several(rules)))
    sizes = list(_several(cells))
    if not chosen or not sizes:
        raise InputError("A survey needs at least one rule and one size.")
    if len({replace(rule, name=0) for rule in chosen}) > 1:
        raise InputError("The rules of a survey must share states, radius and noise; split it.")
    return list(dict.fromkeys((rule, Lattice.of(size, rule)) for rule in chosen for size in sizes))


def workers_for(jobs: Sequence[Job], gauge: Gauge) -> int:
    rule, lattice = max(jobs, key=lambda job: job[1].size)
    gauge.check_room(lattice, rule)
    return min(len(jobs), workers_with_room(lattice, rule, gauge.table_order(lattice)))


def _fields(source: object, *names: str) -> Row:
    return {name: plain(getattr(source, name)) for name in names}


def _several(items: Any) -> Iterable[Any]:
    return items if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _key(job: Job) -> tuple[Any, str]:
    return job[0].name, job[1].name


def _place(row: Row) -> tuple[int, str, str]:
    return len(str(row["rule"])), str(row["rule"]), str(row["cells"]).zfill(2) + str(row["shape"])


def _row(job: Job, gauge: Gauge, bias: Bias, forbid: Sequence[str], samples: int, seed: int) -> Row:
    rule, lattice = job
    ensemble = Ensemble(rule, cells=lattice.shape, bias=bias, forbid=forbid)
    result = averaged(ensemble, gauge, samples, seed)
    fields = result.to_dict()
    errors = [order["standard_error"] for order in fields["orders"]]
    return {
        **{name: fields.get(name) for name in _COLUMNS},
        "shape": lattice.size if lattice.is_ring else lattice.name,
        "times": max(1, len(result.times)),
        "standard_error": max(filter(None, errors), default=None),
        "error_bound": max(order.error_bound for order in result.orders),
        "note": None if result.multi_information else "independent cells",
        **{f"c_{order.order}": order.information for order in result.orders},
    }
