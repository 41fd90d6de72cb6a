"""Files as people save them must give the clean file's table, or a message with the cause."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from plexity.files.tables import read_table
from plexity.maxent.tabulation import observed

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "Größe": RNG.choice(["groß", "niño"], 60),
        "vote": RNG.choice(["yes", "no", "not sure"], 60),
        "dose": RNG.choice([0.5, 1.5, 2], 60),
        "spike": RNG.integers(0, 2, 60),
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEAD, BODY = CLEAN.split("\n", 1)
BITS = RNG.integers(0, 2, (80, 4))

SPELLINGS = {
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted, with a space after commas": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": f"\n{HEAD}\n\n  \n,,,\n{BODY},,,\n\n",
    "padding and case": CLEAN.replace("yes", " YES ", 3).replace("no,", "No,", 2),
    "title": f"Survey of 2026\n\n{CLEAN}",
    "title with a comma": f"Survey, second wave\n{CLEAN}",
    "padded title": f"Survey,,,\nExported,2026-01-01,,\n{CLEAN}",
    "group names": f"Person,,Lab,\n{CLEAN}",
    "comments": f"# made by hand, mostly\n# {CLEAN}",
    "sep line": f"sep=,\n{CLEAN}",
    "totals": f"{CLEAN}Total,,70,31\n",
    "numpy header": "# made today, by a script\n# " + FRAME.to_csv(index=False, sep=" "),
    "footnote": f"{CLEAN}\nSource: our lab\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "joined files": CLEAN.replace("\n", f"\n{HEAD}\n", 2).replace(f"{HEAD}\n", "", 1),
}


def written(tmp_path, content, name="it's [a] table*.csv"):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_reads_as(path, data, **options):
    ours, clean = observed(read_table(path, **options)), observed(data)
    assert (ours.variables, ours.levels) == (clean.variables, clean.levels)
    assert np.array_equal(ours.cells, clean.cells)
    assert ours.reading.rows_dropped == clean.reading.rows_dropped


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(tmp_path, spelling):
    assert_reads_as(written(tmp_path, SPELLINGS[spelling]), FRAME)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", "   "])
@pytest.mark.parametrize("form", ["%d", "%.18e", "%3d"])
def test_no_header(tmp_path, delimiter, form):
    np.savetxt(path := tmp_path / "raster.txt", 2 * BITS - 1, form, delimiter)
    assert_reads_as(path, 2 * BITS - 1)


def test_no_header_with_labels_keeps_its_first_row_even_with_gaps(tmp_path):
    for first in (["n", "y", "n", "y"], ["y", "", "", ""]):
        rows = np.vstack([first, np.array(["n", "y"])[BITS]])
        assert_reads_as(written(tmp_path, "\n".join(map(",".join, rows))), rows)


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [1, 2, 3, 4], [2019, 2020, 2021, 2022]])
def test_numbers_as_names(tmp_path, names):
    frame = pd.DataFrame(BITS, columns=names)
    assert_reads_as(written(tmp_path, frame.to_csv(index=False)), frame)


def test_an_index_beside_names_that_are_also_values(tmp_path):
    frame = pd.DataFrame(RNG.integers(0, 3, (50, 3)))
    assert_reads_as(written(tmp_path, frame.to_csv()), frame)


def test_rows_that_are_not_data_and_one_that_is(tmp_path):
    frame = pd.DataFrame(BITS, columns=list("abcd"))
    sums = frame.to_csv(index=False) + ",".join(map(str, BITS.sum(axis=0)))
    assert_reads_as(written(tmp_path, sums), frame)
    assert_reads_as(written(tmp_path, f"{HEAD}\n-,-,mg,count\n{BODY}"), FRAME, drop=1)
    assert len(read_table(written(tmp_path, f"{CLEAN}not known,,,\n"))) == 61


def test_labels_in_merged_cells_belong_to_each_row(tmp_path):
    counts = FRAME.value_counts(["Größe", "vote"]).sort_index()
    counts.to_excel(path := tmp_path / "grouped.xlsx", startrow=1, startcol=2)
    assert_reads_as(path, counts)


def test_vectors_beside_a_mat_files_matrix_are_columns(tmp_path):
    sex = np.array(["f", "m"] * 40, dtype=object)
    io.savemat(path := tmp_path / "table.mat", {"patterns": BITS, "sex": sex, "edges": [1, 2]})
    assert_reads_as(path, pd.DataFrame(BITS).assign(sex=sex))


def test_tiny_tables(tmp_path):
    xor = pd.DataFrame([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], columns=list("xyz"))
    assert_reads_as(written(tmp_path, xor.to_csv(index=False)), xor)
    assert_reads_as(written(tmp_path, xor.to_csv(index=False, header=False)), xor.to_numpy())
    words = pd.DataFrame({"left": ["hot", "cold"], "right": ["wet", "dry"]})
    assert_reads_as(written(tmp_path, words.to_csv(index=False)), words)


def test_another_code_page_can_be_named(tmp_path):
    frame = FRAME.replace({"groß": "да", "niño": "нет"}).rename(columns={"Größe": "рост"})
    path = written(tmp_path, frame.to_csv(index=False).encode("cp1251"))
    assert_reads_as(path, frame, encoding="cp1251")


def test_a_long_file_of_measurements_with_a_late_gap(tmp_path):
    frame = pd.DataFrame(RNG.normal(size=(5000, 2)).round(6), columns=["x", "y"])
    frame.loc[4000, "y"] = np.nan
    for options in ({}, {"sep": ";", "decimal": ",", "na_rep": "NA"}):
        table = read_table(written(tmp_path, frame.to_csv(index=False, **options)))
        assert np.array_equal(observed(table, bins=4).cells, observed(frame, bins=4).cells)


def test_workbooks(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Some notes"]}).to_excel(book, sheet_name="notes", index=False)
        FRAME.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Survey of 2026"
    assert_reads_as(path, FRAME)


def test_parquet_with_nulls(tmp_path):
    frame = FRAME.astype({"spike": "Int64"})
    frame.loc[3, ["spike", "vote"]] = None
    duckdb.from_df(frame).write_parquet(str(tmp_path / "plain.parquet"))
    assert_reads_as((tmp_path / "plain.parquet").rename(tmp_path / "[a].parquet"), frame)


def test_npy_and_mat(tmp_path, answer):
    np.save(tmp_path / "raster.npy", BITS.T.astype(bool))
    assert_reads_as(tmp_path / "raster.npy", BITS, transpose=True)
    io.savemat(tmp_path / "raster.mat", {"dt": 0.02, "spikes": sparse.csc_array(BITS), "by": "me"})
    assert_reads_as(tmp_path / "raster.mat", BITS)
    np.save(tmp_path / "joint.npy", np.eye(2) / 2)
    assert answer(tmp_path / "joint.npy")["multi_information"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a\n0\n1\n1\n", "at least two variables"),
        ("a.csv", "a,b,c\n0,1,1\n0,1\n1,1,0\n", "Data row 2, '0, 1', has 2 cells"),
        ("a.csv", "a,b,c\n0,1,1\n1,1,0\n0\n", "Data row 3, '0', has 1 cell"),
        ("a.csv", "a,b\n0,1\n0,1,1\n1,1\n", "Data row 2, '0, 1, 1', has 3 cells"),
        ("a.csv", "a,b\n" + "0,1\n" * 3000 + "0,1,1,1,1\n", "Line 3002"),
        ("a.csv", "a,b\n" + "0,1,1\n" * 9, "The header, 'a, b', has 2 cells"),
        ("a.csv", "id,a,b\n" + "0,1\n1,1\n" * 9, "The header, 'id, a, b', has 3 cells"),
        ("a.csv", "0,1,2\n" + "0,1,2\n2,0,1\n1,2,0\n" * 9, "--header or --no-header"),
        ("a.csv", "a,a\n0,1\n1,1\n", "More than one column is named 'a'"),
        ("a.csv", f"{HEAD}\n-,-,mg,count\n{BODY}", "units or a second header"),
        ("a.csv", "y,n,z\n" + "y,n,y\nn,y,n\n" * 9, "--header or --no-header"),
        ("a.csv", "a,b,count\n0,1,3\n1,1,-2\n", "data row 2 of column 'count' is negative"),
        ("a.csv", "a,b,n\n0,1,30\n1,1,2\n0,0,7\n", "--counts n"),
        ("a.xlsx", "not a workbook", "cannot be read as xlsx"),
        ("a.parquet", "not parquet", "cannot be read as parquet"),
        ("a.npy", "not an array", "cannot be read as npy"),
        ("a.mat", "not a matrix", "cannot be read as mat"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_files(tmp_path, refusal, name, content, message):
    assert message in refusal("spectrum", written(tmp_path, content, name))


def test_a_file_that_is_not_there(tmp_path, refusal):
    assert "There is no file" in refusal("spectrum", tmp_path / "absent.csv")


def test_one_foreign_word_does_not_turn_utf_8_into_another_encoding(tmp_path):
    rows = ["触厘败囱", *(f"{n:012b}".replace("0", "H").replace("1", "T") for n in range(40))]
    (tmp_path / "a.csv").write_text("who,what\n" + "".join(f"x,{row}\n" for row in rows), "utf-8")
    assert "触厘败囱" in read_table(tmp_path / "a.csv")["what"].values


@pytest.mark.parametrize("above", ["sep=,", "```csv"])
def test_a_marker_above_a_single_column_is_no_header(above, tmp_path):
    (path := tmp_path / "one.csv").write_text(f"{above}\nanswer\n" + "1\n0\n" * 9)
    assert read_table(path).names == ["answer"]
