import json
import math
from collections import Counter
from itertools import product

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from scipy import ndimage

from plexity import InputError
from plexity.files.images import frames
from plexity.patterns import (
    correlation,
    equilibrium,
    generate,
    local,
    local_map,
    measure,
    phase_map,
    topography_of,
    trajectory,
    two_point,
)
from plexity.patterns.picture import picture
from tests.patterns import plain

GEOMETRIES = pytest.mark.parametrize(
    ("lattice", "wrap"), list(product(["square", "staggered"], [False, True]))
)


def random_image(shape, density=0.5, seed=0):
    return (np.random.default_rng(seed).random(shape) < density) * 1


@GEOMETRIES
@pytest.mark.parametrize(("columns", "hidden"), [(5, 0), (64, 0.2), (65, 0), (130, 0.1)])
def test_the_counts_are_those_of_each_cluster(lattice, wrap, columns, hidden):
    image, mask = random_image((6, columns)), random_image((6, columns), hidden, 1) > 0
    found = measure(image, lattice=lattice, wrap=wrap, mask=mask).counts
    assert Counter(found) == plain.counts(image, ~mask, lattice, wrap)


@GEOMETRIES
@pytest.mark.parametrize("tile", [4, 64])
@pytest.mark.parametrize("hidden", [0, 0.2])
def test_the_correlation_is_that_of_each_pair(lattice, wrap, tile, hidden, monkeypatch):
    monkeypatch.setattr(correlation, "_TILE", tile)
    image, mask = random_image((12, 9)), random_image((12, 9), hidden, 1) > 0
    cells, centred, sums = (
        list(map(tuple, np.argwhere(~mask))),
        image - image[~mask].mean(),
        np.zeros((20, 2)),
    )
    for a, b in product(cells, repeat=2):
        sums[round(plain.squared_distance(a, b, image.shape, lattice, wrap) ** 0.5)] += (
            centred[a] * centred[b],
            1,
        )
    expected = sums[:4, 0] / sums[:4, 1]
    found = two_point(image, reach=3, lattice=lattice, wrap=wrap, mask=mask)
    np.testing.assert_allclose(found.correlation, expected / expected[0], atol=1e-5)


@GEOMETRIES
def test_the_topography_is_that_of_the_graph(lattice, wrap):
    image = random_image((14, 13), 0.6)
    found, graph = (
        topography_of(image, lattice=lattice, wrap=wrap),
        plain.graph(image, lattice, wrap, [1]),
    )
    parts = sorted(nx.connected_components(graph), key=len, reverse=True)
    assert found.to_frame().area.tolist() == list(map(len, parts))
    assert found.to_frame().perimeter.sum() == 4 * len(graph) - 2 * graph.number_of_edges()
    assert found.paths.mean_geodesic == pytest.approx(
        nx.average_shortest_path_length(graph.subgraph(parts[0]))
    )
    assert found.paths.clustering == pytest.approx(
        nx.transitivity(plain.graph(image, lattice, wrap, [1, 2]).subgraph(parts[0]))
    )
    open_parts = list(nx.connected_components(plain.graph(image, lattice, False, [1])))
    for axis, spans in enumerate((found.spans_down, found.spans_across)):
        assert spans == any(
            {0, image.shape[axis] - 1} <= {cell[axis] for cell in part} for part in open_parts
        )


def test_the_small_world_measures_are_those_of_the_graph():
    image = np.pad(np.ones((8, 9), dtype=int), 1)
    graph, paths = plain.graph(image, "square", False, [1, 2]), topography_of(image).paths
    count, degree = len(graph), 2 * graph.number_of_edges() / len(graph)
    clustering, length = nx.transitivity(graph), nx.average_shortest_path_length(graph)
    least = math.log(count) / math.log(degree)
    assert paths.small_worldness == pytest.approx(clustering * count / degree * least / length)
    ring = 3 * (degree - 2) / (4 * (degree - 1))
    gaps = (
        (ring - clustering) / (ring - degree / count),
        (length - least) / (count / degree / 2 - least),
    )
    assert paths.small_world_propensity == pytest.approx(1 - math.hypot(*gaps) / 2**0.5)


