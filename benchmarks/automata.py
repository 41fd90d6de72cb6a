"""Automata: one spectrum beside proportional fitting, all 88 rules, and the largest rings."""

import math
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np

import plexity
from benchmarks import tables
from benchmarks.timing import apart, best_of, heading, on_all_cores, row
from plexity.automata import Ensemble, equivalence_classes
from plexity.automata.measuring import Gauge

MOST_SWEEPS = 2000


def one_spectrum(rule, cells, subsets="adjacent"):
    """At the first stationary time, the evolution included."""
    ensemble = Ensemble(rule, cells=cells)
    result = Gauge(subsets, unit="nats").measure(ensemble.space, ensemble.masses(None))
    assert result.converged
    return result


def timed(rule, cells, subsets="adjacent"):
    one_spectrum(110, 13)
    start = time.perf_counter()
    one_spectrum(rule, cells, subsets)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def sweeps(table, fit, order):
    """Iterative proportional fitting of a ring's windows. Yields the fit after each sweep."""
    cells = table.size.bit_length() - 1
    wanted = []
    for _ in range(cells):
        wanted.append(table.reshape(2**order, -1).sum(axis=1))
        table = table.reshape(2, -1).T.ravel()
    while True:
        for marginal in wanted:
            rows = fit.reshape(2**order, -1)
            rows = rows * (marginal / np.maximum(rows.sum(axis=1), 1e-300))[:, None]
            fit = rows.reshape(2, -1).T.ravel()
        yield fit


def fitting_seconds(table, entropies):
    """The time to reach 1e-3 at each order, with one number of sweeps for all, and with its own.

    It is told the answers, stops at the first order that explains everything, and is not timed
    while it is checked.
    """
    seen, fit, needed, each = table > 0, np.full(table.size, 1 / table.size), [], []
    for order, entropy in enumerate(entropies, 2):
        steps, spent, count = sweeps(table, fit, order), 0.0, 0
        while count < MOST_SWEEPS and (
            not count or -table[seen] @ np.log(fit[seen]) > entropy + 1e-3
        ):
            start = time.perf_counter()
            fit = next(steps)
            spent, count = spent + time.perf_counter() - start, count + 1
        needed.append(count)
        each.append(spent / count)
        if entropy < entropies[-1] + 1e-3:
            break
    return max(needed) * sum(each), np.dot(needed, each), max(needed)


def beside_fitting():
    heading("rule, 16 cells", "plexity", "fitting", "sweeps", "ratio", "ratio, tuned by order")
    for rule in (110, 30, 54, 22, 73, 184):
        seconds, result = best_of(lambda rule=rule: one_spectrum(rule, 16))
        table = Ensemble(rule, cells=16).distribution().probabilities.ravel()
        same, tuned, count = fitting_seconds(table, [o.entropy_bracket[1] for o in result.orders])
        over = "over " * (count == MOST_SWEEPS)
        ratios = (f"{over}{peer / seconds:,.0f}x" for peer in (same, tuned))
        row(rule, f"{seconds * 1e3:.1f} ms", f"{over}{same:.2f} s", count, *ratios)


def all_rules():
    heading("one spectrum of each of the 88 rules", "on two cores", "median", "slowest")
    # The slowest go first, so that neither core waits at the end.
    rules = sorted((same[0] for same in equivalence_classes()), key=lambda r: r not in (154, 45))
    on_all_cores(timed, [(30, 18)] * 4)
    for cells in (16, 20, 24):
        start = time.perf_counter()
        seconds = [own for own, _ in on_all_cores(timed, [(rule, cells) for rule in rules])]
        wall, worst = time.perf_counter() - start, np.argmax(seconds)
        median = f"{np.median(seconds) * 1e3:.1f} ms"
        row(
            f"{cells} cells",
            f"{wall:.1f} s",
            median,
            f"rule {rules[worst]}, {seconds[worst]:.2g} s",
        )


def largest():
    heading("one spectrum", "seconds", "peak memory")
    cases = [(110, 30, "adjacent"), (110, 32, "adjacent"), ("life", "4x4", "adjacent")]
    for rule, cells, subsets in cases + [(rule, 16, "all") for rule in (110, 30, 45, 106, 154)]:
        seconds, memory = apart(timed, rule, cells, subsets)
        row(f"rule {rule}, {cells} cells, {subsets} subsets", f"{seconds:.2f}", f"{memory:.2f} GB")


def commands():
    heading("plexity automaton ...", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            "stationary 110 --cells 10",
            "stationary 110 --cells 24",
            "stationary 110 --cells 20 --noise 0.01",
            "evolve 110 --cells 20 --steps 20",
            "survey --cells 4..16 --out survey.csv",
        ):
            start = time.perf_counter()
            command = [sys.executable, "-m", "plexity", "automaton", *words.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            row(f"`{words}`", f"{time.perf_counter() - start:.1f}")


def users_tables():
    """The same graph with its columns out of order goes by the general solver."""
    heading("table", "graph", "orders", "by windows", "by the general solver", "ratio")
    for variables, rows, last in ((12, 2000, None), (16, 20_000, None), (22, 20_000, 6)):
        table = tables.sampled(tables.positive(variables, 0), rows, 0)
        for graph in ("ring", "chain"):
            places = [1, 0, *range(2, variables)]
            edges = list(zip(places, places[1:] + places[: graph == "ring"], strict=False))
            times = []
            for data, given in ((table, graph), (table.transpose(places), edges)):
                source = plexity.Distribution(data)
                seconds, result = best_of(
                    lambda s=source, g=given, k=last: plexity.spectrum(
                        s, graph=g, max_order=k, time_limit=30
                    )
                )
                times.append(seconds if result.converged else math.inf)
            ours, general = times
            ratio = f"{general / ours:.1f}x" if general < math.inf else f"over {30 / ours:.0f}x"
            general = f"{general:.3g} s" if general < math.inf else "open at 30 s"
            orders = f"2 to {last}" if last else "all"
            row(
                f"{variables} binary, {rows:,} rows", graph, orders, f"{ours:.3g} s", general, ratio
            )


def main():
    for part in (beside_fitting, all_rules, largest, commands, users_tables):
        part()
