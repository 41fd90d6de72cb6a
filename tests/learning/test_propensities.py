import itertools
import json
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from plexity import InputError
from plexity.learning import (
    Circuit,
    Network,
    Perceptron,
    Program,
    Recurrent,
    all_inputs,
    architecture,
    compare,
    counting,
    generalisation,
    intelligence,
    propensities,
)
from plexity.learning.architecture import gaussians

# Weights: rules, S, Z(1/2), Z(2), S(1/2) and S(2), in nats.
PERCEPTRONS = {
    (-1, 1): (8, 2.0794415417, 2.8284271247, 0.125, 2.0794415417, 2.0794415417),
    (-1, 0, 1): (27, 3.2958368660, 5.1961524227, 0.0370370370, 3.2958368660, 3.2958368660),
    (-2, -1, 1, 2): (32, 3.1529843881, 5.2360679775, 0.0546875, 3.3913563510, 2.5376497797),
    (-2, -1, 0, 1, 2): (51, 3.6641826195, 6.6684953924, 0.031296, 3.8629826890, 3.1568668146),
    tuple(range(-3, 4)): (51, 3.5657706952, 6.5059073066, 0.0364728982, 3.8395733690, 2.9538366919),
}
GATES = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "nand": lambda a, b: 1 - a * b,
    "xor": lambda a, b: a ^ b,
}


def exact(weights):
    return propensities(Perceptron(3, weights=weights), unit="nats")


def layered(model, setting, row):
    units, rest = np.where(row, 1, model.low), list(setting)
    for width in (*getattr(model, "hidden", ()), 1):
        seen = np.append(
            units / len(units) ** (0.5 * (model.gaussian and hasattr(model, "hidden"))),
            [1] * model.bias,
        )
        sums = np.array([np.dot([rest.pop(0) for _ in seen], seen) for _ in range(width)])
        units = (
            sums.clip(0)
            if getattr(model, "activation", "") == "relu"
            else np.where(sums > 0, 1, model.low)
        )
    return sums[0] > 0


def switched(model, setting, row):
    wires = row.tolist()
    for gate, left, right in np.reshape(setting, (-1, 3)).astype(int):
        wires.append(GATES[model.operations[gate]](wires[left], wires[right]))
    return wires[-1]


def settled(model, setting, row):
    weights, states = np.reshape(setting, (model.units, -1)), [(False,) * model.units]
    while len(states) <= model.steps if model.steps else states[-1] not in states[:-1]:
        states.append(
            tuple(weights @ np.where([*row, *states[-1], *[1] * model.bias], 1, model.low) > 0)
        )
    cycle = states[-1:] if model.steps else states[states.index(states[-1]) : -1]
    return np.mean([own[0] for own in cycle]) > 0.5


def executed(model, setting, row):
    code = [
        int(np.dot(own := setting[at : at + 3], [1, 2, 4][: len(own)]))
        for at in range(0, model.bits, 3)
    ]
    ring, head, place, size = row.tolist(), 0, 0, len(row)
    for _ in range(model.steps):
        own, cell, place = code[place], ring[head], place + 1
        head = (head + {0: 1, 1: 1, 3: 1, 4: -1, 5: 1}.get(own, 0)) % size
        new, carry = ring[head], ring[head - 1] * ring[(head - 2) % size]
        ring[head] = [new ^ cell, new, 1 - new, new & cell, new, new | cell, new ^ carry, new][own]
        if own == 7 and cell:
            place = max([at + 1 for at in range(place - 1) if code[at] == 7], default=0)
        if place == len(code):
            return ring[head]
    return 0


@pytest.mark.parametrize(
    ("model", "plain"),
    [
        (Perceptron(2, weights=(-1, 0, 1)), layered),
        (Perceptron(7, weights="gaussian", bias=True, coding="binary"), layered),
        (Perceptron(6, bias=True), layered),
        (Network(4, hidden=(5, 3), weights="gaussian", bias=True), layered),
        (Network(3, hidden=(3,), bias=True, activation="sign", coding="binary"), layered),
        (Network(3, hidden=(2, 2), weights=(-1, 0, 2)), layered),
        (Circuit(7, gates=9), switched),
        (Circuit(2, gates=3), switched),
        (Recurrent(3, units=4, bias=True), settled),
        (Recurrent(2, weights="gaussian", steps=3, coding="binary"), settled),
        (Program(4, bits=29, steps=40), executed),
        (Program(1, bits=12), executed),
    ],
)
def test_each_architecture_against_its_definition(model, plain):
    rng, choices = np.random.default_rng(0), model.choices()
    for _ in range(30):
        setting = (
            model.values(rng.integers(choices)) if choices else rng.standard_normal(model.size)
        )
        expected = [int(plain(model, setting, row)) for row in all_inputs(model.inputs)]
        assert model.errors(setting, expected) == 0
    assert model.errors(setting, lambda _: 0) == sum(expected) == model.rule(setting).count("1")