def test_head_and_tail_breaks():
    areas = np.array([1] * 9 + [12] * 3 + [75])  # The means are 120 / 13, and then 111 / 4.
    found = topography_of(np.kron(np.arange(80) < areas[:, None], [[1], [0]]))
    assert (found.ht_index, found.growth_rate) == (3, pytest.approx(111 / 4 / (120 / 13)))


def test_squares_are_compact_and_smooth():
    image = np.zeros((256, 512), dtype=bool)
    image[10:210, 10:210] = image[10:20, 300:310] = image[230:232, 300:500:4] = image[
        230:232, 301:500:4
    ] = True
    found = topography_of(image, pixel_size=2)
    assert (found.clusters, found.compactness, found.ht_index) == (52, 1, 2)
    assert found.to_frame().iloc[0].tolist() == [160_000, 1600]
    assert found.boundary_dimension == pytest.approx(1, abs=0.15)
    assert topography_of(random_image((256, 256))).boundary_dimension == pytest.approx(2, abs=0.05)


def test_the_reference_values(shared):
    for name, rows in json.loads((shared / "reference/patterns.json").read_text())[
        "patterns"
    ].items():
        image = frames(shared / "data/images" / name)[name]()
        for key, row in list(rows.items())[1:]:
            lattice, edges, triplets = f"{key}_all".split("_")[:3]
            found = measure(
                image, lattice=lattice, wrap=edges == "wrapped", triplets=triplets, unit="nats"
            )
            assert found.counts == row["counts"]
            assert found.variables._asdict() == pytest.approx(row["variables"], abs=1e-12)
            assert found.h_readings == pytest.approx(row["h_estimates"], abs=1e-9)
            assert found.variables.free_energy(0, math.log(1.65) / 2) == pytest.approx(
                row["free_energy_at_h_1_65"]
            )
            fit = found.fit
            ours = [
                fit.activation,
                fit.interaction,
                fit.h,
                fit.is_equilibrium,
                fit.missed + found.entropy,
            ]
            assert ours == pytest.approx(list(row["fit"].values()), abs=1e-9)


def test_a_fit_finds_a_samples_parameters_with_honest_errors():
    fits = [
        measure(generate(128, activation=0.3, interaction=0.2, rng=seed)).fit for seed in range(40)
    ]
    for name, true in (("activation", 0.3), ("interaction", 0.2)):
        values, errors = (
            np.array([getattr(fit, name + part) for fit in fits]) for part in ("", "_error")
        )
        assert abs(values.mean() - true) < 3 * values.std() / 40**0.5
        assert errors.mean() == pytest.approx(values.std(), rel=0.35)
    assert all(fit.is_equilibrium and abs(fit.missed) < 0.003 for fit in fits)


def test_the_errors_allow_for_patches_that_are_taller_than_a_band():
    fields = ndimage.gaussian_filter(random_image((60, 256, 128)) - 0.5, (0, 8, 8), mode="wrap")
    fits = [measure(field > 0).fit for field in fields]
    spread = np.std([fit.activation for fit in fits])
    assert np.mean([fit.activation_error for fit in fits]) == pytest.approx(spread, rel=0.3)


def test_large_patches_are_said_to_mislead_and_coarsen_to_noise():
    found = measure(np.kron(random_image((64, 64)), np.ones((8, 8))), pixel_size=0.5)
    assert not found.fit.is_equilibrium
    assert "two-phase" in repr(found)
    assert [scale.pixel_size for scale in found.scales] == [0.5, 1, 2, 4, 8, 16]
    assert found.scales[3].boundary_share == measure(random_image((64, 64))).boundary_share
    assert abs(found.scales[5].density - 0.5) < 0.1
    assert 1.5 < found.correlation_length < 2.5


def test_a_perfect_checkerboard_has_no_finite_fit():
    found = measure(np.indices((8, 8)).sum(axis=0) % 2, wrap=True)
    assert (found.fit, found.entropy, found.free_energy) == (None, pytest.approx(0), None)
    assert "No finite" in repr(found)


