"""Propensities, comparisons and evidence, in words."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.core.errors import option
from plexity.display.text import Grid, Report, amount, counted, percent, span

if TYPE_CHECKING:
    from plexity.learning.comparison import Comparison, Intelligence
    from plexity.learning.selection import Generalisation
    from plexity.learning.trials import Evidence


def report_propensities(found: dict[str, Any], *, thinned: bool) -> Report:
    unit, rules = found["unit"], "about " * thinned + counted(found["rules"], "rule")
    entropy, interval = f"{amount(found['entropy'])} {unit}", span(found["entropy_interval"])
    if found["exact"]:
        summary = f"All {found['settings']:,} settings give {rules}, with an entropy of {entropy}."
    else:
        summary = (
            f"{counted(found['settings'], 'setting')} gave {rules}; the propensity of those not "
            f"seen is about {found['unseen']:.2g}. "
        )
        summary += (
            f"The entropy is {entropy} ({interval})."
            if found["converged"]
            else f"The entropy has not converged: the sample's is {entropy}, and the true one lies "
            f"from {interval}. More samples, or fewer inputs, would narrow that."
        )
    likeliest = [[_short(own["rule"]), f"{own['propensity']:.4g}"] for own in found["likeliest"]]
    tilted = [
        [f"{own['beta']:g}", f"{own['partition']:.6g}", amount(own["entropy"])]
        for own in found["tilted"]
    ]
    heads = ["beta", "Z", f"S ({unit})" + ", of the sample" * (not found["exact"])]
    return [
        found["architecture"],
        summary,
        Grid(["likeliest rules", "propensity"], likeliest, left=["likeliest rules"]),
        Grid(heads, tilted),
    ]


def report_comparison(found: "Comparison") -> Report:
    if not found.infinite:
        papers = f"The paper's distance is {amount(found.distance)} {found.unit}."
    else:
        papers = (
            f"The paper's distance is infinite{' between the samples' * (not found.exact)}: the "
            f"rules that both reach have {percent(found.shared[0])} and "
            f"{percent(found.shared[1])} of their propensities."
        )
    return [
        f"{found.first}, against {found.second}",
        f"{papers} The Jensen-Shannon divergence is {amount(found.jensen_shannon)} {found.unit}."
        + " A sample has not converged, so that is probably too high." * (not found.converged),
    ]


def report_intelligence(found: "Intelligence") -> Report:
    entropies = (
        f"{amount(found.reference_entropy)} against {amount(found.entropy)} {found.comparison.unit}"
    )
    papers = "minus infinity" if found.comparison.infinite else amount(found.intelligence)
    return [
        *report_comparison(found.comparison),
        f"Its intelligence is {papers} as the paper defines it. Its finite intelligence is "
        f"{found.finite_intelligence:.4f}, from an excess of {amount(found.excess)}. "
        + ("The entropies match" if found.matched else "No program's length matches its entropy")
        + f": {entropies}.",
    ]


def report_generalisation(found: "Generalisation") -> Report:
    size = len(found.error) - 1
    rows = [
        [
            str(at),
            *(
                "-" if math.isnan(own[at]) else f"{own[at]:.3f}"
                for own in (found.error, found.learned, found.guarantee)
            ),
        ]
        for at in np.unique([0, *np.geomspace(1, size, 8).round().astype(int)])
    ]
    needed = (
        f"It takes {found.examples_needed} of its {size} examples to learn it "
        f"{found.confidence:.0%} of the time."
    )
    if found.examples_needed is None:
        needed = (
            f"To tell how many examples it needs takes more, as with {option('samples', 10**7)}."
            if found.propensity
            else "No setting that was run gives it."
        )
    return [
        f"The rule {_short(found.rule)} has the propensity {found.propensity:.4g}. {needed}",
        Grid(["examples", "error on the rest", "learned whole", "guaranteed error"], rows),
    ]


def report_evidence(found: "Evidence") -> Report:
    unit, beats = found.unit, found.accuracy_at_least > found.baseline

    places = max(4, len(str(found.trials)))

    def limit(value: float | None) -> str:
        if value is None:
            return "not valid"
        return f"{math.floor(value * 10**places) / 10**places:.{places}f}"

    papers = found.holloway_active_information
    rows = [
        ["fixed number of trials", limit(found.accuracy_at_least), f"{found.evidence:,.2f}"],
        [
            "checked after every trial",
            limit(found.anytime_accuracy_at_least),
            f"{found.anytime_evidence:,.2f}",
        ],
        ["the paper's bound", limit(found.holloway_bound), ""],
    ]
    return [
        *found.notes,
        f"{found.correct:,} of {found.trials:,} right ({found.accuracy:.{places}f}), against a "
        f"baseline of {found.baseline:.4g}"
        + f" and less {found.model_bits:g} bits for the model" * bool(found.model_bits)
        + f": with {100 * found.confidence:g}% confidence, the predictor "
        + ("beats the baseline." if beats else "is not shown to beat the baseline."),
        Grid(["", "accuracy at least", f"evidence ({unit})"], rows, left=[""]),
        f"Active information: {amount(found.active_information)} {unit} a trial (the paper's: "
        f"{'not valid' if papers is None else amount(papers)}). "
        + (f"p = {found.p_value:.2g}" if found.p_value else "p < 1e-300")
        + ", before the model's bits" * bool(found.model_bits)
        + ".",
    ]


def _short(rule: str) -> str:
    return rule if len(rule) <= 64 else f"{rule[:48]}... ({rule.count('1'):,} ones)"
