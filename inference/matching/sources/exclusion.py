"""Splitting clusters until none holds two records of a source that is free of duplicates. N records."""

from collections import defaultdict

import numpy as np

from inference.correlation_clustering import Groups, renumbered
from inference.truth.problem import Floats, Ints


def without_duplicates(labels: Ints, a: Ints, b: Ints, weight: Floats, exclusive: Ints) -> Ints:
    """(N,) new labels. `exclusive` (N,) has a record's source if that is free of duplicates, or else -1.

    A cluster that breaks the rule is put together again from its strongest pair down. Two parts join if they
    share no such source, and the pairs between them are for it on balance.
    """
    held, counts = np.unique(np.stack([labels, exclusive])[:, exclusive >= 0], axis=1, return_counts=True)
    broken = np.isin(labels, held[0, counts > 1])
    if not broken.any():
        return labels
    inside = np.flatnonzero(broken[a] & (labels[a] == labels[b]))
    inside = inside[np.argsort(-weight[inside], kind="stable")]
    edges = list(zip(a[inside].tolist(), b[inside].tolist(), weight[inside].tolist(), strict=True))
    near: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for i, j, w in edges:
        near[i].append((j, w))
        near[j].append((i, w))
    sources = {record: {int(exclusive[record])} - {-1} for record in near}
    groups = Groups(len(labels))
    for i, j, w in edges:
        i, j = sorted((groups.find(i), groups.find(j)), key=lambda root: len(near[root]))
        if w <= 0 or i == j or sources[i] & sources[j]:
            continue
        if sum(each for other, each in near[i] if groups.find(other) == j) > 0:
            near[j] += near[i]
            joined = near[j], sources[i] | sources[j]
            groups.join(i, j)
            near[groups.find(i)], sources[groups.find(i)] = joined
    return renumbered(np.where(broken, len(labels) + np.array(groups.roots()), labels).tolist())
