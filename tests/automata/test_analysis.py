import json
import math
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest

import plexity
from plexity.automata import Ensemble, Rule, evolve, history, stationary, survey
from plexity.maxent import costs
from tests import naive


def values(spectrum):
    return np.array([order.information for order in spectrum.orders])


def test_the_reference_values(shared):
    for row in json.loads((shared / "reference" / "automata.json").read_text())["rows"]:
        options = {"cells": row["N"], "subsets": row["subsets"], "unit": "nats"}
        mean, course = stationary(row["rule"], **options), evolve(row["rule"], steps=5, **options)
        assert (mean.transient, mean.period) == (row["transient"], row["period"])
        for ours, name in ((mean, "stationary"), (course.steps[1], "t1"), (course.steps[5], "t5")):
            bounds = [min(order.error_bound + 2e-9, 1e-6) for order in ours.orders]
            assert (abs(values(ours) - row[name]["C"]) <= bounds).all()
            assert ours.multi_information == pytest.approx(row[name]["M"], abs=1e-9)
            assert [ours.sigma_50, ours.sigma_70, ours.sigma_90] == row[name]["sigma_50_70_90"]


@pytest.mark.parametrize(("subsets", "order"), [("adjacent", 9), ("all", 5)])
def test_rule_90_keeps_two_parities(subsets, order):
    result = stationary(90, cells=10, subsets=subsets)
    assert values(result) == pytest.approx(2.0 * (np.arange(2, 11) == order), abs=1e-6)
    assert (result.transient, result.period, result.sigma_50, result.sigma_90) == (
        1,
        1,
        order,
        order,
    )


@pytest.mark.parametrize("subsets", ["adjacent", "all"])
@pytest.mark.parametrize(
    ("rule", "cells", "options"),
    [
        (110, 6, {}),
        (30, 6, {"bias": 0.2}),
        (73, 6, {"forbid": "0110"}),
        (Rule(54, noise=0.05), 6, {}),
        (Rule(1599, states=3, totalistic=True), 4, {}),
        (22, 5, {"start": np.random.default_rng(0).dirichlet(np.ones(32)).reshape((2,) * 5)}),
        ("B2/S12", "2x3", {}),
    ],
)
def test_each_step_agrees_with_the_naive_solver(rule, cells, options, subsets):
    ensemble = Ensemble(rule, cells=cells, **options)
    edges = ensemble.lattice.edges() if subsets == "adjacent" else None
    steps = evolve(rule, cells=cells, steps=2, subsets=subsets, unit="nats", **options).steps
    for step in steps:
        truth = -np.diff(naive.entropies(ensemble.distribution(step.time).probabilities, edges))
        assert (abs(values(step) - truth) <= [o.error_bound for o in step.orders]).all()


def test_the_symmetric_basis_takes_over_from_uneven_iterations(monkeypatch):
    table = Ensemble(30, cells=11).distribution(3)
    general = values(plexity.spectrum(table))
    monkeypatch.setattr(costs, "factor_seconds", lambda size: 0 if size > 40 else 1)
    monkeypatch.setattr(costs, "iteration_seconds", lambda *_: 1e-3)
    result = evolve(30, cells=11, steps=3, subsets="all").steps[3]
    assert values(result) == pytest.approx(general, abs=3e-6)


@pytest.mark.parametrize("rule", [45, 54])
def test_windows_on_necklaces_agree_with_the_general_solver(rule):
    cells = 11
    places = [1, 0, *range(2, cells)]
    table = Ensemble(rule, cells=cells, bias=0.4).distribution(2).probabilities.transpose(places)
    edges = list(zip(places, np.roll(places, 1).tolist(), strict=True))
    general = plexity.spectrum(plexity.Distribution(table), graph=edges)
    ours = evolve(rule, cells=cells, steps=2, bias=0.4).steps[2]
    assert values(ours) == pytest.approx(values(general), abs=3e-6)


