import json
import math

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import integrate, linalg, stats
from scipy.signal import lfilter

from benchmarks import diffusions
from benchmarks.bands import sample
from plexity import domino
from plexity.langevin import estimation, fit, histogram
from plexity.langevin.equations import Equations
from plexity.langevin.formulas import formula
from plexity.langevin.mesh import Mesh
from plexity.langevin.moments import moments
from plexity.langevin.tallies import places_of, tallies


def ornstein_uhlenbeck(points, dt, seed=0):
    """Exact samples of a = -x, b = 2."""
    kicks = np.random.default_rng(seed).standard_normal(points) * math.sqrt(-math.expm1(-2 * dt))
    return lfilter([1], [1, -math.exp(-dt)], kicks)


@pytest.fixture(scope="module")
def wells():
    return fit(diffusions.series("double well", np.full(200_000, 0.1), 1, 0.1)[0], dt=0.1)


@pytest.fixture(scope="module")
def plane():
    """A sheared, shifted and scaled rotation, with its true drift matrix and diffusion."""
    mixing = np.array([[2.0, 0.0], [30.0, 10.0]])
    values = diffusions.series("2-D rotation", np.full(20_000, 0.3), 0, longest=0.02)[0]
    matrix = mixing @ [[-1, 1], [-1, -1]] @ np.linalg.inv(mixing)
    return fit(values @ mixing.T + [5, -100], dt=0.3), matrix, mixing @ mixing.T


def test_the_moments_of_a_linear_model_have_their_closed_form():
    mesh = Mesh(np.random.default_rng(0).standard_normal((500, 2)), 9, 10)
    matrix, diffusion = np.array([[-1.0, 0.2], [-0.1, -0.8]]), np.array([[1.0, 0.3], [0.3, 0.5]])
    constants = [0.0, math.atanh(0.3 / 0.5**0.5), math.log(0.5)]
    fields = np.vstack([matrix @ mesh.nodes.T, np.outer(constants, np.ones(mesh.size))])
    for time, found in zip((0.01, 0.7), moments(mesh, fields, (0.01, 0.7), 2), strict=True):
        decay, settled = (
            linalg.expm(matrix * time),
            linalg.solve_continuous_lyapunov(matrix, -diffusion),
        )
        means, spread = (decay - np.eye(2)) @ mesh.nodes.T, settled - decay @ settled @ decay.T
        seconds = [spread[k, m] + means[k] * means[m] for k, m in mesh.pairs]
        np.testing.assert_allclose(found[:, :, 0], [*means, *seconds], atol=1e-3 * time)


@pytest.mark.parametrize("dimension", [1, 2])
def test_the_moments_slopes_are_their_differences(dimension):
    rng = np.random.default_rng(0)
    mesh = Mesh(rng.uniform(-2, 2, (500, dimension)), 9, 10)
    waves = np.sin(
        rng.standard_normal((2, dimension + len(mesh.pairs), dimension)) @ mesh.nodes.T / 2
    )
    fields, change = 0.3 * waves
    fields[:dimension] -= mesh.nodes.T
    (here,), (there,) = (moments(mesh, fields + step * change, [0.4], 2) for step in (0, 1e-6))
    np.testing.assert_allclose(
        here[:, :, 1:] @ change.ravel(), (there - here)[:, :, 0] / 1e-6, atol=2e-3
    )


def test_the_equations_hold_at_the_truth_in_spite_of_noise():
    values = ornstein_uhlenbeck(400_000, 0.2) + 0.4 * np.random.default_rng(1).standard_normal(
        400_000
    )
    mesh = Mesh(values[:, None], 14, 256)
    (tally,) = tallies(values[:, None], None, places_of(values[:, None], mesh), mesh, 1, 9, 8)
    fields = np.array([-0.2 * mesh.nodes[:, 0], np.full(mesh.size, math.log(0.4))])
    (expected,), equations = moments(mesh, fields, [1], 0.2), Equations(tally, mesh)
    right, wrong = (
        equations.linearised(expected, np.array([s]), np.ones(2)).residuals for s in (0.16, 0.15)
    )
    assert np.mean(right**2) < 2 < 5 < np.mean(wrong**2)


@pytest.mark.parametrize(("step", "noise"), [(0.05, 0), (0.05, 0.2), (0.5, 0), (0.5, 0.2)])
@pytest.mark.parametrize("name", diffusions.MODELS)
def test_known_models_are_recovered_within_their_bands(name, step, noise):
    dt = step * diffusions.relaxation(name)
    values, states = diffusions.series(name, np.full(200_000, dt), 7, noise, 0.01)
    result, at = fit(values, dt=dt), diffusions.visited(states)
    for kind, true in zip(("drift", "diffusion"), diffusions.truth(name, at), strict=True):
        found, error = getattr(result, kind)(at), getattr(result, f"{kind}_error")(at)
        assert diffusions.relative_error(found, true) < 0.1
        assert np.mean(np.abs(found - true) < 3 * error) > 0.9
    assert result.measurement_noise == pytest.approx(noise * states.std(), abs=0.04)
    assert result.adequate