@pytest.mark.parametrize("weights", PERCEPTRONS)
def test_exact_entropies(weights):
    found = exact(weights)
    ours = (
        found.rules,
        found.entropy,
        *map(found.partition, (0.5, 2)),
        *map(found.entropy_at, (0.5, 2)),
    )
    assert ours == pytest.approx(PERCEPTRONS[weights], abs=1e-9)
    assert (found.exact, found.converged, found.unseen, found.entropy_interval) == (
        True,
        True,
        0,
        None,
    )


def test_the_perceptron_has_a_bit_of_entropy_for_each_input():
    for inputs, coding in itertools.product(range(1, 10), ("spins", "binary")):
        assert propensities(Perceptron(inputs, coding=coding)).entropy == pytest.approx(inputs)


def test_rounding_breaks_no_tie():
    assert exact([own / 10 for own in range(-3, 4)]).entropy == pytest.approx(
        exact(range(-3, 4)).entropy
    )


@pytest.mark.parametrize(("inputs", "count"), [(1, 4), (2, 14), (3, 104), (4, 1882)])
def test_threshold_functions(inputs, count):
    assert propensities(Perceptron(inputs, weights="gaussian", bias=True)).rules == count
    assert propensities(Perceptron(inputs, weights=range(-4, 5), bias=True)).rules == count


def test_gaussian_weights_that_cancel_give_no_impossible_rule(monkeypatch):
    monkeypatch.setattr(architecture, "gaussians", lambda _, count: np.full(count, 0.3, np.float32))
    assert propensities(Perceptron(2, weights="gaussian"), samples=9).predict().sum() == 2


def test_the_unbiased_perceptron_fires_on_any_number_of_inputs_alike():
    found = propensities(Perceptron(7, weights="gaussian", coding="binary"), samples=200_000)
    ones = np.bincount(np.bitwise_count(found.tables).sum(axis=1, dtype=int), found.counts)
    assert len(ones) == 128
    assert stats.chisquare(ones).pvalue > 0.01
    assert found.unseen > 0.7
    assert "not converged" in repr(found)


def test_gaussians():
    draws = gaussians(np.random.default_rng(0), 200_001)
    assert stats.kstest(draws, "norm").pvalue > 0.01
    assert abs(np.corrcoef(draws[:100_000] ** 2, draws[100_001:] ** 2)[0, 1]) < 0.01


def test_the_interval_of_a_sample_holds_the_entropy():
    truth = propensities(model := Network(3, hidden=(3,), bias=True)).entropy
    for samples, seed in itertools.product((3, 30, 300, 3000), range(5)):
        found = propensities(model, samples=samples, rng=seed)
        assert found.entropy_interval[0] <= truth <= found.entropy_interval[1]
        assert not found.converged
    assert propensities(model, samples=500_000).converged


@pytest.mark.parametrize("inputs", [3, 6, 8])
@pytest.mark.parametrize("bucket", [64, 1 << 14])
def test_counting_is_exact_with_room(inputs, bucket, monkeypatch):
    monkeypatch.setattr(counting, "_BUCKET", bucket)
    drawn = Perceptron(inputs, weights="gaussian").drawn(np.random.default_rng(0), 1000)
    tables = drawn[np.random.default_rng(0).zipf(1.2, 20_000) % 1000]
    counter = counting.Counter(tables.shape[1], 1000)
    for part in np.array_split(tables, 7):
        counter.add(part)
    rules, counts, weights = counter.result()
    assert weights is None
    assert sorted(zip(map(tuple, rules), counts, strict=True)) == sorted(
        Counter(map(tuple, tables)).items()
    )


@pytest.mark.parametrize("bucket", [1 << 10, 1 << 14])
def test_counting_is_fair_without_room(bucket, monkeypatch):
    monkeypatch.setattr(counting, "_BUCKET", bucket)
    model = Perceptron(6, weights="gaussian", bias=True)
    whole = propensities(model, samples=300_000)
    monkeypatch.setattr(counting, "_BYTES", 16 * 20_000)
    thin = propensities(model, samples=300_000)
    assert len(thin.counts) <= 20_000 < whole.rules / 5
    assert (thin.rules, thin.entropy, thin.unseen) == pytest.approx(
        (whole.rules, whole.entropy, whole.unseen), rel=0.03
    )
    assert thin.propensity("1" * 64) == whole.propensity("1" * 64)


def test_all_settings_without_room_are_still_shared_out_whole(monkeypatch):
    monkeypatch.setattr(counting, "_BYTES", 16 * 100)
    found = propensities(Perceptron(6, weights=(-1, 0, 1)))
    assert (found.exact, found.rules) == (False, 3**6)
    assert found.entropy_interval == pytest.approx([6 * math.log2(3)] * 2)


def test_workers_change_nothing():
    with ThreadPoolExecutor(3) as pool:
        found = [
            propensities(Circuit(5, gates=8), samples=50_000, executor=own) for own in (None, pool)
        ]
    assert found[0].to_dict() == found[1].to_dict()


