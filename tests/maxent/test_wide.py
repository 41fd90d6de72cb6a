import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

from benchmarks import crowds, populations
from plexity import ConvergenceError, InputError, spectrum
from plexity.core.limits import Deadline
from plexity.maxent import Model, fit
from plexity.maxent.tabulation import observed
from plexity.maxent.wide import matching, sweeps
from plexity.maxent.wide.annealing import log_partition
from plexity.maxent.wide.bits import pack
from plexity.maxent.wide.chains import Chains
from plexity.maxent.wide.fitting import fit_wide, terms_of
from plexity.maxent.wide.terms import Terms

NEVER = Deadline(math.inf)
RICH = Terms(11, Terms.pairwise(11).pairs[::2], np.array([[0, 2, 9], [2, 3, 10]]), activity=True)


def features(terms, rows):
    sets = [*np.arange(terms.variables)[:, None], *terms.pairs, *terms.triplets]
    counts = [rows.sum(axis=1) == count for count in range(terms.variables + 1)] * terms.activity
    return np.column_stack([*(rows[:, sites].prod(axis=1) for sites in sets), *counts])


def every_row(variables):
    return np.array(list(product((0, 1), repeat=variables)))


def chains_of(terms, values, correlations):
    start, rng = pack([np.zeros(1)] * terms.variables), np.random.default_rng(0)
    return Chains(sweeps.Sweeper.of(terms, correlations), values, start, rng)


def forced(rows, subsets, activity=False, **options):
    sample = observed(rows, **options)
    terms = terms_of(sample, subsets, activity)
    return fit_wide(sample, terms, "nats", np.random.default_rng(0), NEVER)


def test_sums_over_packed_rows_are_the_plain_ones():
    rng = np.random.default_rng(0)
    rows, values = rng.integers(0, 2, (70_000, 11)), rng.normal(size=len(RICH))
    packed, plain, weights = pack(list(rows.T)), features(RICH, rows), rng.random(len(rows))
    assert RICH.energies(values, packed) == pytest.approx(plain @ values, abs=1e-4)
    assert RICH.sums(packed, weights) == pytest.approx(weights @ plain, rel=1e-4)
    assert RICH.rates(packed, weights) == pytest.approx(weights @ rows)
    chances = RICH.conditionals(values)(packed[:50], np.pad(rows[:50], ((0, 0), (0, 5))))
    for site in range(11):
        on, off = rows[:50].copy(), rows[:50].copy()
        on[:, site], off[:, site] = 1, 0
        odds = (features(RICH, on) - features(RICH, off)) @ values
        assert chances[:, site] == pytest.approx(expit(odds), abs=1e-5)


@pytest.mark.parametrize("tied", [0.0, 0.9])
def test_chains_give_the_exact_moments_and_partition_function(tied):
    values = np.random.default_rng(1).normal(0, 0.6, len(RICH))
    plain = features(RICH, every_row(11))
    chains = chains_of(RICH, values, np.kron(np.eye(3), np.full((4, 4), tied))[:11, :11])
    assert (len(chains.sweeper.sites) > 11) == (tied > 0)
    records, exact = chains.record(300_000, NEVER), softmax(plain @ values) @ plain
    assert RICH.sums(records.rows, records.weights) == pytest.approx(exact, abs=0.006)
    assert RICH.sums(chains.draw(10**5, NEVER), np.full(10**5, 1e-5)) == pytest.approx(
        exact, abs=0.01
    )
    total, error = log_partition(chains, records, 0.003, NEVER)
    assert abs(total - logsumexp(plain @ values)) < 4 * error < 0.02


def test_a_mode_behind_a_high_barrier_gets_its_weight():
    terms, counts = Terms.pairwise(60), np.arange(61)
    field, coupling = -4.45, 0.15
    ways = np.log([float(math.comb(60, count)) for count in counts])
    exact = ways + field * counts + coupling * counts * (counts - 1) / 2
    assert exact[0] - exact[30] > 25
    chains = chains_of(terms, np.repeat([field, coupling], [60, 1770]), np.eye(60))
    records = chains.record(200_000, NEVER)
    assert np.exp(records.levels[30:]).sum() == pytest.approx(softmax(exact)[30:].sum(), rel=0.02)
    assert log_partition(chains, records, 0.003, NEVER)[0] == pytest.approx(
        logsumexp(exact), abs=0.015
    )


def test_the_fit_is_the_exact_one_with_triplets_and_counts():
    rows = crowds.driven(12, 20_000, np.random.default_rng(0), (0.1, 0.4), 0.3)[0]
    subsets = [*combinations(range(12), 2), (0, 1, 5)]
    for activity in (False, True):
        exact = fit(rows, order=2, marginals=[(0, 1, 5)], activity=activity, unit="nats")
        model = forced(rows, subsets, activity)
        assert model.entropy_bracket[0] < exact.entropy < model.entropy_bracket[1]
        assert model.error_bound < 0.02
        gaps = model.log_probability(rows) - exact.log_probability(rows)
        assert np.sqrt(np.mean(gaps**2)) < 0.03
    drawn = np.bincount(exact.sample(10**5).sum(axis=1))[:6] / 10**5
    assert drawn == pytest.approx(np.bincount(rows.sum(axis=1))[:6] / len(rows), abs=0.005)


