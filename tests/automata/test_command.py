import json

import pytest

from plexity.automata import evolve, stationary


def test_the_commands_print_the_results(run, tmp_path):
    printed = run(
        "automaton", "stationary", 110, "--cells", 8, "--json", "--plot", tmp_path / "a.png"
    )
    assert json.loads(printed.stdout) == stationary(110, cells=8).to_dict()
    assert json.loads(printed.stdout).keys() >= {"transient", "period", "langton", "sigma_90"}
    assert (tmp_path / "a.png").stat().st_size
    printed = run("automaton", "evolve", "Life", "--cells", "3x3", "--steps", 2, "--json")
    assert json.loads(printed.stdout) == evolve("B3/S23", cells=(3, 3), steps=2).to_dict()


def test_a_start_is_read_from_a_file(run, tmp_path):
    (path := tmp_path / "start.csv").write_text("a;b;c;weight\n0;0;0;0,5\n1;1;1;0,5\n")
    printed = run("automaton", "stationary", 204, "--cells", 3, "--start", path, "--json")
    assert json.loads(printed.stdout)["multi_information"] == pytest.approx(2)


def test_an_open_bracket_exits_with_1(run):
    result = run("automaton", "stationary", 110, "--cells", 12, "--time-limit", 0)
    assert result.exit_code == 1
    assert "--time-limit" in result.stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("stationary 300 --cells 8", "--states 3"),
        ("stationary 30 --cells 60", "at most"),
        ("stationary 30 --cells 40 --subsets all", "at most"),
        ("stationary life --cells 9x9", "at most"),
        ("stationary 30 --cells 8 --noise 1.5", "noise"),
        ("stationary 30 --cells 8 --samples 1", "samples"),
        ("stationary 30 --cells 8 --radius 99999999999", "smaller radius"),
        ("evolve 30 --cells 8 --steps -1", "steps"),
        ("evolve 30 --cells 8 --steps 999999999", "at most"),
        ("survey --cells 12..4 --out s.csv", "must rise"),
        ("survey --cells 4..90 --out s.csv", "at most"),
        ("survey --cells 4 --out s.txt", ".csv"),
        ("survey --cells 4 --states 3 --out s.csv", "--rules"),
        ("draw 30 --cells 999999999 --steps 9", "fewer cells"),
    ],
)
def test_bad_input_gets_one_sentence(line, words, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert words in refusal("automaton", *line.split())
    assert not list(tmp_path.iterdir())
