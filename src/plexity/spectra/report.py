"""A spectrum in words, for a newcomer: what was read, the table, and what it means."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

from plexity.core.errors import option
from plexity.display.text import Grid, Report, amount, bound, chance, counted, percent, span
from plexity.maxent.account import how_sampled, what_was_read
from plexity.spectra.correction import LEVEL
from plexity.spectra.result import Order, Spectrum

_GROUPS = {2: "pairs", 3: "triplets"}
_BAR = 20
_CONTROLS = {
    "trials shuffled": "With trials shuffled, which leaves only shared drive:",
    "pairwise model": "In the pairwise model of the whole table:",
}


def report(spectrum: Spectrum) -> Report:
    read = what_was_read(spectrum.variables, spectrum.levels, spectrum.samples, spectrum.reading)
    return [*read, *with_comparisons(spectrum, _body)]


def with_comparisons(spectrum: Spectrum, body: Callable[[Any], Report]) -> Report:
    """The `body` of a spectrum, then those of its conditions and its control."""
    parts = list(body(spectrum))
    for name, condition in spectrum.conditions.items():
        size = "" if condition.samples is None else f", {counted(condition.samples, 'observation')}"
        parts += ["", f"Condition {name}{size}:", *body(condition)]
    if spectrum.control:
        parts += ["", _CONTROLS[spectrum.control_is], *body(spectrum.control)]
    return [*parts, *_differences(spectrum)]


def _groups_of(order: int) -> str:
    return _GROUPS.get(order, f"groups of {order}")


def _body(spectrum: Spectrum) -> Report:
    if spectrum.sampling:
        table, meaning = _corrected_table(spectrum), _corrected_meaning(spectrum)
    else:
        table, meaning = plain_table(spectrum), _plain_meaning(spectrum)
    return [
        *how_sampled(spectrum.sampling),
        table,
        *meaning,
        *precision(spectrum),
        *_groups(spectrum),
        *_held_out(spectrum),
    ]


def plain_table(spectrum: Spectrum) -> Grid:
    total, orders = spectrum.multi_information_plug_in, list(spectrum.orders)
    zeros: list[Order] = []
    while len(orders) > 1 and orders[-1].converged and not orders[-1].plug_in:
        zeros.insert(0, orders.pop())
    rows = []
    for order, explained in zip(orders, accumulate(o.plug_in for o in orders), strict=True):
        row = [str(order.order), amount(order.plug_in)]
        if not order.converged:
            row += ["", "", f"not converged: +-{amount(order.error_bound)}"]
        elif total:
            share = order.plug_in / total
            row += [percent(share), percent(explained / total), "#" * round(_BAR * share)]
        rows.append(row)
    if zeros:
        rows.append([f"{zeros[0].order}" + f"-{zeros[-1].order}" * (len(zeros) > 1), "0"])
    if spectrum.remainder:
        rows.append(["rest", amount(spectrum.remainder), percent(spectrum.remainder / total)])
    rows.append(["total", amount(total)])
    return Grid(["order", spectrum.unit, "share", "so far", ""], rows, left=[""])


def _plain_meaning(spectrum: Spectrum) -> Iterator[str]:
    total, pairs = spectrum.multi_information_plug_in, spectrum.orders[0]
    if not total:
        yield "The variables are independent: there is no dependence to divide."
    elif pairs.converged:
        yield _headline(spectrum, percent(pairs.plug_in / total))
    if spectrum.samples is not None:
        yield "These are plug-in values: sampling noise inflates them, most of all at high orders."


def _headline(spectrum: Spectrum, share: str) -> str:
    which = "Pairs" if spectrum.subsets == "all" else "Neighbouring pairs"
    reading, wanted = f"{which} explain {share} of the dependence", percent(spectrum.share)
    if (needed := spectrum.order_needed()) and needed > 2:
        return f"{reading}; it takes {_groups_of(needed)} to reach {wanted}."
    if needed is None and spectrum.converged:
        return f"{reading}; the orders listed do not reach {wanted}."
    return f"{reading}."


def _corrected_table(spectrum: Spectrum) -> Grid:
    rows = [
        [
            str(order.order),
            amount(order.information),
            span(order.interval),
            chance(order.p_value),
            amount(order.plug_in),
            _verdict(order, spectrum),
        ]
        for order in spectrum.orders
    ]
    if spectrum.remainder:
        rows.append(["rest", "", "", "", amount(spectrum.remainder)])
    total = amount(spectrum.multi_information), span(spectrum.multi_information_interval)
    rows.append(["total", *total, "", amount(spectrum.multi_information_plug_in)])
    return Grid(["order", spectrum.unit, "95% interval", "p", "plug-in", ""], rows, left=[""])


def _verdict(order: Order, spectrum: Spectrum) -> str:
    if not order.converged:
        return f"not converged: +-{amount(order.error_bound)}"
    if order.p_value is None:
        return {"end": "nothing to add", "data": "not estimable"}.get(spectrum.limit, "untested")
    return "structure" if order.p_value < LEVEL else "within noise"


def _corrected_meaning(spectrum: Spectrum) -> Iterator[str]:
    tested = [order for order in spectrum.orders if order.p_value is not None]
    found = [str(order.order) for order in tested if (order.p_value or 0) < LEVEL]
    if len(spectrum.variables) == 2 and found:
        yield "The two variables depend on each other by more than sampling noise gives."
    elif spectrum.pair_share is not None and spectrum.pair_share_interval:
        low, high = map(percent, spectrum.pair_share_interval)
        yield _headline(spectrum, f"{percent(spectrum.pair_share)} ({low} to {high})")
    elif tested and not found:
        yield "No order shows more dependence than sampling noise gives."
    elif tested:
        which = f"Order {found[0]} shows" if len(found) == 1 else f"Orders {', '.join(found)} show"
        yield f"{which} structure, but the data is too sparse to tell its share of the total."
    beyond = len(tested) + 2
    if spectrum.limit == "data":
        yield f"Order {beyond} and above cannot be estimated from this much data."
        if not tested:
            yield f"If the table is exact and no sample, use {option('resamples', 0)}."
    elif spectrum.limit == "size":
        yield f"Order {beyond} is slow to resample; ask for it with {option('max_order', beyond)}."
    sizes = [order.effective_samples or 0 for order in tested]
    if any(size != spectrum.samples for size in sizes):
        worth = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        yield f"The rows are worth {worth} independent ones."


def precision(spectrum: Spectrum) -> Iterator[str]:
    if spectrum.limit != "time" and all(order.converged for order in spectrum.orders):
        worst = bound(max(order.error_bound for order in spectrum.orders))
        yield f"The solver's own error is below {worst} {spectrum.unit} at each order."
    else:
        yield f"The work stopped unfinished; allow more time, as in {option('time_limit', 3600)}."


def _groups(spectrum: Spectrum) -> Report:
    rows = [
        [
            str(order.order),
            ", ".join(group.variables),
            amount(group.information),
            chance(group.p_value),
        ]
        for order in spectrum.orders
        for group in order.groups
        if (group.p_value or 0) < LEVEL
    ]
    heads = ["order", "strongest groups", spectrum.unit, "adjusted p" * bool(spectrum.samples)]
    unnamed = [
        f"No single group stands out at order {order.order}."
        for order in spectrum.orders
        if order.groups and (order.groups[0].p_value or 0) >= LEVEL
    ]
    return [*([Grid(heads, rows, left=["strongest groups"])] if rows else []), *unnamed]


def _held_out(spectrum: Spectrum) -> Report:
    if not (scores := spectrum.held_out):
        return []
    rows = [["1", amount(scores[0].log_likelihood)]] + [
        [
            str(score.order),
            amount(score.log_likelihood),
            f"{score.log_likelihood - before.log_likelihood:+.4f}",
            amount(score.change_error),
        ]
        for before, score in pairwise(scores)
    ]
    top = max(scores, key=lambda score: score.log_likelihood)
    best = next(s for s in scores if s.log_likelihood >= top.log_likelihood - top.change_error)
    heads = ["order", f"held-out log-likelihood, {spectrum.unit}", "change", "its error"]
    return [
        Grid(heads, rows),
        f"Order {best.order} is the lowest that predicts new rows as well as any.",
    ]


def _differences(spectrum: Spectrum) -> Report:
    rows = [
        [
            f"{gap.first} less {gap.second}",
            str(gap.order or "total"),
            amount(gap.information),
            span(gap.interval),
        ]
        for gap in spectrum.differences
    ]
    heads = ["difference", "order", spectrum.unit, "95% interval"]
    return [Grid(heads, rows, left=["difference"])] if rows else []
