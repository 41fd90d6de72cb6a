import json
import pickle
import time
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from benchmarks import crowds
from plexity import InputError, spectrum
from plexity.core.limits import Deadline
from plexity.maxent import fit
from plexity.maxent.design import Design
from plexity.maxent.tabulation import observed
from plexity.maxent.wide.bits import pack
from plexity.maxent.wide.observations import Observations
from plexity.maxent.wide.terms import Terms
from plexity.spectra.wide.triplets import scan

FEW = {"group_sizes": [3], "groups_per_size": 2}


def plug_ins(result):
    return [order.plug_in for order in result.orders]


def test_the_scan_is_the_likelihood_ratio_test_of_one_odds_ratio():
    rng = np.random.default_rng(0)
    rows, draws = crowds.driven(10, 60_000, rng, (0.2, 0.5))[0].reshape(2, -1, 10)
    for triplet in ([0, 1, 2], [3, 8, 9]):
        rows[:4000, triplet[2]] = rows[:4000, triplet[0]] ^ rows[:4000, triplet[1]]
    sample = observed(rows[rng.permutation(len(rows))])
    data = Observations(sample, Terms.pairwise(10), Design(sample))
    found = scan(data, pack(list(draws.T)), 1.0, Deadline(60))
    assert found.tested == 120
    assert sorted(found.places[:2].tolist()) == [[0, 1, 2], [3, 8, 9]]
    for at, triplet in enumerate(found.places[:2]):
        both = np.c_[np.vstack([rows, draws])[:, triplet], np.arange(60_000) // 30_000]
        plain = spectrum(both, resamples=0, unit="nats", tolerance=1e-9).orders[2].plug_in
        assert found.deviances[at] == pytest.approx(2 * 60_000 * plain, rel=0.01)
        assert found.observed[at] == rows[:, triplet].all(axis=1).sum()
    assert found.q_values[0] == pytest.approx(chi2.sf(found.deviances[0], 1) * 120, abs=0)


def test_a_wide_file_needs_no_options(run, tmp_path):
    rows = crowds.glass(30, 60_000, np.random.default_rng(0), triplets=[(2, 9, 20)])[0]
    pd.DataFrame(rows).add_prefix("n").to_csv(tmp_path / "wide.csv", index=False)
    output = run("spectrum", tmp_path / "wide.csv", "--json", "--plot", tmp_path / "a.png")
    result = json.loads(output.stdout)
    assert (output.exit_code, result["scope"], result["multi_information"]) == (0, "groups", None)
    assert [size["size"] for size in result["sizes"]] == [3, 4, 6, 8, 10]
    assert result["orders"][0]["p_value"] < 0.001
    assert result["triplets"]["strongest"][0]["variables"] == ["n2", "n9", "n20"]


def test_orders_that_come_from_hidden_columns_are_not_taken_for_structure():
    rng = np.random.default_rng(0)
    hubs = rng.random((40_000, 5)) < 0.1
    leaves = np.where(
        rng.random((40_000, 5, 5)) < 0.6, hubs[..., None], rng.random((40_000, 5, 5)) < 0.1
    )
    rows = np.c_[leaves.reshape(-1, 25), hubs]
    result = spectrum(rows, group_columns=[range(start, start + 4) for start in range(0, 25, 5)])
    (size,) = result.sizes
    assert all(group.orders[1].p_value < 0.001 for group in size.groups)
    third = size.orders[1]
    assert third.pairwise_model.mean == pytest.approx(third.information.mean, rel=0.15)
    assert (third.unlike_model, result.triplets.discoveries, result.drawn) == (0, 0, "listed")
    assert "pairwise model" in repr(size.groups[0])


def test_repeated_rows_make_no_triplets():
    rows = np.repeat(crowds.glass(26, 3000, np.random.default_rng(0))[0], 6, axis=0)
    result = spectrum(rows, **FEW)
    assert result.sampling.independent == "stretches"
    assert result.triplets.discoveries == 0


def test_a_group_has_the_spectrum_of_its_columns():
    rows = np.random.default_rng(0).integers(0, 3, (400, 1000))
    result = spectrum(rows, resamples=0, graph="chain")
    assert (result.drawn, result.orders, result.pairwise) == ("neighbours", (), None)
    for size in result.sizes:
        for group in size.groups[:3]:
            places = list(map(int, group.variables))
            assert places == list(range(places[0], places[0] + size.size))
            alone = spectrum(rows[:, places], resamples=0, max_order=4)
            assert plug_ins(group) == pytest.approx(plug_ins(alone), abs=1e-5)
        values = [group.orders[0].plug_in for group in size.groups]
        assert size.orders[0].information.deviation == pytest.approx(np.std(values, ddof=1))
    assert len(result.to_frame()) == 20 * (2 + 3 + 3)
    assert "describes 60 groups" in repr(result)


def test_low_orders_are_still_solved_whole_where_they_fit():
    rows = np.random.default_rng(0).integers(0, 2, (200, 25))
    options = {"resamples": 0}
    assert spectrum(rows, **options).scope == "groups"
    assert spectrum(rows, graph=[(0, 1)], max_order=2, **options).scope == "whole"


def test_conditions_share_their_groups():
    rows = crowds.tree(30, 3000, np.random.default_rng(0))[0]
    result = spectrum(rows, by=np.arange(3000) % 2, **FEW)
    names = [[g.variables for g in s.sizes[0].groups] for s in result.conditions.values()]
    assert names[0] == names[1]
    assert result.differences[0].interval[0] < 0 < result.differences[0].interval[1]
    assert result.orders[0].information == pytest.approx(
        fit(rows).monte_carlo.information, rel=0.02
    )


def test_bad_groups_are_refused():
    rows = np.random.default_rng(0).integers(0, 2, (100, 40))
    for options, message in [
        ({"group_sizes": [1]}, "2 or more"),
        ({"group_sizes": ["many"]}, "whole number"),
        ({"group_sizes": [50]}, "no group"),
        ({"group_sizes": [30]}, "smaller groups"),
        ({"group_columns": ["12"]}, "two or more columns"),
        ({"group_columns": list(combinations(range(3), 2)), "group_sizes": [2]}, "either"),
    ]:
        with pytest.raises(InputError, match=message):
            spectrum(rows, **options)


def test_out_of_time_is_said():
    result = spectrum(crowds.tree(30, 1000, np.random.default_rng(0))[0], time_limit=0, **FEW)
    assert not result.converged
    assert "unfinished" in repr(result)


def test_a_deadline_travels_as_the_time_left(monkeypatch):
    message = pickle.dumps(Deadline(100))
    monkeypatch.setattr(time, "monotonic", lambda: 1e12)
    assert pickle.loads(message).left == pytest.approx(100, abs=1)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_cluster_gives_the_same_numbers(run, tmp_path):
    distributed = pytest.importorskip("distributed")
    np.save(path := tmp_path / "rows.npy", crowds.tree(26, 1000, np.random.default_rng(0))[0])
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        for words in (["--group-sizes", "3,10", "--groups-per-size", 3], ["--columns", "0,1,2"]):
            alone = run("spectrum", path, "--json", *words)
            spread = run(
                "spectrum", path, "--json", *words, "--scheduler", cluster.scheduler_address
            )
            assert (spread.exit_code, spread.stdout) == (0, alone.stdout)


@pytest.mark.parametrize("missing", [0.03, 0.3])
def test_scattered_missing_cells_cost_each_group_only_its_own_rows(missing):
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((800, 60)) < missing, np.nan, crowds.tree(60, 800, rng)[0])
    result = spectrum(rows, resamples=0, groups_per_size=1)
    assert (result.samples, len(result.sizes)) == (800, 5)
    assert "complete in it" in " ".join(repr(result).split())
    for (group,) in (size.groups for size in result.sizes):
        alone = spectrum(rows[:, list(map(int, group.variables))], resamples=0, max_order=4)
        assert group.samples == alone.samples
        assert plug_ins(group) == pytest.approx(plug_ins(alone), abs=1e-5)


def test_a_model_that_would_outlast_the_time_limit_waits_to_be_asked_for():
    result = spectrum(crowds.independent(450, 5000, np.random.default_rng(0))[0], **FEW)
    assert result.converged
    assert "time_limit=700" in result.no_model
