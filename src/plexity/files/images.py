"""Users' images, rasters and text grids as arrays of one value a pixel, and patterns as images."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from plexity.core.cells import numbers
from plexity.core.errors import InputError, option
from plexity.core.limits import MOST_PIXELS, fits_in_memory
from plexity.core.storage import replacing
from plexity.core.table import Column

Frame = Callable[[], NDArray[Any]]

PICTURES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pbm", ".pgm")
_TEXTS = (".txt", ".csv", ".tsv", ".dat")
WRITTEN = (".png", ".tif", ".tiff", ".npy", ".txt")
# The tag in which GDAL names the value that stands for no data.
_NO_DATA = 42113


def frames(path: Path, *, classes: bool = False, header: bool | None = None) -> dict[str, Frame]:
    """What loads each frame of a file, or of a folder's images, by its name.

    Colours become greys unless `classes` are wanted, when a palette's indices stand.
    """
    if not path.exists():
        raise InputError(f"There is no file {str(path)!r}; check its name and folder.")
    if not path.is_dir():
        return _frames(path, classes, header)
    files = [own for own in path.iterdir() if own.is_file() and not own.name.startswith(".")]
    # Beside images, text files are notes and results.
    chosen = [own for own in files if own.suffix.lower() in (*PICTURES, ".npy")]
    if not (chosen := chosen or [own for own in files if own.suffix.lower() in _TEXTS]):
        raise InputError(f"The folder {str(path)!r} holds no images; give PNG, TIFF or JPEG files.")
    found: dict[str, Frame] = {}
    for file in sorted(chosen, key=lambda own: re.sub(r"\d+", lambda m: m[0].zfill(20), own.name)):
        try:
            found |= _frames(file, classes, header)
        except InputError:  # It raises again when it is loaded, for its own row.
            found[file.name] = partial(_first, file, classes, header)
    return found


def write_image(path: Path, cells: NDArray[np.bool_]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, cells)
        elif path.suffix.lower() == ".txt":
            np.savetxt(file, cells, "%d")
        else:
            Image.fromarray(cells).save(file)


def _first(path: Path, classes: bool, header: bool | None) -> NDArray[Any]:
    return next(iter(_frames(path, classes, header).values()))()


def _frames(path: Path, classes: bool, header: bool | None) -> dict[str, Frame]:
    loaders: list[Frame]
    if path.suffix.lower() in _TEXTS:
        loaders = [partial(_text, path, header)]
    elif path.suffix.lower() == ".npy":
        with _reading(path):
            array = np.load(path, mmap_mode="r").squeeze()
        if array.ndim == 3 and array.shape[2] in (3, 4) and array.shape[1] > 4:
            raise InputError(f"{path.name!r} holds colours; save one channel, or save it as a PNG.")
        loaders = [partial(np.asarray, own) for own in (array if array.ndim == 3 else [array])]
    else:
        with _reading(path), Image.open(path) as image:
            pages = getattr(image, "n_frames", 1) if image.format != "MPO" else 1
        loaders = [partial(_page, path, page, classes) for page in range(pages)]
    return {path.name + f" {at + 1}" * (len(loaders) > 1): own for at, own in enumerate(loaders)}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import warnings

    guard, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # Ours is checked instead.
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception:  # Each format has its own errors for a damaged file.
        raise InputError(
            f"{path.name!r} is damaged or not an image; save it again as PNG, TIFF or npy."
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = guard


def _page(path: Path, page: int, classes: bool) -> NDArray[Any]:
    with _reading(path), Image.open(path) as image:
        image.seek(page)
        pixels, plain = image.width * image.height, image.mode in ("1", "L", "P")
        if pixels > MOST_PIXELS or not fits_in_memory(pixels * (3 if plain else 12)):
            raise InputError(
                f"{path.name!r} has {pixels:,} pixels, past the limit of {MOST_PIXELS:,} or the "
                "free memory; cut it into tiles."
            )
        no_data = getattr(image, "tag_v2", {}).get(_NO_DATA)
        ImageOps.exif_transpose(image, in_place=True)
        coloured = image.mode not in ("1", "L", "F") and not image.mode.startswith("I")
        if classes and coloured and image.mode not in ("P", "PA", "LA"):
            raise InputError(
                f"{path.name!r} holds colours, not classes; save it with a palette, or use "
                f"{option('threshold', 128)} on its greys."
            )
        stored = np.asarray(image if len(image.getbands()) == 1 else image.getchannel(0))
        # Pillow warns unless a palette with transparency passes through RGBA.
        whole = image.convert("RGBA") if coloured and image.has_transparency_data else image
        values = np.asarray(whole.convert("L")) if coloured and not classes else stored
        hidden = [] if no_data is None else [stored == float(no_data)]
        if whole is not image:
            hidden.append(np.asarray(whole.getchannel("A")) < 128)
        elif "transparency" in image.info:
            hidden.append(
                stored
                == (
                    image.info["transparency"] > 0
                    if image.mode == "1"
                    else image.info["transparency"]
                )
            )
    return np.ma.array(values, mask=np.logical_or.reduce(hidden)) if hidden else values


def _text(path: Path, header: bool | None) -> NDArray[Any]:
    """Rows of numbers, or of digits with nothing between them. A blank is no data."""
    from plexity.files.layout import arrange
    from plexity.files.text import read_grid

    grid = read_grid(path, None, None)
    packed = str(grid[0].values[grid[0].codes[0]]).strip().isdigit() and len(grid) == 2
    columns = arrange(grid, False if packed and header is None else header, 0, 0).columns
    if len(columns) == 1:
        lines = [str(line).strip() for line in columns[0].values[columns[0].codes]]
        if len(set(map(len, lines))) > 1:
            raise InputError(f"The rows of {path.name!r} differ in length; give each every cell.")
        columns = [
            Column.of(str(at), list(cells)) for at, cells in enumerate(zip(*lines, strict=True))
        ]
    return np.column_stack([numbers(column) for column in columns])
