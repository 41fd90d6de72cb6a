"""One wide table: its pairwise model, its triplets, and the spectra of its groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, cast

import numpy as np
from scipy.special import entr

from plexity.core.errors import InputError, option
from plexity.core.information import per_nat
from plexity.core.limits import Deadline, OutOfTimeError
from plexity.core.tasks import serial_algebra, streamed
from plexity.maxent.costs import wide_seconds
from plexity.maxent.design import Design
from plexity.maxent.sample import Sample
from plexity.maxent.wide.bits import Packed
from plexity.maxent.wide.correction import EVENTS, ROWS_PER_VARIABLE
from plexity.maxent.wide.fitting import fit_wide, obstacle
from plexity.maxent.wide.law import ChainLaw
from plexity.maxent.wide.terms import Terms
from plexity.spectra.climb import Climb, Request
from plexity.spectra.comparison import differences
from plexity.spectra.correction import LEAST_RESAMPLES, Effort
from plexity.spectra.noise import LEAST_P
from plexity.spectra.result import Order, Spectrum
from plexity.spectra.wide.choice import Columns
from plexity.spectra.wide.gaps import complete_rows
from plexity.spectra.wide.result import GroupSize, Triplet, Triplets, WideSpectrum
from plexity.spectra.wide.triplets import FALSE_DISCOVERIES, scan

# The groups keep the rest of the time, however the model fares.
_MODEL_SHARE = 0.75
_LEAST_DRAWS, _DRAWS_PER_ROW = 1 << 18, 3
_TRIPLETS, _AHEAD = 10, 512


@dataclass(frozen=True)
class GroupTask:
    """A group's spectrum, from its sample, its draws of the pairwise model, and a seed."""

    request: Request

    def __call__(self, job: tuple[Sample, Sample | None, int]) -> Spectrum:
        (sample, draws, seed), effort = job, self.request.effort
        request = replace(
            self.request,
            last=min(self.request.last, len(sample.shape)),
            effort=Effort(effort.resamples, seed, None, effort.deadline),
        )
        result = Climb(sample, request).spectrum()
        if draws is None or len(result.orders) < 2:
            return result
        # The draws are many and share the data's pairs, so their own correction may be rough.
        effort = Effort(LEAST_RESAMPLES, seed, None, effort.deadline)
        plain = replace(request, last=len(result.orders) + 1, held_out=False, effort=effort)
        control = Climb(draws, plain).spectrum()
        gaps = differences(("data", "pairwise model"), result, control)
        return replace(
            result,
            control=control,
            control_is="pairwise model",
            differences=tuple(g for g in gaps if g.order != 2),
        )


def wide_spectrum(
    sample: Sample,
    request: Request,
    groups: Sequence[Columns],
    drawn: Literal["random", "neighbours", "listed"],
    patchy: bool,
) -> WideSpectrum:
    """A `patchy` sample has missing as a level, which each group leaves out with its rows."""
    effort, scale = request.effort, per_nat(request.unit)
    corrected = bool(sample.size) and effort.resamples != 0
    design = Design(sample) if corrected else None
    total = _plug_in_total(sample) * scale
    result = WideSpectrum(
        unit=request.unit,
        variables=sample.variables,
        levels=sample.levels,
        samples=sample.size,
        scope="groups",
        subsets="all",
        multi_information=None if sample.size else total,
        multi_information_plug_in=total,
        pair_share=None,
        remainder=total,
        orders=(),
        share=request.share,
        reading=sample.reading,
        sampling=design.sampling if design else None,
        drawn=drawn,
        sizes=(),
        pairwise=None,
        no_model="too few rows are complete"
        if patchy
        else _why_no_model(sample, corrected, effort.deadline),
        triplets=None,
    )
    law = draws = None
    if design and not result.no_model:
        result, law = _with_pairs(result, sample, design, request)
    if law:
        try:
            draws = law.draw_packed(
                max(_DRAWS_PER_ROW * law.data.size, _LEAST_DRAWS), effort.rng, effort.deadline
            )
            result = replace(result, triplets=_triplets(result, law, draws, request))
        except OutOfTimeError:
            result = replace(result, limit="time")

    def jobs() -> Iterator[tuple[Sample, Sample | None, int]]:
        for group, seed in zip(groups, effort.rng.integers(2**63, size=len(groups)), strict=True):
            chosen, model = sample.select(group), None
            if not (some := complete_rows(chosen) if patchy else chosen):
                continue
            if law and draws is not None:
                model = Sample(
                    some.variables, some.levels, law.places(draws, group), "rows", None, None
                )
            # Counts are quicker to send and to analyse, where the order of the rows tells nothing.
            plain = design and design.blocks is None
            yield some.tallied() if plain else some, model and model.tallied(), int(seed)

    alone = Effort(effort.resamples, None, None, effort.deadline)
    task = GroupTask(replace(request, graph=None, groups=0, effort=alone, progress=None))
    spectra = []
    with serial_algebra():
        for done, spectrum in enumerate(streamed(task, jobs(), effort.executor, _AHEAD), 1):
            spectra.append(spectrum)
            if request.progress:
                request.progress(f"group {done} of {len(groups)}", done / len(groups))
    if not spectra:
        raise InputError(
            f"No group has a complete row; use {option('keep_missing')}, or list columns that "
            f"were observed together, as in {option('group_columns', 'A,B,C')}."
        )
    spectra.sort(key=_size)
    sizes = (GroupSize.of(list(same), corrected) for _, same in groupby(spectra, _size))
    return replace(result, sizes=tuple(sizes))


