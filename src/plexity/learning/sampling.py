"""Finding an architecture's propensities: from all of its settings, or from a sample."""

import functools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import Any

import numpy as np

from plexity.core.errors import InputError, check_whole, option
from plexity.core.information import Unit, per_nat
from plexity.core.limits import Progress
from plexity.core.results import Seed, generator
from plexity.core.tasks import cores, streamed, threads
from plexity.learning.architecture import Architecture
from plexity.learning.counting import Counter
from plexity.learning.propensity import Propensities
from plexity.learning.rules import Tables, binary, check_inputs, packed, words

# Given a generator and a count, it returns that many truth tables, a row each.
Draw = Callable[[np.random.Generator, int], Any]

# In the nanoseconds of `Architecture.work`: a batch, a default sample, and a default enumeration.
_BATCH, _SAMPLE, _ENUMERATION = 1e6, 4e9, 1e10
_MOST_LISTED, _USUAL_SAMPLES, _MOST_SAMPLES = 1 << 24, 10**6, 10**11
_OWN_BATCH, _OWN_SAMPLES = 250, 10_000
_AHEAD = 64


def propensities(
    architecture: Architecture | Draw,
    *,
    inputs: int | None = None,
    samples: int | None = None,
    unit: Unit = "bits",
    rng: Seed = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Propensities:
    """How often an architecture's parameters give each rule.

    It is exact where all settings take some seconds and `samples` is not given. In place of an
    architecture, give the number of `inputs` and a function `draw(rng, count)` that returns or
    yields as many truth tables, each a row of outputs for `all_inputs(inputs)`.
    """
    per_nat(unit)
    check_whole("samples", samples, 1)
    if (samples or 0) > _MOST_SAMPLES:
        raise InputError(f"At most {_MOST_SAMPLES:,} settings are drawn; ask for fewer samples.")
    seed = int(generator(rng).integers(2**63))
    if isinstance(architecture, Architecture):
        inputs, name, work = architecture.inputs, repr(architecture), architecture.work
        settings, draw = architecture.settings, architecture.drawn
        exact = not samples and settings <= min(_MOST_LISTED, _ENUMERATION / work)
        usual = min(_USUAL_SAMPLES, 10 ** round(math.log10(_SAMPLE / work)))
        total, batch = int(settings) if exact else samples or usual, max(int(_BATCH / work), 1)
        count = cores() * (total > batch)
    elif callable(architecture) and inputs is not None:
        check_inputs(inputs)
        name, settings, exact = getattr(architecture, "__name__", "A model"), math.inf, False
        draw = functools.partial(_checked, architecture, inputs)
        total, batch = samples or _OWN_SAMPLES, _OWN_BATCH
        count = 0  # It may not be safe in threads.
    else:
        raise InputError(f"Give an architecture, or a function and its {option('inputs', 7)}.")

    task = functools.partial(_batch, architecture if exact else None, draw, seed, batch, total)
    counter = Counter(words(inputs), min(total, 2 ** min(1 << inputs, 64)))
    with nullcontext(executor) if executor or not count else threads(count) as pool:
        for done, tables in enumerate(streamed(task, range(0, total, batch), pool, _AHEAD), 1):
            counter.add(tables)
            if progress:
                progress("counting rules", min(done * batch / total, 1))
    most = min(math.log(settings), math.log(2) * (1 << inputs))
    return Propensities(name, inputs, unit, total, exact, most, *counter.result())


def _batch(whole: Any, draw: Draw, seed: int, size: int, total: int, start: int) -> Any:
    count = min(size, total - start)
    if whole:
        return whole.listed(start, count)
    return draw(np.random.Generator(np.random.SFC64([seed, start])), count)


def _checked(draw: Draw, inputs: int, rng: np.random.Generator, count: int) -> Tables:
    drawn = draw(rng, count)
    outputs = binary(
        list(drawn) if isinstance(drawn, Iterator) else drawn, "The function's outputs"
    )
    if outputs.shape != (count, 1 << inputs):
        raise InputError(
            f"The function gave an array of shape {outputs.shape}; return one of "
            f"{(count, 1 << inputs)}, with a truth table in each row."
        )
    return packed(outputs)
