"""The domino automaton's averages, as a table."""

from plexity.display.text import Grid, counted
from plexity.domino.clusters import Clusters
from plexity.domino.simulation import Simulation

_ROWS = {
    "density": "density",
    "clusters": "clusters per cell",
    "mean_cluster": "mean cluster",
    "mean_avalanche": "mean avalanche",
    "temperature": "temperature",
}


def heading(run: Simulation) -> str:
    return (
        f"Eta {run.eta:g} on a ring of {run.cells:,} cells: "
        f"{counted(run.avalanches, 'avalanche')}, averaged over their {counted(run.drops, 'drop')}."
    )


def table(**columns: Clusters) -> Grid:
    rows = [
        [words, *(f"{getattr(own, name):.5g}" for own in columns.values())]
        for name, words in _ROWS.items()
    ]
    errors = [getattr(columns.get("simulation"), f"{name}_error", None) for name in _ROWS]
    if not any(errors):
        return Grid(["", *columns], rows, left=[""])
    rows = [
        [*row, f"{error:.2g}" if error else ""] for row, error in zip(rows, errors, strict=True)
    ]
    return Grid(["", *columns, "standard error"], rows, left=[""])
