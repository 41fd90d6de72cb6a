"""The figures, tables and claims of the paper on Ito equations out of the domino automaton."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from plexity import langevin
from plexity.core.kernels import Floats
from plexity.display.figures import BLUE, GREY, ORANGE
from plexity.domino import Domino, Theory, compare, theory
from plexity.papers.folder import Claim, Folder, verdict

TITLE = "Ito equations out of domino cellular automaton with efficiency parameters"
_ETAS, _CELLS, _AVALANCHES = (4.0, 1.0, 0.25), 2000, 10_000_000
# The paper's table 1: density and mean avalanche, each from its equations and its simulation.
_TABLE_1 = np.array(
    [
        [0.1501, 0.1498, 1.4147, 1.4159],
        [0.3075, 0.3068, 2.2520, 2.2421],
        [0.4815, 0.4801, 4.3074, 4.3382],
    ]
)
# Its table 2: the slopes and intercepts of five ratios of successive cluster numbers.
_SLOPES = np.array(
    [
        [0.9528, 0.6449, 2.4095, 0.5163, 0.5139],
        [0.8365, 0.7032, 1.4316, 0.5651, 0.5569],
        [0.7348, 0.5669, 1.3742, 0.4908, 0.4772],
    ]
)
_INTERCEPTS = np.array(
    [
        [0, 0.0715, -0.1846, 0.0989, 0.0994],
        [0, 0.1223, -0.0484, 0.2273, 0.2328],
        [0, 0.1470, -0.0546, 0.3761, 0.4054],
    ]
)
_SIZES = np.arange(1.0, 401)


def reproduce(folder: Folder, cells: int | None = None) -> Iterator[Claim]:
    size = _CELLS if cells is None else cells
    runs = [compare(eta, cells=size, avalanches=_AVALANCHES, rng=folder.seed) for eta in _ETAS]
    with folder.figure("figure_1", 3, 2, (5, 2.2)) as panels:
        for at, ax in enumerate(panels):
            runs[at // 2].plot(ax, kind=("density", "avalanches")[at % 2])
            ax.set_title(f"eta {_ETAS[at // 2]:g}", loc="left")
    yield from _stationary(folder, runs)
    yield from _ratios(folder, [run.theory for run in runs])
    yield from _ito(folder, runs)


def _stationary(folder: Folder, runs: list[Domino]) -> Iterator[Claim]:
    pairs = [(run.theory, run.simulation) for run in runs]
    ours = np.array([[t.density, s.density, t.mean_avalanche, s.mean_avalanche] for t, s in pairs])
    names = ("density_theory", "density_simulation", "avalanche_theory", "avalanche_simulation")
    printed = {f"{name}_paper": own for name, own in zip(names, _TABLE_1.T, strict=True)}
    folder.table("table_1", {"eta": _ETAS, **dict(zip(names, ours.T, strict=True)), **printed})
    worst = np.abs(ours / _TABLE_1 - 1).max()
    yield Claim("Table 1", "12 values", f"all within {worst:.2%}", verdict(worst < 0.005))

    etas = np.geomspace(0.03, 10, 120)
    solved = [theory(eta) for eta in etas]
    fields = ("density", "clusters", "mean_cluster", "mean_avalanche", "temperature")
    with folder.figure("figure_2", 1, 5, (2.8, 2.8)) as panels:
        for ax, name in zip(panels, fields, strict=True):
            ax.semilogx(etas, [getattr(own, name) for own in solved], color=BLUE, label="theory")
            ax.plot(
                _ETAS, [getattr(s, name) for _, s in pairs], "o", color=GREY, label="simulation"
            )
            ax.set(xlabel="eta", ylabel=name.replace("_", " "))
        panels[0].legend(frameon=False)
    peak = etas[np.argmax([own.clusters for own in solved])]
    yield Claim(
        "The number of clusters peaks",
        "near eta 0.25",
        f"at {peak:.2f}",
        verdict(abs(peak - 0.25) < 0.08),
    )

    solution, run = pairs[0]
    narrow = 2 * solution.clusters / (3 + 2 * solution.eta * solution.density / solution.clusters)
    as_printed = (1 - solution.density) / (solution.eta + 2) + (narrow - 2 * solution.clusters) / 3
    ours_text = f"simulated {run.cluster_sizes[0]:.4f}; corrected {solution.cluster_sizes[0]:.4f}"
    holds = verdict(abs(as_printed / run.cluster_sizes[0] - 1) < 0.01)
    yield Claim("Equation 1, for lone cells at eta 4", f"gives {as_printed:.4f}", ours_text, holds)
    solution, run = pairs[2]
    gap = solution.cluster_sizes[1] / run.cluster_sizes[1] - 1
    yield Claim(
        "Equations 2 and 3",
        "are exact",
        f"pairs are off by {gap:.1%} at eta 1/4",
        verdict(abs(gap) < 0.005),
    )
    gap = max(abs((1 - s.density) / (s.eta * s.density) / s.mean_avalanche - 1) for _, s in pairs)
    yield Claim(
        "Equation 7, for the mean avalanche", "is exact", f"within {gap:.2%}", verdict(gap < 0.005)
    )
    solution = pairs[1][0]
    variance = solution.temperature / solution.clusters
    ours_text = f"at eta 1 it is {solution.temperature:.4f}, and that variance {variance:.4f}"
    yield Claim(
        "The temperature",
        "is the variance of cluster size",
        ours_text,
        verdict(np.isclose(variance, solution.temperature)),
    )


def _ansatz(row: int, density: Floats, *, as_printed: bool = False) -> Floats:
    """The paper's cluster numbers off equilibrium. It misprints n_4 as n_(k-1) in the tail."""
    ratios = (np.outer(density, _SLOPES[row]) + _INTERCEPTS[row])[
        :, np.minimum(_SIZES, 5).astype(int) - 1
    ]
    powers = np.maximum(_SIZES - 4, 1) if as_printed else 1
    return np.asarray((1 - density[:, None]) ** 2 * np.cumprod(ratios**powers, axis=1))


