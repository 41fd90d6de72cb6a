"""Text, labels, whole numbers and real-valued signals as symbols numbered from 0."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, check_whole, listing, option

Codes = NDArray[np.unsignedinteger]
# How many symbols could occur, or which.
Alphabet = int | Sequence[Any] | None

MOST_SYMBOLS = 1 << 28


@dataclass(frozen=True, eq=False)
class Symbols:
    codes: Codes
    size: int
    """Of the alphabet: at least 2."""
    names: NDArray[Any]
    """Of the symbols that are known, in the order of their codes."""
    cuts: tuple[float, ...] = ()
    """Of a signal, the values above which its symbol rises."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def stacked(self) -> "Stack":
        return Stack(self.codes[None], self.size)


@dataclass(frozen=True, eq=False)
class Stack:
    """Strings or images of one shape and alphabet, so that many short ones cost a single call."""

    codes: Codes
    size: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape[1:]


def symbolise(
    data: Any, alphabet: Alphabet = None, levels: int | None = None, *, most_axes: int = 1
) -> Symbols:
    """Each character, byte, label or whole number is a symbol. Other numbers are a signal, which is
    cut at its median; with `levels`, any numbers are cut into that many equally full levels."""
    if isinstance(data, Symbols):
        return data
    check_whole("levels", levels, 2)
    values = _array(data, most_axes)
    if levels and values.dtype.kind not in "biuf":
        raise InputError(
            f"Only numbers can be cut into levels; leave out {option('levels', levels)}."
        )
    if levels or (values.dtype.kind == "f" and (values != np.rint(values)).any()):
        return _cut(values, levels or 2)
    names, codes = _numbered(values)
    if alphabet is None or isinstance(alphabet, Integral):
        check_whole("The alphabet's size", alphabet, 2)
        if int(alphabet or 0) > MOST_SYMBOLS:
            raise InputError(f"An alphabet has at most {MOST_SYMBOLS:,} symbols; state fewer.")
        if alphabet and len(names) > int(alphabet):
            raise InputError(
                f"There are {len(names)} symbols, {listing(names.tolist())}, but an alphabet of "
                f"{alphabet}; correct the data, or state a larger alphabet."
            )
        return Symbols(codes, max(int(alphabet or 2), len(names)), names)
    stated = dict.fromkeys(_spelled(_array(alphabet, 1)))
    if strangers := [name for name in _spelled(names) if name not in stated]:
        raise InputError(
            f"The alphabet {listing(list(stated))} lacks {listing(strangers)}; correct the data, "
            "or add to the alphabet."
        )
    return Symbols(codes, max(len(stated), 2), names)


def _spelled(names: NDArray[Any]) -> list[str]:
    """So that 1, 1.0, true and "1" are one symbol."""
    return list(map(str, (names.astype(np.int64) if names.dtype.kind in "bf" else names).tolist()))


def _array(data: Any, most_axes: int) -> NDArray[Any]:
    if isinstance(data, str):
        text = unicodedata.normalize("NFC", data).encode("utf-32-le", "replace")
        values = np.frombuffer(text, "<U1")
    elif isinstance(data, bytes | bytearray):
        values = np.frombuffer(data, np.uint8)
    else:
        try:
            values = np.asarray(data)
        except ValueError:
            raise InputError("The rows differ in length; give each the same number.") from None
    if not 0 < values.ndim <= most_axes:
        wanted = "a string or a flat list" + ", or an image" * (most_axes > 1)
        raise InputError(f"The data must be {wanted}, not an array of shape {values.shape}.")
    if not 0 < values.size <= MOST_SYMBOLS:
        raise InputError(f"There are {values.size:,} symbols; give from 1 to {MOST_SYMBOLS:,}.")
    if values.dtype == object:
        values = np.array(values.tolist())
    if (
        values.dtype.kind not in "biufUS"
        or np.ma.is_masked(data)
        or (values.dtype.kind == "f" and not np.isfinite(values).all())
        # Beside labels, numpy turns a missing cell into this word.
        or (values.dtype.kind == "U" and values.itemsize > 4 and (values == "nan").any())
    ):
        raise InputError("Some values are missing, or no numbers or labels; fill or remove them.")
    return values


def _numbered(values: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The distinct values in order, and each value's place among them."""
    numbers = values.view(np.uint32) if values.dtype == "<U1" else values
    if (
        numbers.dtype.kind in "biu"
        and (span := int(numbers.max()) - int(low := numbers.min())) < 256
    ):
        codes = numbers.astype(np.uint8) - np.uint8(int(low) % 256)
        used = np.bincount(codes.ravel()) > 0 if span > 1 else np.ones(span + 1, np.bool_)
        names = np.array([int(low) + int(at) for at in np.flatnonzero(used)], numbers.dtype)
        places = (np.cumsum(used) - 1).astype(np.uint8)
        return names.view(values.dtype), codes if used.all() else places.take(codes)
    names, inverse = np.unique(numbers, return_inverse=True)
    codes = inverse.reshape(values.shape).astype(np.uint8 if len(names) <= 256 else np.uint32)
    return names.view(values.dtype), codes


def _cut(values: NDArray[Any], levels: int) -> Symbols:
    if levels > 256:
        raise InputError(f"A signal is cut into at most 256 levels, not {levels}.")
    values = values.astype(np.float64, copy=False)
    cuts = np.quantile(values, np.arange(1, levels) / levels)
    # A signal that rests at its ceiling would otherwise be all one symbol.
    if cuts[-1] == (top := values.max()) > values.min():
        cuts[cuts == top] = (top + values[values < top].max()) / 2
    codes = (values > cuts[0] if levels == 2 else np.searchsorted(cuts, values)).astype(np.uint8)
    return Symbols(codes, levels, np.arange(levels), tuple(cuts.tolist()))
