"""How hot loops run: compiled once by numba, or as numpy on blocks that fit the cache."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from plexity.core.tasks import threads

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_BLOCK = 1 << 15
_THREADED = 1 << 20

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Compile a serial loop, cached on disk. It may call kernels of its own file only."""
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder for the cache is writable.
        compiled = numba.njit(**_OPTIONS)(function)
    return cast(Callable[_Parameters, _Result], compiled)


def in_threads(function: Callable[[Any], _Result], items: list[Any]) -> list[_Result]:
    """`function` of each item, on all cores. It must release the GIL to gain from them."""
    if len(items) == 1:
        return [function(items[0])]
    with threads() as pool:
        return list(pool.map(function, items))


def blockwise(
    function: Callable[..., _Result], *arrays: NDArray[Any], **fixed: Any
) -> list[_Result]:
    """`function` of each block of the flat arrays, so that its temporaries stay in the cache."""
    size = arrays[0].size
    if size <= _BLOCK:
        return [function(*arrays, **fixed)]

    def stretch(begin: int) -> list[_Result]:
        starts = range(begin, min(begin + _THREADED, size), _BLOCK)
        return [
            function(*(array[start : start + _BLOCK] for array in arrays), **fixed)
            for start in starts
        ]

    stretches = in_threads(stretch, list(range(0, size, _THREADED)))
    return [result for results in stretches for result in results]


def duplicate(array: Floats) -> Floats:
    """A copy of a flat array. Fresh memory is slow to touch, so all cores share the work."""
    copy = np.empty_like(array)
    blockwise(np.copyto, copy, array)
    return copy


def interruptibly(function: Callable[[], _Result]) -> _Result:
    """Run one long library call aside, so that Ctrl-C need not wait for its end."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
