import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from plexity import InputError
from plexity.langevin import fit, histogram
from tests.langevin.test_fit import ornstein_uhlenbeck

VALUES = ornstein_uhlenbeck(400, 0.2).round(4)
DAYS = pd.date_range("2021-01-01", periods=400)


def drift(*series, **options):
    return histogram(*series, **{"bins": 4} | options).drift


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%y%m%d",
        "%Y%m%d%H%M",
        "%Y/%m/%d",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%d-%b-%y",
        "%d/%m/%Y %H:%M",
    ],
)
def test_dates_in_any_spelling(layout):
    np.testing.assert_allclose(
        drift(VALUES, times=list(DAYS.strftime(layout))), drift(VALUES, dt=1)
    )


def test_every_kind_of_series_and_clock_agrees():
    rows, expected = np.random.default_rng(0).permutation(400), drift(VALUES, dt=1)
    for found in (
        drift(VALUES.tolist()),
        drift(pd.Series(VALUES, DAYS)),
        drift(pd.Series(VALUES, DAYS.tz_localize("UTC"))),
        drift(pd.Series(VALUES, DAYS.to_period())),
        drift(pl.Series("v", VALUES), times=pl.Series(DAYS.date)),
        drift(pd.DataFrame({"v": VALUES}), times=DAYS.to_numpy(), time_unit="hours") * 24,
        drift(VALUES, times=DAYS.to_numpy("M8[ns]")),
        drift(np.append(VALUES, 9), times=pd.Series([*DAYS, None], dtype="M8[ns]")),
        drift(VALUES[rows], times=rows),
        drift(VALUES[::-1], ages=np.arange(400)),
        drift(np.exp(VALUES), log=True),
        drift(np.append(VALUES, [-999, 77]), missing=-999, window=(None, 400)),
        drift(
            np.append([9, 9], VALUES),
            times=pd.date_range("2020-12-30", periods=402),
            window=("1 Jan 2021", None),
        ),
        drift(np.repeat(VALUES, 2), trajectories=["a", "B "] * 400),
    ):
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    "layout", ["{m:02}:{s:02}.0", "24:{m:02}:{s:02}", "1 days 00:{m:02}:{s:02}"]
)
def test_durations_count_in_seconds(layout):
    times = [layout.format(m=at // 60, s=at % 60) for at in range(400)]
    np.testing.assert_allclose(drift(VALUES, times=times), drift(VALUES, dt=1))


@pytest.mark.parametrize(
    ("layout", "step"),
    [("%b-%y", "MS"), ("%y-%m-%d", "D"), ("%m/%d/%y", "45D"), ("%y%m%d", "45D")],
)
def test_short_years_that_come_out_of_order_are_refused(layout, step):
    times = list(pd.date_range("1960", periods=400, freq=step).strftime(layout))
    with pytest.raises(InputError, match=r"2024-03-31"):
        histogram(VALUES, times=times)


@pytest.mark.parametrize("layout", ["%Y%m", "%y%m%d"])
def test_six_digits_are_months_or_days_as_their_ends_show(layout):
    months = pd.date_range("2016", periods=48, freq="MS").strftime(layout).astype(int)
    assert histogram(VALUES[:48], times=months).notes == (
        "The dates run from 2016-01-01 to 2019-12-01.",
    )


def test_trajectories_keep_their_dates_and_their_names():
    rows = np.flatnonzero(np.random.default_rng(0).random(400) < 0.7)
    frame = pd.DataFrame({"u": VALUES, "v": 9 * VALUES[::-1]}, DAYS).iloc[rows]
    found = histogram([frame[:100], frame[100:][["v", "u"]]], bins=2)
    np.testing.assert_array_equal(found.drift, drift(frame, trajectories=rows >= rows[100], bins=2))
    assert found.time_unit == "days"


def test_zero_is_a_code_like_any_other_and_the_histogram_knows_codes():
    assert histogram(np.append(VALUES + 9, 0), missing=0).counts.sum() == 399
    with pytest.raises(InputError, match="looks like a code"):
        histogram(np.append(VALUES, -999))


def test_a_window_reads_as_the_column_does():
    kept = histogram(VALUES, times=list(DAYS.strftime("%m/%d/%Y")), window=("03.01.2021", None))
    assert kept.counts.sum() == 399 - 59


def test_dates_that_read_two_ways_must_be_told_apart():
    months = list(pd.date_range("1990", periods=400, freq="MS").strftime("%m/%d/%Y"))
    with pytest.raises(InputError, match="month-first"):
        histogram(VALUES, times=months)
    assert histogram(VALUES, times=months, dates="month-first").dt == 31


@pytest.mark.parametrize(
    ("series", "options", "words"),
    [
        (np.ones(100), {}, "never changes"),
        (VALUES[:20], {}, "at least 50"),
        ([], {}, "no rows"),
        (np.full(100, np.nan), {}, "0 usable"),
        (np.append(VALUES, np.inf), {}, "infinite"),
        (np.append(VALUES, -9999), {}, "looks like a code"),
        ([*VALUES, "oops"], {}, "oops"),
        (VALUES > 0, {}, "too few different"),
        (np.random.default_rng(0).random(999), {}, "uncorrelated"),
        (np.tile(VALUES, (3, 1)), {}, "one or two"),
        (np.column_stack([VALUES, 2 * VALUES]), {}, "multiple"),
        (VALUES, {"dt": 0}, "positive"),
        (VALUES, {"dt": 1, "times": DAYS}, "only one"),
        (VALUES, {"times": DAYS[:9]}, "one entry for each"),
        (VALUES, {"times": np.arange(400) // 2}, "1 and 2 have the same time"),
        (VALUES, {"times": [*DAYS[1:].astype(str), "soon"]}, "soon"),
        (VALUES, {"times": DAYS, "time_unit": "moons"}, "moons"),
        (VALUES, {"window": (500, 600)}, "widen"),
        (VALUES, {"window": (5,)}, "first and a last"),
        (VALUES, {"times": DAYS, "dates": "dayfirst"}, "day-first"),
        (VALUES, {"dt": np.timedelta64(1, "h")}, "positive number"),
        (["1,200.5", *VALUES], {}, "thousands"),
        (VALUES, {"log": True}, "no logarithm"),
        (np.append(VALUES + 9, 9999), {"log": True}, "looks like a code"),
        (VALUES, {"times": [*DAYS[1:].strftime("%Y%m%d"), "20230231"]}, "20230231 is no date"),
    ],
)
def test_bad_input_is_named(series, options, words):
    with pytest.raises(InputError, match=words):
        fit(series, **options)


def test_the_command_gives_what_python_does(run, tmp_path):
    path, out, plot = (tmp_path / name for name in ("in.csv", "out.csv", "fit.png"))
    rows = "".join(
        f"{day:%d.%m.%Y};{value}\n".replace(f"{value}", f"{value}".replace(".", ","))
        for day, value in zip(DAYS, VALUES, strict=True)
    )
    path.write_text("# a, b and c\n" * 5 + "Day;$level$\n" + rows)
    printed = json.loads(
        run("langevin", path, "--time", "day", "--json", "--out", out, "--plot", plot).stdout
    )
    assert printed["notes"] == [
        "Skipped 5 lines above the table, from '# a, b and c' on.",
        "The dates run from 2021-01-01 to 2022-02-04.",
    ]
    assert (
        printed | {"notes": printed["notes"][1:]} == fit({"$level$": VALUES}, times=DAYS).to_dict()
    )
    assert pd.read_csv(out).drift.tolist() == pytest.approx(printed["drift"])
    assert plot.stat().st_size


def test_the_command_asks_for_what_it_needs(refusal, tmp_path):
    pd.DataFrame({"t": range(400), "a": VALUES, "b": VALUES}).to_csv(
        path := tmp_path / "in.csv", index=False
    )
    assert "--dt 1" in refusal("langevin", path)
    assert "--columns X,Y" in refusal("langevin", path, "--time", "t")
    assert "replace an input" in refusal("langevin", path, "--dt", 1, "--out", path)


def test_labels_and_constants_are_not_taken_for_the_series(run, refusal, tmp_path):
    table = pd.DataFrame({"day": DAYS, "site": 1491, "flow": VALUES, "flag": ["A", "P e"] * 200})
    table.to_csv(path := tmp_path / "in.csv", index=False)
    for words in (["--dt", 1], ["--time", "day"]):
        assert "399 steps of flow" in run("langevin", path, *words, "--bins", 4).stdout
    table.assign(price=[f"${value + 9}" for value in VALUES]).to_csv(path, index=False)
    assert "of 'flow', 'price' with" in refusal("langevin", path, "--time", "day")


def test_a_variable_keeps_its_column_whatever_its_name():
    fitted, binned = fit({"density": VALUES}), histogram({"count": VALUES})
    assert fitted.to_frame().state_density.tolist() == fitted.grid.tolist()
    assert binned.to_frame().state_count.tolist() == binned.grid.tolist()


def test_the_public_series(shared, run, refusal):
    def answer(name, *words):
        return json.loads(run("langevin", shared / "data/series" / name, *words, "--json").stdout)

    for logged in ([], ["--log"]):
        assert not answer("choptank_daily.csv", "--time", "date", *logged)["adequate"]
    ice = answer(
        "ngrip_10yr.csv",
        "--columns",
        "Ca",
        "--age",
        "Age_BP",
        "--log",
        "--from",
        59000,
        "--to",
        27000,
    )
    assert (ice["dt"], ice["samples"] > 3150, 0.08 < ice["measurement_noise"] < 0.15) == (
        10,
        True,
        True,
    )
    assert "-36.98" in refusal(
        "langevin", shared / "data/series/wti_daily.csv", "--time", "Date", "--log"
    )
    assert not answer("wti_daily.csv", "--time", "Date", "--log", "--to", "2019-12-31")["adequate"]


def test_nanosecond_dates_in_parquet_are_dates(run, tmp_path):
    import duckdb

    duckdb.sql(
        "SELECT (DATE '2020-01-01' + i::INT)::TIMESTAMP_NS AS day, sin(i / 9) AS x "
        "FROM range(99) t(i)"
    ).write_parquet(str(path := tmp_path / "a.parquet"))
    assert "days" in run("langevin", path, "--time", "day", "--bins", 4).stdout
