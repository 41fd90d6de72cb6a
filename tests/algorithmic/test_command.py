import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from plexity.algorithmic import complexity, ctm, find_rule, lempel_ziv

BITS = np.random.default_rng(0).integers(2, size=200)
TEXT = "".join(map(str, BITS))
FILES = {
    "line.txt": TEXT + "\n",
    "wrapped.txt": "\r\n".join(TEXT[at : at + 60] for at in range(0, 200, 60)),
    "grouped.txt": " ".join(TEXT[at : at + 8] for at in range(0, 200, 8)),
    "letters.txt": "\ufeff" + TEXT.replace("0", "H").replace("1", "T"),
    "spaced.txt": " ".join(TEXT),
    "listed.txt": str(BITS.tolist()),
    "printed.txt": str(BITS),
    "column.txt": "\n".join(TEXT),
    "headed.txt": "spike\n" + "\n".join(TEXT),
    "labels.txt": "toss\n" + "\n".join(("heads", "tails")[bit] for bit in BITS),
    "quoted.txt": "\n".join(('"\u22121"', '"1"')[bit] for bit in BITS),
    "column.csv": "A title\n\nspike\n" + "\n".join(TEXT),
    "row.csv": ",".join(TEXT),
    "string.csv": TEXT,
}


@pytest.fixture
def found(run):
    def found(*words):
        result = run(*words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return found


def test_text_gives_the_library_result(found):
    assert found("complexity", "0010") == complexity("0010").to_dict()
    assert found("complexity", "0,0,1,0")["ctm"] == ctm("0010")
    assert found("complexity", "000110100111")["ctm"] is None
    assert found("complexity", "the quick brown fox")["bdm"] is None


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(name, found, tmp_path):
    (tmp_path / name).write_text(FILES[name], newline="")
    assert (
        found("complexity", "--file", tmp_path / name) | {"notes": []} == complexity(BITS).to_dict()
    )


def test_an_image_and_its_map(found, tmp_path):
    Image.fromarray(cells := BITS.reshape(10, 20) > 0).save(tmp_path / "a.png")
    words = "--out", tmp_path / "map.csv", "--plot", tmp_path / "map.png"
    assert found("complexity", "--file", tmp_path / "a.png", *words) == complexity(cells).to_dict()
    assert np.allclose(pd.read_csv(tmp_path / "map.csv"), complexity(cells).perturbation())


def test_scores_are_written_beside_their_rows(found, refusal, tmp_path):
    (table := tmp_path / "a.csv").write_text("who;answer;length\n=x;0010;1\nb;;2\nc;1111;3\n")
    words = "complexity", "--file", table, "--column", "Answer"
    found(*words, "--out", tmp_path / "b.csv", "--plot", tmp_path / "b.png")
    rows = pd.read_csv(tmp_path / "b.csv", dtype={"answer": str})
    assert (rows["who"][0], rows["answer"][0]) == ("'=x", "0010")
    assert rows["ctm"].tolist() == pytest.approx([ctm("0010"), np.nan, ctm("1111")], nan_ok=True)
    assert "replace an input" in refusal(*words, "--out", table)
    assert "--column" in refusal(*words[:3])


def test_signals_in_columns(found, refusal, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["Fz", "$Cz$"])
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    words = "complexity", "--file", tmp_path / "a.csv"
    assert found(*words, "--signals", "fz")["lempel_ziv"] == [[lempel_ziv(frame["Fz"])]]
    windows = found(*words, "--signals", "all", "--window", 100, "--plot", tmp_path / "a.png")
    assert np.shape(windows["normalised"]) == (3, 2)
    assert "--signals" in refusal(*words, "--column", "Fz")


@pytest.mark.parametrize(
    "typed", ["1 -2 4 -8 16 -32", "1, -2, 4, -8, 16, -32, ...", "[1,-2,4,-8,16,-32.0]"]
)
def test_terms_as_people_type_them(typed, found, tmp_path):
    expected = find_rule([(-2) ** n for n in range(6)], ahead=2).to_dict()
    assert found("sequence", *typed.split(), "--next", 2, "--plot", tmp_path / "a.png") == expected


@pytest.mark.parametrize(
    "words",
    [
        "sequence",
        "sequence 1 2.5",
        "sequence 1 10 100 1,000",
        "sequence 1, 10, 100, 1,234",
        "sequence 1 10 100 1.000",
        "sequence 1 2 3 ... 13",
        "sequence 1 2 --nxt 3",
        "sequence 1 2 --next -1",
        "complexity",
        "complexity 01 --column a",
        "complexity abcdefg --states 4",
        "complexity abcdefg --out map.csv",
        "complexity 0101 --step 2",
        "complexity 0.1,0.2,NaN,0.4",
        "complexity --file absent.txt",
    ],
)
def test_refusals(words, refusal):
    assert refusal(*words.split()).startswith("Error")
