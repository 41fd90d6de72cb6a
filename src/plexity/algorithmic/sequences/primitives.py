"""What programs are made of. Each operation has its bits, its spelling, and its cost in steps."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plexity.algorithmic.sequences.language import UndefinedError


class Operation(NamedTuple):
    bits: int
    spelling: str
    function: Callable[..., Any]
    steps: Callable[..., int] = lambda *_: 1
    on_floats: bool = False
    """Whether the function also serves arrays of floats."""


@functools.lru_cache(1 << 13)
def _factors(number: int) -> Counter[int]:
    if number < 1:
        raise UndefinedError
    found, divisor = Counter[int](), 2
    while divisor * divisor <= number:
        if number % divisor:
            divisor += 1
        else:
            found[divisor], number = found[divisor] + 1, number // divisor
    return found + Counter([number] * (number > 1))


@functools.cache
def _primes(below: int) -> list[int]:
    sieve = np.arange(below) > 1
    for number in range(2, math.isqrt(below) + 1):
        sieve[number * number :: number] = False
    return list(np.flatnonzero(sieve).tolist())


def _sieved(index: int) -> int:
    """A power of two above that prime."""
    return 1 << (abs(index) * (abs(index).bit_length() + 2)).bit_length()


def _prime(index: int) -> int:
    if index < 1:
        raise UndefinedError
    return _primes(_sieved(index))[index - 1]


def _digits(number: int, base: int) -> list[int]:
    if number < 0 or base < 2:
        raise UndefinedError
    found = []
    while number:
        number, digit = divmod(number, base)
        found.append(digit)
    return found


def _read(digits: list[int], base: int) -> int:
    return sum(digit * base**at for at, digit in enumerate(digits))


def _valuation(number: int, base: int) -> int:
    return [digit != 0 for digit in _digits(number, base)].index(True)


def _raised(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and exponent < 0:
        raise UndefinedError
    return base**exponent


def _over_primes(each: Callable[[int, int], int]) -> Callable[[int], int]:
    return lambda number: math.prod(each(*own) for own in _factors(number).items())


def _trials(number: int) -> int:
    return math.isqrt(abs(number))


def _length(number: int, *_: int) -> int:
    return number.bit_length()


def _words(times: int, number: int) -> int:
    """Of a product of so many such numbers, reckoned before it is formed."""
    return abs(times).bit_length() * (1 + abs(times) * max(number.bit_length() - 1, 0) // 64) ** 2


UNARY = [
    Operation(
        6, "prime({})", _prime, lambda index: abs(index).bit_length() + _sieved(index) // 4096
    ),
    Operation(7, "[{} is prime]", lambda n: int(n > 1 and n in _factors(n)), _trials),
    Operation(7, "divisors({})", _over_primes(lambda _, k: k + 1), _trials),
    Operation(7, "sigma({})", _over_primes(lambda p, k: (p ** (k + 1) - 1) // (p - 1)), _trials),
    Operation(7, "totient({})", _over_primes(lambda p, k: (p - 1) * p ** (k - 1)), _trials),
    Operation(8, "moebius({})", _over_primes(lambda _, k: -(k == 1)), _trials),
    Operation(8, "prime_factors({})", lambda n: _factors(n).total(), _trials),
    Operation(8, "distinct_primes({})", lambda n: len(_factors(n)), _trials),
    Operation(9, "greatest_prime({})", lambda n: max(_factors(n), default=1), _trials),
    Operation(9, "least_prime({})", lambda n: min(_factors(n), default=1), _trials),
    Operation(7, "isqrt({})", math.isqrt, _length),
    Operation(8, "factorial({})", math.factorial, lambda n: _words(n, n)),
    Operation(9, "reversed({})", lambda n: _read(_digits(n, 10)[::-1], 10), _length),
]
POWER = Operation(5, "{}^{}", _raised, lambda base, times: _words(times, base), on_floats=True)
BINARY = [
    Operation(4, "{} + {}", operator.add, on_floats=True),
    Operation(4, "{}*{}", operator.mul, on_floats=True),
    Operation(5, "{} - {}", operator.sub, on_floats=True),
    Operation(5, "{}//{}", operator.floordiv, on_floats=True),
    Operation(5, "{} mod {}", operator.mod, on_floats=True),
    POWER,
    Operation(7, "gcd({}, {})", math.gcd, _length),
    Operation(7, "binomial({}, {})", math.comb, lambda n, k: _words(min(k, abs(n - k)), n)),
    Operation(8, "xor({}, {})", operator.xor),
    Operation(7, "digit_sum({}, base {})", lambda n, base: sum(_digits(n, base)), _length),
    Operation(8, "digit_count({}, base {})", lambda n, base: len(_digits(n, base)), _length),
    Operation(8, "trailing_zeros({}, base {})", _valuation, _length),
    Operation(9, "bits_read_in({}, base {})", lambda n, base: _read(_digits(n, 2), base), _length),
]


def _divisor_sums(values: Any) -> Any:
    sums = values * 0
    for divisor in range(1, values.shape[-1]):
        sums[..., divisor::divisor] += values[..., divisor, None]
    return sums


def _running(join: np.ufunc) -> Callable[[Any], Any]:
    def accumulate(values: Any) -> Any:
        values = values.copy()
        values[..., 0] = join.identity
        return join.accumulate(values, axis=-1)

    return accumulate


# These take the values for n = 0, 1, 2 and so on, along the last axis, and spell them in `{1}`.
WHOLE = [
    Operation(5, "sum({0}, {1} = 1..{2})", _running(np.add)),
    Operation(8, "product({0}, {1} = 1..{2})", _running(np.multiply)),
    Operation(7, "sum({0}, {1} divides {2})", _divisor_sums, _length),
]
DIFFERENCE = Operation(6, "{} - {}", lambda values: np.diff(values, append=math.nan))
INDEX_BITS = 2
CONSTANT_BITS = {1: 4, 2: 4, 3: 5, 4: 6, 5: 6, 6: 7, 7: 7, 8: 7, 9: 7, 10: 6, 11: 9, 12: 8}