def test_the_average_is_of_the_spectra_of_one_period():
    mean = stationary(110, cells=10)
    steps = evolve(110, cells=10, steps=40).steps
    assert mean.times == tuple(range(9, 24))
    assert values(mean) == pytest.approx(np.mean([values(s) for s in steps[26:]], axis=0))
    assert mean.orders[0].standard_error is None


def test_sampled_times_carry_an_honest_error():
    exact = stationary(45, cells=12, samples=10**4, max_order=5)
    assert len(exact.times) == exact.period > 60
    draws = [stationary(45, cells=12, rng=seed, max_order=5).orders[3] for seed in range(40)]
    truth = exact.orders[3].information
    assert sum(draw.interval[0] <= truth <= draw.interval[1] for draw in draws) >= 34
    spread = np.std([draw.information for draw in draws])
    assert np.mean([draw.standard_error for draw in draws]) == pytest.approx(spread, rel=0.4)


def test_a_sample_of_all_times_but_one_has_almost_no_error():
    few = stationary(45, cells=12, max_order=5)
    most = stationary(45, cells=12, max_order=5, samples=few.period - 1)
    assert 0 < most.orders[3].standard_error < 8 / few.period * few.orders[3].standard_error


def test_workers_change_nothing():
    with ThreadPoolExecutor(3) as pool:
        for call, options in ((stationary, {}), (evolve, {"steps": 5})):
            alone = call(30, cells=13, **options)
            assert call(30, cells=13, executor=pool, **options).to_dict() == alone.to_dict()


@pytest.mark.parametrize(
    ("rule", "options"),
    [(15, {"cells": n}) for n in range(4, 12)]
    + [(204, {"cells": 20, "bias": 0.3}), (Rule(0, states=3, noise=0.1), {"cells": 9})]
    + [(0, {"cells": 6}), (15, {"cells": 12, "bias": 0.3, "subsets": "all"})],
)
def test_rounding_is_never_taken_for_dependence(rule, options):
    result = stationary(rule, **options)
    assert (result.multi_information, result.sigma_50, result.sigma_90) == (0, 1, 1)
    assert "independent" in result.to_dict()["note"]
    assert "independent" in repr(result)


def test_a_tiny_dependence_is_still_divided_finely():
    result = stationary(128, cells=22, unit="nats")
    share = 2.0**-22
    single = -share * math.log(share) - (1 - share) * math.log1p(-share)
    assert values(result)[0] == pytest.approx(21 * single, rel=1e-4)
    assert result.sigma_90 == 2


@pytest.mark.parametrize("rule", [130, 134, 140, 152])
def test_words_that_are_all_but_impossible_do_not_overflow(rule):
    assert stationary(rule, cells=14, bias=0.02).converged


def test_a_live_cell_that_is_tiny_is_not_dropped_for_good(monkeypatch):
    monkeypatch.setattr(costs, "can_factor", lambda *_: False)
    assert stationary(154, cells=14, samples=2, tolerance=1e-4).converged
    assert stationary(56, cells=20).converged


def test_orders_that_fall_short_give_no_sigma():
    assert stationary(90, cells=10, max_order=4).sigma_50 is None
    late = stationary(110, cells=12, time_limit=0)
    assert (late.converged, late.sigma_90, late.orders[0].information) == (False, None, None)


def test_every_result_draws_and_prints():
    results = [
        stationary(30, cells=13),
        evolve(110, cells=8, steps=4),
        evolve(15, cells=4, steps=0),
        survey([30, 110], cells=[4, 5]),
        survey(range(12), cells=[4, 5]),
        history(30, cells=9, steps=3),
        history("life", cells="8x8", steps=3),
    ]
    for result in results:
        result.plot().figure.canvas.draw()
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert "ule" in repr(result)
    assert [len(result.to_frame()) for result in results[:4]] == [12, 35, 3, 4]
    plt.close("all")
