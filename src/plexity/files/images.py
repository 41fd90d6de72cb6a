"""Users' images, rasters and text grids as arrays of one value a pixel, and patterns as images."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import TiffImageFile

from plexity.core.errors import InputError, listing, option
from plexity.core.limits import MOST_PIXELS, fits_in_memory
from plexity.core.storage import replacing

Frame = Callable[[], NDArray[Any]]
# What colours become: their brightness; a palette's indices; or greys unless they may be classes.
Colours = Literal["greys", "classes", "unsure"]

PICTURES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pbm", ".pgm")
_TEXTS = (".txt", ".csv", ".tsv", ".dat", ".asc")
WRITTEN = (".png", ".tif", ".tiff", ".npy", ".txt")
# TIFF's tags, of which the last is GDAL's.
_SUBFILE, _PHOTOMETRIC, _SAMPLE_FORMAT, _NO_DATA = 254, 262, 339, 42113
_STRIP, _MOST_CLASSES = 1 << 20, 32


def frames(path: Path, *, colours: Colours = "greys") -> dict[str, Frame]:
    """What loads each frame of a file, or of a folder's images, by its name."""
    found: dict[str, Frame] = {}
    for file in sources(path):
        try:
            loaders = _loaders(file, colours)
        except InputError as error:  # It waits for its own row of a folder's table.
            loaders = [partial(_raise, error)]
        found |= {
            file.name + f" {at}" * (len(loaders) > 1): own for at, own in enumerate(loaders, 1)
        }
    return found


def sources(path: Path) -> list[Path]:
    """The file itself, or a folder's images in the order of their numbers."""
    if not path.exists():
        raise InputError(f"There is no file {str(path)!r}; check its name and folder.")
    if not path.is_dir():
        return [path]
    files = [own for own in path.iterdir() if own.is_file() and not own.name.startswith(".")]
    # Beside images, text files are notes and results.
    chosen = [own for own in files if own.suffix.lower() in (*PICTURES, ".npy")]
    if not (chosen := chosen or [own for own in files if own.suffix.lower() in _TEXTS]):
        raise InputError(f"The folder {str(path)!r} holds no images; give PNG, TIFF or JPEG files.")
    return sorted(chosen, key=lambda own: re.sub(r"\d+", lambda m: m[0].zfill(20), own.name))


def write_image(path: Path, cells: NDArray[np.bool_]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, cells)
        elif path.suffix.lower() == ".txt":
            np.savetxt(file, cells, "%d")
        else:
            Image.fromarray(cells).save(file)


def _raise(error: InputError) -> NDArray[Any]:
    raise error


