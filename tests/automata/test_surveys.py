import json
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from plexity import InputError
from plexity.automata import stationary, survey, surveys

SMALL = {"rules": [30, 90, 110], "cells": range(4, 8)}


@pytest.fixture
def computed(monkeypatch):
    """The jobs that surveys go on to compute."""
    jobs, row = [], surveys._row
    monkeypatch.setattr(surveys, "_row", lambda job, **k: jobs.append(job) or row(job, **k))
    return jobs


def test_a_row_is_the_stationary_spectrum(tmp_path):
    result = survey([30], cells=[13], out=tmp_path / "s.csv", rng=np.int64(3), bias=0.4)
    alone, saved = stationary(30, cells=13, rng=3, bias=0.4), pd.read_csv(tmp_path / "s.csv")
    assert [result.rows[0][f"c_{o.order}"] for o in alone.orders] == [
        order.information for order in alone.orders
    ]
    assert saved.loc[0, ["rule", "cells", "sigma_90"]].tolist() == [30, 13, alone.sigma_90]
    assert saved.loc[0, "format"] == "plexity.survey/1"


@pytest.mark.parametrize("cut", [0, 1, 30, 200])
def test_a_file_cut_anywhere_resumes_to_the_same_table(cut, tmp_path, computed):
    path = tmp_path / "s.csv"
    whole, text = survey(**SMALL, out=path), path.read_text()
    path.write_text(text[: len(text) - cut])
    kept = path.read_text().count("\n") - 1
    computed.clear()
    again = survey(**SMALL, out=path)
    assert (again.rows, again.resumed, len(computed)) == (whole.rows, kept, 12 - kept)
    assert path.read_text() == text


def test_a_survey_can_grow_and_never_shrinks_its_file(tmp_path, computed):
    path = tmp_path / "s.csv"
    survey(**SMALL, out=path)
    pd.read_csv(path).assign(mine="kept").to_csv(path, index=False)
    assert len(survey([30], cells=[7, 9], out=path).rows) == 2
    saved = pd.read_csv(path)
    assert (len(computed), len(saved), saved.c_9.count(), saved.mine.count()) == (13, 13, 1, 12)


def test_the_users_own_notes_survive_in_any_encoding(tmp_path):
    survey([30], cells=[4], out=(path := tmp_path / "s.csv"))
    pd.read_csv(path).assign(mine="gr\xf6\xdfer").to_csv(path, index=False, encoding="cp1252")
    survey([30], cells=[5], out=path)
    assert b"gr\xf6\xdfer" in path.read_bytes()


def test_a_file_that_lost_a_column_is_refused(tmp_path):
    survey([30], cells=[4], out=(path := tmp_path / "s.csv"))
    pd.read_csv(path).drop(columns="rule").to_csv(path, index=False)
    with pytest.raises(InputError, match="lost a column"):
        survey([30], cells=[5], out=path)


def test_rows_that_ran_out_of_time_are_tried_again(tmp_path):
    assert not survey([110], cells=[12], out=tmp_path / "s.csv", time_limit=0).converged
    assert survey([110], cells=[12], out=tmp_path / "s.csv").converged
    assert len(pd.read_csv(tmp_path / "s.csv")) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"subsets": "all"},
        {"unit": "nats"},
        {"rng": 1},
        {"bias": 0.2},
        {"forbid": "11"},
        {"samples": 4},
        {"max_order": 3},
        {"tolerance": 1e-7},
    ],
)
def test_other_settings_are_refused(other, tmp_path):
    path = tmp_path / "s.csv"
    survey(**SMALL, out=path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="was made with"):
        survey(**SMALL, out=path, **other)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"no line end", b"\xff\x00\x01\n\x00"])
def test_a_file_of_the_users_is_left_alone(content, tmp_path, refusal):
    (path := tmp_path / "mine.csv").write_bytes(content)
    assert "not saved by" in refusal("automaton", "survey", "--cells", 4, "--out", path)
    assert path.read_bytes() == content


def test_a_killed_survey_leaves_no_worker_and_resumes(tmp_path, run):
    path = tmp_path / "s.csv"
    words = ["automaton", "survey", "--cells", "4..11", "--out", str(path)]
    with subprocess.Popen([sys.executable, "-m", "plexity", *words, "--workers", "2"]) as process:
        while process.poll() is None and (not path.exists() or path.read_text().count("\n") < 20):
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGKILL)
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    saved = path.read_text().count("\n") - 1
    result = json.loads(run(*words, "--json", "--workers", 1).stdout)
    assert 19 <= result["resumed"] == saved < len(pd.read_csv(path)) == 88 * 8


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path, run):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    wanted = {"rules": range(20, 50), "cells": range(6, 10)}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        victims = [next(iter(cluster.workers.values())).pid]

        def lose_one(stage, share):
            if share > 0.1 and victims:
                psutil.Process(victims.pop()).kill()

        spread = survey(**wanted, executor=client.get_executor(pure=False), progress=lose_one)
        words = ["--rules", "20..23", "--cells", "6..9", "--out", tmp_path / "s.csv", "--json"]
        output = run("automaton", "survey", *words, "--scheduler", cluster.scheduler_address)
    assert not victims
    assert spread.rows == survey(**wanted).rows
    assert json.loads(output.stdout)["rows"] == list(spread.rows[:16])
