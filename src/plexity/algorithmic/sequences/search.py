"""The search for short rules: every guesser, on the terms and on what transforms leave of them."""

import functools
from dataclasses import dataclass, field

from plexity.algorithmic.sequences.bits import Terms, listing
from plexity.algorithmic.sequences.closed import Cycle, Digits, Divisible, Polynomial, Remainders
from plexity.algorithmic.sequences.language import Meter, Rule, UndefinedError
from plexity.algorithmic.sequences.programs import Program, Reduced, Rounded
from plexity.algorithmic.sequences.recurrences import Recurrence
from plexity.algorithmic.sequences.series import Series
from plexity.algorithmic.sequences.transforms import TRANSFORMS, Prefixed, Transform
from plexity.core.limits import Deadline

# Most guessers look at no more terms than this; every rule is then checked on all.
_WINDOW = 48
_DEPTH = 2
# The bits of denominators that are tried, at each depth of transforms.
_EFFORT = (19.0, 14.0, 9.0)
_SHORTEST_RULE = 6.0
_TRIED, _TRIAL_STEPS = 5, 200_000
_RIVALS, _SETTLED = 8.0, 7
# A rule may be this much longer than a mere compression, if many terms confirm it.
_SLACK = 10.0


@dataclass
class Findings:
    terms: tuple[int, ...]
    budget: float
    depth: int
    listed: float
    """The least bits of any description that compresses the terms but predicts no others."""
    rules: list[Rule] = field(default_factory=list)

    @property
    def bound(self) -> float:
        """The bits under which another rule is worth having."""
        best = [rule.bits + _RIVALS * (not self.depth) for rule in self.rules[:1]]
        return min(self.budget, self.listed + _SLACK, *best)

    @property
    def settled(self) -> bool:
        """Whether a rule is so well confirmed that a deep search would seldom beat it."""
        return any(
            rule.bits < self.listed and len(self.terms) - rule.fitted() >= _SETTLED
            for rule in self.rules[:1]
        )

    def offer(self, *rules: Rule) -> None:
        for rule in rules:
            bound = self.bound if self.depth else self.budget  # A long rival may be a fast one.
            if rule.bits < bound and rule not in self.rules and self._given_by(rule):
                self.rules = sorted([*self.rules, rule], key=lambda own: own.bits)

    def _given_by(self, rule: Rule) -> bool:
        """Whether a rule gives the terms, and a few more."""
        count = len(self.terms) + _TRIED
        try:
            return (
                tuple(rule.run(count, Meter(_TRIAL_STEPS + 20 * count**2))[:-_TRIED]) == self.terms
            )
        except UndefinedError:
            return False


class Search:
    def __init__(self, time_limit: float) -> None:
        self._time_limit, self.timed_out = time_limit, False
        self._known: dict[tuple[int, ...], Findings] = {}

    def findings(self, terms: Terms, budget: float, depth: int = 0) -> Findings:
        terms = tuple(terms)
        known = self._known.get(terms)
        if known and known.budget >= budget and known.depth <= depth:
            return known
        found = self._known[terms] = Findings(terms, budget, depth, listing(terms))
        if budget < _SHORTEST_RULE or (depth and len(terms) < 3):
            return found
        first = terms[:_WINDOW]
        found.offer(*Polynomial.guess(first), *Cycle.guess(terms))
        if len(set(terms)) == 1:
            return found
        found.offer(
            *Divisible.guess(first), *Recurrence.guess(first, found.bound if depth else budget)
        )
        if not depth:
            found.offer(
                *Remainders.guess(first),
                *Digits.guess(first),
                *Rounded.guess(first),
                *Reduced.guess(first),
            )
        series, listed = Series.guess(first, min(_EFFORT[depth], found.bound - 8))
        found.listed = min(found.listed, listed) if first == terms else found.listed
        found.offer(*series, *Program.guess(first, found.bound - Program.kind_bits()))
        for kind in TRANSFORMS if depth < _DEPTH else ():
            for numbers, pieces in kind.undo(first):
                self.timed_out = self._deadline.passed
                if not self.timed_out and all(pieces):
                    self._through(kind(numbers, ()), pieces, found)
        return found

    @functools.cached_property
    def _deadline(self) -> Deadline:
        """It starts with the first transform, so that compiling does not count."""
        return Deadline(self._time_limit)

    def _through(self, shell: Transform, pieces: list[Terms], found: Findings) -> None:
        only_zeros = isinstance(shell, Prefixed) and len(shell.numbers) == 1
        shallow = len(pieces) > 1 or found.settled
        depth = _DEPTH if shallow else found.depth + (not only_zeros)
        budget, listed, parts = found.bound - shell.bits, shell.bits, list[Rule]()
        for at, piece in enumerate(pieces):
            later = (len(pieces) - 1 - at) * _SHORTEST_RULE
            own = self.findings(piece, budget - later if len(parts) == at else 0, depth)
            parts += own.rules[:1]
            budget, listed = budget - sum(rule.bits for rule in own.rules[:1]), listed + own.listed
        if shell.keeps_all and len(found.terms) <= _WINDOW:
            found.listed = min(found.listed, listed)
        if len(parts) == len(pieces):
            found.offer(type(shell)(shell.numbers, tuple(parts)))
