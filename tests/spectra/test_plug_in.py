"""The spectrum of given probabilities: closed forms, the naive solver, and reference values."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from plexity import Distribution, InputError, spectrum
from plexity.core import limits
from plexity.maxent import capacity
from tests import naive


def uniform_on(shape, rule):
    table = np.array([bool(rule(*cell)) for cell in np.ndindex(shape)]).reshape(shape)
    return Distribution(table / table.sum())


def values(result):
    return [order.plug_in for order in result.orders]


@pytest.mark.parametrize(
    ("shape", "rule", "expected"),
    [
        ((2, 2, 2), lambda a, b, c: a ^ b == c, [0, 1]),
        ((2, 2, 2), lambda a, b, c: a == b == c, [2, 0]),
        ((2, 2, 2), lambda a, b, c: a & b == c, [2 - 0.75 * math.log2(3), 0]),
        ((2, 2, 2), lambda a, b, c: not a == b == c, [3 - math.log2(6), 0]),
        ((3, 3, 3), lambda a, b, c: (a + b) % 3 == c, [0, math.log2(3)]),
        ((2,) * 7, lambda *x: sum(x[:5]) % 2 and x[5] == x[6], [1, 0, 0, 1, 0, 0]),
        ((2, 1, 2, 3), lambda a, b, c, d: a == c and d != 1, [1, 0, 0]),
    ],
)
def test_closed_forms_with_clean_zeros(shape, rule, expected):
    result = spectrum(uniform_on(shape, rule))
    for order, value in zip(result.orders, expected, strict=True):
        assert abs(order.information - value) <= order.error_bound < 3e-6
        assert (order.information == 0) == (value == 0)
    assert result.remainder == 0
    assert result.multi_information == pytest.approx(sum(expected))


def test_independent_variables_have_no_dependence_at_all():
    rng = np.random.default_rng(0)
    table = np.einsum("a,b,c,d->abcd", *(rng.dirichlet(np.ones(n)) for n in (2, 3, 5, 4)))
    result = spectrum(Distribution(table))
    assert (values(result), result.multi_information, result.order_needed()) == ([0, 0, 0], 0, 1)
    assert "independent" in repr(result)


def test_an_order_that_adds_nothing_between_two_that_do_is_zero():
    pairs = np.random.default_rng(0).dirichlet(np.ones(6)).reshape(2, 3)
    parity = uniform_on((2,) * 4, lambda *x: sum(x) % 2).probabilities
    assert values(spectrum(Distribution(np.multiply.outer(pairs, parity))))[1:] == [
        0,
        pytest.approx(1),
        0,
        0,
    ]


@pytest.mark.parametrize("batch", range(8))
def test_the_bound_holds_against_the_naive_solver(batch):
    for seed in range(50 * batch, 50 * batch + 50):
        rng = np.random.default_rng(seed)
        table = naive.random_table(rng)
        edges = rng.integers(0, table.ndim, (table.ndim, 2)).tolist() if seed % 4 == 0 else None
        tolerance = rng.choice([1e-3, 1e-6, 1e-6, 1e-9])
        entropies = naive.entropies(table, edges)

        result = spectrum(Distribution(table), graph=edges, tolerance=tolerance, unit="nats")

        for order, truth, entropy in zip(
            result.orders, -np.diff(entropies), entropies[1:], strict=True
        ):
            low, high = order.entropy_bracket
            assert order.converged, seed
            assert low - 1e-11 <= entropy <= high + 1e-11, seed
            assert high - low <= tolerance, seed
            assert abs(order.plug_in - truth) <= order.error_bound <= 3 * tolerance, seed
            assert order.plug_in >= 0
        assert sum(values(result)) + result.remainder == pytest.approx(result.multi_information)


def test_reference_values(shared):
    for name, entry in json.loads((shared / "reference/maxent.json").read_text()).items():
        frame = pd.read_csv(shared / "data/tables" / entry["file"])
        result = spectrum(
            frame,
            columns=entry.get("columns"),
            exclude=list({"party"} & {*frame}),
            unit="nats",
            resamples=0,
        )
        assert result.samples == entry["n"]
        assert result.converged
        share = result.orders[0].plug_in / result.multi_information_plug_in
        assert share == pytest.approx(entry["pair_share"], abs=1e-5), name
        for order, value in zip(result.orders, entry.get("C_1_to_N", [])[1:], strict=False):
            assert abs(order.plug_in - value) <= order.error_bound, name
        for order, (low, high) in entry.get("H_k_bracket", {}).items():
            ours = result.orders[int(order) - 2].entropy_bracket
            assert max(low, ours[0]) <= min(high, ours[1]) + 1e-10, name


def test_the_remainder_and_the_order_needed():
    table = uniform_on((2,) * 6, lambda *x: sum(x[:4]) % 2 and x[4] == x[5])
    short, full = spectrum(table, max_order=3), spectrum(table, max_order=99)
    assert (short.remainder, short.order_needed()) == (pytest.approx(1), None)
    assert [full.order_needed(share) for share in (0.5, 0.51, 1)] == [2, 4, 4]


def test_out_of_time_the_brackets_are_open_honest_and_marked():
    table = np.random.default_rng(0).dirichlet(np.ones(32)).reshape([2] * 5)
    hurried, full = spectrum(Distribution(table), time_limit=0), spectrum(Distribution(table))
    for order, truth in zip(hurried.orders, values(full), strict=True):
        assert (order.converged, order.information) == (False, None)
        assert abs(order.plug_in - truth) <= order.error_bound
    assert "not converged" in repr(hurried)


def test_a_table_too_large_is_refused_with_what_would_fit(monkeypatch):
    for module in (limits, capacity):
        monkeypatch.setattr(module, "free_memory", lambda: 10**9)
    rows = np.random.default_rng(0).integers(0, 2, (100, 24))
    with pytest.raises(InputError, match=r"max_order=3.* first 2\d columns would fit"):
        spectrum(rows, resamples=0)
    with pytest.raises(InputError, match=r"plug-in values would fit, with `resamples=0`"):
        spectrum(rows)
