"""One table's spectrum, order by order: fit it, correct it, and name its groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any

from plexity.core.information import Unit, per_nat
from plexity.core.kernels import Floats
from plexity.core.limits import OutOfTimeError, Progress
from plexity.maxent import costs
from plexity.maxent.design import Design
from plexity.maxent.distribution import Distribution
from plexity.maxent.graphs import Graph, families
from plexity.maxent.marginals import Family
from plexity.maxent.sample import Sample
from plexity.maxent.solver import LEAST_TOLERANCE
from plexity.maxent.target import Target
from plexity.spectra.correction import LEVEL, Corrector, Effort, is_estimable
from plexity.spectra.groups import strongest_groups
from plexity.spectra.intervals import Estimate
from plexity.spectra.ladder import Ladder, TableFits
from plexity.spectra.result import Group, HeldOut, Limit, Order, Spectrum
from plexity.spectra.totals import Totals
from plexity.spectra.validation import held_out_likelihoods

# Resampling a larger model takes minutes, so it waits to be asked for.
MOST_RESAMPLED = 8000
_GROUPS = 5


@dataclass(frozen=True)
class Request:
    """What is wanted of each table."""

    last: int
    every_order: bool
    """Whether to list the orders that the data cannot estimate."""
    graph: Graph | None
    groups: int | None
    held_out: bool
    share: float
    tolerance: float
    unit: Unit
    effort: Effort
    progress: Progress | None


class Climb:
    """The spectrum of one source. It is corrected if that is a sample and resamples are allowed."""

    def __init__(self, source: Sample | Distribution, request: Request) -> None:
        self._source, self._request, self._scale = source, request, per_nat(request.unit)
        self._sample = source if isinstance(source, Sample) and source.size else None
        self._target = Target(source.probabilities)
        self._limit: Limit = "none"
        self._last_size = math.inf
        self._design = self._corrector = None
        correcting = request.effort.resamples != 0
        if self._sample and (correcting or request.groups or request.held_out):
            self._design = Design(self._sample)
            if correcting:
                self._corrector = Corrector(self._target, self._design, request.effort)
        tolerance = request.tolerance
        if self._design and correcting:  # The solver's error must be small beside the noise.
            tolerance = min(tolerance, max(0.05 / self._design.size, LEAST_TOLERANCE))
        self._fits = TableFits(self._target, self._families(), request.effort.deadline)
        self._ladder = Ladder(self._fits, tolerance)
        self._pairs: tuple[Estimate, float, Floats] | None = None

    def spectrum(self) -> Spectrum:
        source, request, scale = self._source, self._request, self._scale
        orders = tuple(self._orders())
        held_out = tuple(self._held_out(len(orders) + 1))
        total = self._ladder.multi_information
        exact, pairs = self._sample is None, orders[0].information
        result = Spectrum(
            unit=request.unit,
            variables=source.variables,
            levels=source.levels,
            samples=self._sample.size if self._sample else None,
            subsets="all" if request.graph is None else "connected",
            multi_information=total * scale if exact else None,
            multi_information_plug_in=total * scale,
            pair_share=pairs / (total * scale) if exact and total and pairs is not None else None,
            remainder=self._ladder.remainder * scale,
            orders=orders,
            share=request.share,
            reading=source.reading if isinstance(source, Sample) else None,
            limit=self._limit,
            held_out=held_out,
        )
        return replace(result, **self._totals())

    def _families(self) -> Iterator[Family]:
        return families(self._source.variables, self._source.shape, self._request.graph)

    def _orders(self) -> Iterator[Order]:
        request, ladder, scale = self._request, self._ladder, self._scale
        for number in range(2, request.last + 1):
            effective = self._effective_size() if self._corrector else None
            # Pairs are always listed, so that a spectrum is never empty.
            if self._limit != "none" and not request.every_order and number > 2:
                return
            examined = effective or (request.groups and ladder.remainder)
            below = (self._fits.family, self._fits.logs.copy()) if examined else None
            rung = ladder.climb(request.progress)
            order = rung.reported(scale, exact=self._sample is None)
            try:
                if below and rung.converged:
                    order = self._examined(order, *below, effective)
                elif below:
                    self._limit = "time"
            except OutOfTimeError:
                self._limit = "time"
            yield order

    def _effective_size(self) -> tuple[int, float] | None:
        """What the next order's correction needs, or None with `_limit` set to the reason."""
        ladder, design = self._ladder, self._design
        if self._limit != "none" or not (design and self._corrector):
            return None
        lower, upper = self._fits.family, self._fits.next_family
        if upper.parameters == lower.parameters or not (ladder.top.order == 1 or ladder.remainder):
            self._limit = "end"
        elif not is_estimable(design, lower, upper, design.size):
            self._limit = "data"
        elif upper.parameters > MOST_RESAMPLED and not self._request.every_order:
            self._limit = "size"
        else:
            try:
                effective = self._corrector.effective_size(lower, upper)
            except OutOfTimeError:
                self._limit = "time"
                return None
            # One order's size alone would let through the samples in which it came out too high.
            size, self._last_size = min(effective[0], self._last_size), effective[0]
            if is_estimable(design, lower, upper, size):
                return effective
            self._limit = "data"
        return None

    def _examined(
        self, order: Order, lower: Family, fit: Floats, effective: tuple[int, float] | None
    ) -> Order:
        """The order just fitted, with its correction and its groups."""
        request, ladder, scale = self._request, self._ladder, self._scale
        fits = self._fits
        upper = fits.family if fits.family is not lower else fits.next_family
        both, count = (lower, upper), request.groups

        def watch(done: int, wanted: int) -> None:
            if request.progress:
                request.progress(f"order {order.order}, {done} resamples", min(done / wanted, 1))

        if self._corrector and effective:
            plug_in = ladder.top.information
            found = self._corrector.correct(ladder.top, both, (fit, fits.logs), effective, watch)
            if order.order == 2:
                self._pairs = found.estimate, plug_in, fits.logs.copy()
            order = replace(
                order,
                information=found.estimate.value * scale,
                interval=(found.estimate * scale).interval,
                p_value=found.p_value,
                noise_floor=found.noise_floor * scale,
                resamples=found.resamples,
                effective_samples=found.effective_samples,
            )
            count = _GROUPS * (found.p_value < LEVEL) if count is None else count
        if not count or not order.plug_in or upper.parameters > costs.MOST_PARAMETERS:
            return order
        deadline = request.effort.deadline
        findings = strongest_groups(self._target, both, fit, self._design, count, deadline)
        names = list(compress(self._source.variables, (n > 1 for n in self._source.shape)))
        groups = (
            Group(
                tuple(name for axis, name in enumerate(names) if finding.face >> axis & 1),
                finding.information * scale,
                finding.p_value,
            )
            for finding in findings
        )
        return replace(order, groups=tuple(groups))

    def _held_out(self, last: int) -> Iterator[HeldOut]:
        if not (self._request.held_out and self._design):
            return
        effort, every = self._request.effort, list(islice(self._families(), last))
        try:
            results = held_out_likelihoods(self._design, every, effort.rng, effort.deadline)
        except OutOfTimeError:
            self._limit = "time"
            return
        for order, (likelihood, error) in enumerate(results, 1):
            yield HeldOut(order, likelihood * self._scale, error * self._scale)

    def _totals(self) -> dict[str, Any]:
        """The fields that a correction sets for the table as a whole."""
        if not (self._corrector and self._design):
            return {}
        fields: dict[str, Any] = {"sampling": self._design.sampling}
        totals = Totals(
            self._target, self._design, self._corrector.established, self._request.effort.rng
        )
        if self._pairs is None or not totals.estimable:
            return fields
        plug_in = self._ladder.multi_information
        # With two variables the pair is everything, so the two figures must agree.
        alone = len(self._source.shape) == 2 and self._request.graph is None
        total = self._pairs[0] if alone else totals.multi_information(plug_in)
        fields["multi_information"] = total.value * self._scale
        fields["multi_information_interval"] = (total * self._scale).interval
        if total.low > 0:
            pairs = Estimate(1.0, 1.0, 1.0) if alone else totals.pair_share(plug_in, *self._pairs)
            fields |= {"pair_share": pairs.value, "pair_share_interval": pairs.interval}
        return fields
