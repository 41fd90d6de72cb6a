"""The `pattern` commands. Heavy modules load inside them, so that `--help` stays quick."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from plexity.core.errors import InputError
from plexity.display.commands import (
    AsJson,
    Count,
    Plot,
    Seed,
    Text,
    Unit,
    check_plot,
    named,
    progress_bar,
    show,
    with_options,
)

Image = Annotated[Path, Argument(help="PNG, TIFF, JPEG, npy or a text grid.")]
Lattice = Annotated[Literal["square", "staggered"], Option(help="Staggered is the paper's grid.")]
Wrap = Annotated[bool, Option("--wrap", help="Join opposite edges.")]
Table = Annotated[Path | None, named("FILE.csv", "Write the result as a table.")]
Activation = Annotated[float | None, named("E0", "Above 0, it makes state A rarer [default: 0].")]
Interaction = Annotated[float | None, named("E1", "Above 0, it puts like beside like.")]
Density = Annotated[float | None, named("SHARE", "Of state A, instead of an activation.")]


class Reading:
    """How an image's pixels become two levels."""

    def __init__(
        self,
        threshold: Annotated[
            float | None, named("LEVEL", "Above it is A [default: Otsu's].")
        ] = None,
        classes: Annotated[Text, named("41,42", "The values of a raster that are A.")] = None,
        no_data: Annotated[float | None, named("VALUE", "A value that stands for no data.")] = None,
        mask: Annotated[Path | None, named("IMAGE", "White where there is no data.")] = None,
        crop: Annotated[Text, named("LEFT,TOP,WIDTH,HEIGHT", "The part to use, in pixels.")] = None,
        pixel_size: Annotated[float | None, named("LENGTH", "A pixel's side, in any unit.")] = None,
    ) -> None:
        given = {
            "threshold": threshold,
            "classes": _numbers(classes, float, "The classes are numbers such as 41,42"),
            "no_data": no_data,
            "mask": mask,
            "crop": _numbers(crop, int, "A crop is four whole numbers such as 0,0,800,600", 4),
            "pixel_size": pixel_size,
        }
        self.options: dict[str, Any] = {k: own for k, own in given.items() if own is not None}

    def frames(self, path: Path, *outputs: Path | None) -> dict[str, Callable[[], Any]]:
        """The loaders of the frames. This also loads the mask, and guards both from `outputs`."""
        import numpy as np

        from plexity.core.storage import check_output
        from plexity.files.images import Colours, frames, sources

        mask = self.options.get("mask")
        for output in filter(None, outputs):
            check_output(output, sources(path) + (sources(mask) if mask else []))
        if mask:
            hidden = np.nan_to_num(np.ma.filled(_single(frames(mask)), 0))
            self.options["mask"] = hidden > hidden.max() / 2
        colours: Colours = "greys" if "threshold" in self.options else "unsure"
        colours = "classes" if "classes" in self.options else colours
        return frames(path, colours=colours)


