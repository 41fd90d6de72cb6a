"""Evidence from predictions and truths, side by side."""

from dataclasses import replace
from typing import Any

import numpy as np

from plexity.core.cells import Level, meaning
from plexity.core.errors import InputError, listing
from plexity.core.information import Unit
from plexity.core.table import Column, Table
from plexity.learning.trials import Evidence, evidence


def evidence_of(
    predictions: Any,
    truths: Any,
    *,
    baseline: float | None = None,
    confidence: float = 0.95,
    model_bits: float = 0.0,
    unit: Unit = "bits",
) -> Evidence:
    """The `evidence` of labels, against the share of the commonest truth unless told otherwise.

    A trial without a truth is dropped, and a missing prediction is wrong.
    """
    columns = Table([Column.of("predictions", predictions), Column.of("truths", truths)]).columns
    guesses, facts = ([_label(value) for value in column.values] for column in columns)
    numbers = {label: at for at, label in enumerate(dict.fromkeys([None, *facts, *guesses]))}
    strangers = _strangers(set(guesses) - {None}, set(facts) - {None})
    guessed, true = (
        np.array([numbers[label] for label in labels])[column.codes]
        for labels, column in zip((guesses, facts), columns, strict=True)
    )
    dropped, guessed, true = int((true == 0).sum()), guessed[true > 0], true[true > 0]
    notes = [f"The truths are {listing(list(numbers)[1 : true.max() + 1])}."]
    notes += [f"Dropped the rows without a truth ({dropped:,})."] * bool(dropped)
    notes += [f"Counted missing predictions as wrong ({(guessed == 0).sum():,})."] * (0 in guessed)
    notes += [f"No truth is {listing(strangers)}, so that was always wrong."] * bool(strangers)
    if baseline is None:
        counts = np.bincount(true)
        baseline, commonest = counts.max() / len(true), list(numbers)[counts.argmax()]
        notes += [f"The baseline is the share of the commonest truth, {commonest!r}."]
        if baseline == 1:
            raise InputError(
                f"Every truth is {commonest!r}, so guessing it is never wrong; give a baseline."
            )
    correct = int((guessed == true).sum())
    found = evidence(
        correct,
        len(true),
        baseline=baseline,
        confidence=confidence,
        model_bits=model_bits,
        unit=unit,
    )
    return replace(found, notes=tuple(notes))


def _label(cell: object) -> Level | None:
    level = meaning(cell)
    # In a short code, case can carry meaning.
    if not isinstance(level, str) or (len(level) < 3 and level.lower() != "no"):
        return level
    return {"true": 1, "false": 0}.get(level.casefold(), level.casefold())


def _strangers(guesses: set[Any], facts: set[Any]) -> list[Any]:
    """The predicted labels that are no truth. It raises if they look like another spelling."""
    strangers = sorted(guesses - facts, key=str)
    if not facts or not guesses:
        raise InputError("There are no predictions or no truths; check the two columns.")
    if any(isinstance(own, float) for own in strangers):
        raise InputError(
            f"The predictions hold scores such as {listing(strangers, 1)}; turn them into labels."
        )
    folded = {str(own).casefold() for own in facts}
    recoded = strangers and facts - guesses and len(facts) == len(guesses) == 2
    if (
        guesses.isdisjoint(facts)
        or recoded
        or any(str(own).casefold() in folded for own in strangers)
    ):
        raise InputError(
            f"The predictions have {listing(strangers)} where the truths have "
            f"{listing(sorted(facts, key=str))}; spell the labels alike."
        )
    return strangers
