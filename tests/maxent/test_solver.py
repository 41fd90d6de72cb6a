"""Every route through the solver must close a bracket that holds the naive solver's value."""

import math

import numpy as np
import pytest

from plexity.core.limits import Deadline
from plexity.maxent import costs, solver
from plexity.maxent.barrier import barrier_steps
from plexity.maxent.bracket import Bracket, Search
from plexity.maxent.direct import Direct
from plexity.maxent.indicators import Indicators
from plexity.maxent.iterative import Iterative
from plexity.maxent.marginals import listed
from plexity.maxent.newton import newton_steps
from plexity.maxent.solver import Solver
from plexity.maxent.support import allowed_cells
from plexity.maxent.target import Target
from tests import naive

ROUTES = {
    "iterative": lambda search, target, family: newton_steps(
        search, Iterative(target, family, 10**4, Deadline(math.inf))
    ),
    "direct": lambda search, target, family: newton_steps(
        search, Direct(target.probabilities, Indicators(family, target))
    ),
    "barrier": lambda search, target, family: barrier_steps(
        search, Direct(target.probabilities, Indicators(family, target))
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_the_bracket_holds_at_every_step_and_closes(route):
    hidden = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        table = naive.random_table(rng)
        subsets = naive.subsets(table.ndim, rng.integers(2, table.ndim))
        fitted = naive.fit(table, subsets)
        truth = naive.entropy(fitted)
        target, family = Target(table), listed(table.shape, subsets)
        allowed = allowed_cells(target.occupied, family)
        hidden += (allowed & (fitted.ravel() == 0)).any()
        logs = np.where(allowed, target.independent(), -np.inf)
        search = Search(table.ravel(), logs, 1e-8, Bracket(target.entropy, math.inf))
        for _ in ROUTES[route](search, target, family):
            assert search.lower - 1e-11 <= truth <= search.upper + 1e-11, seed
        assert search.closed, seed
        assert search.lower - 1e-11 <= truth <= search.upper + 1e-11, seed
    assert hidden > 10


def test_a_table_with_the_wrong_marginals_gives_no_bound():
    target = Target(np.array([[0.7, 0.1], [0.1, 0.1]]))
    family = listed((2, 2), [[0], [1]])
    search = Search(target.probabilities, target.independent(), 1e-6, Bracket(target.entropy, 2))
    iterative = Iterative(target, family, 10, Deadline(math.inf))
    iterative.weigh(np.ones(4), np.empty(4))
    for hessian in (iterative, Direct(target.probabilities, Indicators(family, target))):
        search.bound_below(np.full(4, 0.25), hessian.mismatch)
        assert search.lower == target.entropy


def test_a_stalled_iteration_hands_over_to_the_barrier_and_agrees_with_it(monkeypatch):
    rng = np.random.default_rng(1)
    logs = sum(np.indices([2] * 12)) * -0.5 + rng.normal(0, 1, [2] * 12)
    table = (
        rng.multinomial(600, np.exp(logs).ravel() / np.exp(logs).sum()).reshape(logs.shape) / 600
    )
    target, family = Target(table), listed(table.shape, naive.subsets(12, 4))

    def bracket():
        return Solver(target, family, target.independent(), Deadline(60)).run(1e-7)

    monkeypatch.setattr(costs, "iteration_seconds", lambda *_: 1e-9)
    patient = bracket()
    monkeypatch.setattr(Solver, "hessian", lambda self: Iterative(target, family, 1, Deadline(60)))
    hasty = bracket()
    assert max(patient.width, hasty.width) <= 1e-7
    assert max(patient.lower, hasty.lower) <= min(patient.upper, hasty.upper) + 1e-11


def test_an_estimate_that_newtons_method_cannot_finish_is_still_right(monkeypatch):
    table = naive.random_table(np.random.default_rng(3))
    subsets = naive.subsets(table.ndim, 2)
    target = Target(table)
    monkeypatch.setattr(solver, "_TRAPPED", 1)
    fit = Solver(target, listed(table.shape, subsets), target.independent(), Deadline(60))
    assert fit.estimate(1e-8) == pytest.approx(naive.entropy(naive.fit(table, subsets)), abs=1e-8)