@with_options(reading=Reading)
def measure(
    reading: Reading,
    file: Annotated[Path, Argument(help="An image, a stack of frames, or a folder of images.")],
    lattice: Lattice = "square",
    wrap: Wrap = False,
    out: Table = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """An image's local configurations, entropy and two parameters.

    White, or the larger of two values, is state A. A stack or a folder gives a row for each frame.
    """
    from plexity.patterns import local, measurement

    _check(plot, out)
    frames = reading.frames(file, plot, out)
    options: dict[str, Any] = {"lattice": lattice, "wrap": wrap, "unit": unit, **reading.options}
    if file.is_dir() or len(frames) > 1:
        show(table := local.trajectory(frames, **options), as_json=as_json, plot=plot)
    else:
        result = measurement.measure(_single(frames), **options)
        kinds = ["pattern", "triplets", "correlation", "scales"]
        show(result, as_json=as_json, plot=plot, kinds=kinds)
        table = local.Trajectory(unit, (local.row_of(file.name, result),))
    _write(table, out)


@with_options(reading=Reading)
def local(
    reading: Reading,
    file: Image,
    window: Annotated[Count, named("PIXELS", "By default, an eighth of the image.")] = None,
    step: Annotated[Count, named("PIXELS", "By default, a quarter of the window.")] = None,
    lattice: Lattice = "square",
    out: Table = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """A map of the parameters, in a window that slides over an image."""
    from plexity.patterns.local import local_map

    _check(plot, out)
    image = _single(reading.frames(file, plot, out))
    result = local_map(
        image, window=window, step=step, lattice=lattice, unit=unit, **reading.options
    )
    show(
        result,
        as_json=as_json,
        plot=plot,
        kinds=["density", "boundary_share", "activation", "interaction"],
    )
    _write(result, out)


@with_options(reading=Reading)
def topography(
    reading: Reading,
    file: Image,
    lattice: Lattice = "square",
    wrap: Wrap = False,
    out: Table = None,
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
) -> None:
    """The clusters of state A: sizes, spanning, paths and fractal measures."""
    from plexity.patterns.topography import topography_of

    _check(plot, out)
    image = _single(reading.frames(file, plot, out))
    result = topography_of(image, lattice=lattice, wrap=wrap, rng=seed, **reading.options)
    show(result, as_json=as_json, plot=plot, kinds=["sizes", "correlation"])
    _write(result, out)


def equilibrium(
    interaction: Interaction,
    activation: Activation = None,
    density: Density = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
) -> None:
    """The variables of least free energy."""
    from plexity.patterns import phases

    show(
        phases.equilibrium(activation, interaction or 0, density=density, unit=unit),
        as_json=as_json,
    )


def phases(
    activations: Annotated[str, Option(metavar="FROM,TO", help="The map's columns.")] = "-4,4",
    interactions: Annotated[str, Option(metavar="FROM,TO", help="The map's rows.")] = "-1,1",
    points: Annotated[int, Option(metavar="N", min=2, max=1000, help="On each axis.")] = 101,
    out: Table = None,
    unit: Unit = "bits",
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """The phase map: the equilibrium over the plane of the two parameters."""
    import numpy as np

    from plexity.patterns.phases import phase_map

    _check(plot, out)
    ends = (
        _numbers(text, float, "A range is two numbers such as -1,1", 2)
        for text in (activations, interactions)
    )
    result = phase_map(*(np.linspace(low, high, points).round(12) for low, high in ends), unit=unit)
    show(result, as_json=as_json, plot=plot, kinds=["x1", "y2", "order", "entropy"])
    _write(result, out)


@with_options(reading=Reading)
def generate(
    reading: Reading,
    out: Annotated[Path, named("FILE.png", "Or .tif, .npy or .txt. White is state A.")],
    size: Annotated[str, Option(metavar="WIDTHxHEIGHT", help="In pixels.")] = "256x256",
    like: Annotated[Path | None, named("IMAGE", "Match this image's statistics.")] = None,
    activation: Activation = None,
    interaction: Interaction = None,
    density: Density = None,
    method: Annotated[Literal["sample", "swaps"], Option(help="Swaps are the paper's.")] = "sample",
    lattice: Lattice = "square",
    as_json: AsJson = False,
    plot: Plot = None,
    seed: Seed = 0,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For a sample to settle.")] = 300,
) -> None:
    """A new pattern: in equilibrium at two parameters, or like an image."""
    from plexity.core.storage import check_output
    from plexity.files.images import WRITTEN, write_image
    from plexity.patterns import generation

    check_plot(plot)
    check_output(out, suffix=out.suffix.lower() if out.suffix.lower() in WRITTEN else ".png")
    if plot and plot.resolve() == out.resolve():
        raise InputError("The plot would replace the pattern; give them different names.")
    sides = _numbers(size, int, "A size is a width and a height such as 256x256")
    with progress_bar() as progress:
        result = generation.generate(
            sides[0] if len(sides) == 1 else tuple(sides[::-1]),
            like=None if like is None else _single(reading.frames(like, plot, out)),
            activation=activation,
            interaction=interaction,
            density=density,
            method=method,
            lattice=lattice,
            time_limit=time_limit,
            rng=seed,
            progress=progress,
            **reading.options,
        )
    write_image(out, result.image)
    show(result, as_json=as_json, plot=plot)


def _single(frames: dict[str, Callable[[], Any]]) -> Any:
    if len(frames) != 1:
        raise InputError(f"There are {len(frames)} frames, where one is needed; save it by itself.")
    return next(iter(frames.values()))()


def _numbers(text: str | None, kind: type, example: str, count: int | None = None) -> Any:
    if text is None:
        return None
    try:
        found = [kind(part) for part in re.split(r"\s*[,;xX\s]\s*", text.strip())]
    except ValueError:
        found = []
    if (
        not found
        or not all(abs(own) < math.inf for own in found)
        or count not in (None, len(found))
    ):
        raise InputError(f"{example}, not {text!r}.")
    return found


def _check(plot: Path | None, out: Path | None) -> None:
    from plexity.core.storage import check_output

    check_plot(plot)
    if out:
        check_output(out, suffix=".csv")


def _write(result: Any, out: Path | None) -> None:
    from plexity.files.output import write_frame

    if out:
        write_frame(out, result.to_frame())
