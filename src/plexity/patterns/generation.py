"""New patterns: in equilibrium, at a least free energy, or like a given image."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from plexity.core.errors import InputError, check_whole, option
from plexity.core.kernels import Flags
from plexity.core.limits import Deadline, Progress, fits_in_memory
from plexity.core.results import Seed, generator, plain
from plexity.display.text import Report, Result
from plexity.patterns.lattices import Lattice
from plexity.patterns.measurement import Measurement
from plexity.patterns.phases import check_parameters, equilibrium
from plexity.patterns.picture import Options, Picture, picture
from plexity.patterns.swaps import descend
from plexity.patterns.variables import Variables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method = Literal["sample", "swaps"]

_LEAST_SIDE, _MOST_CELLS, _BYTES = 8, 1 << 28, 100
_TRIALS_PER_CELL, _LEAST_TRIALS = 40, 20_000
# A source beyond this side lends its statistics from its middle.
_SOURCE_SIDE = 4096


@dataclass(frozen=True, repr=False, eq=False)
class Pattern(Result):
    """`image` is true for state A, and numpy takes a pattern for that array."""

    image: Flags
    method: str
    lattice: Lattice
    wrap: bool
    aim: Variables
    """The source's variables, or those of the equilibrium."""
    correlation_misfit: float | None = None
    """Of a look-alike: the greatest, at any offset out to 32 pixels."""
    state_a: str | None = None
    """Of a look-alike: which of the source's pixels were A."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Flags:
        return np.array(self.image, dtype=dtype, copy=copy)

    @cached_property
    def measurement(self) -> Measurement:
        return Measurement(Picture.of(self.image), self.lattice, self.wrap)

    @property
    def variables(self) -> Variables:
        return self.measurement.variables

    @property
    def triplet_misfit(self) -> float:
        """The greatest difference of a triplet's variable from its aim."""
        return float(np.abs(np.subtract(self.variables, self.aim))[8:].max())

    def to_dict(self) -> dict[str, Any]:
        names = ("method", "lattice", "wrap", "state_a", "variables", "aim")
        misfits = ("triplet_misfit", "correlation_misfit")
        fields = {name: plain(getattr(self, name)) for name in (*names, *misfits)}
        return {"format": "plexity.generated/1", "shape": list(self.image.shape), **fields}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.measurement.plot(ax)

    def report(self) -> Report:
        from plexity.patterns.report import report_pattern

        return report_pattern(self)


