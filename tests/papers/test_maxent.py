import json


def test_the_figures_and_the_verdicts(run, tmp_path):
    printed = run("reproduce", "maxent", "--out", tmp_path, "--cells", 12, "--workers", 1, "--json")
    result = json.loads(printed.stdout)
    assert {f"figure_{number}.png" for number in range(1, 8)} < set(result["files"])
    assert {path.name for path in tmp_path.iterdir()} == set(result["files"])
    verdicts = {claim["claim"]: claim["verdict"] for claim in result["claims"]}
    assert verdicts["Rule 90 on 10 cells has one order"] == "holds"
    assert verdicts["With all subsets it loses only C7 and C8"] == "partly"
    assert verdicts["Sigma of rule 15 swings"] == "fails"
    assert verdicts["Two sweeps of proportional fitting"] == "fails"
    assert (tmp_path / "claims.md").read_text().count("\n|") == len(verdicts) + 2
