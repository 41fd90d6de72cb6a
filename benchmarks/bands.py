"""How often the bands of a Langevin fit cover the truth, and how often its checks reject."""

from collections import Counter

import numpy as np

import plexity
from benchmarks import diffusions
from benchmarks.timing import heading, on_all_cores, row

SEEDS = 1000


def sample(name, points, step, noise, design, seed):
    """The series with its times, and its true states. The step is in relaxation times."""
    dt = step * diffusions.relaxation(name)
    steps = np.full(points, dt)
    if design == "uneven":
        steps = np.random.default_rng([seed, 1]).gamma(3, dt / 3, points)
    if design == "averaged":
        path = diffusions.series(name, np.full(20 * points, dt / 20), seed)[1]
        states = path.reshape(points, 20, *path.shape[1:]).mean(axis=1)
        errors = np.random.default_rng([seed, 1]).standard_normal(states.shape)
        return states + noise * states.std(axis=0) * errors, {"dt": dt}, states
    values, states = diffusions.series(name, steps, seed, noise, longest=min(0.01, dt / 4))
    return values, {"times": steps.cumsum()} if design == "uneven" else {"dt": dt}, states


def trial(name, points, step, noise, design, seed):
    values, clock, states = sample(name, points, step, noise, design, seed)
    fit, at = plexity.langevin.fit(values, **clock), diffusions.visited(states, 500)
    drift, diffusion = diffusions.truth(name, at)
    covered = [
        np.mean(np.abs(fit.drift(at) - drift) < 1.96 * fit.drift_error(at)),
        np.mean(np.abs(fit.diffusion(at) - diffusion) < 1.96 * fit.diffusion_error(at)),
    ]
    return covered, [check.name for check in fit.checks if not check.passed]


def study(names, points, step, noise, design, repeats):
    jobs = [
        (name, points, step, noise, design, SEEDS + at) for name in names for at in range(repeats)
    ]
    covered, failed = zip(*on_all_cores(trial, jobs), strict=True)
    covered, rejected = np.array(covered), np.array([bool(names) for names in failed])
    by_model = covered.reshape(len(names), repeats, 2).mean(axis=1)
    passing = covered[~rejected].mean(axis=0) if not rejected.all() else ()
    commonest = Counter(name for names in failed for name in names).most_common(1)
    row(
        f"{1 + (names[0] in diffusions.PLANAR)}-D, {points:,}, {design}",
        step,
        f"{noise:.0%}",
        len(jobs),
        " / ".join(f"{share:.0%}" for share in passing) or "-",
        f"{by_model.min():.0%}",
        f"{rejected.mean():.0%}" + "".join(f" ({name})" for name, _ in commonest),
    )


def main():
    heading("points", "step", "noise", "fits", "covered, if passed", "worst model", "rejected")
    line, plane = list(diffusions.MODELS), list(diffusions.PLANAR)
    for step, noise in ((0.01, 0), (0.01, 0.2), (0.5, 0), (0.5, 0.2)):
        study(line, 10**6, step, noise, "even", 6)
    for design in ("even", "uneven", "averaged"):
        for step, noise in ((0.05, 0), (0.1, 0.2), (0.5, 0)):
            study(line, 5000, step, noise, design, 25)
    study(line, 500, 0.2, 0, "even", 25)
    study(plane, 20_000, 0.2, 0, "even", 4)
    study(plane, 20_000, 0.1, 0.2, "even", 4)
