import json
import struct
import zlib
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from plexity.files import images
from plexity.patterns import generate, measure

CELLS = np.random.default_rng(0).random((40, 70)) < 0.4
GREYS = np.where(CELLS, 200, 50) + np.random.default_rng(1).integers(-30, 30, CELLS.shape)
HIDDEN = np.indices(CELLS.shape).sum(axis=0) < 20


def image(values, kind=np.uint8):
    return Image.fromarray(np.asarray(values).astype(kind))


def palette(values, colours):
    found = image(values).convert("P")
    found.putpalette(colours)
    return found


def rotated(path, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    image(np.rot90(CELLS) * 255).save(path, exif=exif, **options)


def text(path, cells, above="", below="", mark=","):
    path.write_text(above + "".join(mark.join(map(str, row)) + "\n" for row in cells) + below)


def with_overview(path):
    (small := image(CELLS[::2, ::2])).encoderinfo = {"tiffinfo": {254: 1}}
    image(CELLS).save(path, save_all=True, append_images=[small])


FILES = {
    "ink.tif": lambda path: image(CELLS * 255).convert("CMYK").save(path),
    "rotated.tif": rotated,
    "grey_rotated.jpg": lambda path: rotated(path, quality=100),
    "white.tif": lambda path: image(CELLS * 255).save(path, tiffinfo={262: 0}),
    "wide_white.tif": lambda path: image(~CELLS * 999, np.uint16).save(path, tiffinfo={262: 0}),
    "signed.tif": lambda path: image(2 * CELLS - 1).save(path, tiffinfo={339: 2}),
    "overview.tif": with_overview,
    "indexed.csv": lambda path: pd.DataFrame(CELLS * 1).to_csv(path, header=False),
    "logical.csv": lambda path: pd.DataFrame(CELLS).add_prefix("V").to_csv(path, quoting=1),
    "titled.csv": lambda path: text(path, CELLS * 1, "A grid\n" + "," * 69 + "\n", "the end"),
    "bit.png": lambda path: image(CELLS, bool).save(path),
    "ones.PNG": lambda path: image(CELLS).save(path),
    "wide.png": lambda path: image(CELLS * 60_000, np.uint16).save(path),
    "palette.png": lambda path: palette(~CELLS, [255, 255, 0, 0, 0, 90]).save(path),
    "colour.png": lambda path: image(CELLS * 255).convert("RGBA").save(path),
    "fax.tif": lambda path: image(CELLS, bool).save(path, compression="group4"),
    "grey.tiff": lambda path: image(GREYS * 200, np.uint16).save(path, compression="tiff_lzw"),
    "float.tif": lambda path: image(GREYS / 255, np.float32).save(path),
    "grey.jpg": lambda path: image(GREYS).save(path, quality=95),
    "spins.npy": lambda path: np.save(path, 2.0 * CELLS - 1),
    "spaced.txt": lambda path: np.savetxt(path, CELLS, "%d"),
    "packed.txt": lambda path: np.savetxt(path, CELLS, "%d", ""),
    "floats.txt": lambda path: np.savetxt(path, CELLS, header="a grid"),
    "pandas.csv": lambda path: pd.DataFrame(CELLS * 255).to_csv(path, sep=";"),
}
MASKED = {
    "alpha.png": lambda path: image(np.dstack([CELLS * 255, ~HIDDEN * 255])).save(path),
    "index.png": lambda path: palette(
        np.where(HIDDEN, 2, CELLS), [0] * 3 + [255] * 3 + [99] * 3
    ).save(path, transparency=2),
    "gdal.tif": lambda path: image(np.where(HIDDEN, 255, CELLS)).save(
        path, tiffinfo={42113: "255"}
    ),
    "key.png": lambda path: image(np.where(HIDDEN, 7, CELLS)).save(path, transparency=7),
    "esri.asc": lambda path: text(path, np.where(HIDDEN, -9, CELLS), "NODATA_value -9\n", mark=" "),
    "blanks.csv": lambda path: text(path, np.where(HIDDEN, "", np.where(CELLS, "1", "0"))),
    "holes.npy": lambda path: np.save(path, np.where(HIDDEN, np.nan, CELLS)),
}


@pytest.fixture
def measured(run):
    def measured(*words):
        result = run("pattern", "measure", *words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return measured


@pytest.mark.parametrize("name", FILES | MASKED)
def test_every_format_gives_the_same_counts(name, measured, tmp_path, monkeypatch):
    monkeypatch.setattr(images, "_STRIP", 500)
    (FILES | MASKED)[name](tmp_path / name)
    found = measured(tmp_path / name)
    assert found["shape"] == list(CELLS.shape)
    assert found["counts"] == measure(CELLS, mask=HIDDEN if name in MASKED else None).counts
    assert (found["threshold"] is not None) == name.startswith(("grey", "float."))


def test_classes_crops_and_masks(measured, refusal, tmp_path):
    raster = np.pad(np.where(CELLS, 41 + GREYS % 2, 11), [(3, 0), (0, 5)], constant_values=90)
    palette(raster, list(range(256)) * 3).save(path := tmp_path / "cover.png")
    assert "indices 11, 41, 42, 90" in refusal("pattern", "measure", path)
    image(raster).convert("RGB").save(labels := tmp_path / "labels.png")
    assert measured(labels, "--classes", "41,42") == measured(path, "--classes", "41,42")
    image(np.pad(HIDDEN, [(3, 0), (0, 5)]), bool).save(mask := tmp_path / "mask.png")
    found = measured(path, "--classes", "41,42", "--crop", "0,3,70,40", "--mask", mask)
    assert found["counts"] == measure(np.ma.array(CELLS, mask=HIDDEN)).counts


def test_a_tiff_that_pillow_would_misread_is_refused(refusal, tmp_path):
    data = zlib.compress(CELLS.astype(">f4").tobytes())
    tags = {256: 70, 257: 40, 258: 32, 259: 8, 262: 1, 273: 110, 279: len(data), 339: 3}
    head = b"".join(struct.pack(">HHIH2x", tag, 3, 1, value) for tag, value in tags.items())
    (path := tmp_path / "a.tif").write_bytes(b"MM\0*\0\0\0\x08\0\x08" + head + bytes(4) + data)
    assert "uncompressed" in refusal("pattern", "measure", path)


def test_a_text_grid_is_of_any_width_and_a_bad_line_is_named(measured, refusal, tmp_path):
    text(path := tmp_path / "grid.csv", np.tile(CELLS[:4] * 1, 80))
    assert measured(path)["shape"] == [4, 5600]
    for last in ("1,0", "1," * 69 + "O"):
        text(path, CELLS * 1, below=last)
        assert "Line 41" in refusal("pattern", "measure", path)


def test_a_stack_is_opened_once_and_an_image_decoded_once(run, tmp_path, monkeypatch):
    pages = [image(CELLS) for _ in range(5)]
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    pages[0].save(tmp_path / "one.png")
    for name, rows in (("stack.tif", 5), ("one.png", 1)):
        monkeypatch.setattr(Image, "open", opening := Mock(wraps=Image.open))
        run("pattern", "measure", tmp_path / name, "--out", tmp_path / "table.csv")
        assert (opening.call_count, len(pd.read_csv(tmp_path / "table.csv"))) == (2, rows)


def test_maps_and_look_alikes_report_their_threshold(run, tmp_path):
    image(GREYS).save(path := tmp_path / "grey.png")
    for words in (["local"], ["generate", "--size", 32, "--out", tmp_path / "a.png", "--like"]):
        assert "Otsu" in run("pattern", *words, path).stdout


def test_no_output_is_lost_and_no_option_ignored(refusal, tmp_path):
    text(grid := tmp_path / "grid.csv", CELLS * 1)
    assert "replace an input" in refusal("pattern", "measure", tmp_path, "--out", grid)
    words = ["pattern", "generate", "--interaction", 0.1, "--out", tmp_path / "a.png"]
    assert "different names" in refusal(*words, "--plot", tmp_path / "a.png")
    assert "two numbers" in refusal("pattern", "phases", "--activations", "0,inf")
    assert "--like" in refusal(*words, "--threshold", 3)


def test_a_folder_and_a_stack_give_one_table(measured, tmp_path):
    (folder := tmp_path / "images").mkdir()
    image(CELLS, bool).save(folder / "=10.tif", save_all=True, append_images=[image(~CELLS, bool)])
    image(CELLS).save(folder / "=9.png")
    (folder / "broken.png").write_bytes((folder / "=9.png").read_bytes()[:80])
    (folder / "notes.txt").write_text("not an image")
    rows = measured(folder, "--out", folder / "all.csv", "--plot", tmp_path / "path.png")["rows"]
    assert [row["frame"] for row in rows] == ["=9.png", "=10.tif 1", "=10.tif 2", "broken.png"]
    assert [row["density"] for row in rows] == pytest.approx(
        [CELLS.mean(), CELLS.mean(), 1 - CELLS.mean(), None]
    )
    saved = pd.read_csv(folder / "all.csv")
    assert (saved.frame[0], "damaged" in saved.note[3]) == ("'=9.png", True)


@pytest.mark.parametrize("name", ["new.png", "new.tif", "new.npy", "new.txt"])
def test_a_generated_file_holds_the_pattern(name, run, measured, tmp_path):
    run(
        "pattern",
        "generate",
        "--activation",
        0.5,
        "--interaction",
        0.2,
        "--size",
        "48x32",
        "--out",
        tmp_path / name,
    )
    assert measured(tmp_path / name) | {"state_a": ""} == measure(
        generate((32, 48), activation=0.5, interaction=0.2)
    ).to_dict() | {"state_a": ""}


def test_bad_files_get_one_sentence(refusal, tmp_path):
    image(CELLS).save(good := tmp_path / "good.png")
    image(0 * CELLS).save(tmp_path / "blank.png")
    (tmp_path / "cut.png").write_bytes(good.read_bytes()[:200])
    (tmp_path / "empty.npy").touch()
    for name, words in (
        ("blank.png", "one colour"),
        ("cut.png", "damaged"),
        ("empty.npy", "damaged"),
        ("none.png", "no file"),
    ):
        assert words in refusal("pattern", "measure", tmp_path / name)
    assert "replace an input" in refusal("pattern", "generate", "--like", good, "--out", good)
    assert "replace an input" in refusal("pattern", "measure", tmp_path, "--plot", good)
    assert "256x256" in refusal(
        "pattern", "generate", "--like", good, "--size", "big", "--out", tmp_path / "a.png"
    )
    assert ".png" in refusal("pattern", "generate", "--like", good, "--out", tmp_path / "a.jpg")
