"""The claims of the paper on empirical active information, which has no figures of its own."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import entr
from scipy.stats import binom

from plexity.core.kernels import Floats
from plexity.display.figures import BLUE, GREY, ORANGE, RED
from plexity.learning import evidence
from plexity.papers.folder import Claim, Folder, verdict

TITLE = "Empirical active information"
_MOST_TRIALS, _RISK = 300, 0.05
_CASES = ((20, 0), (20, 2), (100, 1), (100, 10), (100, 30), (100, 50), (10**6, 10**5))
_LIMITS = {
    "accuracy_at_least": ("exact", BLUE),
    "anytime_accuracy_at_least": ("valid at any time", ORANGE),
    "holloway_bound": ("the paper's", RED),
}


def reproduce(folder: Folder, cells: int | None = None) -> Iterator[Claim]:
    found = [evidence(trials - wrong, trials) for trials, wrong in _CASES]
    names = ("trials", "correct", *_LIMITS, "chernoff_bound", "holloway_active_information")
    folder.table("limits", {name: [getattr(own, name) for own in found] for name in names})
    yield from _accuracy(folder)
    yield from _information(folder)


def _entropy(shares: Floats | float) -> Floats:
    return np.asarray((entr(shares) + entr(1 - shares)) / math.log(2))


def _accuracy(folder: Folder) -> Iterator[Claim]:
    excess, misses = -math.inf, {True: 0.0, False: 0.0}
    for trials in range(1, _MOST_TRIALS + 1):
        wrong = np.arange(trials // 2 + 1)
        spread = _entropy(wrong / trials)
        ways = np.log2(binom.cdf(wrong, trials, 0.5)) + trials
        excess = max(excess, (ways - trials * spread).max())
        limits = 2**-spread * _RISK ** (1 / trials)
        risks = binom.cdf(wrong, trials, 1 - limits)
        for above in misses:
            misses[above] = max(misses[above], risks[(limits >= 0.5) == above].max(initial=0))
    yield Claim(
        "Equations 7 to 9",
        "The ways to make at most k errors number at most 2^(n H)",
        f"They are at most {2**excess:.3f} of that, for n up to {_MOST_TRIALS}",
        verdict(excess < 1e-9),
    )
    yield Claim(
        "Equation 15, the bound on accuracy",
        f"It is too high with probability at most {_RISK}",
        f"At most {misses[True]:.3f} where it is above 1/2, but up to {misses[False]:.3f} below",
        verdict(max(misses.values()) <= _RISK + 1e-9, misses[True] <= _RISK + 1e-9),
    )
    flipped = max(_flipping(trials) for trials in range(5, 201))
    yield Claim(
        "Flipping the predictor is free",
        "Equation 4 can always be arranged",
        f"A fair coin is then certified up to {flipped:.1%} of the time; it costs one bit",
        verdict(flipped <= _RISK),
    )
    sizes = np.geomspace(1, 10**5, 40).round().astype(int) * 10
    runs = [evidence(int(size) * 9 // 10, int(size)) for size in sizes]
    with folder.figure("limits") as (ax,):
        for name, (label, colour) in _LIMITS.items():
            ax.semilogx(
                sizes, [getattr(own, name) or np.nan for own in runs], color=colour, label=label
            )
        ax.axhline(0.9, color=GREY, linestyle=":")
        ax.set(xlabel="trials, 90% of them right", ylabel="95% lower limit on the accuracy")
        ax.legend(frameon=False)
    yield Claim(
        "It estimates the accuracy on unseen data",
        "A cautious estimate",
        f"After a million trials at 90%, it is still {runs[-1].holloway_bound:.4f}; the exact "
        f"limit is {runs[-1].accuracy_at_least:.4f}",
        verdict(0.9 - (runs[-1].holloway_bound or 0) < 0.01, True),
    )


def _flipping(trials: int) -> float:
    shares = np.arange(trials + 1) / trials
    certified = 2 ** -_entropy(shares) * _RISK ** (1 / trials) > 0.5
    return float(binom.pmf(np.arange(trials + 1), trials, 0.5) @ certified)


def _information(folder: Folder) -> Iterator[Claim]:
    baselines, hits = np.linspace(0.05, 0.95, 91), np.arange(101)
    with folder.figure("chance") as (ax,):
        papers = -np.log2(baselines) - _entropy(baselines)
        ax.plot(baselines, papers, color=RED, label="equation 18")
        ours = [evidence(round(100 * own), 100, baseline=round(own, 2)) for own in baselines]
        ax.plot(
            baselines, [own.active_information for own in ours], color=BLUE, label="the divergence"
        )
        ax.set(xlabel="baseline", ylabel="active information of a predictor at chance (bits)")
        ax.legend(frameon=False)
    worst = {}
    for baseline in (0.1, 0.25, 0.5):
        bits, chances = -math.log2(baseline) - _entropy(hits / 100), binom.pmf(hits, 100, baseline)
        worst[baseline] = max(chances[bits >= own].sum() * 2**own for own in bits)
    yield Claim(
        "Equation 18 measures information about the target",
        "I(baseline) - H, for any baseline",
        f"A predictor at chance gets {papers[45]:.0f} at a baseline of 1/2, but "
        f"{papers[20]:.3f} bits at 1/4 and {papers[85]:.3f} at 0.9",
        verdict(np.abs(papers).max() < 1e-9, abs(papers[45]) < 1e-9),
    )
    yield Claim(
        "Equation 19, its tail",
        "It exceeds x with probability at most 2^-x",
        f"At 100 trials the probability is up to {worst[0.5]:.2f} of that for a baseline of 1/2, "
        f"{worst[0.25]:.2f} for 1/4 and {worst[0.1]:.2f} for 0.1",
        verdict(max(worst.values()) <= 1 + 1e-9, worst[0.5] <= 1 + 1e-9),
    )
