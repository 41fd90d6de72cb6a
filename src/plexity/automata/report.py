"""An automaton's spectra in words."""

from collections.abc import Iterator

from plexity.automata.result import INDEPENDENT, Automaton, Averaged, Evolution, Stationary
from plexity.display.text import Grid, Report, amount, counted, percent
from plexity.spectra.report import plain_table, precision

ROMAN = {1: "I", 2: "II", 3: "III", 4: "IV"}
_STRONGEST = 3


def title(automaton: Automaton) -> str:
    sides = " x ".join(map(str, automaton.shape))
    where = f"a ring of {sides} cells" if len(automaton.shape) == 1 else f"a {sides} torus"
    noise = f", noise {automaton.noise:g}" * bool(automaton.noise)
    kind = "Totalistic rule" if automaton.totalistic else "Rule"
    return f"{kind} {automaton.rule} on {where}{noise}"


def report_stationary(result: Stationary) -> Report:
    automaton, table = result.automaton, plain_table(result)
    if result.multi_information_error is None:
        how = "averaged over the whole period" if automaton.period > 1 else "once stationary"
    else:
        how = f"averaged over {len(result.times)} random times of the period"
        errors = {"total": amount(result.multi_information_error)} | {
            str(order.order): amount(order.standard_error)
            for order in result.orders
            if isinstance(order, Averaged) and order.plug_in
        }
        rows = [[*row[:2], errors.get(row[0], ""), *row[2:]] for row in table.rows]
        table = Grid([*table.heads[:2], "standard error", *table.heads[2:]], rows, table.left)
    return [
        *_about(automaton),
        f"The spectrum over {result.subsets} subsets, {how}:",
        table,
        *_sigmas(result),
        *precision(result),
    ]


def report_evolution(result: Evolution) -> Report:
    rows = []
    for step in result.steps:
        total = step.multi_information_plug_in
        strongest = sorted(step.orders, key=lambda order: -order.plug_in)[:_STRONGEST]
        shares = [f"{o.order}: {percent(o.plug_in / total)}" for o in strongest if o.plug_in]
        sigmas = (str(sigma or "-") for sigma in (step.sigma_50, step.sigma_70, step.sigma_90))
        words = ", ".join(shares) if total else "none: the cells are independent"
        rows.append(
            [str(step.time), amount(total), *sigmas, words if step.converged else "not converged"]
        )
    heads = ["time", result.unit, "Sigma 50%", "70%", "90%", "strongest orders"]
    worst = max(result.steps, key=lambda step: max(order.error_bound for order in step.orders))
    return [
        *_about(result.automaton),
        f"The multi-information, and its spectrum over {result.subsets} subsets:",
        Grid(heads, rows, left=heads[-1:]),
        "Sigma is the least order that explains that share, or 1 where there is no dependence.",
        *precision(worst),
    ]


def _about(automaton: Automaton) -> Iterator[str]:
    facts = [f"Langton's lambda {automaton.langton:.3g}"]
    if automaton.wolfram_class:
        facts.append(f"Wolfram class {ROMAN[automaton.wolfram_class]}")
    if (automaton.states, automaton.radius) != (2, 1):
        facts.insert(0, f"{automaton.states} states, radius {automaton.radius}")
    yield f"{title(automaton)} ({', '.join(facts)}). Start: {automaton.start}."
    if automaton.transient is None:
        yield "With noise the distribution nears one limit, whatever the start."
    else:
        then = f"has period {automaton.period:,}" if automaton.period > 1 else "stays as it is"
        steps = counted(automaton.transient, "step")
        yield f"After a transient of {steps} the distribution {then}."


def _sigmas(result: Stationary) -> Iterator[str]:
    if not result.multi_information_plug_in:
        yield INDEPENDENT
        return
    if not result.converged:
        return
    beyond = f"over {result.orders[-1].order}"
    sigmas = (sigma or beyond for sigma in (result.sigma_50, result.sigma_70, result.sigma_90))
    yield "Sigma, the least order that explains 50%, 70% and 90%, is {}, {} and {}.".format(*sigmas)
