import json
import math
from itertools import product

import numpy as np
import pytest
from PIL import Image
from scipy import fft, ndimage, optimize, special

from plexity import ConvergenceError, InputError
from plexity.patterns import (
    analytic,
    equilibrium,
    generate,
    measure,
    minimise,
    perturbation,
    phase_map,
    two_point,
)
from plexity.patterns.phases import CRITICAL_INTERACTION
from plexity.patterns.states import matching


def lowest_free_energy(activation, interaction):
    """Over all distributions of a square of cells that its two diagonal mirrors keep."""
    spins = 1 - 2 * np.indices((2,) * 4)

    def energy(logs):
        logs = logs.reshape((2,) * 4)
        square = special.softmax(
            logs
            + logs.transpose(2, 1, 0, 3)
            + logs.transpose(0, 3, 2, 1)
            + logs.transpose(2, 3, 0, 1)
        )
        bond = square.sum(axis=(2, 3))
        entropy = (
            special.entr(square).sum()
            - 2 * special.entr(bond).sum()
            + special.entr([bond.sum(0), bond.sum(1)]).sum() / 2
        )
        return (
            np.sum(
                square
                * (
                    activation * (spins[0] + spins[1] + 2) / 4
                    - 2 * interaction * spins[0] * spins[1]
                )
            )
            - entropy
        )

    starts = (
        0.2 * (a * spins[0] + b * spins[1]).ravel() for a, b in ((0, 0), (1, 1), (-1, -1), (1, -1))
    )
    return min(optimize.minimize(energy, start, tol=1e-9).fun for start in starts)


@pytest.mark.parametrize(
    ("activation", "interaction"), list(product([0, 0.05, -2, 4.5], [-0.8, -0.43, 0.2, 0.43]))
)
def test_the_equilibrium_has_the_least_free_energy(activation, interaction):
    expected = lowest_free_energy(activation, interaction)
    assert expected - 1e-6 < equilibrium(activation, interaction).free_energy < expected + 1e-10


def test_the_closed_forms_and_the_transitions():
    for h in (0.45, 1, 1.65, 2.28):
        assert equilibrium(0, math.log(h) / 2).variables == pytest.approx(analytic(h), abs=1e-9)
    assert equilibrium(1.5, 0).variables.x1 == pytest.approx(special.expit(-1.5))
    near = CRITICAL_INTERACTION * np.array([-1.0001, -0.9999, 0.9999, 1.0001])
    plane = phase_map([0], near)
    assert plane.phase[:, 0].tolist() == ["checkerboard", "uniform", "uniform", "two-phase"]
    assert plane.variables["x1"][3, 0] < 0.495
    far = phase_map(np.linspace(-100, 100, 9), np.linspace(-10, 10, 9))
    assert np.isfinite(far.free_energy).all()


@pytest.mark.parametrize("interaction", [-0.7, -0.2, 0.3, 0.6])
@pytest.mark.parametrize("density", [0.01, 0.45, 0.5, 0.8])
def test_a_density_is_met_and_a_uniform_state_fits_back(interaction, density):
    state = equilibrium(interaction=interaction, density=density)
    assert state.variables.x1 == pytest.approx(density)
    if state.phase == "uniform":
        found = matching(np.array([state.variables]))
        assert np.hstack([own[0] for own in found]) == pytest.approx(
            [state.activation, interaction, *state.variables], abs=1e-7
        )


def test_the_reference_values(shared):
    reference = json.loads((shared / "reference/patterns.json").read_text())
    for row in reference["equilibrium"]:
        state = equilibrium(row["eps0"], row["eps1"], unit="nats")
        assert state.variables._asdict() == pytest.approx(row["variables"], abs=1e-9)
        assert (state.entropy, state.free_energy) == pytest.approx(
            (row["entropy"], row["free_energy"])
        )
    for row in reference["equilibrium_at_x1"]:
        state = equilibrium(interaction=row["eps1"], density=row["variables"]["x1"])
        assert state.variables._asdict() == pytest.approx(row["variables"], abs=1e-9)
    for row in reference["analytic"]:
        assert analytic(row["h"])._asdict() == pytest.approx(row["variables"], abs=1e-12)
    assert pytest.approx(reference["t_critical"]) == 1 / CRITICAL_INTERACTION