def test_a_plane_in_any_coordinates(plane):
    result, matrix, diffusion = plane
    states = result.simulate(300, dt=2)
    assert diffusions.relative_error(result.drift(states), (states - [5, -100]) @ matrix.T) < 0.06
    np.testing.assert_allclose(result.diffusion(states).mean(axis=0), diffusion, rtol=0.06)
    (point,) = result.fixed_points
    assert (
        np.abs(np.subtract(point.position, (5, -100))) < 3 * np.array(point.position_error)
    ).all()
    assert (point.stable, *point.rate, point.frequency) == pytest.approx((True, -1, -1, 1), abs=0.1)
    normal = stats.multivariate_normal([5, -100], diffusion / 2)
    assert diffusions.relative_error(result.density(states), normal.pdf(states)) < 0.08
    assert result.adequate


def test_the_wells_their_density_and_their_escapes(wells):
    drift, diffusion = diffusions.MODELS["double well"][:2]
    x = np.linspace(-3, 3, 6001)
    weights = np.exp(integrate.cumulative_trapezoid(2 * drift(x) / diffusion(x), x, initial=0))
    density = weights / diffusion(x) / np.trapezoid(weights / diffusion(x), x)
    slowness = 2 * integrate.cumulative_trapezoid(density, x, initial=0) / (density * diffusion(x))
    passage = np.trapezoid(slowness[2000:4001], x[2000:4001])

    assert [point.position for point in wells.fixed_points] == pytest.approx([-1, 0, 1], abs=0.05)
    assert [(point.stable, point.certain) for point in wells.fixed_points] == [
        (1, 1),
        (0, 1),
        (1, 1),
    ]
    np.testing.assert_allclose(wells.density(x), density, atol=0.02)
    assert wells.potential(0) - wells.potential(1) == pytest.approx(0.25, abs=0.03)
    for escape in wells.escapes:
        assert escape.time == pytest.approx(passage, rel=0.08)
        assert escape.interval[0] < escape.time < escape.interval[1] < 1.2 * escape.time
    assert len(wells.escapes) == 2


def test_formulas_are_short_where_the_truth_is(wells):
    drift, diffusion = (wells.formulas[kind] for kind in ("drift", "diffusion"))
    assert (drift.count("x"), diffusion.count("x")) == (2, 1)
    assert [eval(text, {"x": 2}) for text in (drift, diffusion)] == pytest.approx(
        [-6, 1.5], rel=0.06
    )
    wavy = diffusions.series("non-polynomial", np.full(200_000, 0.1), 0)[0]
    assert fit(wavy, dt=0.1).formulas["drift"] is None
    far = fit(1e6 + 1e-2 * ornstein_uhlenbeck(50_000, 0.3), dt=0.3).formulas["drift"]
    assert eval(far, {"x": 1e6 + 0.01}) == pytest.approx(-0.01, rel=0.1)


def test_a_diffusions_formula_does_not_cling_to_its_lowest_values():
    points, values = np.arange(6.0)[:, None], np.array([1.0, 4.0] * 3)
    found = formula(points, values, np.diag(values), "x", positive=True)
    assert float(found) == pytest.approx(2, rel=0.01)


def test_a_simulation_gives_the_model_back(wells):
    path = wells.simulate(200_000, rng=1)
    again = fit(path, dt=0.1)
    assert diffusions.relative_error(again.drift(wells.grid), wells.drift(wells.grid)) < 0.05
    assert np.array_equal(path[:50], wells.simulate(50, rng=1))
    assert np.array_equal(path[:50], wells.simulate(50, rng=1, dt=0.1))
    assert wells.simulate(3, start=0.25)[0] == pytest.approx(0.25)


def test_uneven_steps_and_gaps_count_for_their_true_time():
    values, keep = ornstein_uhlenbeck(300_000, 0.1), np.random.default_rng(1).random(300_000) < 0.3
    keep[1000:100_000] = False
    timed = fit(values[keep], times=0.1 * np.flatnonzero(keep))
    for result in (timed, fit(np.where(keep, values, np.nan), dt=0.1)):
        assert result.drift([-1, 1]) == pytest.approx([1, -1], rel=0.05)
        assert result.diffusion(0) == pytest.approx(2, rel=0.03)
        assert result.adequate


