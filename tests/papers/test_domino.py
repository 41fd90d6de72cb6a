import json

from plexity.papers import domino


def test_the_figures_and_the_verdicts(run, tmp_path, monkeypatch):
    monkeypatch.setattr(domino, "_AVALANCHES", 1_000_000)
    result = json.loads(run("reproduce", "domino", "--out", tmp_path, "--json").stdout)
    assert {f"figure_{number}.png" for number in range(1, 5)} < set(result["files"])
    verdicts = {claim["claim"]: claim["verdict"] for claim in result["claims"]}
    assert verdicts["Equation 7, for the mean avalanche"] == "holds"
    assert verdicts["Table 2, at equilibrium"] == "partly"
    assert verdicts["The number of clusters peaks"] == "fails"
    assert verdicts["The density at eta 1/4 is a Markov diffusion"] == "fails"
