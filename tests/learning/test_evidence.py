import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from plexity import InputError
from plexity.learning import evidence, evidence_of

# Trials and errors: the paper's bound, the divergence's, the exact limit, and 1 - H.
LIMITS = {
    (20, 0): (0.8608916593, 0.8608916593, 0.8608916593, 1.0),
    (20, 2): (0.6219661636, 0.6665811903, 0.7173814751, 0.5310044064),
    (100, 1): (0.9176319845, 0.9439057867, 0.9534401885, 0.9192068641),
    (100, 10): (0.7011451892, 0.8111706622, 0.8362823767, 0.5310044064),
    (100, 30): (0.5268593654, 0.5815059698, 0.6157793872, 0.1187091008),
    (100, 50): (None, 0.3794231789, 0.4136217146, 0.0),
    (10**6, 10**5): (0.7224652413, 0.8992640785, 0.8995051880, 0.5310044064),
}


@pytest.mark.parametrize(("trials", "wrong"), LIMITS)
def test_limits(trials, wrong):
    own = evidence(trials - wrong, trials)
    ours = (
        own.holloway_bound,
        own.chernoff_bound,
        own.accuracy_at_least,
        own.holloway_active_information,
    )
    assert ours == pytest.approx(LIMITS[trials, wrong], abs=1e-9)


def test_kinds_of_evidence():
    found = evidence(90, 100)
    ours = found.anytime_evidence, found.evidence, found.exact_evidence
    assert ours == pytest.approx((49.4448865962, 53.1004406411, 55.8576955779), abs=1e-9)
    assert found.p_value == pytest.approx(binom.sf(89, 100, 0.5))


@pytest.mark.parametrize("percent", range(10, 100, 10))
def test_chance_earns_nothing(percent):
    for correct in (0, percent - 5, percent):
        found = evidence(correct, 100, baseline=percent / 100)
        assert (
            found.active_information
            == found.evidence
            == found.anytime_evidence
            == found.exact_evidence
            == 0
        )
        assert not found.holloway_active_information
        assert found.accuracy_at_least < found.baseline


@pytest.mark.parametrize("trials", [1, 7, 40, 300])
def test_each_bound_holds_its_rate(trials):
    for rate in (0.1, 0.3, 0.5, 0.7, 0.9):
        found = [evidence(own, trials, baseline=rate) for own in range(trials + 1)]
        chances = binom.pmf(range(trials + 1), trials, rate)
        for name in (
            "accuracy_at_least",
            "chernoff_bound",
            "anytime_accuracy_at_least",
            "holloway_bound",
        ):
            assert chances @ [(getattr(own, name) or 0) > rate for own in found] <= 0.05
        for name in (
            "evidence",
            "exact_evidence",
            "anytime_evidence",
            "holloway_active_information",
        ):
            bits = np.array([getattr(own, name) or 0 for own in found])
            assert all(chances[bits >= own].sum() <= 2**-own * (1 + 1e-9) for own in bits)


def test_only_the_anytime_limit_survives_a_look_after_every_trial():
    alive = {"accuracy_at_least": np.ones(1), "anytime_accuracy_at_least": np.ones(1)}
    for trials in range(1, 81):
        found = [evidence(own, trials) for own in range(trials + 1)]
        for name, chances in alive.items():
            alive[name] = np.convolve(chances, [0.7, 0.3]) * [
                getattr(own, name) <= 0.3 for own in found
            ]
    assert (
        1 - alive["anytime_accuracy_at_least"].sum()
        <= 0.05
        < 0.15
        < 1 - alive["accuracy_at_least"].sum()
    )


def test_model_bits_are_charged_however_many():
    lucky = evidence(20, 20, model_bits=20)
    assert (lucky.evidence, lucky.holloway_bound) == (pytest.approx(0), None)
    assert lucky.accuracy_at_least == pytest.approx(0.05**0.05 / 2)
    for bits in (800, 900, 5000):
        rate = evidence(9000, 10_000, model_bits=bits).accuracy_at_least
        tail = np.logaddexp.reduce(binom.logpmf(np.arange(9000, 10_001), 10_000, rate))
        assert tail == pytest.approx(math.log(0.05) - bits * math.log(2))
    assert evidence(5, 10, model_bits=1e9).accuracy_at_least == 0


def test_labels_as_people_write_them():
    found = evidence_of(["Yes", "yes ", "NO", None, "yes"], ["yes", "YES", "yes", "no", None])
    assert (found.correct, found.trials, found.baseline) == (2, 4, 0.75)
    assert evidence_of(pd.Series([True, False, True]), ["1.0", "0", "FALSE"]).correct == 2


def test_the_report_names_the_labels_and_shows_small_rates():
    text = repr(evidence_of(["cat", "dgo", "dog"], ["cat", "dog", "dog"]))
    assert "The truths are 'cat', 'dog'.\nNo truth is 'dgo'" in text
    assert "0.0000046" in repr(evidence(9, 10**6, baseline=1e-6))


@pytest.mark.parametrize(
    ("predictions", "truths"),
    [
        ([0.9, 0.0], [1, 0]),
        ("ab", "ab"),
        ([1, 0], ["y", "n"]),
        ([1, -1], [1, 0]),
        (["a", "B"], ["A", "B"]),
        ([1], [1, 0]),
        ([1, 1], [1, 1]),
        ([], []),
    ],
)
def test_labels_that_cannot_be_compared(predictions, truths):
    with pytest.raises(InputError):
        evidence_of(predictions, truths)


def test_the_command(run, refusal, tmp_path):
    words = "evidence", "--correct", 50, "--trials", 90, "--json", "--plot", tmp_path / "a.png"
    assert (
        json.loads(run(*words, "--baseline", "1/3").stdout)
        == evidence(50, 90, baseline=1 / 3).to_dict()
    )
    (file := tmp_path / "a.csv").write_text(
        "id;Truth;Predicted\n" + "".join(f"{n};{int(n < 90)};1\n" for n in range(100))
    )
    found = json.loads(run("evidence", file, "--json").stdout)
    assert (found["accuracy"], found["baseline"], found["evidence"]) == (0.9, 0.9, 0)
    file.write_text("a,b\n1,1\n0,1\n1,0\n0,0\n")
    assert "--predictions" in refusal("evidence", file)
    assert run("evidence", file, "--predictions", "a", "--truths", "b").exit_code == 0


@pytest.mark.parametrize(
    "words",
    [
        "11 --trials 10",
        "-1 --trials 10",
        "0 --trials 0",
        "5",
        "5 --trials 9 --baseline 1",
        "5 --trials 9 --baseline nan",
        "5 --trials 9 --confidence 95",
        "5 --trials 9 --model-bits -1",
    ],
)
def test_refusals(words, refusal):
    assert refusal("evidence", "--correct", *words.split()).startswith("Error")
