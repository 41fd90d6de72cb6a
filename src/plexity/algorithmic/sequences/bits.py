"""Code lengths of numbers and lists. Each code's probabilities sum to at most 1."""

import functools
import math
from collections import Counter
from collections.abc import Sequence

Terms = Sequence[int]

# Of a number's length in bits: how fast its chance falls with the distance from the expected one.
_DECAY = 0.45
# A new value is as likely as this many repeats.
_NOVELTY = 3.0
_MOST_DIFFERENCES = 3
_WORTH_A_POWER = 1 << 12


@functools.lru_cache(4096)
def natural(number: int) -> float:
    """Of a number from 0: its length in bits, whose chance falls as its square, and its digits."""
    length = (number + 1).bit_length()
    return math.log2(length * (length + 1)) + length - 1


def integer(number: int) -> float:
    return natural(abs(number)) + (number != 0)


@functools.lru_cache(256)
def constant(number: int) -> tuple[float, str]:
    """A number's bits and spelling: as digits or, where shorter, as a power and a small rest."""
    best = integer(number) + 0.2, str(number)
    size = abs(number)
    for exponent in range(2, size.bit_length() + 1 if size >= _WORTH_A_POWER else 0):
        below = _root(size, exponent)
        for base in {max(below, 2), below + 1}:
            rest = size - base**exponent
            bits = 4 + natural(base - 2) + natural(exponent - 2) + integer(rest)
            if bits < best[0]:
                power = f"{base}^{exponent}" + f" {'+-'[rest < 0]} {abs(rest)}" * (rest != 0)
                best = bits, "-" * (number < 0) + (f"({power})" if rest else power)
    return best


def values(numbers: Terms) -> float:
    """Of a list whose length is known. A value repeats an earlier one, or is new and about as long
    as those before it."""
    seen, signs, expected, bits = Counter[int](), [1.0, 0.5], 1.0, 0.0
    for at, number in enumerate(numbers):
        length, centre = abs(number).bit_length(), round(expected)
        mass = (1 + _DECAY - _DECAY ** (centre + 1)) / (1 - _DECAY)
        new = math.log2(mass) - abs(length - centre) * math.log2(_DECAY) + max(length - 1, 0)
        if not at:  # The first may have any length.
            new = min(new + 0.6, natural(abs(number)) + 1.6)
        if number:
            new -= math.log2(signs[number < 0] / sum(signs))
            signs[number < 0] += 1
            expected = (expected + 3 * length) / 4 if at else length
        if seen[number]:
            bits -= math.log2((seen[number] + _NOVELTY * 0.5**new) / (at + _NOVELTY))
        else:
            bits += new - math.log2(_NOVELTY / (at + _NOVELTY))
        seen[number] += 1
    return bits


def sized(numbers: Terms) -> float:
    """Of a list and its length. It may be its own mirror image, but for signs or its end."""
    options = [values(numbers) + math.log2(8 / 5)]
    if len(numbers) > 2:
        numbers, half = list(numbers), (len(numbers) + 1) // 2
        if numbers[::-1] in (numbers, [-number for number in numbers]):
            options.append(values(numbers[:half]) + 3)
        if numbers[:-1] == numbers[-2::-1]:
            options.append(values([*numbers[: len(numbers) // 2], numbers[-1]]) + 3)
    return natural(len(numbers)) + min(options)


def head(numbers: Terms) -> float:
    """Of the exceptions that come before a rule, which are seldom many."""
    return 0.6 + (1.6 + 0.8 * len(numbers) + values(numbers) if numbers else 0)


def literal(terms: Terms) -> float:
    """Of the terms, one by one."""
    return sum(map(integer, terms))


def listing(terms: Terms) -> float:
    """Of terms, or their differences of some order, as a list or as uniform in their range."""
    options, head, rest = [], list[int](), list(terms)
    for order in range(min(_MOST_DIFFERENCES + 1, len(terms))):
        low, span = min(rest), max(rest) - min(rest)
        uniform = integer(low) + natural(span) + len(rest) * math.log2(span + 1)
        options.append(order + 1 + values(head) + min(values(rest), uniform if span else math.inf))
        head, rest = [*head, rest[0]], differences(rest)
    return min(options)


def differences(terms: Terms, lag: int = 1) -> list[int]:
    return [later - earlier for earlier, later in zip(terms, terms[lag:], strict=False)]


def _root(number: int, degree: int) -> int:
    """Rounded down, by Newton's method from just above."""
    size = math.log2(number) / degree
    shift = max(int(size) - 40, 0)
    root = int(2 ** (size - shift) * (1 + 1e-9) + 1) << shift
    while (lower := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = lower
    return int(root)
