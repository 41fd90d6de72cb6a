"""Patterns in words and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import option
from plexity.display.text import Grid, Report, amount, counted, measured, percent
from plexity.patterns.phases import CRITICAL_INTERACTION, Equilibrium, PhaseMap
from plexity.patterns.variables import Variables

if TYPE_CHECKING:
    from plexity.patterns.generation import Pattern
    from plexity.patterns.local import LocalMap, Trajectory
    from plexity.patterns.measurement import Measurement
    from plexity.patterns.topography import Topography

_FAMILIES = {"x": "cells", "y": "nearest pairs", "w": "next-nearest pairs", "z": "triplets"}
_CLASSES = ("A", "B", *("AA", "AB", "BB") * 2, "AAA", "AAB", "ABA", "BAB", "ABB", "BBB")
_POOR_TRIPLETS, _POOR_CORRELATION = 0.01, 0.05
_PHASES = {
    "uniform": "It is uniform.",
    "two-phase": "Two phases coexist here, one rich in A and one poor. Unless a density is given, "
    "this is the poor one.",
    "checkerboard": "It has checkerboard order; the variables average its two colours.",
}


def report_measurement(result: "Measurement") -> Report:
    (rows, columns), length = result.shape, result.correlation_length
    known = result.counts["x1"] + result.counts["x2"]
    hidden = f", {percent(1 - known / (rows * columns))} without data" * (known < rows * columns)
    scales = [
        [
            f"{s.pixel_size:g}",
            *map(_number, (s.density, s.boundary_share, s.activation, s.interaction)),
            _verdict(s.is_equilibrium),
        ]
        for s in result.scales
    ]
    heads = ["pixel size", "density", "boundary", "activation", "interaction", "equilibrium"]
    edges = "wrapped" if result.wrap else "with open edges"
    reach = (
        f"correlation length {length:.3g}"
        if length
        else "the correlation reaches too far to measure"
    )
    by_scale: Report = ["", "The parameters depend on the magnification:", Grid(heads, scales)]
    return [
        f"{columns:,} x {rows:,} {result.lattice} cells, {edges}{hidden}.",
        f"State A: {result.state_a}.",
        _table(share=result.variables),
        f"Density {result.density:.4g}; boundary share {result.boundary_share:.3g}; {reach}.",
        f"Entropy {result.entropy:.4f} {result.unit} a cell.",
        *_fitted(result),
        *(by_scale if len(scales) > 1 else []),
    ]


def report_equilibrium(result: Equilibrium) -> Report:
    return [
        f"The equilibrium at activation {result.activation:.6g} and interaction "
        f"{result.interaction:g} (h = {result.h:.4g}). {_PHASES[result.phase]}",
        _table(share=result.variables),
        f"Entropy {result.entropy:.4f} {result.unit} a cell; enthalpy {result.enthalpy:.4f} and "
        f"free energy {result.free_energy:.4f} kT.",
    ]


def report_phases(result: PhaseMap) -> Report:
    names, numbers = np.unique(result.phase, return_counts=True)
    ranges = (
        f"from {own.min():g} to {own.max():g}" for own in (result.activation, result.interaction)
    )
    return [
        "Equilibria at activations {} and interactions {}:".format(*ranges),
        Grid(
            ["phase", "points"],
            [[name, f"{n:,}"] for name, n in zip(names, numbers, strict=True)],
            ["phase"],
        ),
        f"Without activation, order sets in at interactions of +-{CRITICAL_INTERACTION:.4f}.",
    ]


def report_pattern(result: "Pattern") -> Report:
    rows, columns = result.image.shape
    aim = "source" if result.method == "look-alike" else "equilibrium"
    misfit = result.correlation_misfit
    poor = misfit is not None and (
        misfit > _POOR_CORRELATION or result.triplet_misfit > _POOR_TRIPLETS
    )
    return [
        f"{columns:,} x {rows:,} {result.lattice} cells, by {result.method}.",
        *([f"State A of the source: {result.state_a}."] if result.state_a else []),
        _table(**{"pattern": result.variables, aim: result.aim}),
        f"Triplets are within {result.triplet_misfit:.2g} of the {aim}'s"
        + ("." if misfit is None else f", and the correlation within {misfit:.2g}."),
        *["That is a poor likeness: the source and the pattern must each hold many patches."]
        * poor,
    ]


def report_map(result: "LocalMap", names: Sequence[str]) -> Report:
    rows = []
    for name in names:
        values = getattr(result, name)
        values = values[np.isfinite(values)]
        parts = np.quantile(values, [0.05, 0.5, 0.95]) if values.size else [None] * 3
        rows.append([name.replace("_", " "), *map(_number, parts), f"{values.size:,}"])
    return [
        f"{result.x.size} x {result.y.size} windows of {result.window} pixels; "
        f"entropy in {result.unit}.",
        f"State A: {result.state_a}.",
        Grid(["", "5%", "median", "95%", "windows"], rows, [""]),
    ]


def report_trajectory(result: "Trajectory") -> Report:
    columns = {"density": "density", "boundary": "boundary_share", "length": "correlation_length"}
    columns |= {"activation": "activation", "interaction": "interaction"}
    if any(row["threshold"] is not None for row in result.rows):
        columns["threshold"] = "threshold"
    rows = [
        [
            str(row["frame"]),
            *(_number(row[name]) for name in columns.values()),
            _verdict(row["is_equilibrium"]),
        ]
        for row in result.rows
    ]
    unsettled = any(row["is_equilibrium"] is False for row in result.rows)
    return [
        Grid(["frame", *columns, "equilibrium"], rows, ["frame"]),
        *["Out of equilibrium the two parameters mislead: compare the first three columns."]
        * unsettled,
        *(f"{row['frame']}: {row['note']}" for row in result.rows if row["note"]),
    ]


def report_topography(result: "Topography") -> Report:
    ways = [
        way
        for way, spans in (("across", result.spans_across), ("down", result.spans_down))
        if spans
    ]
    paths = result.paths
    rows = {
        "mean area": result.mean_area,
        "mean area, weighted by area": result.weighted_area,
        "compactness": result.compactness,
        "correlation length": result.correlation.length,
        "mean geodesic, in the largest": paths.mean_geodesic,
        "clustering coefficient": paths.clustering,
        "small-worldness": paths.small_worldness,
        "small-world propensity": paths.small_world_propensity,
        "ht-index": result.ht_index,
        "cumulative growth rate": result.growth_rate,
        "dimension of the boundary": result.boundary_dimension,
        "dimension by perimeter and area": result.perimeter_dimension,
    }
    return [
        f"{counted(result.clusters, 'cluster')} of state A ({result.state_a}). The largest "
        f"holds {percent(result.largest_share)} of it. "
        + (f"The image is spanned {' and '.join(ways)}." if ways else "None spans the image."),
        Grid(
            ["measure", "value"],
            [[name, "-" if value is None else f"{value:.4g}"] for name, value in rows.items()],
            ["measure"],
        ),
    ]


def _fitted(result: "Measurement") -> Iterator[str]:
    if (fit := result.fit) is None:
        yield "No finite parameters fit: one kind of bond, AA, AB or BB, all but never occurs."
        return
    yield (
        f"Activation {measured(fit.activation, fit.activation_error)}, interaction "
        f"{measured(fit.interaction, fit.interaction_error)} (h = {fit.h:.4g}). The two miss "
        f"{fit.missed:.2g} {result.unit} a cell of the order in the triplets."
    )
    if not fit.is_equilibrium and fit.interaction > 0:
        yield (
            "These parameters lie in the two-phase region: their equilibrium is nearly all one "
            "state and looks nothing like this image, and the activation's sign can mislead. "
            "Quote the density, boundary share and correlation length instead, and generate with "
            f"{option('like', 'IMAGE')}."
        )
    elif not fit.is_equilibrium:
        yield "The equilibrium at these parameters has checkerboard order, which the fit lacks."


def _table(**columns: Variables) -> Grid:
    rows = [
        [
            _FAMILIES[name[0]] * (name[1] == "1"),
            name,
            cells,
            *(amount(own[at]) for own in columns.values()),
        ]
        for at, (name, cells) in enumerate(zip(Variables._fields, _CLASSES, strict=True))
    ]
    return Grid(["", "variable", "cells", *columns], rows, ["", "variable", "cells"])


def _number(value: Any) -> str:
    return amount(value if value is not None and np.isfinite(value) else None)


def _verdict(holds: bool | None) -> str:
    return "-" if holds is None else "yes" if holds else "no"
