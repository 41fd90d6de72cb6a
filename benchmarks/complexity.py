"""Complexities beside pybdm, antropy, pydivsufsort and compressors; rules beside sympy."""

import lzma
import math
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

from benchmarks.series import command
from benchmarks.tables import PUBLIC
from benchmarks.timing import best_of, heading, on_all_cores, row
from plexity import algorithmic

RNG = np.random.default_rng(700)


def chain(flip, length=10**6):
    return (np.cumsum(RNG.random(length) < flip) % 2).astype(np.uint8)


def beside(job, ours, theirs, peer):
    (mine, _), (other, _) = best_of(ours), best_of(theirs)
    row(job, f"{mine * 1e3:,.2f} ms", f"{peer}: {other * 1e3:,.1f} ms", f"{other / mine:,.1f}x")


def peers():
    from antropy import lziv_complexity
    from pybdm import BDM, PerturbationExperiment
    from pydivsufsort import lempel_ziv_complexity

    heading("job", "plexity", "peer", "ratio")
    for shape in ((1200,), (10**6,), (64, 64), (1024, 1024)):
        cells, peer, size = (
            RNG.integers(2, size=shape),
            BDM(len(shape)),
            " x ".join(map(str, shape)),
        )
        algorithmic.perturbation(cells)
        beside(
            f"decomposition, {size}",
            lambda c=cells: algorithmic.bdm(c),
            lambda c=cells, p=peer: p.bdm(c),
            "pybdm",
        )
        beside(
            f"perturbation, {size}",
            lambda c=cells: algorithmic.perturbation(c),
            lambda c=cells, p=peer: PerturbationExperiment(p, c).run(),
            "pybdm",
        )
    inputs = {"1,000 fair bits": chain(0.5, 1000), "1e5 fair bits": chain(0.5, 10**5)}
    inputs |= {
        f"1e6 bits that flip {flip:.0%} of the time": chain(flip) for flip in (0.5, 0.1, 0.04, 0.01)
    }
    inputs |= {
        "1e7 fair bits": chain(0.5, 10**7),
        "1e6 of 20 symbols": RNG.integers(20, size=10**6, dtype=np.uint8),
    }
    for name, cells in inputs.items():
        assert algorithmic.lempel_ziv(cells) == lempel_ziv_complexity(cells)
        counters = {"pydivsufsort": lempel_ziv_complexity} | (
            {"antropy": lziv_complexity} if len(cells) <= 10**5 else {}
        )
        for peer, count in counters.items():
            beside(
                f"Lempel-Ziv, {name}",
                lambda c=cells: algorithmic.lempel_ziv(c),
                lambda c=cells, f=count: f(c),
                peer,
            )

    table = BDM(1)
    strings = [
        np.array(own) for length in range(1, 13) for own in np.ndindex((2,) * length) if not own[0]
    ]
    gaps = np.array([algorithmic.ctm(own) - next(iter(table.lookup([own])))[1] for own in strings])
    print(
        f"\n{(~np.isnan(gaps)).sum():,} of {len(gaps):,} values are within "
        f"{np.nanmax(np.abs(gaps)):.0e} bits of pybdm's."
    )


def third_order(length=10**6):
    chances, bits, state, entropy = RNG.random(8), [], 0, 0.0
    for draw in RNG.random(length):
        bits.append(bit := int(draw < chances[state]))
        entropy -= math.log2(chances[state] if bit else 1 - chances[state])
        state = (2 * state + bit) % 8
    return np.array(bits, np.uint8), entropy


def codes():
    heading("1e6 bits", "entropy", "plexity", "xz", "zlib", "plexity's time", "xz's")
    sources = {
        f"flipping {flip:.0%} of the time": (
            chain(flip),
            -1e6 * (flip * math.log2(flip) + (1 - flip) * math.log2(1 - flip)),
        )
        for flip in (0.5, 0.1, 0.02)
    }
    for name, (bits, entropy) in (sources | {"a chain of order 3": third_order()}).items():
        seconds, length = best_of(lambda bits=bits: algorithmic.code_length(bits))
        theirs, packed = best_of(lambda bits=bits: lzma.compress(np.packbits(bits), preset=9))
        sizes = entropy, length, 8 * len(packed), 8 * len(zlib.compress(np.packbits(bits), 9))
        row(
            name,
            *(f"{own:,.0f}" for own in sizes),
            f"{seconds * 1e3:.0f} ms",
            f"{theirs * 1e3:.0f} ms",
        )


def by_plexity(terms, count):
    algorithmic.find_rule(range(5))
    start = time.perf_counter()
    found = algorithmic.find_rule(terms, ahead=0)
    seconds = time.perf_counter() - start
    try:
        return found.predict(count), seconds
    except ValueError:
        return [None], seconds


def by_sympy(terms, count):
    from sympy import sequence

    start, terms = time.perf_counter(), list(terms)
    factors = sequence(tuple(terms), (0, len(terms) - 1)).find_linear_recurrence(len(terms))
    for _ in range(count * bool(factors)):
        terms.append(sum(own * terms[-lag] for lag, own in enumerate(factors, 1)))
    return terms[-count:] * bool(factors), time.perf_counter() - start


def rules():
    heading("sequences", "guesser", "right", "wrong, of the answers", "median", "worst")
    if (path := PUBLIC.parent / "sequences" / "oeis_1500.csv").exists():
        unseen = [
            list(map(int, line.split(",")[1:])) for line in path.read_text().splitlines()[751:]
        ]
        for known, count, guesser in ((15, 5, by_plexity), (25, 10, by_plexity), (15, 5, by_sympy)):
            guesses, seconds = zip(
                *on_all_cores(guesser, [(own[:known], count) for own in unseen]), strict=True
            )
            right = [
                guess == own[known : known + count]
                for guess, own in zip(guesses, unseen, strict=True)
                if guess
            ]
            shares = f"{sum(right) / len(unseen):.1%}", f"{1 - np.mean(right):.1%}"
            row(
                f"{count} from {known}",
                guesser.__name__[3:],
                *shares,
                f"{np.median(seconds):.3f} s",
                f"{max(seconds):.2f} s",
            )
    heading("15 random terms", "given a rule, of 500", "median", "worst")
    for top in (2, 10, 100):
        guesses, seconds = zip(
            *on_all_cores(
                by_plexity, [(own, 1) for own in RNG.integers(top, size=(500, 15)).tolist()]
            ),
            strict=True,
        )
        row(
            f"below {top}",
            sum(map(bool, guesses)),
            f"{np.median(seconds):.3f} s",
            f"{max(seconds):.2f} s",
        )


def whole_jobs():
    heading("job", "time")
    row(
        "all machines of 5 states", f"{best_of(lambda: algorithmic.enumerate_machines(5))[0]:.1f} s"
    )
    row("`plexity complexity`, 12 bits", command("complexity", "010011010110"))
    row("`plexity sequence`, 8 terms", command("sequence", 1, 1, 2, 5, 14, 42, 132, 429))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.txt")
        for length in (10**6, 10**7):
            file.write_bytes(chain(0.3, length) + ord("0"))
            row(f"`plexity complexity`, {length:,} bits", command("complexity", "--file", file))
        np.savetxt(file, RNG.integers(4, size=(5000, 10)), "%d", "", header="answer", comments="")
        row(
            "`plexity complexity`, 5,000 responses",
            command("complexity", "--file", file, "--column", "answer"),
        )


def main():
    peers()
    codes()
    rules()
    whole_jobs()
