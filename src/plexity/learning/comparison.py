"""How far apart two architectures are, and how near one is to a computer."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import rel_entr

from plexity.core.errors import InputError, option
from plexity.core.information import per_nat
from plexity.core.kernels import Floats
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result
from plexity.learning.programs import Program
from plexity.learning.propensity import Propensities
from plexity.learning.sampling import propensities

# Longer programs loop for ever so often that their entropy falls again.
_MOST_BITS, _LONG_BITS, _SCOUTED = 60, 36, 20_000
_SHARES = (0.9, 0.09, 0.01)
_MOST_REFERENCE_INPUTS = 8
# Entropies match if they differ by no more than this share.
_MATCH = 0.1


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """An infinite value is `null` in JSON, and `infinite` is then true."""

    unit: str
    first: str
    second: str
    relative_entropy: float
    """Of the first's propensities from the second's: the paper's S[second/first]."""
    reverse_relative_entropy: float
    distance: float
    """The paper's: the mean of the two."""
    infinite: bool
    jensen_shannon: float
    """From 0 to one bit. Its square root is a metric."""
    shared: tuple[float, float]
    """Each one's propensity for the rules that both reach."""
    exact: bool
    converged: bool

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.comparison/1", **plain_fields(self)}

    def report(self) -> Report:
        from plexity.learning.report import report_comparison

        return report_comparison(self)


@dataclass(frozen=True, repr=False)
class Intelligence(Result):
    """Both measures are at most 0, and nearer to it the more an architecture is like a computer."""

    intelligence: float
    """The paper's: minus the distance over the entropy."""
    finite_intelligence: float
    """Minus the `excess` over the entropy."""
    excess: float
    """The relative entropy from a reference that lacks no rule. It is the matching program nine
    times in ten, else a long one or, once in a hundred, a random table."""
    entropy: float
    reference_entropy: float
    reference_bits: int
    matched: bool
    """Whether some length of program comes within a tenth of the entropy."""
    comparison: Comparison

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.intelligence/1", **plain_fields(self)}

    def report(self) -> Report:
        from plexity.learning.report import report_intelligence

        return report_intelligence(self)


def compare(first: Propensities, second: Propensities) -> Comparison:
    """The paper's distance, infinite unless both reach the same rules, and a finite one."""
    if first.inputs != second.inputs:
        raise InputError("Only architectures with the same number of inputs can be compared.")
    if first.weights is not None or second.weights is not None:
        raise InputError(
            f"Not all rules were kept; compare fewer, as with {option('samples', 10**5)}."
        )
    ours, theirs = _aligned(first, second)
    scale, middle = per_nat(first.unit), (ours + theirs) / 2
    forth, back, near, far = (
        max(float(rel_entr(*pair).sum()), 0) * scale
        for pair in ((ours, theirs), (theirs, ours), (ours, middle), (theirs, middle))
    )
    return Comparison(
        first.unit,
        first.architecture,
        second.architecture,
        forth,
        back,
        (forth + back) / 2,
        math.isinf(forth + back),
        (near + far) / 2,
        (float(ours[theirs > 0].sum()), float(theirs[ours > 0].sum())),
        first.exact and second.exact,
        first.converged and second.converged,
    )


def intelligence(learner: Propensities, *, steps: int = 256) -> Intelligence:
    """Nearness to the `Program` of the same entropy that is cut off after `steps`."""
    if learner.rules == 1:
        raise InputError("An architecture of one rule has no entropy, and so no intelligence.")
    check_reference(learner.inputs)
    scale, gaps = per_nat(learner.unit), list[float]()
    while len(gaps) < _MOST_BITS and (not gaps or gaps[-1] < 0):
        gaps.append(
            _scouted(Program(learner.inputs, bits=len(gaps) + 1, steps=steps)) * scale
            - learner.entropy
        )
    bits = 1 + int(np.abs(gaps).argmin())
    reference = propensities(Program(learner.inputs, bits=bits, steps=steps), unit="nats")
    found, matching = compare(learner, reference), reference.entropy * scale
    excess = _excess(learner, reference, _long(learner.inputs, steps)) * scale
    return Intelligence(
        -found.distance / learner.entropy + 0.0,
        -excess / learner.entropy,
        excess,
        learner.entropy,
        matching,
        bits,
        abs(matching - learner.entropy) <= _MATCH * learner.entropy,
        found,
    )


def check_reference(inputs: int) -> None:
    if inputs > _MOST_REFERENCE_INPUTS:
        raise InputError(
            f"Intelligence is measured on up to {_MOST_REFERENCE_INPUTS} inputs; use fewer."
        )


def _excess(learner: Propensities, *references: Propensities) -> float:
    ours, *theirs = _aligned(learner, *references)
    programs = (np.array(_SHARES[:2]) @ theirs)[ours > 0]
    with np.errstate(divide="ignore"):
        logs = np.logaddexp(
            np.log(programs), math.log(_SHARES[2]) - math.log(2) * 2**learner.inputs
        )
    return float(ours[ours > 0] @ (np.log(ours[ours > 0]) - logs))


def _aligned(*sides: Propensities) -> list[Floats]:
    """Each one's propensities, for every rule that any of them has."""
    every = np.concatenate([side.tables for side in sides])
    keys = every[:, 0] if every.shape[1] == 1 else every.view(f"V{8 * every.shape[1]}")[:, 0]
    distinct, places = np.unique(keys, return_inverse=True)
    parts = np.split(places, np.cumsum([len(side.counts) for side in sides])[:-1])
    return [
        np.bincount(own, side.counts, len(distinct)).astype(np.float64) / side.settings
        for own, side in zip(parts, sides, strict=True)
    ]


@functools.lru_cache(4)
def _long(inputs: int, steps: int) -> Propensities:
    return propensities(Program(inputs, bits=_LONG_BITS, steps=steps), samples=10**6)


@functools.cache
def _scouted(program: Program) -> float:
    samples = _SCOUTED if program.settings > _SCOUTED else None
    return propensities(program, samples=samples, unit="nats").entropy
