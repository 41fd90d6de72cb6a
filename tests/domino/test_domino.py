import json

import numpy as np
import pytest

import plexity
from plexity.domino import compare, distribution, simulate, theory
from plexity.domino.simulation import _Ring


def dropped(eta, cells, draws):
    """The occupied cells and the size of each avalanche, one cell at a time."""
    ring = [False] * cells
    for cell, coin in (divmod(draw * cells, 1) for draw in draws):
        cell, size = int(cell), 0
        if not ring[cell]:
            ring[cell] = coin < 1 / eta
        elif coin < eta:
            for at, way in ((cell, 1), (cell - 1, -1)):
                while ring[at % cells]:
                    ring[at % cells], at, size = False, at + way, size + 1
            yield sum(ring), size


@pytest.mark.parametrize("cells", [2, 5, 32, 33, 64, 100])
@pytest.mark.parametrize("eta", [0.02, 1, 3])
def test_the_bits_fall_as_the_cells_do(eta, cells):
    expected = np.array(list(dropped(eta, cells, np.random.default_rng(0).random(20_000))))
    found = np.empty((2, len(expected) + 1), dtype=np.int32)
    _Ring(eta, cells, np.random.default_rng(0)).run(*found)
    np.testing.assert_array_equal(found[:, :-1].T, expected)


def occupied(table):
    return np.bincount(np.indices(table.shape).sum(axis=0).ravel(), table.ravel())


def test_the_smallest_rings_have_their_closed_forms():
    assert occupied(distribution(1, cells=3).probabilities) * 26 == pytest.approx([9, 9, 6, 2])
    assert occupied(distribution(1, cells=4).probabilities) * 99 == pytest.approx(
        [28, 32, 24, 12, 3]
    )


@pytest.mark.parametrize("eta", [0.05, 1, 4])
def test_a_simulation_averages_to_the_exact_ring(eta):
    exact, run = distribution(eta, cells=9), simulate(eta, cells=9, avalanches=200_000)
    density = exact.probabilities[1].sum()
    assert abs(run.density - density) < 4 * run.density_error < 0.01
    assert abs(run.mean_avalanche - (1 - density) / (eta * density)) < 4 * run.mean_avalanche_error
    assert run.cluster_sizes[0] == pytest.approx(exact.probabilities[0, 1, 0].sum(), rel=0.03)
    assert plexity.spectrum(exact, graph="ring").orders[0].information > 0


@pytest.mark.parametrize("eta", [0.003, 0.25, 1, 30, 1000])
def test_the_equations_keep_their_balances(eta):
    own, steps = theory(eta), np.arange(-4000, 4000)
    assert 2 * own.clusters + (1 + eta) * own.density == pytest.approx(1)
    assert own.mean_avalanche == pytest.approx((1 - own.density) / (eta * own.density))
    assert own.drift(own.density) == pytest.approx(0, abs=1e-5)
    if eta >= 0.25:
        density = 0.9 * own.density
        chances = own.gain(density, steps)
        moments = [1, own.drift(density), own.diffusion(density)]
        assert [chances @ steps**power for power in range(3)] == pytest.approx(moments)
        assert own.loss(density, 2) == pytest.approx(chances[3998])
        assert "temperature" in repr(own).split()


@pytest.mark.parametrize("eta", [0.25, 0.6, 2.5, 10])
def test_the_closure_gives_the_simulated_steps(eta):
    result = compare(eta, cells=1000, avalanches=3_000_000)
    bins = result.histogram
    for kind, share in (("drift", 0.08), ("diffusion", 0.05)):
        found, expected = getattr(bins, kind), getattr(result.theory, kind)(bins.grid, cells=1000)
        assert (found - expected) ** 2 @ bins.counts < share**2 * found**2 @ bins.counts


def test_a_run_has_forgotten_that_it_started_empty():
    run = simulate(0.25, cells=10_000, avalanches=10)
    assert run.densities[0] == pytest.approx(0.48, abs=0.03)


def test_the_reference_values(shared):
    reference = json.loads((shared / "reference" / "domino.json").read_text())
    names = {
        "rho": "density",
        "n": "clusters",
        "mean_w": "mean_avalanche",
        "mean_i": "mean_cluster",
        "T_eq8": "temperature",
    }
    for eta, row in reference["mean_field"].items():
        own = theory(float(eta))
        assert [getattr(own, name) for name in names.values()] == pytest.approx(
            [row[key] for key in names], rel=1e-8
        )
        assert own.cluster_sizes[:6] == pytest.approx(row["n_1_to_6"], rel=1e-8)
        assert own.diffusion(own.density) == pytest.approx(row["b"], rel=1e-7)
    for name, row in reference["exact_ring"].items():
        cells, eta = (float(part.split("=")[1]) for part in name.split(","))
        assert occupied(distribution(eta, cells=int(cells)).probabilities) == pytest.approx(
            row["p_occupied"], abs=1e-12
        )
    for eta, row in reference["simulation"].items():
        run = simulate(float(eta), cells=row["N"], avalanches=4_000_000)
        assert abs(run.density - row["rho_time"]) < 3 * np.hypot(run.density_error, row["rho_se"])
        assert abs(run.mean_avalanche - row["mean_w"]) < 3 * np.hypot(
            run.mean_avalanche_error, row["mean_w_se"]
        )
    for eta, row in reference["ito"].items():
        own = theory(float(eta))
        slope = np.diff(own.drift(own.density + np.array([-1e-3, 1e-3]))) / 2e-3
        assert slope == pytest.approx([row["drift_slope"]], rel=0.02)


def test_the_command(run, refusal, tmp_path):
    words = ["--cells", 50, "--avalanches", 5000, "--json", "--plot", tmp_path / "a.png"]
    printed = run("domino", "--eta", "1/4", *words, "--out", tmp_path / "a.csv")
    assert json.loads(printed.stdout) == compare(0.25, cells=50, avalanches=5000).to_dict()
    assert (tmp_path / "a.csv").read_text().count("\n") == 5001
    for words in (["0"], ["nan"], ["1/0"], [1, "--cells", 1], [1, "--avalanches", 10**15]):
        assert refusal("domino", "--eta", *words)