@pytest.mark.parametrize("coding", ["0/1", "-1/+1"])
def test_terms_and_their_errors_are_those_of_the_exact_fit(coding):
    rows = crowds.glass(8, 20_000, np.random.default_rng(0))[0]
    subsets = [*combinations(range(8), 2), (1, 2, 3)]
    exact, ours = fit(rows, marginals=subsets), forced(rows, subsets)
    pairs = list(zip(*(model.parameters(coding).terms for model in (exact, ours)), strict=True))
    assert all(a.variables == b.variables for a, b in pairs)
    assert max(abs(a.value - b.value) / a.standard_error for a, b in pairs) < 1.2
    ratios = [b.standard_error / a.standard_error for a, b in pairs]
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "make",
    [
        crowds.tree,
        crowds.independent,
        lambda *given: crowds.blocks(*given, make=populations.rare),
        lambda *given: crowds.blocks(*given, make=crowds.copies),
    ],
)
def test_the_corrected_information_is_the_known_one(make):
    rows, truth = make(40, 8000, np.random.default_rng(3))
    model = fit(rows, order=2, unit="nats")
    found = model.monte_carlo
    assert isinstance(model, Model)
    assert abs(found.information - truth) < 3 * found.information_error
    assert found.plug_in - found.information == pytest.approx(780 / 16_000, rel=0.4)
    assert (found.p_value < 0.01) == (truth > 0)
    assert found.moment_error < 1
    assert np.isfinite(model.log_probability(np.ones((1, 40), int))).all()


def test_repeated_rows_are_not_taken_for_structure():
    rows = np.repeat(crowds.independent(30, 1500, np.random.default_rng(0), (0.2, 0.5))[0], 4, 0)
    for options in ({}, {"clusters": np.arange(6000) // 40}):
        found = fit(rows, **options).monte_carlo
        assert found.effective_samples == pytest.approx(1500, rel=0.2)
        assert found.p_value > 0.01


def test_a_wide_model_speaks_in_the_labels_of_its_data():
    rows = crowds.tree(32, 2000, np.random.default_rng(0))[0]
    table = {f"q{at}": np.array(["no", "yes"])[column] for at, column in enumerate(rows.T)}
    model = fit({"same": ["x"] * 2000, **table}, graph="chain", rng=4)
    drawn = model.sample(4000, rng=1)
    assert set(drawn[:, 0]) == {"x"}
    assert (drawn[:, 1:] == "yes").mean(axis=0) == pytest.approx(rows.mean(axis=0), abs=0.04)
    assert (model.sample(4000, rng=1) == drawn).all()
    assert model.sample(0).shape == (0, 33)
    assert len(model.parameters().terms) == 32 + 31
    assert "Monte Carlo" in repr(model.parameters())
    assert model.plot(kind="activity").lines
    assert model.plot().collections
    with pytest.raises(InputError, match="too many to list"):
        _ = model.probabilities


def test_chains_that_do_not_mix_give_no_numbers(monkeypatch):
    monkeypatch.setattr(sweeps, "_TIED", 2)
    monkeypatch.setattr(matching, "_MOST_SWEEPS", 2)
    rows = np.repeat(crowds.independent(6, 4000, np.random.default_rng(0), (0.4, 0.5))[0], 5, 1)
    model = fit(rows)
    assert not model.converged
    with pytest.raises(ConvergenceError, match="chains do not mix"):
        _ = model.entropy
    result = spectrum(rows, group_sizes=[3], groups_per_size=2)
    assert (result.orders, result.triplets) == ((), None)
    assert "chains do not mix" in " ".join(repr(result).split())


def test_what_a_wide_model_cannot_do_is_refused():
    rows = np.random.default_rng(0).integers(0, 2, (500, 600))
    for data, options, message in [
        (rows, {}, "2 to 500 variables"),
        (rows[:, :40] + rows[:, 40:80], {}, "two levels"),
        (rows[:, :400], {"order": 3}, "500 triplets"),
        (rows[:, :40], {"marginals": [(0, 1, 2, 3)], "order": 2}, "500 triplets"),
        (rows[:, :40], {"marginals": [(0, 1)]}, "order=1"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(data, **options)
    with pytest.raises(ConvergenceError, match="more time"):
        fit(rows[:, :40], time_limit=0).sample(1)


def test_chains_that_all_sit_at_one_end_still_run():
    chains = chains_of(Terms.pairwise(9), np.repeat([-200.0, 0], [9, 36]), np.eye(9))
    chains.levels = np.zeros(10)
    assert not chains.record(1000, NEVER).rows.any()


def test_a_handful_of_events_gives_no_corrected_value():
    model = fit(crowds.independent(30, 400, np.random.default_rng(0), (0.02, 0.03))[0])
    assert model.converged
    assert model.monte_carlo.information is None
    assert "too few" in " ".join(repr(model.parameters()).split())
