import itertools
import math

import numpy as np
import pytest

from plexity import InputError
from plexity.algorithmic import find_rule
from plexity.algorithmic.sequences import bits, primitives, series, shapes
from plexity.algorithmic.sequences.bank import SEEN, short_programs
from plexity.algorithmic.sequences.expressions import evaluate
from plexity.algorithmic.sequences.language import Meter

PRIMES = [n for n in range(2, 400) if all(n % own for own in range(2, n))]


def recurrence(head, step):
    terms = list(head)
    while len(terms) < 30:
        terms.append(step(terms, len(terms)))
    return terms


def partitions(parts):
    terms = [1] + [0] * 29
    for part, n in itertools.product(parts, range(30)):
        terms[n] += terms[n - part] if n >= part else 0
    return terms


def of(function):
    return [function(n) for n in range(30)]


KNOWN = {
    "n + 1": of(lambda n: n + 1),
    "2*a(n - 1)": of(lambda n: 2**n),
    "a(n - 1) + a(n - 2)": recurrence([1, 1], lambda a, n: a[-1] + a[-2]),
    "prime(n + 2) - prime(n + 1)": [1, *bits.differences(PRIMES)],
    "5^7*a(n - 1) mod (2^31 - 1)": recurrence([1], lambda a, n: a[-1] * 5**7 % (2**31 - 1)),
    "(n + 1)*a(n) = (4*n - 2)*a(n - 1)": of(lambda n: math.comb(2 * n, n) // (n + 1)),
    "product((1 - x^k)": partitions(range(1, 30)),
    "(1 - x)*(1 - x^2)*(1 - x^5)": partitions([1, 2, 5]),
    "a(r - 1, k) + a(r - 1, k - 1)": [math.comb(r, k) for r in range(8) for k in range(r + 1)],
    "digit_sum(n, base 2)": of(lambda n: n.bit_count()),
    "sqrt(2)": of(lambda n: math.isqrt(2 * (n + 1) ** 2)),
    "mod 23": of(lambda n: n * n % 23),
    "digits of 1/47": of(lambda n: 10 ** (n + 1) // 47 % 10),
    "repeats 3, -1, 4, 9": [3, -1, 4, 9] * 8,
    "divides n + 1": of(lambda n: sum(d**3 for d in range(1, n + 2) if not (n + 1) % d)),
    "takes turns": of(lambda n: PRIMES[n // 2] if n % 2 else 3 ** (n // 2)),
    "lists each k": [n for n in range(2, 60) if all(n % own**2 for own in range(2, 8))],
    "10^30": of(lambda n: 10**30),
    "n^3": of(lambda n: 10**40 * n**3 - 7),
}


@pytest.mark.parametrize("words", KNOWN)
def test_a_rule_is_found_spelled_and_continued(words):
    found = find_rule(KNOWN[words][:20])
    assert words in found.rule
    assert found.predict(10) == KNOWN[words][20:30]
    assert found.bits + found.bits_saved == pytest.approx(bits.literal(KNOWN[words][:20]))


@pytest.mark.parametrize(
    ("terms", "then"),
    [
        ([2, 4, 6, 8], 10),
        ([1, 1, 2, 3, 5, 8, 13, 21], 34),
        ([2, 3, 5, 7, 11], 13),
        ([1, 2, 6, 24, 120], 720),
    ],
)
def test_few_terms_are_enough_for_a_very_short_rule(terms, then):
    assert find_rule(terms).next[0] == then


def test_one_number_may_be_a_power():
    assert find_rule([11**57]).rule == "a(n) = 11^57"
    found = find_rule([3178216741756235135123939018297137213617617991101654611661])
    assert (found.rule, found.next, found.predict(3), found.bits_saved) == (None, (), [], 0)


def test_rivals_trade_length_for_steps():
    found = find_rule([math.factorial(n) for n in range(1, 14)])
    assert found.bits < found.rivals[0].bits
    assert found.steps > found.rivals[0].steps


def test_every_term_is_checked_and_predictions_are_exact():
    squares = [n * n for n in range(200)]
    assert find_rule([*squares, 7]).rule is None
    assert find_rule([3**n for n in range(10)]).predict(5000)[-1] == 3**5009


def test_random_terms_get_no_rule():
    rng = np.random.default_rng(0)
    assert not any(find_rule(rng.integers(top, size=15)).rule for top in [4, 10, 100, 10**9] * 5)


def test_the_codes_satisfy_kraft():
    def mass(lengths):
        return sum(2.0**-own for own in lengths)

    small = [own for size in range(5) for own in itertools.product(range(-3, 4), repeat=size)]
    assert mass(map(bits.integer, range(-5000, 5000))) <= 1
    assert mass(bits.constant(own)[0] for own in range(-5000, 5000)) <= 1
    assert mass(map(bits.values, itertools.product(range(-40, 41), repeat=2))) <= 1
    assert mass(map(bits.sized, small)) <= 1
    assert mass(map(bits.head, small)) <= 1
    assert mass(shapes.shape_bits().values()) <= 1
    assert mass([*series._GAPS, series._END]) <= 1
    operations = *primitives.UNARY, *primitives.BINARY, *primitives.WHOLE, primitives.DIFFERENCE
    leaves = primitives.INDEX_BITS, *primitives.CONSTANT_BITS.values()
    assert mass([*(own.bits for own in operations), *leaves]) <= 1


def test_programs_on_floats_agree_with_exact_ones():
    bank, agreed = short_programs(), []
    for at in range(0, len(bank.bits), 37):
        known = ~np.isnan(bank.values[:9, at])
        exact = evaluate(bank.expression(at), SEEN // 3, Meter(1e9))[:9]
        agreed.append(list(exact[known]) == bank.values[:9, at][known].tolist())
    assert np.mean(agreed) > 0.97


def test_a_time_limit_is_reported():
    assert find_rule([5, 1, 8, 2, 9, 4, 4, 7], time_limit=0).timed_out


@pytest.mark.parametrize(
    "terms",
    [
        *([own] for own in (2.5, "x", 1e300, np.float32(1e9), math.nan, 10**1000, None)),
        *([], range(10**12), "123", 7),
    ],
)
def test_bad_terms(terms):
    with pytest.raises(InputError):
        find_rule(terms)
