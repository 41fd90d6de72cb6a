"""Drift and diffusion beside kramersmoyal, pydaddy and StochasticForceInference, and dominoes."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np

import plexity
from benchmarks import diffusions
from benchmarks.timing import best_of, heading, row

SEEDS, POINTS = range(101, 113), 10**6
# The peers are slow, so they get only the first seeds.
PEER_SEEDS = 2


def extra_memory(function):
    """In MB, as numpy and Python allocate it."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def histograms():
    from kramersmoyal import km

    heading("histogram, 64 bins an axis", "plexity", "kramersmoyal", "ratio", "extra memory")
    for name, points in [(n, p) for n in ("double well", "2-D rotation") for p in (10**4, 10**7)]:
        x = diffusions.series(name, np.full(points, 0.01), 100, longest=0.01)[0]
        powers = (
            [[0], [1], [2]] if x.ndim == 1 else [[0, 0], [1, 0], [0, 1], [1, 1], [2, 0], [0, 2]]
        )
        calls = (
            lambda x=x: plexity.langevin.histogram(x, dt=0.01, bins=64),
            lambda x=x, p=powers: km(x.reshape(len(x), -1), np.array([64] * x.ndim), np.array(p)),
        )
        ours, theirs = (best_of(call, 2)[0] for call in calls)
        memory = " against ".join(f"{extra_memory(call):,.1f} MB" for call in calls)
        times = (f"{seconds * 1e3:,.2f} ms" for seconds in (ours, theirs))
        row(f"{x.ndim}-D, {points:,} points", *times, f"{theirs / ours:.0f}x", memory)


def by_plexity(x, dt, at, _):
    fit = plexity.langevin.fit(x, dt=dt)
    return fit.drift(at), fit.diffusion(at)


def by_histogram(x, dt, at, _):
    bins = plexity.langevin.histogram(x, dt=dt, bins=32)
    seen = bins.counts > 0
    return [np.interp(at, bins.grid[seen], own[seen]) for own in (bins.drift, bins.diffusion)]


def by_pydaddy(x, dt, at, degrees):
    import pydaddy

    with warnings.catch_warnings(action="ignore"):
        found = pydaddy.Characterize([x], t=dt, bins=20, show_summary=False)
        return [
            found.fit(name, order=k, threshold=0)(at) for name, k in zip("FG", degrees, strict=True)
        ]


def by_sfi(x, dt, at, degrees):
    """Its linear estimators, which choose their own corrections for noise and step."""
    from SFI import OverdampedLangevinInference, TrajectoryCollection
    from SFI.bases import monomials_up_to

    points = at.reshape(len(at), -1)
    found = OverdampedLangevinInference(
        TrajectoryCollection.from_arrays(X=x.reshape(len(x), -1), dt=dt)
    )
    found.compute_diffusion_constant()
    found.infer_force_linear(monomials_up_to(order=degrees[0], dim=x.ndim, rank="vector"))
    found.infer_diffusion_linear(
        monomials_up_to(order=degrees[1], dim=x.ndim, rank="symmetric_matrix")
    )
    return np.squeeze(found.force_inferred(points)), 2 * np.squeeze(
        found.diffusion_inferred(points)
    )


def fits(names, methods, seeds):
    """Errors are root mean squares over the seeds. Times are the least, so without compiling."""
    heading(
        "model",
        "step",
        "noise",
        *(f"{name}: errors, seconds" for name in methods),
        "ratio to SFI",
        "plexity / histogram, all seeds",
    )
    for name in names:
        degrees = (7, 6) if name == "non-polynomial" else (3, 2)
        for step, noise in ((0.01, 0), (0.01, 0.2), (0.5, 0), (0.5, 0.2)):
            dt, results = step * diffusions.relaxation(name), {method: [] for method in methods}
            for seed in seeds:
                x, states = diffusions.series(
                    name, np.full(POINTS, dt), seed, noise, min(0.01, dt / 4)
                )
                at = diffusions.visited(states)
                for method, call in methods.items():
                    if call in (by_pydaddy, by_sfi) and seed - seeds[0] >= PEER_SEEDS:
                        continue
                    start = time.perf_counter()
                    curves = call(x, dt, at, degrees)
                    seconds = time.perf_counter() - start
                    errors = map(diffusions.relative_error, curves, diffusions.truth(name, at))
                    results[method].append([*errors, seconds])
            cells, times = [], {}
            overall = [
                "{:.1f}, {:.1f}%".format(
                    *100 * np.sqrt(np.mean(np.square(results[method]), axis=0))
                )
                for method in ("plexity", "histogram")
                if method in results
            ]
            for method, own in results.items():
                drift, diffusion, _ = 100 * np.sqrt(np.mean(np.square(own[:PEER_SEEDS]), axis=0))
                times[method] = min(seconds for *_, seconds in own)
                cells.append(f"{drift:.1f} / {diffusion:.1f}%, {times[method]:.2g}")
            row(
                name,
                step,
                f"{noise:.0%}",
                *cells,
                f"{times['SFI'] / times['plexity']:.0f}x",
                " / ".join(overall),
            )


def whole_jobs():
    heading("job", "time")
    with tempfile.TemporaryDirectory() as folder:
        for points in (5000, 10**6, 10**7):
            x = diffusions.series("double well", np.full(points, 0.01), 104, 0.1, 0.01)[0]
            for name, call in (("the fit", lambda fit: fit), ("the fit, checks and report", repr)):
                seconds, _ = best_of(lambda x=x, call=call: call(plexity.langevin.fit(x, dt=0.01)))
                row(f"{name}, {points:,} points", f"{seconds:.2g} s")
            if points < 10**7:
                np.savetxt(path := Path(folder, "x.csv"), x, "%.6f", header="x", comments="")
                row(
                    f"`plexity langevin` on {points:,} rows",
                    command("langevin", path, "--dt", 0.01),
                )
    row("`plexity domino --eta 1`", command("domino", "--eta", 1))
    for eta, cells in ((4, 500), (1, 500), (0.25, 500), (0.01, 500), (1, 100_000)):
        seconds, run = best_of(
            lambda e=eta, n=cells: plexity.domino.simulate(
                e, cells=n, avalanches=round(2e6 * min(e, 1))
            )
        )
        row(
            f"domino, eta {eta}, {cells:,} cells",
            f"{run.drops / seconds / 1e6:.0f} million drops a second",
        )


def command(*words):
    line = [sys.executable, "-m", "plexity", *map(str, words)]
    return f"{best_of(lambda: subprocess.run(line, check=True, capture_output=True), 3)[0]:.1f} s"


def main():
    histograms()
    whole_jobs()
    methods = {
        "plexity": by_plexity,
        "histogram": by_histogram,
        "pydaddy": by_pydaddy,
        "SFI": by_sfi,
    }
    fits(diffusions.MODELS, methods, SEEDS)
    fits(["2-D double well"], {"plexity": by_plexity, "SFI": by_sfi}, SEEDS[:1])