def _ratios(folder: Folder, solved: list[Theory]) -> Iterator[Claim]:
    """Table 2 and figure 3, with our own closure beside the paper's."""
    table: dict[str, Any] = {"eta": np.repeat(_ETAS, 5), "ratio": np.tile(range(1, 6), 3)}
    values, slopes = [], []
    for own in solved:
        near = own.density + np.array([-1e-3, 0, 1e-3])
        counts = np.array([[(1 - x) ** 2, *own.cluster_sizes_at(x)[:5]] for x in near])
        ratios = counts[:, 1:] / counts[:, :-1]
        values += [ratios[1]]
        slopes += [(ratios[2] - ratios[0]) / 2e-3]
    densities = np.array([[own.density] for own in solved])
    printed = _SLOPES * densities + _INTERCEPTS
    table |= {"value": np.ravel(values), "value_paper": printed.ravel()}
    folder.table("table_2", table | {"slope": np.ravel(slopes), "slope_paper": _SLOPES.ravel()})
    gaps = np.abs(printed / values - 1)
    ours = f"{(gaps < 0.01).sum()} within 1%; the worst is off by {gaps.max():.1%}"
    yield Claim(
        "Table 2, at equilibrium",
        "15 ratios",
        ours,
        verdict(gaps.max() < 0.01, (gaps < 0.01).sum() > 12),
    )

    with folder.figure("figure_3", 1, 3, (3.6, 3.4)) as panels:
        for row, (ax, own) in enumerate(zip(panels, solved, strict=True)):
            near = own.density + np.linspace(-0.07, 0.07, 30)
            ax.plot(near, near, ":", color=GREY, label="the density")
            ax.plot(near, _ansatz(row, near) @ _SIZES, color=BLUE, label="equation 12, corrected")
            ax.plot(
                near, _ansatz(row, near, as_printed=True) @ _SIZES, color=ORANGE, label="as printed"
            )
            ax.set(xlabel="density", ylabel="first moment of the clusters")
            ax.set_title(f"eta {own.eta:g}", loc="left")
        panels[0].legend(frameon=False)
    right, wrong = (
        float((_ansatz(2, densities[2], as_printed=p) @ _SIZES)[0]) for p in (False, True)
    )
    ours = f"{wrong:.4f} as printed, {right:.4f} corrected"
    yield Claim(
        "Equation 12 returns the density",
        f"{densities[2, 0]:.4f} at eta 1/4",
        ours,
        verdict(abs(wrong - densities[2, 0]) < 0.005),
    )


def _ito(folder: Folder, runs: list[Domino]) -> Iterator[Claim]:
    misfits = []
    with folder.figure("figure_4", 3, 2, (5, 2.8)) as panels:
        for row, run in enumerate(runs):
            bins, cells = run.histogram, run.simulation.cells
            seen = (bins.counts > 100) & (bins.grid > 0)
            states, counts = bins.grid[seen], _ansatz(row, bins.grid[seen])
            filled = (1 - states) / (run.theory.eta * states)
            lost, squares = (counts @ _SIZES**power / states for power in (2, 3))
            curves = (
                (filled - lost) / cells,
                (filled + 2 * filled * (filled - lost) + squares) / cells**2,
            )
            for ax, kind, curve in zip(
                panels[2 * row :], ("drift", "diffusion"), curves, strict=False
            ):
                run.plot(ax, kind=kind).plot(
                    states, curve, "--", color=ORANGE, label="the paper's closure"
                )
                ax.set(ylabel=f"{kind}, eta {run.theory.eta:g}")
                ax.legend(frameon=False, fontsize=8)
                found, weights = getattr(bins, kind)[seen], bins.counts[seen]
                both = np.array([curve, getattr(run.theory, kind)(states, cells=cells)])
                misfits.append(np.sqrt((both - found) ** 2 @ weights / (found**2 @ weights)))
    (paper_drift, drift), (paper_diffusion, diffusion) = np.reshape(misfits, (3, 2, 2)).max(axis=0)
    ours = (
        f"drift within {paper_drift:.0%} and diffusion {paper_diffusion:.0%}; with plexity's "
        f"closure, {drift:.0%} and {diffusion:.0%}"
    )
    worst = max(paper_drift, paper_diffusion)
    yield Claim(
        "The Ito terms match the histogram", "a good fit", ours, verdict(worst < 0.1, worst < 0.3)
    )
    checks = langevin.fit(runs[2].simulation.densities, dt=1, rng=folder.seed).checks
    failed = [check for check in checks if not check.passed]
    ours = "; ".join(f"{check.name}: {check.finding}" for check in failed) or "no check rejects it"
    yield Claim("The density at eta 1/4 is a Markov diffusion", "it is", ours, verdict(not failed))