def _loaders(path: Path, colours: Colours) -> list[Frame]:
    if path.suffix.lower() in _TEXTS:
        from plexity.files.matrices import read_matrix

        return [partial(read_matrix, path)]
    if path.suffix.lower() != ".npy":
        pages = _Pages(path, colours)
        return [partial(pages.load, page) for page in pages.numbers]

    def array(page: int | EllipsisType = ...) -> NDArray[Any]:
        """Mapped anew each time, or a large folder would hold too many files open."""
        with _reading(path):
            return np.asarray(np.load(path, mmap_mode="r")).squeeze()[page]

    if len(shape := array().shape) != 3:
        return [array]
    if shape[2] in (3, 4) and shape[1] > 4:
        raise InputError(f"{path.name!r} holds colours; save one channel, or save it as a PNG.")
    return [partial(array, page) for page in range(shape[0])]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    guard, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # Ours is checked instead.
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception:  # Each format has its own errors for a damaged file.
        raise InputError(
            f"{path.name!r} is damaged, or of a kind that cannot be read; save it as PNG, as TIFF "
            "of one band and 32 bits at most, as npy, or as a grid of numbers in a .txt file."
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = guard


class _Pages:
    """A file that stays open from page to page, since a fresh seek passes every earlier one."""

    def __init__(self, path: Path, colours: Colours) -> None:
        self._path, self._colours, self.numbers = path, colours, [0]
        self._image: Image.Image | None = None
        self._held = ExitStack()
        with _reading(path), Image.open(path) as image:
            # A camera's further pictures, and TIFF's overviews and thumbnails, are no frames.
            for page in range(1, getattr(image, "n_frames", 1) * (image.format != "MPO")):
                image.seek(page)
                if not getattr(image, "tag_v2", {}).get(_SUBFILE, 0) & 1:
                    self.numbers.append(page)

    def load(self, page: int) -> NDArray[Any]:
        try:
            with _reading(self._path):
                # Given a name, Pillow maps a rotated TIFF with its sides swapped, scrambling it.
                image = self._image or Image.open(self._held.enter_context(self._path.open("rb")))
                self._image = image
                image.seek(page)
                pixels, name = image.width * image.height, repr(self._path.name)
                depth = 1 if image.mode in ("1", "L", "P") else 4
                if pixels > MOST_PIXELS or not fits_in_memory(pixels * (2 * depth + 1)):
                    raise InputError(
                        f"{name} has {pixels:,} pixels, past the limit of {MOST_PIXELS:,} or the "
                        "free memory; cut it into tiles."
                    )
                packed = isinstance(image, TiffImageFile) and image.use_load_libtiff
                if packed and image.mode in ("I", "F") and image.getexif().endian == ">":
                    raise InputError(  # Pillow would swap its bytes twice.
                        f"{name} is both compressed and big-endian; save it uncompressed."
                    )
                if len(self.numbers) == 1:
                    ImageOps.exif_transpose(image, in_place=True)
                if image.mode in ("1", "L", "F") or image.mode.startswith("I"):
                    return _greys(image, stored=self._colours == "classes")
                return _coloured(image, self._colours, name)
        finally:
            if page == self.numbers[-1]:
                self.__del__()

    def __del__(self) -> None:
        self._held.close()
        self._image = None


def _greys(image: Image.Image, *, stored: bool) -> NDArray[Any]:
    """The brightness of each pixel or, if `stored`, the number that the file holds for it."""
    tags = getattr(image, "tag_v2", {})
    # Pillow's true is the byte 255.
    values = _array(
        image, lambda part: np.asarray(part.convert("L")) > 0 if part.mode == "1" else part
    )
    if tags and image.mode in ("L", "I"):  # It takes 8 bits as unsigned, and 32 as signed.
        values = values.view(f"{'ui'[tags.get(_SAMPLE_FORMAT, [1])[0] - 1]}{values.itemsize}")
    # Where the least value is white, it turns 8 bits or fewer about, and leaves more as they are.
    backwards, turn = tags.get(_PHOTOMETRIC) == 0, np.negative if image.mode == "F" else np.invert
    if backwards and values.itemsize == 1:
        turn(values, out=values)
    blank = tags.get(_NO_DATA, image.info.get("transparency"))
    hidden = blank is not None and values == (bool if values.dtype == bool else float)(float(blank))
    if backwards and not stored:
        turn(values, out=values)
    return np.ma.array(values, mask=hidden) if np.any(hidden) else values


def _coloured(image: Image.Image, colours: Colours, name: str) -> NDArray[Any]:
    indexed, blank = image.mode in ("P", "PA"), getattr(image, "tag_v2", {}).get(_NO_DATA)

    def hides(part: Image.Image) -> NDArray[np.bool_]:
        clear = np.asarray(part.convert("RGBA").getchannel("A")) < 128
        named = np.atleast_3d(np.asarray(part)) == float(blank or "nan")
        return np.asarray(clear | named.all(axis=2))

    def brightness(part: Image.Image) -> Image.Image:
        grey = part.convert("L")
        if colours == "classes" and grey.convert("RGB").tobytes() != part.convert("RGB").tobytes():
            raise InputError(
                f"{name} holds colours, not classes; save it with a palette, or cut its "
                f"brightness as in {option('threshold', 128)}."
            )
        return grey

    hidden = (image.has_transparency_data or blank is not None) and _array(image, hides)
    if indexed and colours == "unsure":
        visible = None if hidden is False else Image.fromarray(~hidden)
        used = np.flatnonzero(image.histogram(visible)[:256]).tolist()
        if 2 < len(used) <= _MOST_CLASSES:
            raise InputError(
                f"{name} has a palette, of which it uses the indices {listing(used, 32)}; say "
                f"which are state A as in {option('classes', used[-1])}, or cut their brightness "
                f"as in {option('threshold', 128)}."
            )
    as_stored = indexed and colours == "classes"
    values = _array(image, (lambda part: part.getchannel(0)) if as_stored else brightness)
    return np.ma.array(values, mask=hidden) if np.any(hidden) else values


def _array(image: Image.Image, convert: Callable[[Image.Image], Any]) -> NDArray[Any]:
    """Converted strip by strip: whole, Pillow would make two more copies."""
    rows, whole = max(1, _STRIP // image.width), np.empty(0)
    for top in range(0, image.height, rows):
        part = np.asarray(convert(image.crop((0, top, image.width, min(top + rows, image.height)))))
        whole = whole if top else np.empty((image.height, image.width), part.dtype)
        whole[top : top + rows] = part
    return whole