@pytest.mark.parametrize("lattice", ["square", "staggered"])
def test_a_swap_is_kept_just_when_a_recount_says_so(lattice):
    cells = np.random.default_rng(0).random((8, 9)) < 0.4
    found = minimise(cells, 0.3, lattice=lattice, trials=300, rng=1).image
    active, rest = np.flatnonzero(cells), np.flatnonzero(~cells)

    def energy(image):
        return measure(image, lattice=lattice, wrap=True).variables.free_energy(0, 0.3)

    for a, b in (np.random.default_rng(1).random((300, 2)) * [active.size, rest.size]).astype(int):
        trial = cells.copy()
        trial.flat[[active[a], rest[b]]] = False, True
        if energy(trial) < energy(cells) - 1e-11:
            cells, active[a], rest[b] = trial, rest[b], active[a]
    np.testing.assert_array_equal(found, cells)


@pytest.mark.parametrize("h", [0.7, 1.16, 1.65])
def test_swaps_reach_the_analytic_values(h):
    found = generate(256, interaction=math.log(h) / 2, method="swaps", lattice="staggered")
    assert found.variables == pytest.approx(analytic(h), abs=1e-4)


def test_the_perturbation_protocol_returns_near_the_minimum():
    found = perturbation(math.log(1.3) / 2, repeats=20)
    assert found["y2"] == pytest.approx(analytic(1.3).y2, abs=0.005)
    assert 0 < found["from_perturbed"] < found["from_first"]


@pytest.mark.parametrize("lattice", ["square", "staggered"])
@pytest.mark.parametrize("interaction", [0.2, 0.35, 0.41, 0.5, -0.35, -0.5])
def test_samples_have_onsagers_energy(interaction, lattice):
    tangent, modulus = (
        math.tanh(2 * interaction),
        2 * math.sinh(2 * interaction) / math.cosh(2 * interaction) ** 2,
    )
    agreement = (1 + 2 / math.pi * (2 * tangent**2 - 1) * special.ellipk(modulus**2)) / tangent / 2
    found = generate(384, interaction=interaction, lattice=lattice).variables
    assert found.y2 == pytest.approx((1 - agreement) / 4, abs=0.003)


@pytest.mark.parametrize(
    ("activation", "interaction"), [(0.7, 0.1), (-0.2, 0.35), (2, -0.35), (1, -0.7)]
)
def test_samples_in_a_field_are_near_the_equilibrium(activation, interaction):
    assert (
        generate((200, 300), activation=activation, interaction=interaction).triplet_misfit < 0.01
    )


def check_look_alike(source, size):
    found = generate(size, like=source)
    assert np.abs(np.subtract(found.variables, measure(source).variables)).max() < 0.005
    assert (
        np.abs(
            two_point(found, reach=32).correlation - two_point(source, reach=32).correlation
        ).max()
        < 0.01
    )
    assert found.correlation_misfit < 0.03
    return found.image


def test_a_look_alike_of_stretched_rings():
    field = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((300, 300)), (2, 6))
    check_look_alike(np.abs(field) < 0.03, (256, 256))


def test_a_look_alike_keeps_a_rare_state_rare_and_owns_up_to_a_poor_likeness():
    field = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((400, 400)), 2)
    found = generate(192, like=field > np.quantile(field, 0.99))
    assert found.variables.x1 == pytest.approx(0.01, rel=0.02)
    assert "poor" not in repr(found)
    assert "poor" in repr(generate(32, like=np.tri(64)))


@pytest.mark.parametrize("name", ["gravel.png", "augusta_forest.png"])
def test_look_alikes_of_the_public_images_are_no_copies(name, shared):
    with Image.open(shared / "data/images" / name) as image:
        source = np.array(image)
    first, second = (
        fft.rfft2((own - own.mean()) / own.std())
        for own in (source, check_look_alike(source, source.shape))
    )
    assert np.abs(fft.irfft2(first * second.conj())).max() / source.size < 0.2


def test_what_cannot_be_generated_is_refused():
    for options in (
        {},
        {"like": np.eye(9), "interaction": 1},
        {"interaction": 0.6, "density": 0.4},
        {"interaction": np.nan},
        {"like": np.pad(np.zeros((8, 4096)), [(0, 0), (9, 9)], constant_values=1)},
    ):
        with pytest.raises(InputError):
            generate(16, **options)
    with pytest.raises(InputError, match="whole"):
        generate(16.5, interaction=0.1)
    with pytest.raises(InputError, match="no room"):
        generate(10**6, interaction=0.1)
    with pytest.raises(ConvergenceError, match="in time"):
        generate(16, interaction=0.1, time_limit=0)


def test_the_two_phase_line_never_gives_the_mirror_of_the_favoured_phase():
    activations = np.array([-1e-3, -1e-9, 0, 1e-9, 1e-3])
    density = phase_map(activations, np.linspace(0.42, 3, 400)).variables["x1"]
    assert ((density > 0.5) == (activations < 0)).all()