def test_a_model_of_ones_own():
    def dictators(rng, count):
        return all_inputs(3).T[rng.integers(3, size=count)] * 2.0 - 1

    found = propensities(dictators, inputs=3)
    assert (found.rules, found.entropy) == (3, pytest.approx(math.log2(3), abs=0.01))
    with pytest.raises(InputError, match="shape"):
        propensities(dictators, inputs=4)
    with pytest.raises(InputError, match="scores"):
        propensities(lambda rng, count: rng.random((count, 8)), inputs=3)


def test_distances():
    narrow, ternary, _, five, seven = map(exact, PERCEPTRONS)
    far, near = compare(narrow, ternary), compare(five, seven)
    assert (far.relative_entropy, far.distance) == (pytest.approx(1.2163953243, abs=1e-9), math.inf)
    assert (far.to_dict()["distance"], far.infinite, far.shared[1]) == (
        None,
        True,
        pytest.approx(8 / 27),
    )
    assert 0 < near.jensen_shannon < far.jensen_shannon < math.log(2)
    ours = near.relative_entropy, near.reverse_relative_entropy, near.distance
    assert ours == pytest.approx((0.0371062184, 0.0312123498, 0.0341592841), abs=1e-9)


def test_the_computer_is_the_most_intelligent():
    computer, perceptron = (
        intelligence(propensities(own))
        for own in (Program(3, bits=6), Perceptron(3, weights=(-1, 0, 1)))
    )
    assert (computer.intelligence, computer.reference_bits, perceptron.intelligence) == (
        0,
        6,
        -math.inf,
    )
    assert perceptron.matched
    assert -9 < perceptron.finite_intelligence < -0.05 < computer.finite_intelligence < 0


def test_the_curve_is_selection_over_all_sets_of_examples():
    found, rule = propensities(Perceptron(2, weights=(-2, -1, 1, 2), bias=True)), [0, 0, 0, 1]
    curve = generalisation(found, rule, orders=4000)
    for size in range(4):
        kept = [
            found.agreeing({at: rule[at] for at in own})
            for own in itertools.combinations(range(4), size)
        ]
        errors = [np.abs(own.predict() - rule).sum() / (4 - size) for own in kept]
        assert curve.error[size] == pytest.approx(np.mean(errors), abs=0.01)
        assert curve.learned[size] == pytest.approx(
            np.mean([own.propensity(rule) for own in kept]), abs=0.02
        )
    assert curve.examples_needed == 4
    assert found.agreeing({(1, 0): True}).predict()[1] == 1
    parity = generalisation(found, lambda row: row.sum() % 2)
    assert (parity.examples_needed, parity.fitted[4], np.isnan(parity.error[4])) == (None, 0, True)


def test_a_small_sample_does_not_claim_that_a_rule_is_learned():
    found = propensities(Perceptron(7, weights="gaussian"), samples=2000)
    curve = generalisation(found, found.to_frame()["rule"][0])
    assert curve.examples_needed is None
    assert np.isnan(curve.error[40:]).all()
    assert curve.error[0] == pytest.approx(0.5, abs=0.02)


def test_the_guarantee_holds_its_rate():
    found, target = propensities(Perceptron(3, weights=(-2, -1, 1, 2))), np.arange(8) % 2
    for examples in (5, 20, 60):
        errors = {
            own: np.mean(np.array(list(map(int, own))) != target)
            for own in found.to_frame()["rule"]
        }
        broken = [
            (1 - error) ** examples
            for own, error in errors.items()
            if error > found.guarantee(own, examples)
        ]
        assert sum(broken) <= 0.05
    sampled = propensities(Perceptron(3), samples=100)
    assert (
        sampled.guarantee("00010111", 99)
        > (math.log(20) - math.log(sampled.propensity("00010111"))) / 99
    )


def test_the_command(run, tmp_path):
    words = "propensity", "perceptron", "--inputs", 3, "--weights=-2,-1,1,2"
    assert (
        json.loads(run(*words, "--unit", "nats", "--json").stdout)
        == exact((-2, -1, 1, 2)).to_dict()
    )
    more = (
        "--rule",
        "00010111",
        "--intelligence",
        "--plot",
        tmp_path / "a.png",
        "--out",
        tmp_path / "a.csv",
    )
    assert "minus infinity" in run(*words, *more).stdout
    assert pd.read_csv(tmp_path / "a.csv")["propensity"].sum() == 1


@pytest.mark.parametrize(
    "words",
    [
        "perceptron --inputs 40",
        "perceptron --inputs 0",
        "perceptron --inputs 3 --gates 2",
        "perceptron --inputs 3 --weights a",
        "perceptron --inputs 3 --weights 0",
        "network --inputs 3 --hidden 9999,9999",
        "network --inputs 3 --hidden 1.5",
        "circuit --inputs 3 --operations not",
        "recurrent --inputs 3 --units 99",
        "program --inputs 3 --rule 0110",
        "program --inputs 3 --samples 0",
    ],
)
def test_refusals(words, refusal):
    assert refusal("propensity", *words.split()).startswith("Error")
