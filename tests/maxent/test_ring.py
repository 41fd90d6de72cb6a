"""Every route through a ring's windows must close a bracket that holds the naive solver's value."""

import math

import numpy as np
import pytest

import plexity
from plexity.core.limits import Deadline
from plexity.maxent import costs, ring, solver
from plexity.maxent.free import FreeCells
from plexity.maxent.packing import Packing, necklace_count, necklaces
from plexity.maxent.ring import Ring
from plexity.maxent.transfer import Paths
from plexity.maxent.windows import Windows
from tests import naive

ROUTES = {
    "transfer": {"cells_per_operation": lambda windows: 0},
    "iterations": {"cells_per_operation": lambda windows: 1e9, "can_factor": lambda *_: False},
    "barrier": {"cells_per_operation": lambda windows: 1e9, "barrier_seconds": lambda *_: 0},
}


def around(count):
    return [(at, (at + 1) % count) for at in range(count)]


def take(route, monkeypatch):
    monkeypatch.setattr(ring, "_TINY", 0)
    for name, cost in ROUTES[route].items():
        monkeypatch.setattr(costs, name, cost)


def check(fits, truths):
    assert fits.independent_entropy == pytest.approx(truths[0], abs=1e-12)
    assert fits.entropy == pytest.approx(truths[-1], abs=1e-12)
    for order, truth in enumerate(truths[1:], 2):

        def watch(bracket, truth=truth):
            assert bracket.lower - 1e-11 <= truth <= bracket.upper + 1e-11

        watch(bracket := fits.fit(order, 1e-8, truths[0] + 1, watch))
        assert bracket.width <= 1e-8


@pytest.mark.parametrize("route", ROUTES)
def test_the_bracket_holds_at_every_step_and_closes(route, monkeypatch):
    take(route, monkeypatch)
    for seed in range(40):
        table = naive.random_table(np.random.default_rng(seed))
        fits = Ring(table.shape, table.ravel(), Deadline(60))
        check(fits, naive.entropies(table, around(table.ndim)))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("levels", "length"), [(2, 6), (2, 7), (3, 4)])
def test_necklaces_stand_for_their_rotations(route, levels, length, monkeypatch):
    take(route, monkeypatch)
    shape, (codes, sizes) = (levels,) * length, necklaces(levels, length)
    for seed in range(5):
        masses = np.random.default_rng(seed).multinomial(8 + 6 * seed, sizes / sizes.sum())
        masses = masses / masses.sum()
        table = np.zeros(shape)
        table.flat[Packing(shape).cells(codes)] = masses
        table = np.mean([table.transpose(np.roll(range(length), t)) for t in range(length)], axis=0)
        check(Ring(shape, masses, Deadline(60), tied=True), naive.entropies(table, around(length)))


@pytest.mark.parametrize(("levels", "length"), [(2, 2), (2, 12), (3, 6), (5, 4)])
def test_necklaces_are_the_least_rotations(levels, length):
    shape, (codes, sizes) = (levels,) * length, necklaces(levels, length)
    cells = np.arange(levels**length).reshape(shape)
    least = np.min([cells.transpose(np.roll(range(length), t)) for t in range(length)], axis=0)
    expected = np.unique(least, return_counts=True)
    assert necklace_count(levels, length) == len(codes)
    np.testing.assert_array_equal([Packing(shape).cells(codes), sizes], expected)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("length", [5, 6])
def test_the_transfer_matrix_sums_over_all_patterns(tied, length):
    rng = np.random.default_rng(length)
    packing = Packing((3,) * length if tied else (2, 3, 1, 4, 2, 3)[:length])
    codes = packing.codes(np.arange(math.prod(packing.shape)))
    windows = Windows(packing, 3, tied, codes, np.ones(codes.size))
    paths = Paths(windows)
    held = np.searchsorted(paths.words, windows.held(codes))
    weights, slopes, out = rng.random((3, paths.words.size))
    masses = weights[held].prod(axis=1)
    for moving, cells in ((None, masses), (slopes, masses * slopes[held].sum(axis=1))):
        paths.marginals(weights, moving, out)
        np.testing.assert_allclose(out, np.bincount(held.ravel(), np.repeat(cells, length)))
    assert paths.count() == pytest.approx(codes.size)


def test_peeled_cells_are_fitted_exactly():
    peeled = 0
    for seed in range(30):
        table = naive.random_table(np.random.default_rng(seed))
        packing, flat, places = Packing(table.shape), table.ravel(), np.arange(table.size)
        codes = packing.codes(places)
        free = FreeCells(Windows(packing, 1, False, codes, flat), places, codes, flat, flat, flat)
        for order in range(2, table.ndim):
            free.lengthen()
            fit = naive.fit(table, naive.subsets(table.ndim, order, around(table.ndim))).ravel()
            fixed = np.delete(places, free.places)
            np.testing.assert_allclose(fit[fixed], flat[fixed], atol=1e-10)
            peeled += np.count_nonzero(flat[fixed])
    assert peeled > 100


@pytest.mark.parametrize("graph", ["ring", "chain"])
def test_users_tables_go_by_windows_and_agree_with_the_general_solver(graph, monkeypatch):
    rng = np.random.default_rng(0)
    rows = np.cumsum(rng.random((3000, 9)) < 0.3, axis=1) % [2, 3, 2, 1, 2, 3, 2, 2, 2]
    options = {"graph": graph, "resamples": 8, "max_order": 6}
    monkeypatch.setattr(solver, "_LEAST_RING", 0)
    with monkeypatch.context() as patch:
        patch.setattr(solver.Solver, "_steps", None)
        windowed = plexity.spectrum(rows, **options)
    monkeypatch.setattr(solver.Solver, "_line", None)
    general = plexity.spectrum(rows, **options)
    for ours, theirs in zip(windowed.orders, general.orders, strict=True):
        assert ours.plug_in == pytest.approx(theirs.plug_in, abs=2e-6)
        assert ours.information == pytest.approx(theirs.information, abs=2e-3)
        assert ours.groups[:1] == () or ours.groups[0].variables == theirs.groups[0].variables


def test_a_ring_out_of_time_returns_an_open_bracket():
    table = np.random.default_rng(0).dirichlet(np.ones(2**12)).reshape((2,) * 12)
    result = plexity.spectrum(plexity.Distribution(table), graph="ring", time_limit=0)
    assert not result.converged
    assert result.orders[0].information is None