def _size(group: Spectrum) -> int:
    return len(group.variables)


def _plug_in_total(sample: Sample) -> float:
    def entropy(codes: Any) -> float:
        tally = np.bincount(codes, sample.amounts)
        return float(np.sum(entr(tally / tally.sum())))

    patterns = np.unique(sample.cells, return_inverse=True)[1]
    return max(sum(map(entropy, sample.codes)) - entropy(patterns), 0.0)


def _why_no_model(sample: Sample, corrected: bool, deadline: Deadline) -> str | None:
    varying = sample.shape.count(2)
    if reason := obstacle(sample):
        return reason
    if not corrected:
        return "only plug-in values were asked for"
    if (sample.size or 0) < ROWS_PER_VARIABLE * varying:
        return f"it needs {ROWS_PER_VARIABLE} rows for each variable"
    if (seconds := wide_seconds(varying, sample.size or 0)) > _MODEL_SHARE / 2 * deadline.seconds:
        enough = option("time_limit", 100 * int(seconds / 30 + 1))
        return f"it is slow at this size, and needs {enough}"
    return None


def _with_pairs(
    result: WideSpectrum, sample: Sample, design: Design, request: Request
) -> tuple[WideSpectrum, ChainLaw | None]:
    """The result with the whole table's C_2, and the model if it is fit to judge groups by."""
    effort, terms = request.effort, Terms.pairwise(sample.shape.count(2))
    deadline = Deadline(_MODEL_SHARE * effort.deadline.left)
    model = fit_wide(sample, terms, request.unit, effort.rng, deadline, request.progress, design)
    found = model.monte_carlo
    result = replace(result, pairwise=found)
    if not found or found.plug_in is None or found.error is None:
        if found and found.unmixed:
            return replace(result, no_model="its chains do not mix"), None
        return replace(result, no_model="time ran out", limit="time"), None
    pairs = Order(2, found.plug_in, 3 * found.error, True, model.entropy_bracket, None)
    result = replace(result, remainder=max(result.remainder - found.plug_in, 0), limit="size")
    if found.information is None or found.information_error is None:
        reason = f"it needs {ROWS_PER_VARIABLE} independent rows and {EVENTS} events a variable"
        return replace(result, orders=(pairs,), no_model=reason, limit="data"), None
    value, reach = found.information, 1.96 * found.information_error
    pairs = replace(
        pairs,
        information=value,
        interval=(max(value - reach, min(value, 0.0)), max(value, 0.0) + reach),
        p_value=max(found.p_value or 0.0, LEAST_P),
        noise_floor=found.plug_in - value,
        resamples=found.resamples,
        effective_samples=found.effective_samples,
    )
    return replace(result, orders=(pairs,)), cast(ChainLaw, model.law())


def _triplets(result: WideSpectrum, law: ChainLaw, draws: Packed, request: Request) -> Triplets:
    if request.progress:
        request.progress("all triplets", 0.0)
    size = law.data.size
    effect = size / (result.orders[0].effective_samples or size)
    found = scan(law.data, draws, effect, request.effort.deadline)
    names = [
        name for name, labels in zip(result.variables, result.levels, strict=True) if labels[1:]
    ]
    # The draws' own noise takes a share out of the deviance.
    scale = (1 / size + 1 / len(draws)) / 2 * per_nat(request.unit)
    count = min(len(found.places), _TRIPLETS if request.groups is None else request.groups)
    strongest = (
        Triplet(
            tuple(names[at] for at in found.places[number]),
            float((found.deviances[number] - effect) * scale),
            float(found.observed[number]),
            float(found.expected[number]),
            float(found.q_values[number]),
        )
        for number in range(count)
    )
    return Triplets(found.tested, len(found.places), FALSE_DISCOVERIES, tuple(strongest))