def generate(
    size: int | tuple[int, int],
    *,
    like: Any = None,
    activation: float | None = None,
    interaction: float | None = None,
    density: float | None = None,
    method: Method = "sample",
    lattice: Lattice = "square",
    time_limit: float = 300,
    rng: Seed = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Pattern:
    """A pattern of `size` rows and columns that looks `like` an image, or has the given parameters.

    A "sample" is drawn from the Ising model itself. "swaps" is Maren's greedy descent from random
    cells, which matches the equilibrium's triplets closely but nothing larger. Both wrap.
    """
    shape, draws = _shape(size), generator(rng)
    if like is not None:
        if {activation, interaction, density} != {None} or (method, lattice) != (
            "sample",
            "square",
        ):
            raise InputError("A look-alike takes everything from its image; drop the parameters.")
        return _like(picture(like, **options), shape, draws, progress)
    if interaction is None:
        raise InputError(
            f"Give an image to look like, or parameters such as {option('interaction', 0.25)}."
        )
    if options:
        raise InputError(
            f"The options for reading an image need one, as in {option('like', 'IMAGE')}; "
            f"drop {', '.join(options)}."
        )
    if method not in ("sample", "swaps"):
        raise InputError(f"The method must be 'sample' or 'swaps', not {method!r}.")
    state = equilibrium(activation, interaction, density=density)
    if method == "swaps":
        cells = _scattered(shape, state.variables.x1, draws)
        cells = descend(cells, lattice, float(interaction), _trials(cells, None), draws)
        return Pattern(cells, method, lattice, True, state.variables)
    if density is not None and state.phase == "two-phase":
        raise InputError(
            "At this interaction that density splits into two phases, of which a sample shows one; "
            f"use a weaker interaction, or {option('method', 'swaps')}."
        )
    from plexity.patterns.sampling import sample

    cells = sample(shape, lattice, state.activation, state.interaction, draws, Deadline(time_limit))
    if state.phase == "two-phase" and cells.mean() > 0.5:
        cells = ~cells
    return Pattern(cells, method, lattice, True, state.variables)


def minimise(
    image: Any,
    interaction: float,
    *,
    lattice: Lattice = "square",
    trials: int | None = None,
    rng: Seed = None,
) -> Pattern:
    """A wrapped pattern after `trials` swaps, each kept if it lowers the free energy.

    The density stays, so an activation would have no effect. By default there are 40 trials a cell.
    """
    check_parameters(None, interaction)
    source = picture(image)
    _shape(source.shape)
    if source.known is not None:
        raise InputError("Swaps need every cell; fill in those without data.")
    cells = source.cells()[0]
    cells = descend(cells, lattice, float(interaction), _trials(cells, trials), generator(rng))
    aim = equilibrium(interaction=interaction, density=float(cells.mean())).variables
    return Pattern(cells, "swaps", lattice, True, aim)


def perturbation(
    interaction: float,
    *,
    size: int | tuple[int, int] = 16,
    density: float = 0.5,
    lattice: Lattice = "staggered",
    trials: int = 200,
    flipped: float = 0.1,
    repeats: int = 100,
    rng: Seed = None,
) -> dict[str, float]:
    """Maren's protocol: minimise random cells, flip a share of them, and minimise again.

    Gives the means over `repeats` of the final variables, `entropy` in nats, `enthalpy` and
    `free_energy`, and of the cells that differ `from_perturbed` and `from_first` minimum.
    """
    check_parameters(None, interaction, density)
    check_whole("The number of repeats", repeats or 0, 1)
    if not 0 <= flipped <= 1:
        raise InputError(f"The share of cells to flip must lie from 0 to 1, not {flipped}.")
    shape, draws, rows = _shape(size), generator(rng), []
    for _ in range(repeats):
        first = _scattered(shape, density, draws)
        first = descend(first, lattice, interaction, _trials(first, trials), draws)
        shaken = first ^ _scattered(shape, flipped, draws)
        last = descend(shaken, lattice, interaction, _trials(shaken, trials), draws)
        own = Measurement(Picture.of(last), lattice, wrap=True).variables
        energies = own.entropy(), own.enthalpy(0, interaction), own.free_energy(0, interaction)
        rows.append([*own, *energies, np.sum(last != shaken), np.sum(last != first)])
    names = (
        *Variables._fields,
        "entropy",
        "enthalpy",
        "free_energy",
        "from_perturbed",
        "from_first",
    )
    return dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))


def _like(
    source: Picture, shape: tuple[int, int], rng: np.random.Generator, progress: Progress | None
) -> Pattern:
    from plexity.patterns.lookalike import look_alike

    if min(source.shape) < _LEAST_SIDE:
        raise InputError(f"An image to look like needs sides of at least {_LEAST_SIDE} pixels.")
    middle = (slice(max(0, n - _SOURCE_SIDE) // 2, (n + _SOURCE_SIDE) // 2) for n in source.shape)
    active, known = source.cells(*middle)
    aim = Measurement(Picture.of(active, known)).variables if known.any() else None
    if aim is None or not aim.y2:
        raise InputError("The middle of the image has no pattern; crop it to a part that has.")
    cells, misfit = look_alike(active, known, shape, rng, progress)
    return Pattern(cells, "look-alike", "square", False, aim, misfit, source.state_a)


def _shape(size: Any) -> tuple[int, int]:
    sides = list(size) if np.ndim(size) else [size] * 2
    if len(sides) != 2 or not all(
        isinstance(side, Integral) and int(side) >= _LEAST_SIDE for side in sides
    ):
        raise InputError(
            f"A pattern needs two whole sides of at least {_LEAST_SIDE} cells, not {size}."
        )
    rows, columns = map(int, sides)
    if rows * columns > _MOST_CELLS or not fits_in_memory(_BYTES * rows * columns):
        raise InputError(f"A pattern of {rows * columns:,} cells has no room; make it smaller.")
    return rows, columns


def _trials(cells: Flags, trials: int | None) -> int:
    check_whole("The number of trials", trials, 0)
    return max(_TRIALS_PER_CELL * cells.size, _LEAST_TRIALS) if trials is None else int(trials)


def _scattered(shape: tuple[int, int], density: float, rng: np.random.Generator) -> Flags:
    size = math.prod(shape)
    return np.reshape(rng.permutation(size) < round(density * size), shape)
