import json

from plexity.papers import intelligence


def verdicts(run, paper, folder):
    result = json.loads(run("reproduce", paper, "--out", folder, "--json").stdout)
    assert all((folder / name).stat().st_size for name in result["files"])
    return {claim["claim"]: claim["verdict"] for claim in result["claims"]}


def test_evidence(run, tmp_path):
    found = verdicts(run, "evidence", tmp_path)
    assert found["Equations 7 to 9"] == "holds"
    assert found["Equation 15, the bound on accuracy"] == found["Equation 19, its tail"] == "partly"
    assert found["Flipping the predictor is free"] == "fails"


def test_intelligence(run, tmp_path, monkeypatch):
    monkeypatch.setattr(intelligence, "_SAMPLES", 10_000)
    monkeypatch.setattr("plexity.learning.comparison._MOST_BITS", 12)
    found = verdicts(run, "intelligence", tmp_path)
    assert found["The natural rule is the shortest"] == found["The perceptron's entropy"] == "holds"
    assert found["The formula for S(beta)"] == found["Intelligence ranks architectures"] == "fails"
    assert found["The random generator has a short program"] == "partly"
