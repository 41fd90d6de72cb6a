import numpy as np
import pandas as pd
import pytest

from plexity import ConvergenceError, Distribution, InputError
from plexity.automata import Ensemble, Rule, equivalence_classes, history
from tests.automata import plain

CASES = [
    (Rule(110), 7, plain.ring_step(110)),
    (Rule(30), 8, plain.ring_step(30)),
    (Rule(45), 6, plain.ring_step(45)),
    (Rule(184), 2, plain.ring_step(184)),
    (Rule(2_771_154_937, radius=2), 7, plain.ring_step(2_771_154_937, radius=2)),
    (Rule(5_123_456_789_012, states=3), 5, plain.ring_step(5_123_456_789_012, 3)),
    (Rule(1599, states=3, totalistic=True), 4, plain.ring_step(1599, 3, totalistic=True)),
    (Rule("life"), (3, 3), plain.life_step((3, 3))),
    (Rule("b36/s125"), "2x4", plain.life_step((2, 4), (3, 6), (1, 2, 5))),
]


@pytest.mark.parametrize("own_start", [False, True])
@pytest.mark.parametrize(("rule", "cells", "step"), CASES)
def test_every_time_agrees_with_stepping_each_configuration(rule, cells, step, own_start):
    shape = Ensemble(rule, cells=cells).space.shape
    counts = np.random.default_rng(0).integers(0, 3, shape) if own_start else np.ones(shape)
    ensemble = Ensemble(rule, cells=cells, start=counts / counts.sum() if own_start else None)
    matrix, counts = plain.transitions(step, shape), counts.ravel() * 1.0
    assert (ensemble.transient, ensemble.period) == plain.transient_and_period(matrix, counts)
    for time in range(ensemble.transient + min(ensemble.period, 30) + 2):
        for late in (time, time + 10**30 * ensemble.period * (time >= ensemble.transient)):
            table = ensemble.distribution(late).probabilities
            np.testing.assert_allclose(table.ravel(), counts / counts.sum(), atol=1e-15)
        counts = matrix @ counts


def test_the_longest_periods():
    assert Ensemble(45, cells=16).period == 1_878_800
    assert Ensemble(30, cells=20).period == 23_711_061_780


@pytest.mark.parametrize(("rule", "cells", "step"), [CASES[0], CASES[6], CASES[8]])
@pytest.mark.parametrize("noise", [0.002, 0.3, 0.9])
def test_noise_settles_on_the_fixed_point_of_its_matrix(rule, cells, step, noise):
    noisy = Rule(rule.name, states=rule.states, totalistic=rule.totalistic, noise=noise)
    ensemble = Ensemble(noisy, cells=cells, bias=0.2)
    matrix = plain.transitions(step, ensemble.space.shape, noise)
    start, later, settled = (ensemble.distribution(t).probabilities.ravel() for t in (0, 2, None))
    np.testing.assert_allclose(later, matrix @ matrix @ start, atol=1e-15)
    exact = np.linalg.solve(np.eye(len(matrix)) - matrix + 1, np.ones(len(matrix)))
    np.testing.assert_allclose(settled, exact, atol=1e-10)
    assert (ensemble.transient, ensemble.period) == (None, 1)


def test_a_limit_that_cannot_be_found_is_not_returned():
    with pytest.raises(ConvergenceError, match="more noise"):
        Ensemble(Rule(232, noise=1e-9), cells=10).distribution()


def test_a_biased_start_without_some_patterns():
    table = Ensemble(73, cells=6, bias=0.3, forbid=["0110", "111"]).distribution(0).probabilities
    words = ["".join(map(str, cells)) for cells in np.ndindex(table.shape)]
    weights = [
        (3 / 7) ** w.count("1") * ("0110" not in 2 * w and "111" not in 2 * w) for w in words
    ]
    np.testing.assert_allclose(table.ravel(), np.divide(weights, sum(weights)))


def test_a_forbidden_block_appears_nowhere_on_a_torus():
    table = Ensemble("life", cells="3x3", forbid="11/10").distribution(0).probabilities
    for cells in np.ndindex(table.shape):
        grid = np.tile(np.reshape(cells, (3, 3)), (2, 2))
        shown = (grid[:3, :3] & grid[:3, 1:4] & grid[1:4, :3] & 1 - grid[1:4, 1:4]).any()
        assert (table[cells] == 0) == shown


def test_rotations_are_lumped_only_where_the_start_is_symmetric():
    rows = pd.DataFrame({"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1], "weight": [2.0, 2, 2]})
    assert Ensemble(30, cells=3, start=rows).space.tied
    rows.loc[0, "weight"] = 2 + 1e-9
    uneven = Ensemble(170, cells=3, start=rows)
    assert (uneven.space.tied, uneven.period) == (False, 3)


def test_the_classes_follow_from_symmetry():
    classes = equivalence_classes()
    assert (len(classes), sum(map(len, classes))) == (88, 256)
    assert Rule(110).equivalents == (110, 124, 137, 193)
    assert np.bincount([Rule(same[0]).wolfram_class for same in classes]).tolist() == [
        0,
        8,
        65,
        11,
        4,
    ]
    assert [Rule(number).wolfram_class for number in (129, 131, 133, 161)] == [3, 2, 2, 3]
    assert (Rule(110).langton, Rule("life").langton) == (5 / 8, 140 / 512)


@pytest.mark.parametrize(("rule", "cells", "step"), CASES)
def test_a_history_follows_the_rule(rule, cells, step):
    states = history(rule, cells=cells, steps=4).states.reshape(5, -1).tolist()
    assert [list(step(tuple(row))) for row in states[:-1]] == states[1:]


def test_a_noisy_history_flips_its_share():
    states = history(Rule(0, states=3, noise=0.2), cells=2000, steps=10).states[1:]
    assert np.bincount(states.ravel()) / states.size == pytest.approx([0.8, 0.1, 0.1], abs=0.01)


@pytest.mark.parametrize(
    ("rule", "options", "words"),
    [
        (256, {}, "0 to 255"),
        ("B9/S2", {}, "A rule is"),
        ("life", {}, "torus"),
        (30, {"cells": "4x4"}, "ring"),
        (30, {"cells": 1}, "2 cells"),
        (30, {"cells": 10**9}, "at most"),
        (30, {"bias": 30}, "bias"),
        (30, {"bias": "nan"}, "bias"),
        (30, {"forbid": ["012"]}, "pattern"),
        (30, {"forbid": [110]}, "pattern"),
        (30, {"forbid": ["0", "1"]}, "no configuration"),
        (30, {"start": Distribution([0.5, 0.5])}, "4 axes"),
        (30, {"start": [[0, 1, 2, 0]]}, "holds 2"),
        (30, {"start": [[0, 1, 1, 0, 1]]}, "one cell too many"),
        (30, {"start": [[0, 1, 1, 0, -1]]}, "negative"),
    ],
)
def test_bad_input_is_named(rule, options, words):
    with pytest.raises(InputError, match=words):
        Ensemble(rule, **{"cells": 4} | options)
