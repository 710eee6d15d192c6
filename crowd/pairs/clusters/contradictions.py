"""Finding the gold and reviewers' decisions that cannot all be true."""

from collections import Counter

import numpy as np

from crowd.core.models import Project
from crowd.pairs.models import Pair
from crowd.pairs.sources.declarations import sides_of, sources_of
from inference.correlation_clustering import Groups


def contradictory_pairs(project: Project) -> set[int]:
    """The item ids of all pairs in a contradiction, since nothing tells which of them is the mistake.

    With A = B, B = C and A ≠ C, that is all three. A = B and A = C are both, with `one_to_one` or if B and C
    are of one source that is free of duplicates.
    """
    known = Pair.objects.filter(item__project=project, item__known__isnull=False)
    table = np.array(known.values_list("item", "item__known", "left", "right"), int).reshape(-1, 4)
    records, ends = np.unique(table[:, 2:], return_inverse=True)
    pairs = np.column_stack((table[:, :2], ends.reshape(-1, 2))).tolist()
    groups = Groups(len(records))
    for _, same, left, right in pairs:
        if same:
            groups.join(left, right)
    group_of = groups.roots()
    inside = [
        (pk, same, group_of[left]) for pk, same, left, right in pairs if group_of[left] == group_of[right]
    ]
    broken = {group for _, same, group in inside if not same}
    sources = sources_of(project)
    held = Counter(zip(group_of, sides_of(records).tolist(), strict=True))
    broken |= {group for (group, side), size in held.items() if size > 1 and sources.duplicate_free[side]}
    if sources.one_to_one:
        broken |= {group for group, size in Counter(group_of).items() if size > 2}
    return {pk for pk, _, group in inside if group in broken}
