"""Wide tables. Set CONIII_PYTHON to the interpreter of an environment that has ConIII."""

import json
import math
import os
import subprocess
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import plexity
from benchmarks import crowds, populations
from benchmarks.timing import apart, heading, row
from plexity.core import tasks
from plexity.core.limits import Deadline
from plexity.maxent.tabulation import observed
from plexity.maxent.wide.chains import Chains
from plexity.maxent.wide.fitting import fit_wide
from plexity.maxent.wide.terms import Terms
from plexity.spectra.wide.triplets import scan

NEVER, PEER_SECONDS = Deadline(math.inf), 60
PLANTED = [(3, 40, 77), (10, 11, 12), (25, 60, 90)]
KNOWN = {
    "tree": crowds.tree,
    "tree of rare units": partial(crowds.tree, rate=0.02, copying=0.3),
    "blocks": crowds.blocks,
    "blocks of rare units": partial(crowds.blocks, make=populations.rare),
    "blocks of near copies": partial(crowds.blocks, make=crowds.copies),
    "independent, some rare": crowds.independent,
}


def timed(function, *arguments, **options):
    begin = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - begin, result


def by_monte_carlo(rows):
    terms, rng = Terms.pairwise(rows.shape[1]), np.random.default_rng(0)
    return fit_wide(observed(rows), terms, "nats", rng, NEVER)


def accuracy():
    def compare(name, seconds, value, error, truth):
        share = f"{value / truth - 1:+.2%}" if truth else "-"
        gap = f"{(value - truth) / error:+.1f}"
        row(name, f"{truth:.4f}", f"{value:.4f} +- {error:.4f}", gap, share, f"{seconds:.1f} s")

    heading("table", "exact C2", "Monte Carlo", "errors off", "off by", "time")
    for variables in (20, 24):
        for name, make in (("coupled", crowds.glass), ("common input", crowds.driven)):
            rows = make(variables, 50_000, np.random.default_rng(11))[0]
            exact = plexity.spectrum(rows, max_order=2, resamples=0, unit="nats").orders[0].plug_in
            seconds, model = timed(by_monte_carlo, rows)
            found = model.monte_carlo
            compare(f"{variables}, {name}, plug-in", seconds, found.plug_in, found.error, exact)
    for name, make in KNOWN.items():
        rows, truth = make(100, 100_000, np.random.default_rng(11))
        seconds, model = timed(by_monte_carlo, rows)
        found = model.monte_carlo
        compare(f"100, {name}", seconds, found.information, found.information_error, truth)


def standing(name, count, seed):
    rows, truth = KNOWN[name](40, count, np.random.default_rng(seed))
    found = by_monte_carlo(rows).monte_carlo
    if found.information is None:
        return math.nan, math.nan
    return (found.information - truth) / found.information_error, found.p_value


def coverage():
    heading("40 variables", "rows", "fitted, of 20", "errors off", "covered", "significant")
    for name in ("independent, some rare", "tree", "tree of rare units"):
        for count in (1500, 5000):
            found = np.array([standing(name, count, seed) for seed in range(100, 120)])
            gaps, chances = found[~np.isnan(found[:, 0])].T
            shares = (f"{np.mean(own):.0%}" for own in (np.abs(gaps) < 1.96, chances < 0.05))
            row(name, f"{count:,}", len(gaps), f"{gaps.mean():+.1f} +- {gaps.std():.1f}", *shares)


def scanned(model):
    law = model.law()
    draws = law.draw_packed(max(3 * law.data.size, 1 << 18), np.random.default_rng(0), NEVER)
    return scan(law.data, draws, 1.0, NEVER)


def by_hoi(rows, method):
    from hoi.metrics import Oinfo

    data = rows.astype(int if method == "binning" else float)
    return timed(lambda: np.asarray(Oinfo(data, verbose=False).fit(3, 3, method=method)))[0]


def triplets():
    rows = crowds.glass(100, 100_000, np.random.default_rng(11), triplets=PLANTED)[0]
    seconds, model = timed(by_monte_carlo, rows)
    scanned(model)
    scanning, found = timed(scanned, model)
    heading("100 x 100,000", "time", "ratio")
    row("the pairwise model, with its corrected entropy", f"{seconds:.1f} s", "")
    ranks = sorted(found.places.tolist().index(list(triplet)) + 1 for triplet in PLANTED)
    row(f"the scan, with its draws; planted triplets rank {ranks}", f"{scanning:.2f} s", "")
    row("the whole default spectrum", f"{timed(plexity.spectrum, rows)[0]:.1f} s", "")
    for method in ("binning", "gc"):
        peer = apart(by_hoi, rows, method, seconds=PEER_SECONDS)
        over, peer = "over " * (peer is None), peer or PEER_SECONDS
        row(f"hoi, order 3, {method}", f"{over}{peer:.0f} s", f"{over}{peer / scanning:.0f}x")

    heading("purely pairwise, 40 x 20,000", "tables", "with any discovery")
    for name in ("coupled", "tree", "tree of rare units"):
        make = KNOWN.get(name, crowds.glass)
        tables = [make(40, 20_000, np.random.default_rng(seed))[0] for seed in range(12)]
        row(name, len(tables), sum(len(scanned(by_monte_carlo(t)).places) > 0 for t in tables))


