import itertools
import lzma
import math
import zlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plexity import InputError
from plexity.algorithmic import (
    bdm,
    code_length,
    complexity,
    ctm,
    lempel_ziv,
    lempel_ziv_profile,
    local_complexity,
    perturbation,
    score,
    scores,
)
from plexity.algorithmic.contexts import weighted_nats
from plexity.algorithmic.runs import count_by_runs

RNG = np.random.default_rng(0)


def plain_phrases(symbols):
    text, start, count = "".join(map(chr, symbols)), 0, 0
    while start < len(text):
        end = start + 1
        while end < len(text) and text[start:end] in text[: end - 1]:
            end += 1
        start, count = end, count + 1
    return count


def plain_bdm(cells, side, alphabet=2):
    corners = itertools.product(*(range(0, n, side) for n in cells.shape))
    blocks = [cells[tuple(slice(at, at + side) for at in corner)] for corner in corners]
    times = Counter((own.shape, own.tobytes()) for own in blocks)
    return sum(
        ctm(np.frombuffer(data, cells.dtype).reshape(shape), alphabet=alphabet) + math.log2(count)
        for (shape, data), count in times.items()
    )


def plain_weighting(pairs, depth):
    """The probability of (context, bit) pairs, by the recursion that defines it."""
    estimate, seen = 1.0, [0.5, 0.5]
    for _, bit in pairs:
        estimate, seen[bit] = estimate * seen[bit] / sum(seen), seen[bit] + 1
    if not depth or not pairs:
        return estimate
    sides = ([(own[1:], bit) for own, bit in pairs if own[0] == side] for side in (0, 1))
    return (estimate + math.prod(plain_weighting(side, depth - 1) for side in sides)) / 2


def test_the_standard_examples_have_six_phrases():
    assert lempel_ziv("1001111011000010") == lempel_ziv("0001101001000101") == 6


@given(
    st.lists(st.integers(0, 400), min_size=1, max_size=90),
    st.sampled_from([2, 3, 401]),
    st.integers(1, 3000),
)
def test_phrases_of_a_string_with_flawed_repeats(unit, size, length):
    symbols = np.resize(unit, length) % size
    symbols[np.array(unit[::7]) * 7 % length] = 0
    assert lempel_ziv(symbols) == plain_phrases(symbols)


@pytest.mark.parametrize(("share", "length"), [(0.5, 20_000), (0.1, 20_000), (0.004, 60_000)])
def test_phrases_of_long_strings(share, length):
    symbols = (np.random.default_rng(1).random(length) < share).astype(int)
    assert lempel_ziv(symbols) == plain_phrases(symbols)


def test_phrases_from_runs():
    rng = np.random.default_rng(4)
    for size, runs, longest in rng.integers(1, (4, 60, 6), size=(100, 3)):
        symbols = rng.integers(size + 1, size=runs).repeat(rng.integers(longest, size=runs) + 1)
        assert count_by_runs(symbols.astype(np.uint8)) == plain_phrases(symbols)
    assert lempel_ziv(np.repeat([*range(300), 0, 1], 200)) == 302


def test_a_slow_search_is_handed_to_the_suffix_array(monkeypatch):
    monkeypatch.setattr("plexity.algorithmic.phrases._counts", lambda *_: np.array([-1]))
    assert lempel_ziv(symbols := RNG.integers(300, size=2000)) == plain_phrases(symbols)


def test_the_count_is_normalised_to_the_base_of_the_alphabet():
    found = complexity("abcdabcdabcdabcd")
    assert (found.lempel_ziv, found.lempel_ziv_normalised) == (5, pytest.approx(5 * 2 / 16))


def test_nats_scale_every_amount():
    bits, nats = (complexity("0100110", unit=unit) for unit in ("bits", "nats"))
    rows = score(["0100110"], unit="nats").columns
    assert nats.perturbation() == pytest.approx(bits.perturbation() * math.log(2))
    for name in ("code_length", "bdm", "ctm"):
        expected = getattr(bits, name) * math.log(2)
        assert [getattr(nats, name), *rows[name]] == pytest.approx([expected] * 2)


