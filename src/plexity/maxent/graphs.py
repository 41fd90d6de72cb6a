"""A graph on the variables, however the user gives it, as pairs of positions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

from plexity.core.errors import InputError
from plexity.core.table import position
from plexity.maxent.marginals import Family, all_subsets, connected_subsets

# "ring", "chain", pairs of column names or positions, or a networkx graph.
Graph = str | Iterable[Any]


def families(
    variables: Sequence[str], shape: Sequence[int], graph: Graph | None
) -> Iterator[Family]:
    """The family of each order from 1 up: all subsets, or those that `graph` connects."""
    return (
        all_subsets(shape) if graph is None else connected_subsets(shape, edges(graph, variables))
    )


def edges(graph: Graph, variables: Sequence[str]) -> list[tuple[int, int]]:
    count = len(variables)
    if isinstance(graph, str):
        if graph not in ("ring", "chain"):
            raise InputError(
                f"The graph must be 'ring', 'chain' or a list of edges, not {graph!r}."
            )
        return [(at, (at + 1) % count) for at in range(count if graph == "ring" else count - 1)]
    pairs = []
    for edge in graph.edges() if hasattr(graph, "edges") else graph:
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
            raise InputError(f"An edge must be a pair of column names or positions, not {edge!r}.")
        first, second = (position(variables, end) for end in edge)
        pairs.append((first, second))
    return pairs


def neighbours(graph: Graph, variables: Sequence[str]) -> list[set[int]]:
    around: list[set[int]] = [set() for _ in variables]
    for first, second in edges(graph, variables):
        around[first] |= {second} - {first}
        around[second] |= {first} - {second}
    return around


def connected_sets(
    variables: Sequence[str], size: int, graph: Graph | None
) -> Iterator[tuple[int, ...]]:
    """The sets of up to `size` positions, smallest first: all, or those that `graph` connects."""
    if graph is None:
        for count in range(1, size + 1):
            yield from combinations(range(len(variables)), count)
        return
    around, sets = neighbours(graph, variables), {frozenset([at]) for at in range(len(variables))}
    for count in range(1, size + 1):
        yield from map(tuple, sets)
        sets = {s | {new} for s in sets if count < size for at in s for new in around[at] - s}
