import json

import numpy as np
import pandas as pd

from plexity.papers.atlas import growth


def test_each_kind_of_growth_is_told_apart():
    cells = np.arange(8, 25)
    sigmas = [3 + cells % 2, cells // 2, np.round(6 * np.sqrt(cells - 7))]
    common = {"cells": cells, "multi_information": 1.0, "wolfram_class": 2}
    table = pd.concat(
        pd.DataFrame({"rule": rule, "sigma_90": own, **common}) for rule, own in enumerate(sigmas)
    )
    assert growth(table).growth.tolist() == ["constant", "linear", "sub-linear"]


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
