"""Every public function and command, on inputs that nothing was tuned for, under a memory cap."""

import math
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage, signal

import plexity
from benchmarks import baselines
from benchmarks import learning as plain
from benchmarks.timing import apart, best_of, heading, row
from plexity import algorithmic, automata, domino, langevin, learning, maxent, patterns

CAP = 4 << 30
RNG = np.random.default_rng(2718)
CIRCUIT = learning.Circuit(5, gates=6)
PERCEPTRON = learning.Perceptron(7, weights="gaussian", coding="binary")


def answers(rows, levels=(3, 2, 5, 2, 2, 4, 2)):
    """A survey with skewed answers and one common factor."""
    factor = RNG.normal(0, 0.6, rows)
    columns = [np.clip(factor + RNG.normal(0.4, 0.8, rows), 0, n - 1) for n in levels]
    return np.column_stack(columns).round().astype(np.int16)


def exact(cells):
    return plexity.Distribution(RNG.dirichlet([2] * cells).reshape(-1, 2, 3, 2, 5, 2))


def events(count):
    return RNG.zipf(1.5, count) % 37, np.sort(RNG.uniform(0, count / 50, count))


def series(length):
    return np.sinh(signal.lfilter([0.3], [1, -0.93], RNG.normal(size=length))).astype(np.float32)