def test_signals_are_cut_and_never_truncated():
    signal = RNG.random(1000)
    assert lempel_ziv(signal) == lempel_ziv(signal > np.median(signal)) > 90
    assert lempel_ziv(signal.clip(0, 0.3)) == lempel_ziv(signal >= 0.3)
    assert lempel_ziv(signal, levels=4) == lempel_ziv(signal.argsort().argsort() // 250)
    assert "median" in repr(complexity(signal))


def test_channels_and_windows_are_counted_one_by_one():
    signals = RNG.standard_normal((500, 3)) + np.array([0, 10, -10])
    found = lempel_ziv_profile(pd.DataFrame(signals, columns=list("abc")), window=200, step=100)
    cut = signals > np.median(signals, axis=0)
    assert found.lempel_ziv.tolist() == [
        [lempel_ziv(own[at : at + 200]) for own in cut.T] for at in range(0, 301, 100)
    ]
    assert np.array_equal(
        found.normalised, lempel_ziv_profile(signals, window=200, step=100).normalised
    )


@pytest.mark.parametrize(
    ("shape", "side", "alphabet"),
    [
        ((7,), 12, 2),
        ((239,), 12, 2),
        ((100,), 3, 2),
        ((9, 14), 4, 2),
        ((3, 2), 4, 2),
        ((47,), 12, 3),
        ((47,), 2, 5),
    ],
)
def test_decomposition_and_perturbation_leave_out_no_cell(shape, side, alphabet):
    cells = np.random.default_rng(2).integers(alphabet, size=shape)
    options = {"block": side, "alphabet": alphabet}
    assert bdm(cells, **options) == pytest.approx(whole := plain_bdm(cells, side, alphabet))
    for place, change in np.ndenumerate(perturbation(cells, **options)):
        others = np.repeat(cells[None], alphabet - 1, axis=0)
        others[:, *place] = (cells[place] + np.arange(1, alphabet)) % alphabet
        assert change == pytest.approx(
            np.mean([bdm(own, **options) for own in others]) - whole, abs=1e-9
        )


def test_perturbation_where_every_block_occurs(monkeypatch):
    expected = perturbation("00011011", block=2)
    monkeypatch.setattr("plexity.algorithmic.blocks._DENSE", 1)
    assert perturbation("00011011", block=2) == pytest.approx(expected)


def test_published_decomposition_and_a_block_that_no_machine_printed():
    assert bdm("01" * 18) == pytest.approx(28.575689, abs=1e-6)
    assert bdm("000110100111") == pytest.approx(ctm("000110") + ctm("100111"))


@given(st.lists(st.integers(0, 1), min_size=1, max_size=200))
def test_weighting_is_the_recursion_less_at_most_its_pure_nodes(bits):
    padded = [0] * 3 + bits
    exact = -math.log(
        plain_weighting([(padded[at : at + 3][::-1], bit) for at, bit in enumerate(bits)], 3)
    )
    assert (
        exact - 1e-9
        <= weighted_nats(np.array([bits], np.uint8), 2, [1, 2, 3])[0]
        <= exact + 4 * math.log(2)
    )


@pytest.mark.parametrize(
    ("size", "shape"), [(2, (1,)), (2, (10,)), (3, (6,)), (7, (3,)), (2, (3, 3))]
)
def test_kraft_holds_within_the_share_of_a_shape_and_an_alphabet(size, shape):
    strings = itertools.product(range(size), repeat=math.prod(shape))
    total = sum(2 ** -code_length(np.reshape(own, shape), alphabet=size) for own in strings)
    share = (
        math.prod(1 / math.log2(n + 1) - 1 / math.log2(n + 2) for n in shape) / size / (size - 1)
    )
    assert 0.5 < total / share <= 1 + 1e-9


@pytest.mark.parametrize("flip", [0.5, 0.2, 0.02])
def test_the_code_reaches_the_entropy_and_beats_compressors(flip):
    flips = np.random.default_rng(3).random(200_000) < flip
    chain, share = np.cumsum(flips) % 2, flips.mean()
    entropy = -len(chain) * (share * math.log2(share) + (1 - share) * math.log2(1 - share))
    assert entropy < (bits := code_length(chain)) < entropy + 60
    assert bits < 8 * min(len(pack(np.packbits(chain))) for pack in (lzma.compress, zlib.compress))


def test_repeats_cost_little_in_any_alphabet_and_in_the_plane():
    assert code_length("01" * 50_000) < 70
    assert code_length(np.tile(RNG.integers(2, size=2000), 100)) < 2200
    assert code_length(np.tile(RNG.integers(200, size=500), 100)) < 0.5 * 50_000
    assert code_length(np.tile(RNG.integers(2, size=300), (200, 1))) < 420


def test_the_kind_of_container_and_the_names_of_symbols_do_not_matter():
    bits = [0, 1, 1, 0, 1, 0, 0, 1, 1]
    forms = [
        "011010011",
        "HTTHTHHTT",
        b"abbabaabb",
        np.array(bits, bool),
        np.array(bits) * 2.0 - 1,
        pd.Series(bits),
        np.array(bits, np.int8) * 120 - 100,
        ["no" if not own else "yes" for own in bits],
    ]
    assert all(complexity(own).to_dict() == complexity(bits).to_dict() for own in forms)


@pytest.mark.parametrize("size", [2, 4, 9])
def test_strings_scored_together_score_as_each_alone(size, monkeypatch):
    monkeypatch.setattr(scores, "_STACKED", 500)
    rng = np.random.default_rng(size)
    strings = [
        np.resize([*range(size), *rng.integers(size, size=period)], length)
        for length in (9, 12, 13, 48, 200)
        for period in (0, 3, 6, 6, 20, 200)
    ]
    strings = [strings[at] for at in rng.permutation(len(strings))]
    for string, row in zip(strings, score(strings).to_dict()["scores"], strict=True):
        alone = complexity(string).to_dict()
        for name in ("code_length", "bdm", "ctm", "depth", "lempel_ziv", "random_probability"):
            assert row[name] == pytest.approx(alone[name])
        if size < 9:
            assert row["local_complexity"] == pytest.approx(local_complexity(string).mean())


def test_scores_share_one_alphabet():
    rows = score(["HHHHHHHH", "h t h h t t t h", None, "HHHHHHHH"], alphabet="HTE").to_frame()
    assert rows["ctm"][1] == ctm("01001110", alphabet=3) > rows["ctm"][0] == rows["ctm"][3]
    assert rows["local_complexity"][1] == local_complexity("01001110", alphabet=3).mean()
    assert rows.iloc[2].isna().all()
    chances = score(map("".join, itertools.product("01", repeat=6))).columns["random_probability"]
    assert np.mean(1 / chances - 1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("strings", "alphabet", "read"),
    [
        ([[1, 10, 2], (2, 2)], None, ["1 10 2", "2 2"]),
        (np.eye(2, dtype=int), None, ["10", "01"]),
        (["1;10;2", "[2, 2]"], None, ["1 10 2", "2 2"]),
        (["1 10 2", "10"], [1, 2, 10], ["1 10 2", "10"]),
        (["0110 1001", "110.0", 110.0], "01", ["01101001", "110", "110"]),
    ],
)
def test_responses_as_people_give_them(strings, alphabet, read):
    assert score(strings, alphabet=alphabet).columns["string"].tolist() == read


def test_lost_leading_zeros_are_noted():
    assert score(["101", "11010", "1"]).notes
    assert not score(["101", "01010", "1"]).notes


def test_windows_of_a_text_keep_every_character():
    assert lempel_ziv_profile("a b.?1").lempel_ziv.tolist() == [[6]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lempel_ziv(""), "0 symbols"),
        (lambda: lempel_ziv([0.5, math.nan]), "missing"),
        (lambda: lempel_ziv([1, None]), "missing"),
        (lambda: lempel_ziv([[0, 1], [1, 0]]), "flat list"),
        (lambda: ctm("abcdefgh"), "No table"),
        (lambda: ctm("01", states=9), "choose from"),
        (lambda: ctm("01" * 40), "ends at"),
        (lambda: ctm("012", alphabet="01"), "lacks '2'"),
        (lambda: bdm("01" * 40, block=30), "up to 13"),
        (lambda: score(["HT", "ht"]), "differ in case"),
        (lambda: score(["0.25"]), "signals"),
        (lambda: score(["1.01011E+11"]), "rounded"),
        (lambda: score([1.0101010101010101e19]), "rounded"),
        (lambda: score(["10 2 7"]), "alphabet"),
        (lambda: score(pd.DataFrame({"a": ["01"]})), "one column"),
        (lambda: lempel_ziv(["a", "b", math.nan]), "missing"),
        (lambda: code_length("01", alphabet=10**30), "at most"),
        (lambda: lempel_ziv_profile({"a": ["Yes", "no", "yes"]}), "only in case"),
        (lambda: lempel_ziv_profile({"a": ["1", "2", "3 mV"]}), "'3 mV' among"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()