def test_lone_cells_have_no_fit_though_open_edges_imply_one():
    image = np.zeros((40, 40))
    image[::4, ::4] = 1
    found = measure(image)
    assert found.fit is None
    assert np.isnan(local_map(image).interaction).all()
    found.plot(kind="scales").figure.canvas.draw()
    plt.close("all")


def test_a_sample_of_tiles_finds_the_data(monkeypatch):
    monkeypatch.setattr(correlation, "_TILE", 64)
    image = np.full((640, 640), np.nan)
    image[64:128, 64:128] = part = random_image((64, 64))
    found = correlation.correlation_of(picture(image), 8, "square", wrap=False, most_tiles=4)
    assert found.length == pytest.approx(two_point(part).length)


def test_the_default_step_keeps_within_the_limit(monkeypatch):
    monkeypatch.setattr(local, "_MOST_WINDOWS", 50)
    assert local_map(random_image((20, 400))).density.size == 49


def test_local_windows_and_frames_are_measured_as_images():
    halves = [generate(96, interaction=own).image for own in (0.1, 0.3)]
    found = local_map(np.hstack(halves), window=96, step=48)
    rows = trajectory([*halves, np.ones((9, 9))]).rows
    expected = [measure(half).fit.interaction for half in halves]
    assert found.interaction[0, ::2] == pytest.approx(expected)
    assert [row["interaction"] for row in rows] == [*expected, None]
    assert "one colour" in rows[2]["note"]


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (np.zeros((9, 9), bool), {}, "No pixel"),
        (np.full((9, 9), np.nan), {}, "one colour"),
        (np.arange(81).reshape(9, 9) % 4, {}, "classes"),
        (np.zeros((9, 9, 3)), {}, "one channel"),
        (np.eye(2), {}, "too small"),
        (np.eye(9), {"crop": (5, 5, 9, 9)}, "crop"),
        (np.eye(9), {"mask": np.eye(3)}, "shape"),
        (np.eye(9), {"lattice": "staggered", "wrap": True}, "even"),
        (np.eye(9), {"classes": [7]}, "No pixel"),
        (np.eye(9), {"classes": "41,42"}, "numbers"),
        (np.eye(9), {"threshold": "otsu"}, "a number"),
        (np.eye(9), {"pixel_size": 0}, "positive"),
        (np.broadcast_to(True, (10**5, 10**5)), {}, "at most"),
    ],
)
def test_bad_input_is_named(image, options, words):
    with pytest.raises(InputError, match=words):
        measure(image, **options)


def test_every_result_draws_and_prints():
    pattern = generate(64, interaction=0.3, lattice="staggered")
    results = {
        measure(pattern): ["pattern", "triplets", "correlation", "scales"],
        local_map(pattern): ["entropy"],
        topography_of(pattern): ["sizes", "correlation"],
        phase_map([-1, 0, 1], [-0.6, 0, 0.6]): ["x1", "order"],
    }
    others = [pattern, two_point(pattern), trajectory([pattern, np.eye(9)])]
    for ax in [
        *(r.plot(kind=kind) for r in results for kind in results[r]),
        *(r.plot() for r in others),
    ]:
        ax.figure.canvas.draw()
    for result in [*results, *others, equilibrium(1, -1)]:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert repr(result)
    plt.close("all")


@pytest.mark.parametrize(("lattice", "window"), list(product(["square", "staggered"], [7, 64, 70])))
def test_windows_side_by_side_count_as_they_would_alone(lattice, window):
    rng = np.random.default_rng(0)
    image = np.where(rng.random((80, 200)) < 0.1, np.nan, rng.random((80, 200)) < 0.4)
    found = local_map(image, window=window, step=10, lattice=lattice)
    for row, column in ((0, 0), (1, 5), (1, found.x.size - 1)):
        part = image[10 * row :, 10 * column :][:window, :window]
        assert found.entropy[row, column] == pytest.approx(measure(part, lattice=lattice).entropy)


def test_threads_count_the_same(monkeypatch):
    image = random_image((100, 70))
    alone = measure(image).to_dict()
    monkeypatch.setattr("plexity.patterns.counting._THREADED", 1)
    assert measure(image).to_dict() == alone
