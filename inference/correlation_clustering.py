"""Correlation clustering: group nodes so that the weight of the edges inside the groups is greatest.

The optimum is NP-hard to find, so this is a greedy heuristic. It merges the two groups with the most weight
between them while that is positive, then moves single nodes, and repeats until neither step gains anything.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Edge = tuple[int, int, float]
Graph = dict[int, dict[int, float]]

_ROUNDS = 10
_MIN_GAIN = 1e-9  # a smaller gain is rounding error, so on a tie nodes stay apart


class Groups:
    """Union-find over nodes 0 to n - 1."""

    def __init__(self, n: int) -> None:
        self._parent = list(range(n))

    def find(self, node: int) -> int:
        parent = self._parent
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    def join(self, kept: int, other: int) -> None:
        """`kept`'s root becomes the root of both."""
        self._parent[self.find(other)] = self.find(kept)

    def roots(self) -> list[int]:
        return [self.find(node) for node in range(len(self._parent))]


def partition(n: int, a: ArrayLike, b: ArrayLike, weight: ArrayLike) -> NDArray[np.int64]:
    """(n,) a group for each node, numbered from 0 in the order of first members.

    a, b, weight: (E,) edges. A positive weight, such as log odds, pulls two nodes together and a negative
    one pushes them apart; repeated edges add up. -inf is never broken, and +inf only where it contradicts
    -inf. The result does not depend on the order of the edges.
    """
    edges: list[Edge] = sorted(
        (i, j, w) if i < j else (j, i, w)
        for i, j, w in zip(*(np.asarray(column).tolist() for column in (a, b, weight)), strict=True)
        if i != j and w
    )
    # Nodes that must be together move as one.
    certain = [(i, j, min(w, 1.0)) for i, j, w in edges if math.isinf(w)]
    unit = _agglomerate(n, _graph(certain, list(range(n))))
    edges = [(unit[i], unit[j], w) for i, j, w in edges if w != math.inf and unit[i] != unit[j]]

    # A connected component of positive edges is already a final group, unless it contains a negative edge.
    components = Groups(n)
    for i, j, w in edges:
        if w > _MIN_GAIN:
            components.join(i, j)
    label = components.roots()
    disputed = {label[i] for i, j, w in edges if w < 0 and label[i] == label[j]}
    edges = [(i, j, w) for i, j, w in edges if label[i] == label[j] and label[i] in disputed]
    label = [node if root in disputed else root for node, root in enumerate(label)]

    graph = _graph(edges, list(range(n)))
    for _ in range(_ROUNDS if edges else 0):
        joined = _agglomerate(n, _graph(edges, label))
        label = [joined[group] for group in label]
        if not _move_nodes(graph, label):
            break
    return renumbered(label[node] for node in unit)


def renumbered(labels: Iterable[int]) -> NDArray[np.int64]:
    """The same groups, numbered from 0 in the order of first members."""
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.int64)


def _graph(edges: list[Edge], label: list[int]) -> Graph:
    """The total weight between each two groups."""
    graph: Graph = defaultdict(dict)
    for i, j, w in edges:
        i, j = label[i], label[j]
        if i != j:
            graph[i][j] = graph[j][i] = graph[i].get(j, 0.0) + w
    return graph


def _agglomerate(n: int, graph: Graph) -> list[int]:
    """Merge groups greedily. Returns a representative member of each node's group, and modifies `graph`."""
    groups = Groups(n)
    heap = [(-w, i, j) for i, near in graph.items() for j, w in near.items() if i < j and w > _MIN_GAIN]
    heapq.heapify(heap)
    while heap:
        negated, i, j = heapq.heappop(heap)
        if i not in graph or graph[i].get(j) != -negated:
            continue  # one of the two has been joined to something since
        if len(graph[i]) < len(graph[j]):
            i, j = j, i  # merging the smaller adjacency list into the larger keeps this near-linear
        groups.join(i, j)
        for k, w in graph.pop(j).items():
            del graph[k][j]
            if k != i:
                total = graph[i][k] = graph[k][i] = graph[i].get(k, 0.0) + w
                if total > _MIN_GAIN:
                    heapq.heappush(heap, (-total, i, k))
    return groups.roots()


def _move_nodes(graph: Graph, label: list[int]) -> bool:
    """Move each node to the group that it gains most in, or out alone. True if any moved."""
    used = set(label)
    unused = (group for group in range(len(label)) if group not in used)
    moved = False
    for node, near in graph.items():
        pull: dict[int, float] = defaultdict(float)
        for other, w in near.items():
            pull[label[other]] += w
        best = max(pull, key=pull.__getitem__)
        if max(pull[best], 0.0) > pull[label[node]] + _MIN_GAIN:
            label[node] = best if pull[best] > _MIN_GAIN else next(unused, label[node])
            moved = True
    return moved
