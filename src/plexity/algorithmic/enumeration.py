"""Running every machine of a family, or a fair sample of them, in shards saved as they end."""

import functools
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from plexity.algorithmic.machines import MOST_SIDE, Family
from plexity.algorithmic.outputs import Tally
from plexity.algorithmic.tables import MachineTable, Survey
from plexity.algorithmic.tree import children, root
from plexity.core.errors import InputError, check_whole, option
from plexity.core.kernels import Integers
from plexity.core.limits import Progress
from plexity.core.results import Seed, generator
from plexity.core.storage import check_output
from plexity.core.tasks import finished, own_threads

# Parents whose children fit the cache, and the nodes that a thinned tree keeps at each depth.
_BATCH, _WIDTH = 1024, 1 << 14
_SAMPLED_SHARDS = 32
# Past this a whole tree takes years.
_MOST_ENTRIES = 12


def enumerate_machines(
    states: int,
    *,
    symbols: int = 2,
    dimensions: int = 1,
    longest: int | None = None,
    samples: int | None = None,
    out: Path | str | None = None,
    rng: Seed = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> MachineTable:
    """The outputs of all machines from a blank tape: the coding theorem method's table.

    Outputs with a side past `longest` count only towards the total. With `samples`, counts are
    unbiased estimates from that many trees, each thinned at random. `out` is saved after each
    shard, and a second call goes on from there.
    """
    family = Family(states, symbols, dimensions)
    check_whole("longest", longest, 1)
    check_whole("samples", samples, _SAMPLED_SHARDS)
    if family.entries > _MOST_ENTRIES and not samples:
        raise InputError(
            f"Those are too many machines to run them all; use {option('samples', 1000)}."
        )
    most = family.most_cells if dimensions == 1 else MOST_SIDE
    shards = _SAMPLED_SHARDS if samples else 1 if family.entries < 9 else 2 ** (family.entries - 5)
    seed = int(generator(rng).integers(2**63)) if samples else 0
    survey = Survey(family, min(longest or most, most), samples, seed, shards)
    table = _resumed(Path(out), survey) if out else None
    jobs = [shard for shard in range(shards) if not table or shard not in table.done]
    with own_threads(executor, None) as pool:
        for _, part in finished(functools.partial(_shard, survey), jobs, pool):
            table = table.joined(part) if table else part
            if out:
                table.save(Path(out))
            if progress:
                progress(f"{len(table.done)} of {shards} shards", len(table.done) / shards)
    assert table is not None
    return table


def _resumed(path: Path, survey: Survey) -> MachineTable | None:
    check_output(path, suffix=".npz")
    table = MachineTable.load(path, partial=True) if path.exists() else None
    if table and table.survey != survey:
        raise InputError(
            f"{path.name!r} was made with other settings; use the same, or choose another name."
        )
    return table


def _shard(survey: Survey, shard: int) -> MachineTable:
    family = survey.family
    tally = Tally(family, survey.longest)

    def whole(nodes: Integers, fixed: int) -> None:
        # Above the depth at which nodes are dealt out, every shard walks and only the first counts.
        dealt = min(5, family.entries - 1)
        nodes = nodes[shard :: survey.shards].copy() if fixed == dealt else nodes
        if fixed >= dealt or not shard:
            tally.add(nodes, fixed, 1.0)
        if fixed + 1 < family.entries:
            batch = _BATCH if fixed >= dealt else len(nodes) + 1
            for start in range(0, len(nodes), batch):
                whole(children(family, nodes[start : start + batch]), fixed + 1)

    def thinned(rng: np.random.Generator, weight: float) -> None:
        nodes = root(family)
        for fixed in range(family.entries):
            if len(nodes) > _WIDTH:
                weight *= len(nodes) / _WIDTH
                nodes = nodes[rng.choice(len(nodes), _WIDTH, replace=False, shuffle=False)]
            nodes = children(family, nodes) if fixed else nodes
            tally.add(nodes, fixed, weight)

    if survey.samples:
        for sample in range(shard, survey.samples, survey.shards):
            thinned(np.random.default_rng([survey.seed, sample]), 1 / survey.samples)
    else:
        whole(root(family), 0)
    rows = tally.classes()
    rows["squares"] = rows["count"] ** 2
    return MachineTable(survey, (shard,), rows, tally.records)
