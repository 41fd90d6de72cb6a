import json


def verdicts(run, *words):
    result = json.loads(run("reproduce", "patterns", *words, "--json").stdout)
    return {claim["claim"]: claim["verdict"] for claim in result["claims"]}


def test_with_generated_patterns(run, tmp_path):
    found = verdicts(run, "--out", tmp_path)
    assert "generated here" in (tmp_path / "claims.md").read_text()
    assert found["Swaps end away from the analytic values"] == "fails"
    assert found["The analytic values at h = 1.65"] == "fails"
    assert found["Minimising grows thin legs and peninsulas"] == "holds"


def test_with_the_papers_patterns(run, tmp_path, shared):
    found = verdicts(run, "--out", tmp_path, "--data", shared / "data/images")
    assert found["The rich club pattern's variables"] == "partly"
    assert found["The rich club pattern's h"] == "fails"
