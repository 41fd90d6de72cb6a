"""The two geometries from the positions of their cells, one pair at a time."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np


def squared_distance(first, second, shape, lattice, wrap):
    """In units of the distance between nearest neighbours."""
    staggered = lattice == "staggered"
    (a, b), (c, d) = (
        (row, column * (1 + staggered) + row % 2 * staggered) for row, column in (first, second)
    )
    gaps, sides = np.abs([a - c, b - d]), np.array([shape[0], shape[1] * (1 + staggered)])
    return np.sum((np.minimum(gaps, sides - gaps) if wrap else gaps) ** 2) / (1 + staggered)


def graph(cells, lattice, wrap, distances):
    """Of the true cells, joined at the given squared distances."""
    found = nx.empty_graph(map(tuple, np.argwhere(cells).tolist()))
    near = (
        pair
        for pair in combinations(list(found), 2)
        if abs(pair[0][1] - pair[1][1]) in (0, 1, cells.shape[1] - 1)
    )
    found.add_edges_from(
        pair for pair in near if squared_distance(*pair, cells.shape, lattice, wrap) in distances
    )
    return found


def counts(image, known, lattice, wrap):
    nearest, diagonal = (graph(known, lattice, wrap, [distance]) for distance in (1, 2))
    found = Counter(f"x{2 - image[cell]}" for cell in nearest)
    for family, pairs in (("y", nearest), ("w", diagonal)):
        found.update(f"{family}{3 - image[a] - image[b]}" for a, b in pairs.edges)
    for centre in nearest:
        for a, b in combinations(nearest[centre], 2):
            if diagonal.has_edge(a, b):
                found[f"z{[[6, 5, 3], [4, 2, 1]][image[centre]][image[a] + image[b]]}"] += 1
    return found