def image(pixels):
    """Three times as wide as high, a sixth white, in 16 bits."""
    noise = RNG.standard_normal((side := math.isqrt(pixels // 3), 3 * side), np.float32)
    blurred = ndimage.uniform_filter(noise, (3, 7))
    return (blurred > blurred.std()) * np.uint16(1000)


def symbols(length, chances=(0.6, 0.25, 0.1, 0.05)):
    return RNG.choice(len(chances), length, p=chances).astype(np.int32)


def grid(cells):
    return (image(cells) > 0).view(np.uint8)


def strings(count):
    return ["".join(map(str, symbols(RNG.integers(6, 30), (0.6, 0.4)))) for _ in range(count)]


def labels(count):
    return np.array(["cat", "dog", "emu", "fox"], dtype=object)[[symbols(count), symbols(count)]]


def ring(configurations):
    return round(math.log2(configurations))


def sampled(count):
    return learning.propensities(CIRCUIT, samples=count)


def bits(length):
    return symbols(length, (0.7, 0.3))


same, side = int, math.isqrt

# The name, the usual size and its unit, the input of a size, the call; the baseline and its call.
FUNCTIONS = [
    ("spectrum, exact", 12_000, "cells", exact, plexity.spectrum),
    ("spectrum, corrected", 10**5, "rows", answers, plexity.spectrum),
    ("maxent.fit", 10**5, "rows", answers, maxent.fit, "numpy", baselines.pairwise),
    ("Model.parameters", 10**5, "rows", answers, lambda x: maxent.fit(x).parameters()),
    ("Model.sample", 10**5, "rows", same, lambda n: maxent.fit(answers(999)).sample(n)),
    ("maxent.fit_means", 10**4, "levels", same,
     lambda n: maxent.fit_means({"x": range(n)}, [lambda rows: rows[:, 0]], [n / 3])),
    ("raster", 10**5, "events", events, lambda x: plexity.raster(*x, bin_width=0.02),
     "pandas", baselines.raster),
    ("automata.stationary", 10**5, "states", ring, lambda n: automata.stationary(54, cells=n)),
    ("automata.evolve", 10**4, "states", ring, lambda n: automata.evolve(22, cells=n, steps=9)),
    ("automata.survey", 500, "states", ring, lambda n: automata.survey(cells=[max(n, 4)])),
    ("automata.history", 10**4, "cells", same, lambda n: automata.history(30, cells=n, steps=500),
     "numpy", baselines.automaton),
    ("langevin.fit", 10**6, "points", series, langevin.fit),
    ("langevin.histogram", 10**6, "points", series, langevin.histogram,
     "kramersmoyal", baselines.binned),
    ("domino.compare", 10**6, "avalanches", same, lambda n: domino.compare(0.7, avalanches=n)),
    ("domino.distribution", 10**4, "states", ring, lambda n: domino.distribution(2, cells=n)),
    ("patterns.measure", 10**6, "pixels", image, patterns.measure, "scikit-image", baselines.pairs),
    ("patterns.trajectory", 10**6, "pixels", image, lambda x: patterns.trajectory([x, x.T])),
    ("patterns.local_map", 10**6, "pixels", image, partial(patterns.local_map, window=48),
     "scikit-image", baselines.windows),
    ("patterns.two_point", 10**6, "pixels", image, patterns.two_point,
     "porespy", baselines.two_point),
    ("patterns.topography_of", 10**6, "pixels", image, patterns.topography_of,
     "scikit-image", baselines.clusters),
    ("patterns.generate", 10**6, "pixels", side, partial(patterns.generate, interaction=0.33)),
    ("patterns.generate, like", 30_000, "pixels", image,
     lambda x: patterns.generate(x.shape, like=x)),
    ("patterns.minimise", 10**5, "pixels", side,
     lambda n: patterns.minimise(RNG.random((n // 2 * 2, n)) < 0.3, 0.2)),
    ("patterns.phase_map", 10**4, "points", side,
     lambda n: patterns.phase_map(*np.linspace([-3, -1], [3, 1], n).T)),
    ("code_length", 10**6, "symbols", symbols, algorithmic.code_length,
     "zlib", baselines.compressed),
    ("lempel_ziv", 10**6, "symbols", symbols, algorithmic.lempel_ziv,
     "pydivsufsort", baselines.phrases),
    ("lempel_ziv_profile", 10**6, "points", lambda n: series(n).reshape(-1, 4),
     partial(algorithmic.lempel_ziv_profile, window=500), "antropy", baselines.profile),
    ("bdm", 10**6, "cells", grid, algorithmic.bdm, "pybdm", baselines.decomposition),
    ("perturbation", 10**5, "symbols", bits, algorithmic.perturbation,
     "pybdm", baselines.perturbation),
    ("local_complexity", 10**5, "symbols", bits, algorithmic.local_complexity),
    ("complexity", 10**6, "symbols", bits, algorithmic.complexity),
    ("score", 3000, "strings", strings, algorithmic.score, "pybdm", baselines.responses),
    ("find_rule", 100, "terms", lambda n: [3**k - k * k for k in range(max(n, 10))],
     algorithmic.find_rule),
    ("learning.propensities", 10**6, "settings", same,
     lambda n: learning.propensities(PERCEPTRON, samples=n),
     "numpy", lambda n: plain.by_numpy(plain.numpy_perceptrons, n, 10**4)),
    ("learning.generalisation", 10**5, "settings", sampled,
     lambda x: learning.generalisation(x, "0001" * 8)),
    ("learning.intelligence", 10**5, "settings", sampled, learning.intelligence),
    ("learning.compare", 10**5, "settings", sampled, lambda x: learning.compare(x, x)),
    ("learning.evidence", 10**6, "trials", same, lambda n: learning.evidence(n * 2 // 3, n)),
    ("learning.evidence_of", 10**5, "rows", labels, lambda x: learning.evidence_of(*x),
     "pandas, scipy", baselines.accuracy),
]  # fmt: skip


def table(columns):
    pd.DataFrame(columns).to_csv("in.csv", index=False)
    return "in.csv"


def picture(pixels):
    Image.fromarray(image(pixels)).save("in.png", compress_level=1)
    return "in.png"


def survey(rows):
    return table(dict(zip("abcdefg", answers(rows).T, strict=True)))


# The words, with {} for what the function makes of a size.
COMMANDS = [
    ("spectrum {}", 10**5, "rows", survey),
    ("model {}", 10**5, "rows", survey),
    ("raster {} --bin-width 0.02 --out out.csv", 10**5, "events",
     lambda n: table(dict(zip(("unit", "time"), events(n), strict=True)))),
    ("automaton stationary 54 --cells {}", 10**5, "states", ring),
    ("automaton evolve 22 --steps 9 --cells {}", 10**4, "states", ring),
    ("automaton draw 30 --steps 500 --plot out.png --cells {}", 1000, "cells", same),
    ("langevin {} --dt 1", 10**5, "points", lambda n: table({"x": series(n)})),
    ("domino --eta 0.7 --avalanches {}", 10**6, "avalanches", same),
    ("pattern measure {}", 10**6, "pixels", picture),
    ("pattern local {}", 10**6, "pixels", picture),
    ("pattern topography {}", 10**6, "pixels", picture),
    ("pattern generate --interaction 0.33 --out out.png --size {0}x{0}", 10**6, "pixels", side),
    ("pattern phases --points {}", 10**4, "points", side),
    ("complexity --column x --out out.csv --file {}", 3000, "strings",
     lambda n: table({"x": strings(n)})),
    ("propensity circuit --inputs 5 --samples {}", 10**6, "settings", same),
    ("evidence {}", 10**5, "rows",
     lambda n: table(dict(zip(("predicted", "truth"), labels(n), strict=True)))),
]  # fmt: skip


def sizes(usual):
    return usual // 100, usual, 10 * usual


def time_function(number):
    _, usual, _, make, call, *baseline = FUNCTIONS[number]
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    inputs = list(map(make, sizes(usual)))
    call(inputs[0])
    ours = [best_of(partial(call, given), 0.3)[0] for given in inputs]
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if not baseline:
        return ours, memory, "", ""
    theirs = [best_of(partial(baseline[1], given), 0.3)[0] for given in inputs[:1] + inputs[:2]]
    return (
        ours,
        memory,
        baseline[0],
        ", ".join(f"{theirs[at + 1] / ours[at]:,.1f}x" for at in (0, 1)),
    )


def time_command(number):
    words, usual, _, make = COMMANDS[number]
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    seconds = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for size in (usual // 100, *sizes(usual)):
            line = [sys.executable, "-m", "plexity", *words.format(make(size)).split()]
            seconds.append(best_of(partial(subprocess.check_output, line), 0)[0])
    return seconds[1:], resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, "", ""


def main():
    heading("job", "usual size", "1/100", "usual", "10x", "peak memory", "baseline", "ratios")
    for jobs, time in ((FUNCTIONS, time_function), (COMMANDS, time_command)):
        for number, (name, usual, unit, *_) in enumerate(jobs):
            if jobs is COMMANDS:
                name = "plexity " + name.split(" {")[0].split(" --")[0].rstrip(" 0123456789")
            seconds, memory, *baseline = apart(time, number)
            shown = (f"{1e3 * own:.2g} ms" if own < 0.1 else f"{own:.2f} s" for own in seconds)
            row(f"`{name}`", f"{usual:,} {unit}", *shown, f"{memory / 1e6:.1f} GB", *baseline)
