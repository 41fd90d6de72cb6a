"""The shortest rule for a sequence, its rivals, and whether the terms bear it out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

import numpy as np

from plexity.algorithmic.sequences.bits import literal
from plexity.algorithmic.sequences.language import Meter, Rule, UndefinedError
from plexity.algorithmic.sequences.search import Findings, Search
from plexity.core.errors import InputError, check_whole, option
from plexity.core.limits import Deadline
from plexity.core.results import plain_fields
from plexity.display.text import Report, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TERMS, MOST_DIGITS, MOST_NEXT = 1000, 1000, 100_000
_ALLOWANCE = 30_000_000
_COMPARED, _TESTED = 5, 3
# What `_support` must reach, what it charges if all rivals disagree, and very few bits.
_ENOUGH, _DISSENT, _SHORT = 3.0, 10.0, 20.0


@dataclass(frozen=True)
class Rival:
    rule: str
    bits: float
    steps: int
    next: tuple[int, ...]


@dataclass(frozen=True, repr=False, eq=False)
class SequenceRule(Result):
    """Without a rule, `bits` and `steps` are those of listing the terms."""

    terms: tuple[int, ...]
    rule: str | None
    next: tuple[int, ...]
    bits: float
    bits_saved: float
    steps: int
    rivals: tuple[Rival, ...]
    """Longer rules, each faster than all shorter ones."""
    timed_out: bool
    _program: Rule | None

    def predict(self, count: int) -> list[int]:
        """The next terms; none without a rule."""
        _check_count(count)
        if self._program is None or not count:
            return []
        if (terms := _ahead(self._program, len(self.terms), count)) is None:
            raise InputError(
                f"The rule gives no whole number for one of the next {count:,} terms, or only "
                f"after more than {_ALLOWANCE:,} steps; ask for fewer."
            )
        return list(terms)

    def to_dict(self) -> dict[str, Any]:
        return {"format": "plexity.sequence/1", **plain_fields(self)}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from plexity.algorithmic.plot import plot_sequence

        return plot_sequence(self, ax)

    def report(self) -> Report:
        from plexity.algorithmic.report import report_sequence

        return report_sequence(self)


def find_rule(terms: Iterable[Any], *, ahead: int = 5, time_limit: float = 4.0) -> SequenceRule:
    """The shortest rule that a bounded search finds for whole numbers, with `ahead` more terms.

    There is no rule unless one is shorter than the terms, and more terms confirm it than chance
    would explain. The search ends after `time_limit` seconds, with the best that it has.
    """
    known = _whole(terms)
    _check_count(ahead)
    Deadline(time_limit)
    search, listed = Search(time_limit), literal(known)
    findings = search.findings(known, listed)
    result = SequenceRule(known, None, (), listed, 0.0, len(known), (), search.timed_out, None)
    if not findings.rules or _support(findings) < _ENOUGH:
        return result
    front: list[Rival] = []
    for rule in findings.rules:
        rule.run(len(known), meter := Meter(math.inf))
        steps, tested = meter.steps + len(known), len(known) - rule.fitted()
        if not front or (steps < front[-1].steps and tested >= _TESTED):
            following = _ahead(rule, len(known), _COMPARED) or ()
            front.append(Rival(str(rule), float(rule.bits), steps, following))
    best, *rivals = front
    result = replace(
        result,
        rule=best.rule,
        bits=best.bits,
        bits_saved=listed - best.bits,
        steps=best.steps,
        rivals=tuple(rivals),
        _program=findings.rules[0],
    )
    return replace(result, next=tuple(result.predict(ahead)))


def _support(findings: Findings) -> float:
    """The best rule's bits under any mere compression, plus credit for the terms that test it and
    for being very short, less a charge for the weight of rules that go on differently."""
    best, count = findings.rules[0], len(findings.terms)
    near = [rule for rule in findings.rules if rule.bits < best.bits + _DISSENT]
    weights = np.exp2([best.bits - rule.bits for rule in near])
    futures = [_ahead(rule, count, _COMPARED) for rule in near]
    dissent = float(weights @ [own != futures[0] for own in futures] / weights.sum())
    # Among two values, half of all guesses are right.
    tests = (count - best.fitted()) / (1 + (len(set(findings.terms)) == 2))
    return findings.listed - best.bits + tests + max(_SHORT - best.bits, 0) - _DISSENT * dissent


def _ahead(rule: Rule, known: int, count: int) -> tuple[int, ...] | None:
    try:
        return tuple(rule.run(known + count, Meter(_ALLOWANCE))[known:])
    except UndefinedError:
        return None


def _check_count(count: int) -> None:
    check_whole("The number of next terms", count, 0)
    if count > MOST_NEXT:
        raise InputError(f"At most {MOST_NEXT:,} terms are predicted; use {option('next', 100)}.")


def _whole(terms: Iterable[Any]) -> tuple[int, ...]:
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        raise InputError("The terms must be a list of whole numbers, such as [1, 4, 9, 16].")
    found = []
    for term in terms:
        try:
            number = Decimal(term if isinstance(term, int) else str(term))
        except InvalidOperation:
            number = Decimal("nan")
        if number.is_finite() and number.adjusted() >= MOST_DIGITS:
            raise InputError(f"A term has over {MOST_DIGITS:,} digits; give only the smaller ones.")
        rounded = isinstance(term, float | np.floating) and abs(np.spacing(term)) > 1
        if not number.is_finite() or number != number.to_integral_value() or rounded:
            raise InputError(
                f"The term {str(term)[:40]!r} is not an exact whole number; give integers, or the "
                "numerators and the denominators of fractions apart."
            )
        found.append(int(number))
        if len(found) > MOST_TERMS:
            break
    if not 0 < len(found) <= MOST_TERMS:
        raise InputError(f"Give from 1 to {MOST_TERMS:,} terms; the first few dozen are enough.")
    return tuple(found)
