"""A wide table's spectrum in words."""

from collections.abc import Iterator

from plexity.core.errors import listing, option
from plexity.display.text import Grid, Report, amount, chance, counted, percent, span
from plexity.maxent.account import how_sampled, what_was_read
from plexity.spectra.correction import LEVEL
from plexity.spectra.report import with_comparisons
from plexity.spectra.wide.result import Triplets, WideSpectrum

_DRAWN = {"random": "drawn at random", "neighbours": "that are neighbours", "listed": "as listed"}


def report(spectrum: WideSpectrum) -> Report:
    read = what_was_read(spectrum.variables, spectrum.levels, spectrum.samples, spectrum.reading)
    return [*read, *with_comparisons(spectrum, lambda part: list(_body(part)))]


def _body(spectrum: WideSpectrum) -> Iterator[str | Grid]:
    yield from how_sampled(spectrum.sampling)
    count = sum(len(size.groups) for size in spectrum.sizes)
    yield (
        f"This describes {counted(count, 'group')} of columns {_DRAWN[spectrum.drawn]}, not the "
        "whole table."
    )
    yield _groups(spectrum)
    if share := (largest := spectrum.sizes[-1]).pair_share:
        yield f"In groups of {largest.size}, pairs explain {percent(share.mean)} of the dependence."
    if spectrum.samples and not spectrum.sampling:
        yield "These are plug-in values: sampling noise inflates them, most of all at high orders."
    elif spectrum.samples:
        yield "Values are corrected for sampling. An order that the data cannot tell is left out."
    yield from _whole(spectrum)
    if spectrum.triplets:
        yield from _triplets(spectrum.triplets, spectrum.unit)
    if not spectrum.converged:
        yield f"The work stopped unfinished; allow more time, as in {option('time_limit', 3600)}."


def _groups(spectrum: WideSpectrum) -> Grid:
    rows, judged = [], not spectrum.no_model
    for size in spectrum.sizes:
        first = [str(size.size), str(len(size.groups))]
        for order in size.orders:
            value, model = order.information, order.pairwise_model
            row = [*first, str(order.order), amount(value.mean), amount(value.deviation)]
            if model:
                row += [amount(model.mean), str(order.unlike_model)]
            rows.append(row)
            first = ["", ""]
        rows += [[*first, "", "not estimable"]] * (not size.orders)
    heads = ["size", "groups", "order", f"mean, {spectrum.unit}", "spread"]
    return Grid([*heads, *["pairwise model", "groups unlike it"] * judged], rows)


def _whole(spectrum: WideSpectrum) -> Iterator[str]:
    if spectrum.no_model:
        unmixed = spectrum.pairwise.unmixed if spectrum.pairwise else ()
        where = f", least of all in {listing(unmixed)}" * bool(unmixed)
        yield (
            f"There is no pairwise model of the whole table to judge by: {spectrum.no_model}"
            f"{where}. So the higher orders above may come from the variables left out."
        )
        return
    pairs = spectrum.orders[0]
    verdict = "structure" if (pairs.p_value or 0) < LEVEL else "within noise"
    yield (
        "Leaving variables out creates higher orders by itself; the pairwise model of the whole "
        "table shows how much."
    )
    yield ""
    yield (
        f"In the whole table, pairs hold {amount(pairs.information)} {spectrum.unit} (95% "
        f"interval {span(pairs.interval)}; {verdict}). Its total dependence is not estimated."
    )


def _triplets(scan: Triplets, unit: str) -> Iterator[str | Grid]:
    yield (
        f"Of {scan.tested:,} triplets, {scan.discoveries:,} depart from the pairwise model, at a "
        f"false-discovery rate of {percent(scan.false_discovery_rate)}."
    )
    if scan.discoveries > max(scan.tested / 100, 20):
        yield "So many mean that the model is wrong throughout, as under a shared input."
    rows = [
        [
            ", ".join(triplet.variables),
            amount(triplet.information),
            f"{triplet.observed:,.0f}",
            f"{triplet.expected:,.1f}",
            chance(triplet.q_value),
        ]
        for triplet in scan.strongest
    ]
    if rows:
        heads = ["strongest triplets", unit, "rows with all active", "expected", "q"]
        yield Grid(heads, rows, left=heads[:1])
