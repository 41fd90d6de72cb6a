"""Complexities, tables of machines and rules, in words."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import listing, option
from plexity.display.text import Grid, Report, counted, measured, percent

if TYPE_CHECKING:
    from plexity.algorithmic.measurement import Complexity
    from plexity.algorithmic.profiles import Profile
    from plexity.algorithmic.scores import Scores
    from plexity.algorithmic.sequences.finding import SequenceRule

_MODELS = {
    "noise": "Nothing codes it in fewer bits than noise takes.",
    "contexts": "It is best predicted from the symbols just before each one.",
    "copies": "It is best predicted by copying from its own past.",
    "machines": "It is best described as the output of a small machine.",
}
_ROWS, _MANY_SYMBOLS = 10, 100


def report_complexity(result: "Complexity", names: list[Any]) -> Report:
    cells, unit = math.prod(result.shape), result.unit
    size = f"{result.shape[1]:,} x {result.shape[0]:,} cells" if result.shape[1:] else ""
    rows = [
        [
            "code length",
            f"{result.code_length:,.1f}",
            f"{unit}; {result.code_length / cells:.4g} a symbol",
        ],
        [
            "Lempel-Ziv",
            f"{result.lempel_ziv:,}",
            f"phrases; {result.lempel_ziv_normalised:.4g} normalised",
        ],
    ]
    if result.bdm is not None:
        rows += [
            ["block decomposition", f"{result.bdm:,.1f}", f"{unit}, in blocks of {result.block}"]
        ]
    if result.ctm is not None:
        rows += [
            [
                "coding theorem",
                measured(result.ctm, result.ctm_error),
                f"{unit}, by machines of {result.states} states",
            ]
        ]
        rows += [["depth", str(result.depth), "steps of the fastest machine"]]
    report: list[str | Grid] = [
        *result.notes,
        f"{size or counted(cells, 'symbol')}, from an alphabet of {result.symbols:,}"
        + (_cut(result.cuts) if result.cuts else f": {listing(names)}."),
        Grid(["measure", "value", ""], rows, left=["measure", ""]),
        f"{_MODELS[result.model]} The probability that it is uniform noise: "
        f"{percent(result.random_probability)}.",
    ]
    if result.witness:
        report += [f"The smallest machine found that prints it: {result.witness}."]
    elif result.block and max(result.shape) <= result.block:
        report += [f"No machine of {result.states} states printed it."]
    elif result.states is None:
        report += ["No table of machines has this alphabet."]
    if result.symbols > _MANY_SYMBOLS:
        report += [f"If the symbols are measurements, cut them into levels: {option('levels', 2)}."]
    return report


def report_profile(result: "Profile") -> Report:
    rows = [
        [
            name,
            f"{size:,}",
            ", ".join(f"{cut:.4g}" for cut in cuts[:3]) + ", ..." * (len(cuts) > 3),
            f"{counts.mean():,.1f}",
            f"{shares.mean():.4f}",
        ]
        for name, size, cuts, counts, shares in zip(
            result.channels,
            result.symbols,
            result.cuts,
            result.lempel_ziv.T,
            result.normalised.T,
            strict=True,
        )
    ]
    report: Report = [
        *result.notes,
        f"Lempel-Ziv complexity: the mean of {counted(len(result.starts), 'window')} of "
        f"{result.window:,} rows.",
        Grid(["channel", "symbols", "cut at", "phrases", "normalised"], rows, left=["channel"]),
    ]
    if max(result.symbols) > _MANY_SYMBOLS:
        return [*report, f"If whole numbers are measurements, cut them: {option('levels', 2)}."]
    return report


def report_scores(result: "Scores") -> Report:
    heads = {
        "code_length": "code",
        "ctm": "ctm",
        "bdm": "bdm",
        "local_complexity": "local",
        "lempel_ziv": "phrases",
        "random_probability": "random",
    }
    texts = result.columns["string"]
    rows = [
        [
            text[:24] + "..." * (len(text) > 24),
            *(
                "-" if math.isnan(value := result.columns[name][at]) else f"{value:.4g}"
                for name in heads
            ),
        ]
        for at, text in enumerate(own or "" for own in texts[:_ROWS])
    ]
    given = ~np.isnan(result.columns["length"])
    report: list[str | Grid] = [
        *result.notes,
        f"{counted(int(given.sum()), 'string')} of {listing(result.alphabet)}, from an alphabet of "
        f"{result.symbols}, in {result.unit}."
        + f" Empty cells: {(~given).sum():,}."
        * (not given.all()),
        Grid(["string", *heads.values()], rows, left=["string"]),
    ]
    if len(texts) > _ROWS:
        report += [f"These are the first {_ROWS}; {option('out', 'scores.csv')} writes them all."]
    if unknown := int(np.isnan(result.columns["ctm"][given]).sum()):
        report += [f"Strings that are in no table of machines, and so have no ctm: {unknown:,}."]
    return report


def report_table(table: dict[str, Any]) -> Report:
    how = f"estimated from {table['samples']:,} thinned trees" if table["samples"] else "all run"
    records = [[name, str(own["value"]), own["machine"]] for name, own in table["records"].items()]
    coverage = [
        [" x ".join(map(str, own["shape"])), f"{own['printed']:,}", f"{own['possible']:,}"]
        for own in table["coverage"]
        if own["possible"] > own["printed"] >= own["possible"] / 20
    ]
    rest: Report = [
        "Smaller outputs than these were all printed:",
        Grid(["cells", "printed", "of"], coverage),
    ]
    return [
        f"{table['machines']:,} machines of {counted(table['states'], 'state')} and "
        f"{table['symbols']} symbols{' in the plane' * (table['dimensions'] == 2)}, {how}: "
        f"{table['halting'] / table['machines']:.2%} halt within {table['most_steps']} steps and "
        f"{table['most_cells']} cells.",
        Grid(["most", "record", "machine"], records, left=["most", "machine"]),
        *(rest if coverage else ()),
    ]


def report_sequence(result: "SequenceRule") -> Report:
    late = ["The time limit ended the search, so a shorter rule may exist."] * result.timed_out
    if result.rule is None:
        return [
            f"No rule found. Listing the {counted(len(result.terms), 'term')} takes "
            f"{result.bits:,.0f} bits, and nothing shorter is borne out; more terms may help.",
            *late,
        ]
    rows = [
        [f"{own.bits:,.1f}", f"{own.steps:,}", own.rule, _terms(own.next[:3])]
        for own in result.rivals
    ]
    return [
        f"Rule, with n from 0: {result.rule}",
        *[f"Next: {_terms(result.next)}"] * bool(result.next),
        f"It takes {result.bits:,.1f} bits and {counted(result.steps, 'step')}; listing "
        f"the terms takes {result.bits_saved:,.1f} bits more, and a step for each.",
        *[
            Grid(
                ["bits", "steps", "longer but faster", "next"],
                rows,
                left=["longer but faster", "next"],
            )
        ]
        * bool(rows),
        *late,
    ]


def _terms(terms: tuple[int, ...]) -> str:
    return ", ".join(str(Decimal(term)) for term in terms)  # `str` refuses very long integers.


def _cut(cuts: tuple[float, ...]) -> str:
    if len(cuts) == 1:
        return f". The signal was cut at its median, {cuts[0]:.6g}."
    return f". The signal was cut into {len(cuts) + 1} equally full levels."