def moment_error(model, values):
    """In standard errors of the data, from a long run of fresh chains."""
    law = model.law()
    chains = Chains(law.chains.sweeper, values, law.data.rows, np.random.default_rng(1))
    chains.every, target = 3, law.data.means
    records = chains.record(1 << 21, NEVER)
    misses = chains.terms.sums(records.rows, records.weights) - target
    return math.sqrt(np.mean(misses**2 / (target * (1 - target))) * law.data.size)


def beside_coniii(name, make):
    rows = make(30, 20_000, np.random.default_rng(11))[0]
    seconds, model = timed(by_monte_carlo, rows)
    ours = moment_error(model, model.law().fit.values)
    heading(f"30 x 20,000, {name}", "time", "moment error", "ratio")
    row("plexity, with its entropy", f"{seconds:.2f} s", f"{ours:.2f}", "")
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), rows)
        script = Path(__file__).with_name("coniii_fit.py")
        command = ["timeout", str(PEER_SECONDS), os.environ["CONIII_PYTHON"], "-P", script, path]
        lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    terms, rounds = Terms.pairwise(30), []
    for spent, spins in (json.loads(line) for line in lines if line.startswith("[")):
        parts = terms.split(np.array(spins))
        singles = 2 * parts.singles - 2 * parts.pairs.sum(axis=1)
        values = terms.join(parts._replace(singles=singles, pairs=4 * parts.pairs))
        rounds.append((spent, moment_error(model, values)))
    for number, (spent, error) in enumerate(rounds):
        name = f"ConIII, round {number}" if number else "ConIII, its pseudo-likelihood start"
        row(name, f"{spent:.1f} s", f"{error:.2f}", f"{spent / seconds:.0f}x")


def scaling():
    heading("table", "its size", "the model", "memory of the spectrum")
    for variables, count in ((100, 100_000), (100, 1_000_000)):
        rows = crowds.blocks(variables, count, np.random.default_rng(11))[0]
        fitting = timed(plexity.maxent.fit, rows)[0]
        tracemalloc.start()
        plexity.spectrum(rows, groups_per_size=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sizes = f"{rows.nbytes / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB"
        row(f"{variables} x {count:,}", sizes[0], f"{fitting:.1f} s", sizes[1])
    for variables, count in ((300, 100_000), (500, 20_000)):
        rows = crowds.blocks(variables, count, np.random.default_rng(11))[0]
        seconds, model = timed(plexity.maxent.fit, rows)
        late = "" if model.converged else ", unfinished"
        row(f"{variables} x {count:,}", f"{rows.nbytes / 1e6:.0f} MB", f"{seconds:.1f} s{late}", "")


def on_a_cluster():
    from distributed import LocalCluster

    rows = crowds.glass(100, 900, np.random.default_rng(11))[0]
    run = partial(plexity.spectrum, rows, group_sizes=[10], groups_per_size=100)
    heading("100 groups of 10 columns", "time", "for each group")
    alone, result = timed(run)
    row("in the calling thread", f"{alone:.1f} s", f"{alone * 10:.0f} ms")
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=workers, **options) as local,
            tasks.cluster(local.scheduler_address) as executor,
        ):
            run(executor=executor, groups_per_size=8)
            seconds, spread = timed(run, executor=executor)
            empty = timed(lambda: list(executor.map(abs, range(500))))[0]
        assert spread.to_dict() == result.to_dict()
        name = f"Dask, {workers} worker{'s' * (workers > 1)} (an empty task: {empty * 2:.1f} ms)"
        row(name, f"{seconds:.1f} s", f"{seconds * 10:.0f} ms")


def main():
    by_monte_carlo(crowds.glass(10, 1000, np.random.default_rng(0))[0])
    accuracy()
    coverage()
    triplets()
    if "CONIII_PYTHON" in os.environ:
        beside_coniii("coupled", crowds.glass)
        beside_coniii("common input", partial(crowds.driven, rates=(0.05, 0.3)))
    scaling()
    on_a_cluster()
