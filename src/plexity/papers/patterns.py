"""The curves, trials, tables and claims of Maren's paper on the 2-D cluster variation method."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from plexity import InputError
from plexity.core.kernels import Flags
from plexity.display.figures import PALETTE, RED
from plexity.files.images import frames
from plexity.papers.folder import Claim, Folder, verdict
from plexity.patterns import (
    Variables,
    analytic,
    equilibrium,
    measure,
    minimise,
    perturbation,
    phase_map,
    topography_of,
)

TITLE = (
    "The 2-D cluster variation method: topography illustrations and their enthalpy parameter "
    "correlations"
)
_GRID: dict[str, Any] = {"lattice": "staggered", "wrap": True}
_NAMES = ("z1", "z3", "y2")
# The paper's (z1, z3, y2) of its two patterns, and the h that it reads for each.
_STARTS = {
    "rich club": ((0.4180, 0.0195, 0.0508), 1.65),
    "scale free": ((0.1719, 0.0469, 0.2246), 1.16),
}
# Its trials: the start, h, and (z1, z3, y2) after 100 swaps.
_TRIALS = (
    ("rich club", 2.0, (math.nan,) * 3),
    ("rich club", 1.65, (0.2480, 0.0566, 0.1543)),
    ("scale free", 1.65, (0.1641, 0.0859, 0.2148)),
    ("scale free", 1.16, (0.1367, 0.1016, 0.2304)),
)
_ANALYTIC = {1.65: (0.4209, 0.0664, 0.0477), 1.16: (0.1830, 0.0750, 0.1866)}


def reproduce(folder: Folder, cells: int | None = None) -> Iterator[Claim]:
    starts = _starts(folder)
    source = (
        "the paper's own, read from files" if folder.data else "generated here, of the same kinds"
    )
    yield Claim("The two designed patterns", "figure 5", source, verdict(folder.data, partly=True))
    with folder.figure("figure_5", 1, 2, (3.4, 3.4)) as panels:
        for ax, (name, image) in zip(panels, starts.items(), strict=True):
            _show(ax, image, name)
    with folder.figure("figure_6") as (ax,):
        _curves(ax)
        for name, mark in zip(starts, "os", strict=True):
            found = measure(starts[name], **_GRID)
            hs = [found.h_readings[key] or math.nan for key in _NAMES]
            ax.plot(hs, _three(found.variables), mark, color="black", label=name)
            if folder.data:
                yield from _readings(name, starts[name], hs)
        ax.legend(frameon=False)
    for h, printed in _ANALYTIC.items():
        ours = _three(analytic(h))
        text = f"{_text(ours)}; at h squared, {_text(_three(analytic(h * h)))}"
        yield Claim(
            f"The analytic values at h = {h}",
            _text(printed),
            text,
            verdict(np.allclose(ours, printed, atol=1e-3)),
        )
    yield from _trials(folder, starts)
    yield from _energies(folder, cells or 16)


def _starts(folder: Folder) -> dict[str, Flags]:
    if folder.data:
        paths = {name: folder.data / f"{name.replace(' ', '_')}_16x16.txt" for name in _STARTS}
        if missing := [path.name for path in paths.values() if not path.is_file()]:
            raise InputError(f"There is no {missing[0]} in {str(folder.data)!r}; name its folder.")
        return {name: frames(path)[path.name]() > 0 for name, path in paths.items()}
    rows, columns = np.indices((16, 16))
    # One winding mass; and islands, of which there are ever more the smaller they are.
    club, rng = (
        (columns + np.rint(2 * np.sin(rows * np.pi / 8)) + 4) % 16 < 8,
        np.random.default_rng(folder.seed),
    )
    heights = np.zeros((16, 16))
    for radius, count in ((2.6, 2), (1.7, 4), (1.1, 10), (0.5, 40)):
        for row, column in rng.integers(16, size=(count, 2)):
            away = np.hypot((rows - row + 8) % 16 - 8, (columns - column + 8) % 16 - 8)
            heights = np.maximum(heights, radius - away + 0.5)
    heights += 0.01 * rng.random(heights.shape)
    return {"rich club": club, "scale free": heights > np.median(heights)}


def _readings(name: str, image: Flags, hs: list[float]) -> Iterator[Claim]:
    printed, h = _STARTS[name]
    half, whole = (
        _three(measure(image, **_GRID, triplets=kind).variables) for kind in ("horizontal", "all")
    )
    ours = f"{_text(half)} from horizontal triplets, {_text(whole)} from all"
    same = (np.allclose(own, printed, atol=1e-4) for own in (whole, half))
    yield Claim(f"The {name} pattern's variables", _text(printed), ours, verdict(*same))
    gap, ours = min(abs(own - h) for own in hs), ", ".join(f"{own:.2f}" for own in hs)
    yield Claim(f"The {name} pattern's h", f"{h}", ours, verdict(gap < 0.03, gap < 0.1))


def _trials(folder: Folder, starts: dict[str, Flags]) -> Iterator[Claim]:
    rows, gaps, compactness = [], [], []
    with folder.figure("figure_10", 2, 4, (2.8, 2.8)) as panels, folder.figure("figure_9") as (ax,):
        _curves(ax)
        for at, (name, h, printed) in enumerate(_TRIALS):
            short, long = (
                minimise(
                    starts[name],
                    math.log(h) / 2,
                    lattice="staggered",
                    trials=count,
                    rng=folder.seed,
                )
                for count in (100, 20_000)
            )
            _show(panels[at], short.image, f"{name}, h {h}: 100 trials")
            _show(panels[4 + at], long.image, "20,000 trials")
            exact, ends = _three(analytic(h)), [_three(own.variables) for own in (short, long)]
            ax.plot([h] * 3, ends[0], "x", color=RED, label="100 trials" * (not at))
            ax.plot(
                [h] * 3,
                ends[1],
                "o",
                color="black",
                fillstyle="none",
                label="20,000 trials" * (not at),
            )
            rows += [(name, h, *own) for own in zip(_NAMES, printed, *ends, exact, strict=True)]
            gaps.append(np.abs(np.subtract(ends[1], exact)).max())
            compactness.append(
                [topography_of(own, **_GRID).compactness for own in (starts[name], long)]
            )
        ax.legend(frameon=False)
    heads = (
        "start",
        "h",
        "variable",
        "paper",
        "after_100_trials",
        "after_20000_trials",
        "analytic",
    )
    folder.table("table_2", dict(zip(heads, map(list, zip(*rows, strict=True)), strict=True)))
    yield Claim(
        "Swaps end away from the analytic values",
        "result 1",
        f"they end within {max(gaps):.4f}",
        verdict(max(gaps) > 0.01),
    )
    before, after = compactness[1]
    ours = f"the rich club's compactness goes from {before:.2f} to {after:.2f}"
    yield Claim(
        "Minimising grows thin legs and peninsulas", "result 3", ours, verdict(after < before)
    )


def _energies(folder: Folder, side: int) -> Iterator[Claim]:
    hs, fine = np.arange(1, 2, 0.1), np.linspace(1, 2.28, 257)
    runs = [perturbation(math.log(h) / 2, size=side, rng=folder.seed) for h in hs]
    states = [equilibrium(0, math.log(h) / 2, unit="nats") for h in fine]
    with folder.figure("figure_7") as (ax,):
        for name, colour in zip(("entropy", "enthalpy", "free_energy"), PALETTE, strict=False):
            ax.plot(
                fine,
                [getattr(own, name) for own in states],
                color=colour,
                label=name.replace("_", " "),
            )
            ax.plot(hs, [run[name] for run in runs], "o", color=colour)
        ax.set(xlabel="h (points: the perturbation protocol)", ylabel="per cell (nats, or kT)")
        ax.legend(frameon=False)
    folder.table(
        "perturbation",
        {"h": hs.round(1), **{name: [run[name] for run in runs] for name in runs[0]}},
    )
    crossing = fine[np.argmax([-own.enthalpy > own.entropy for own in states])]
    yield Claim(
        "Enthalpy outweighs entropy",
        "beyond h = 1.2",
        f"beyond {crossing:.2f}",
        verdict(abs(crossing - 1.2) < 0.1),
    )
    plane = phase_map(np.linspace(0, 4, 81), np.linspace(0, 0.6, 61))
    with folder.figure("figure_8", 2, 2, (4.6, 3.2)) as panels:
        for ax, kind in zip(panels, ("x1", *_NAMES), strict=True):
            plane.plot(ax, kind=kind).add_patch(
                Rectangle((0, 0), 3, 0.25, fill=False, color="white")
            )
    split = math.exp(2 * plane.interaction[(plane.phase[:, 0] == "two-phase").argmax()])
    yield Claim(
        "The solution breaks down",
        "at h = 5.83",
        f"two phases appear near h = {split:.1f}",
        verdict(split > 5),
    )
    corner = equilibrium(3, 0.25).variables.x1
    ours = f"one phase throughout, but at its far corner only {corner:.1%} of cells are A"
    uniform = (plane.phase[plane.interaction < 0.25] == "uniform").all()
    yield Claim(
        "The useful region",
        "activation below 3, interaction below 0.25",
        ours,
        verdict(uniform and corner > 0.02, uniform),
    )


def _three(variables: Variables) -> list[float]:
    return [getattr(variables, name) for name in _NAMES]


def _text(values: Any) -> str:
    return "(" + ", ".join(f"{value:.4f}" for value in values) + ")"


def _show(ax: Axes, image: Flags, title: str) -> None:
    measure(image, **_GRID).plot(ax).set(xticks=[], yticks=[], xlabel="", ylabel="")
    ax.set_title(title, size=9)


def _curves(ax: Axes) -> None:
    hs = np.linspace(0.8, 3, 200)
    for name, colour in zip(_NAMES, PALETTE, strict=False):
        ax.plot(hs, [getattr(analytic(h), name) for h in hs], color=colour, label=name)
    ax.set(xlabel="h", ylabel="variable")
