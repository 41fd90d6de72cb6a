"""The figures, table and claims of the paper on maximum-entropy models and cellular automata."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from plexity import InputError
from plexity.automata import Ensemble, Rule, equivalence_classes, evolve, stationary, survey
from plexity.core.kernels import Floats
from plexity.display.figures import PALETTE
from plexity.papers.atlas import CLASSES, draw_atlas, growth, plot_sigma
from plexity.papers.folder import Claim, Folder, verdict

TITLE = "Assessing complexity by means of maximum entropy models"
_SAMPLE = (14, 15, 22, 32, 54, 73, 77, 90, 105, 106, 110, 154)
_CELLS, _LARGEST = 10, 16


def reproduce(folder: Folder, cells: int | None = None) -> Iterator[Claim]:
    largest = _LARGEST if cells is None else cells
    if largest < _CELLS:
        raise InputError(
            f"The paper's figures need rings of {_CELLS} cells; ask for at least that."
        )
    run = partial(survey, rng=folder.seed, executor=folder.executor, progress=folder.progress)
    adjacent = run(cells=range(4, largest + 1), out=folder.file("survey.csv")).to_frame()
    every = run(_SAMPLE, cells=range(4, _CELLS + 1), subsets="all").to_frame()
    for name, table in (("figure_6", adjacent), ("figure_7", every)):
        with folder.figure(name, 3, 4, (2.6, 2.0), sharex=True, sharey=True) as panels:
            for ax, rule in zip(panels, _SAMPLE, strict=True):
                plot_sigma(ax, table[table.rule == rule])
            panels[0].figure.supxlabel("cells (hollow: no dependence)")
            panels[0].figure.supylabel("Sigma at 90%")
    draw_atlas(folder, adjacent)
    kinds = growth(adjacent)
    folder.table("growth", dict(kinds.reset_index()))

    yield from _courses(folder)
    yield from _single_rules(adjacent, kinds)
    yield from _classes(folder, kinds)
    yield _langton(folder, adjacent)
    both = every.merge(adjacent, on=["rule", "cells"], suffixes=("_all", ""))
    smaller = int((both.sigma_90_all <= both.sigma_90).sum())
    ours = f"no larger in {smaller} of {len(both)} cases"
    yield Claim(
        "All subsets need a smaller Sigma", "almost always", ours, verdict(smaller == len(both))
    )
    yield _two_sweeps()


def _courses(folder: Folder) -> Iterator[Claim]:
    """Figures 1 to 3. Columns are the orders from 2, in nats."""
    spectra = []
    for number, (rule, all_subsets) in enumerate([(110, False), (110, True), (90, False)], 1):
        result = evolve(
            rule, cells=_CELLS, steps=40, subsets="all" if all_subsets else "adjacent", unit="nats"
        )
        with folder.figure(f"figure_{number}") as (ax,):
            result.plot(ax)
        table = result.to_frame().pivot(index="time", columns="order", values="information")
        spectra.append(table.loc[result.transient :].iloc[: result.period] if number > 1 else table)
    course, every, parity = spectra

    def present(table: pd.DataFrame) -> list[int]:
        return [int(order) for order in table.columns[table.max() > 1e-5]]

    ours = f"orders {present(parity)}; C9 = {parity[9].mean():.4f} nats"
    yield Claim("Rule 90 on 10 cells has one order", "C9", ours, verdict(present(parity) == [9]))
    mean = stationary(110, cells=_CELLS)
    late, ours = course.loc[mean.transient :], f"transient {mean.transient}, period {mean.period}"
    holds = mean.transient in range(8, 13) and mean.period > 1
    yield Claim("Rule 110 on 10 cells turns periodic", "after about 10 steps", ours, verdict(holds))
    holds = present(late) == [*range(2, 9)]
    yield Claim("Rule 110 uses most orders", "all but 9 and 10", f"{present(late)}", verdict(holds))
    ours = (
        f"C4 {late[4].min():.3f} to {late[4].max():.3f}; C8 {course[8].max():.3f} at time "
        f"{course[8].idxmax()}, then {late[8].min():.3f} to {late[8].max():.3f}"
    )
    holds = late[4].min() < late[4].max() / 5 and late[8].max() < min(
        2 * late[8].min(), course[8].max() / 2
    )
    yield Claim("Its C4 swings, and its C8 peaks and flattens", "in figure 1", ours, verdict(holds))
    rest = verdict(present(every) == [*range(2, 7)], max(present(every)) < 7)
    yield Claim(
        "With all subsets it loses only C7 and C8", "[2, 3, 4, 5, 6]", f"{present(every)}", rest
    )


def _single_rules(table: pd.DataFrame, kinds: pd.DataFrame) -> Iterator[Claim]:
    """The paper writes 2 where there is no dependence, shown here as a dash."""
    found = table.assign(sigma=table.sigma_90.where(table.multi_information > 0))
    sigmas = found.pivot(index="cells", columns="rule", values="sigma").astype(float)
    sizes = sigmas.index.to_series()

    def claim(rule: int, text: str, paper: str, holds: object, partly: object = False) -> Claim:
        ours = " ".join("-" if np.isnan(sigma) else f"{sigma:.0f}" for sigma in sigmas[rule])
        return Claim(
            f"Sigma of rule {rule} {text}", paper, f"from 4 cells: {ours}", verdict(holds, partly)
        )

    yield claim(
        14, "is constant", "5", (sigmas[14].loc[8:] == 5).all(), sigmas[14].loc[8:].std() < 1
    )
    yield claim(77, "drops at 9 cells", "from 4 to 3", sigmas[77].loc[8:10].tolist() == [4, 3, 3])
    parity = 3 - sizes % 2
    yield claim(
        32,
        "follows parity",
        "2 and 3",
        (sigmas[32] == parity).all(),
        (sigmas[32].fillna(2) == parity).all(),
    )
    near = (sigmas[90] >= sizes - 3) | (sizes == 8)
    yield claim(90, "is near the size", "but 2 at 8 cells", near.all(), near.mean() > 0.7)
    yield claim(
        106,
        "grows linearly",
        "with no drop",
        sigmas[106].is_monotonic_increasing,
        kinds.growth[106] == "linear",
    )
    for rule in (105, 15):
        yield claim(rule, "swings", "between 2 and the size", (sigmas[rule] == sizes).any())
    yield claim(54, "settles", "at 8", (sigmas[54].iloc[-4:] == 8).all())
    for rule in (22, 73, 110):
        kind = kinds.growth[rule]
        text = f"grows sub-linearly (fitted: {kind})"
        yield claim(rule, text, "so it seems", kind == "sub-linear", kind != "constant")


def _classes(folder: Folder, kinds: pd.DataFrame) -> Iterator[Claim]:
    classes = equivalence_classes()
    names = [CLASSES[Rule(same[0]).wolfram_class or 0] for same in classes]
    others = [" ".join(map(str, same[1:])) for same in classes]
    folder.table(
        "table_1", {"rule": [same[0] for same in classes], "class": names, "equivalents": others}
    )
    counts = [names.count(name) for name in CLASSES.values()]
    yield Claim(
        "The distinct rules, by class",
        "[8, 65, 11, 4]",
        f"{counts}",
        verdict(counts == [8, 65, 11, 4]),
    )
    growing = (kinds.growth != "constant").groupby(kinds.wolfram_class).sum()
    for number, stated in ((1, 0), (2, 24), (3, 11), (4, 3)):
        holds = verdict(growing[number] == stated, abs(growing[number] - stated) <= 2)
        yield Claim(
            f"Rules of class {CLASSES[number]} whose Sigma grows",
            f"{stated}",
            f"{growing[number]}",
            holds,
        )


def _langton(folder: Folder, table: pd.DataFrame) -> Claim:
    """Figures 4 and 5: means over all 256 rules, in the paper's convention for no dependence."""
    members = pd.DataFrame(
        [(same[0], Rule(rule).langton) for same in equivalence_classes() for rule in same],
        columns=["rule", "share"],
    )
    every = members[members.share <= 0.5].merge(table, on="rule")
    names = ["sigma_50", "sigma_70", "sigma_90"]
    every.loc[(every.multi_information == 0) & (every.rule > 0), names] = 2
    means = every.groupby(["cells", "share"])[names].mean()
    with folder.figure("figure_4") as (ax,):
        for name, colour in zip(names, PALETTE, strict=False):
            ax.plot(means[name].xs(_CELLS), "o-", color=colour, label=f"{name[-2:]}%")
        ax.set(xlabel="Langton's lambda", ylabel=f"mean Sigma on {_CELLS} cells")
        ax.legend(frameon=False)
    by_share = means.sigma_90.unstack()
    with folder.figure("figure_5") as (ax,):
        for share, colour in zip(by_share, PALETTE, strict=False):
            ax.plot(by_share[share], "o-", color=colour, label=f"lambda {share:g}")
        ax.set(xlabel="cells", ylabel="mean Sigma at 90%")
        ax.locator_params("x", integer=True)
        ax.legend(frameon=False)
    falls = [int(size) for size in by_share.index[(by_share.diff(axis=1) < 0).any(axis=1)]]
    holds = verdict(falls == [4, 8], set(falls) <= {4, 8})
    return Claim(
        "Mean Sigma rises with lambda", "but at [4, 8] cells", f"but at {falls} cells", holds
    )


def _two_sweeps(rule: int = 30, cells: int = 8) -> Claim:
    ensemble, exact = Ensemble(rule, cells=cells), stationary(rule, cells=cells, unit="nats")
    tables = (ensemble.distribution(time).probabilities for time in exact.times)
    rough = np.mean(
        [-np.diff([_swept(table, k) for k in range(1, cells + 1)]) for table in tables], axis=0
    )
    share = (
        np.abs(rough - [o.plug_in for o in exact.orders]).max() / exact.multi_information_plug_in
    )
    ours = f"rule {rule} on {cells} cells: a C_k is off by {share:.0%} of the multi-information"
    return Claim("Two sweeps of proportional fitting", "are enough", ours, verdict(share < 0.01))


def _swept(table: Floats, order: int) -> float:
    """The divergence from the paper's own fit: two sweeps over the windows."""
    fit, seen = np.full(table.shape, 1 / table.size), table > 0
    for start in range(2 * table.ndim):
        outside = tuple((start + at) % table.ndim for at in range(order, table.ndim))
        fit *= table.sum(outside, keepdims=True) / fit.sum(outside, keepdims=True).clip(1e-300)
    return float(table[seen] @ np.log(table[seen] / fit[seen]))