def test_the_long_steps_between_bursts_count():
    times = np.cumsum(np.tile([1, 1, 50], 2000))
    result = fit(ornstein_uhlenbeck(times[-1] + 1, 0.01)[times], times=times / 100)
    assert abs(result.drift(1) + 1) < 2 * result.drift_error(1) < 0.3
    assert result.adequate


def test_short_trajectories_that_never_settle_are_not_joined():
    rng = np.random.default_rng(0)
    kicks = rng.standard_normal((3000, 12)) * math.sqrt(-math.expm1(-0.2))
    kicks[:, 0] = 3
    result = fit(list(lfilter([1], [1, -math.exp(-0.1)], kicks)), dt=0.1)
    assert result.drift([1, 2.5]) == pytest.approx([-1, -2.5], rel=0.08)
    assert result.diffusion(2) == pytest.approx(2, rel=0.05)
    assert result.adequate


def test_true_diffusions_are_seldom_rejected_and_their_bands_cover():
    fits = [fit(ornstein_uhlenbeck(3000, 0.15, seed), dt=0.15) for seed in range(30)]
    x = np.linspace(-1.5, 1.5, 7)
    assert sum(not result.adequate for result in fits) <= 3
    assert np.mean([abs(f.drift(x) + x) < 1.96 * f.drift_error(x) for f in fits]) > 0.9
    assert np.mean([f.drift_error(1) for f in fits]) < 2 * np.std([f.drift(1) for f in fits])


def departures(rng, count=20_000):
    kicks, base, later = (
        rng.standard_normal(count),
        ornstein_uhlenbeck(count, 0.1),
        np.arange(count) > count / 2,
    )
    return {
        "memory": [
            lfilter([1], [1, -1.6, 0.7], kicks),
            base + 0.1 * lfilter([1], [1, -0.995], kicks),
            ornstein_uhlenbeck(10 * count, 0.01).reshape(count, 10).mean(axis=1),
            sample("multiplicative", count, 0.1, 0.2, "averaged", 0)[0],
            domino.simulate(0.25, cells=500, avalanches=200_000).densities,
        ],
        "jumps": [
            lfilter([1], [1, -0.9], kicks + (rng.random(count) < 0.01) * rng.normal(0, 6, count)),
            lfilter([1], [1, -0.9], rng.exponential(size=count)),
            base + 15 * (np.arange(count) == 5000),
        ],
        "stationarity": [
            base * (1 + 0.3 * later),
            base + 2 * later,
            kicks.cumsum(),
            (kicks + 0.3).cumsum(),
        ],
    }


@pytest.mark.parametrize("check", ["memory", "jumps", "stationarity"])
def test_each_departure_fails_its_check(check):
    for values in departures(np.random.default_rng(1))[check]:
        result = fit(values)
        assert check in [own.name for own in result.checks if not own.passed]
        assert "NOT" in repr(result)


def test_rounding_is_noise_and_not_structure():
    result = fit(np.round(2.3 * ornstein_uhlenbeck(100_000, 0.1)), dt=0.1)
    assert result.measurement_noise == pytest.approx(12**-0.5, rel=0.15)
    assert result.adequate


def test_a_fit_that_never_settles_is_not_returned(monkeypatch):
    monkeypatch.setattr(estimation, "_ITERATIONS", 1)
    with pytest.raises(RuntimeError, match="No diffusion could be fitted"):
        fit(ornstein_uhlenbeck(1000, 0.1))


def test_a_plane_is_drawn_where_the_series_went_wherever_the_fit_settles(plane, monkeypatch):
    monkeypatch.setattr(plane[0], "density", lambda states: 1.0 * (states[..., 0] > 8))
    assert plane[0].plot(kind="diffusion").collections[0].get_array().count() > 500
    plt.close("all")


def test_one_wild_bin_does_not_flatten_a_plot():
    values = ornstein_uhlenbeck(3000, 0.1)
    values[np.argmin(np.abs(values + 2.2)) + 1] = 6
    assert fit(values, dt=0.1).plot(kind="diffusion").get_ylim()[1] < 20
    plt.close("all")


def test_every_result_draws_and_prints(wells, plane):
    flat, raised = (histogram(result.series.values, bins=8) for result in (wells, plane[0]))
    for result in (wells, plane[0], flat, raised):
        fitted = ["density", "autocorrelation"] * hasattr(result, "checks")
        for kind in ["drift", "diffusion", *fitted, *["potential"] * (result is wells)]:
            result.plot(kind=kind).figure.canvas.draw()
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert "Time is in" in repr(result)
        assert result.to_frame().shape[1] in (6, 13)
        plt.close("all")
    assert np.shape(wells.drift(0.5)) == ()
    assert plane[0].diffusion_error(np.zeros((4, 3, 2))).shape == (4, 3, 2, 2)
