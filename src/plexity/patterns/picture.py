"""A user's image as two levels and a mask, held at one bit a pixel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from plexity.core.errors import InputError, listing, option
from plexity.core.kernels import Flags, Integers, kernel
from plexity.core.limits import MOST_PIXELS

# Rows of 64 pixels a word, the first in the lowest bit.
Bits = NDArray[np.uint64]

_STRIP = 1 << 18
# With more values than this an image is grey; with fewer, they may be classes.
_MOST_CLASSES = 32
_TRUE = "true, or white"


class Options(TypedDict, total=False):
    """How to read an image. White, true or the larger of two values is state A."""

    mask: Any
    """True where there is no data, as in a masked array. NaN is no data too."""
    no_data: float | None
    """A value that stands for no data."""
    threshold: float | None
    """Values above it are A. For a grey image, Otsu's by default."""
    classes: Sequence[float] | None
    """The values that are A, in a raster of classes."""
    crop: Sequence[int] | None
    """The left, top, width and height of the part to use, in pixels."""
    pixel_size: float
    """The length of a pixel's side, in whatever unit lengths are wanted."""


@dataclass(frozen=True, eq=False)
class Picture:
    shape: tuple[int, int]
    active: Bits
    """False where there is no data."""
    known: Bits | None
    state_a: str = _TRUE
    """In words, which pixels are A."""
    threshold: float | None = None
    pixel_size: float = 1.0

    @classmethod
    def of(cls, active: Flags, known: Flags | None = None) -> "Picture":
        return cls(active.shape[:2], packed(active), None if known is None else packed(known))

    @property
    def density(self) -> float:
        """The share of A among the known pixels, or 0 if there are none."""
        rows, columns = self.shape
        total = rows * columns if self.known is None else int(np.bitwise_count(self.known).sum())
        return int(np.bitwise_count(self.active).sum()) / max(total, 1)

    def cells(
        self, rows: slice | Integers = slice(None), columns: slice = slice(None)
    ) -> tuple[Flags, Flags]:
        """Whether each pixel of a part is A, and whether it is known."""
        first, last, _ = columns.indices(self.shape[1])
        words = slice(first // 64, -(-last // 64))

        def unpacked(bits: Bits) -> Flags:
            cells = np.unpackbits(bits[rows, words].view(np.uint8), 1, bitorder="little")
            return cells[:, first % 64 : first % 64 + last - first].view(np.bool_)

        active = unpacked(self.active)
        return active, np.ones_like(active) if self.known is None else unpacked(self.known)


def packed(cells: Flags, out: Bits | None = None) -> Bits:
    bits = np.zeros((len(cells), -(-cells.shape[1] // 64)), dtype=np.uint64) if out is None else out
    bits.view(np.uint8)[:, : -(-cells.shape[1] // 8)] = np.packbits(cells, 1, bitorder="little")
    return bits


def picture(image: Any, **options: Unpack[Options]) -> Picture:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    size = options.get("pixel_size", 1.0)
    if not (isinstance(size, Real) and 0 < size < np.inf):
        raise InputError(f"The size of a pixel must be a positive number, not {size}.")
    source = _Source(image, options.get("mask"), options.get("no_data"), options.get("crop"))
    is_active, words, threshold = _rule(source, options.get("classes"), options.get("threshold"))
    rows, columns = source.values.shape
    active = np.zeros((rows, -(-columns // 64)), dtype=np.uint64)
    known = None
    for part, values, hidden in source.strips():
        packed(is_active(values), active[part])
        if hidden is not None and (known is not None or hidden.any()):
            if known is None:
                known = np.tile(packed(np.ones((1, columns), np.bool_)), (rows, 1))
            active[part] &= packed(~hidden, known[part])
    found = Picture((rows, columns), active, known, words, threshold, float(size))
    if (density := found.density) in (0, 1):
        raise InputError(
            f"{'Every' if density else 'No'} pixel with data is in state A ({words}), so there is "
            "no pattern; give an image of two levels, or another threshold or classes."
        )
    return found


class _Source:
    """An image's values, cropped, and what hides some of them."""

    def __init__(
        self, image: Any, mask: Any, no_data: float | None, crop: Sequence[int] | None
    ) -> None:
        if isinstance(image, str) or hasattr(image, "__fspath__"):
            raise InputError("The image must be an array, not a file name; read the file first.")
        try:
            values = np.asarray(image)
        except ValueError:
            values = np.zeros(0)
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise InputError(
                f"An image is rows and columns of numbers, not {values.dtype} of shape "
                f"{values.shape}; give one channel of one frame."
            )
        if values.size > MOST_PIXELS:
            raise InputError(f"An image may have {MOST_PIXELS:,} pixels at most; crop it first.")
        masks = [np.asarray(own) for own in (np.ma.getmask(image), mask) if np.ndim(own)]
        if any(own.shape != values.shape for own in masks):
            raise InputError(f"The mask must have the image's shape, {values.shape}.")
        part = _cropped(crop, values.shape)
        self.values, self._no_data = values[part], no_data
        self._masks = [own[part] for own in masks]
        if min(self.values.shape) < 3:
            raise InputError(
                f"An image of shape {self.values.shape} is too small; give 3 x 3 or more."
            )

    def strips(self) -> Iterator[tuple[slice, NDArray[Any], Flags | None]]:
        """A few rows at a time, so that nothing of the image's size is made."""
        height = max(1, _STRIP // self.values.shape[1])
        for start in range(0, len(self.values), height):
            values = self.values[part := slice(start, start + height)]
            hidden = [own[part] != 0 for own in self._masks]
            hidden += [~np.isfinite(values)] if values.dtype.kind == "f" else []
            hidden += [] if self._no_data is None else [values == self._no_data]
            yield part, values, np.logical_or.reduce(hidden) if hidden else None

    def known_values(self) -> Iterator[NDArray[Any]]:
        for _, values, hidden in self.strips():
            if (own := values if hidden is None or not hidden.any() else values[~hidden]).size:
                yield own


def _cropped(crop: Sequence[int] | None, shape: tuple[int, ...]) -> tuple[slice, slice]:
    if crop is None:
        return slice(None), slice(None)
    if len(crop) == 4 and all(isinstance(number, Integral) for number in crop) and min(crop) >= 0:
        left, top, width, height = crop
        if left + width <= shape[1] and top + height <= shape[0]:
            return slice(top, top + height), slice(left, left + width)
    raise InputError(
        f"A crop is the left, top, width and height of a part of the {shape[1]} x {shape[0]} "
        f"image, not {crop}."
    )


def _rule(
    source: _Source, classes: Any, threshold: float | None
) -> tuple[Callable[[NDArray[Any]], Flags], str, float | None]:
    """What tells which values are A; that in words; and the threshold, if one cuts greys."""
    if classes is not None and threshold is not None:
        raise InputError("Give either classes or a threshold, not both.")
    if not isinstance(threshold, Real | None):
        raise InputError(f"The threshold must be a number, not {threshold!r}; omit it for Otsu's.")
    if classes is not None:
        wanted = np.ravel(list(classes) if isinstance(classes, set) else classes)
        if wanted.dtype.kind not in "biuf":
            raise InputError(f"The classes must be numbers such as [41, 42], not {classes!r}.")
        words = f"the classes {', '.join(f'{own:.10g}' for own in wanted)}"
        return lambda values: np.isin(values, wanted), words, None
    if source.values.dtype == np.bool_ and threshold is None:
        return lambda values: values, _TRUE, None
    level, is_grey = _level(source) if threshold is None else (float(threshold), True)
    words = f"values above {level:g}" + " (Otsu's threshold)" * (is_grey and threshold is None)
    return lambda values: values > level, words, level if is_grey else None


def _holds_only(values: NDArray[Any], one: float, other: float) -> bool:
    if values.dtype == np.uint8:  # The usual case, and worth a single pass.
        return not _strays(values.ravel(), np.uint8(one), np.uint8(other))
    return bool(((values == one) | (values == other)).all())


@kernel
def _strays(values: NDArray[np.uint8], one: np.uint8, other: np.uint8) -> np.uint8:
    found = np.uint8(0)
    for at in range(len(values)):
        found = max(found, min(np.uint8(values[at] ^ one), np.uint8(values[at] ^ other)))
    return found


def _level(source: _Source) -> tuple[float, bool]:
    """The value above which a pixel is A, and whether it had to be chosen among many."""
    ends, between = set[float](), False
    for values in source.known_values():
        if len(ends) == 2 and _holds_only(values, *ends):
            continue
        low, high = values.min(), values.max()
        ends |= {low.item(), high.item()}
        if not between and float(high) - float(low) > (values.dtype.kind != "f"):
            between = bool(np.count_nonzero((values == low) | (values == high)) < values.size)
    if len(ends) < 2:
        raise InputError(
            "The image has only one colour where it has data, so there is no pattern; check the "
            "file, the crop and the mask, and fill in a transparent background."
        )
    if len(ends) == 2 and not between:
        return min(ends), False
    seen: set[float] = set()
    for values in source.known_values():
        seen.update(np.unique(values)[: _MOST_CLASSES + 1].tolist())
        if len(seen) > _MOST_CLASSES:
            return _otsu(source, min(ends), max(ends)), True
    levels = sorted(seen)
    cut, gaps = _otsu(source, levels[0], levels[-1]), np.diff(levels)
    if gaps[1:-1].max(initial=0) > 0.75 * gaps.sum():  # Two levels, each blurred as by JPEG.
        return cut, True
    raise InputError(
        f"The image has the {len(levels)} values {listing(levels)}; say which are state A with "
        f"{option('classes', levels[-1])} or {option('threshold', float(f'{cut:.6g}'))}, "
        f"or name one as {option('no_data', levels[0])}."
    )


def _otsu(source: _Source, low: float, high: float) -> float:
    """The cut that leaves the least variance within the two sides."""
    whole = source.values.dtype.kind != "f" and high - low < 1 << 16
    bins = int(high - low) + 1 if whole else 4096
    width = 1 if whole else (high - low) / (bins - 1)
    counts = np.zeros(bins)
    for values in source.known_values():
        places = np.ceil((values.astype(np.float64) - low) / width).astype(np.intp)
        counts += np.bincount(places.ravel().clip(0, bins - 1), minlength=bins)
    below, sums = counts.cumsum(), (counts * np.arange(bins)).cumsum()
    spreads = (below * (below[-1] - below)).clip(1)
    between = ((sums[-1] * below / below[-1] - sums) ** 2 / spreads)[:-1]
    # Across an empty valley every cut is as good, so take its middle.
    best = np.flatnonzero(between == between.max())
    return float(low + width * best[len(best) // 2])
