"""Sampling and counting rules beside batched numpy, and the exact rates of the bounds."""

import resource
import time

import numpy as np
from scipy.stats import binom

from benchmarks.series import command
from benchmarks.timing import apart, best_of, heading, on_all_cores, row
from plexity import learning

INPUTS = learning.all_inputs(7).astype(np.float32)
OPTIONS = {"weights": "gaussian", "coding": "binary"}


def numpy_perceptrons(rng, count):
    return rng.standard_normal((count, 7), np.float32) @ INPUTS.T > 0


def numpy_networks(rng, count):
    """Without biases, the scale of the weights changes no sign."""
    units = INPUTS
    for fan, width in ((7, 40), (40, 40)):
        units = units @ rng.standard_normal((count, fan, width), np.float32)
        np.maximum(units, 0, out=units)
    return (units @ rng.standard_normal((count, 40, 1), np.float32))[..., 0] > 0


def by_numpy(draw, samples, batch):
    rng = np.random.default_rng(0)
    tables = np.concatenate(
        [np.packbits(draw(rng, batch), axis=1) for _ in range(samples // batch)]
    )
    shares = np.unique(tables.view("V16"), return_counts=True)[1] / samples
    return -shares @ np.log2(shares)


def peak(samples):
    start = time.perf_counter()
    found = learning.propensities(learning.Perceptron(7, **OPTIONS), samples=samples)
    entropy, seconds = found.entropy, time.perf_counter() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{seconds:.1f} s, {memory:.2f} GB; {entropy:.2f} bits, {found.unseen:.0%} unseen"


def worst_rates(trials):
    """The greatest chance of a false claim, as a share of the stated one."""
    hits, rates, worst = np.arange(trials + 1), np.linspace(0.1, 0.9, 17), {}
    for rate in rates:
        found = [learning.evidence(own, trials, baseline=rate) for own in hits]
        chances = binom.pmf(hits, trials, rate)
        for name in (
            "accuracy_at_least",
            "chernoff_bound",
            "anytime_accuracy_at_least",
            "holloway_bound",
        ):
            miss = chances @ [(getattr(own, name) or 0) > rate for own in found] / 0.05
            worst[name] = max(worst.get(name, 0), miss)
        for name in (
            "evidence",
            "exact_evidence",
            "anytime_evidence",
            "holloway_active_information",
        ):
            bits = np.array([getattr(own, name) or 0 for own in found])
            ratios = chances[::-1].cumsum()[::-1] * np.exp2(bits.clip(max=900)) * (bits > 0)
            worst[name] = max(worst.get(name, 0), ratios.max())
    return worst


def main():
    heading("job", "plexity", "numpy", "ratio", "entropies")
    jobs = [
        (
            "perceptrons",
            learning.Perceptron(7, **OPTIONS),
            numpy_perceptrons,
            (10**4, 10**6, 10**7),
            (500, 2000, 10_000),
        ),
        (
            "7-40-40-1 networks",
            learning.Network(7, hidden=(40, 40), **OPTIONS),
            numpy_networks,
            (10**3, 10**5),
            (20, 100, 1000),
        ),
    ]
    for name, model, draw, sizes, batches in jobs:
        for size in sizes:
            ours, entropy = best_of(
                lambda m=model, n=size: learning.propensities(m, samples=n).entropy, 3
            )
            theirs, other = min(
                best_of(lambda d=draw, n=size, b=batch: by_numpy(d, n, b)) for batch in batches
            )
            row(
                f"{size:,} {name}",
                f"{ours * 1e3:,.1f} ms",
                f"{theirs * 1e3:,.0f} ms",
                f"{theirs / ours:.1f}x",
                f"{entropy:.2f}, {other:.2f}",
            )
    heading("job", "result")
    for size in (10**8, 10**9):
        row(f"{size:,} perceptrons", apart(peak, size))
    row(
        "`plexity propensity perceptron --inputs 5`",
        command("propensity", "perceptron", "--inputs", 5),
    )
    row("`plexity evidence`", command("evidence", "--correct", 90, "--trials", 100))
    heading("bound", "worst rate of false claims, over the stated rate")
    found = on_all_cores(worst_rates, [(trials,) for trials in range(1, 301)])
    for name in found[0]:
        row(f"`{name}`", f"{max(own[name] for own in found):.4f}")
