"""Blocking: each record's nearest few, plus any further neighbour that the matcher finds plausible."""

from collections.abc import Callable, Sequence

import numpy as np

from inference.matching.candidates import nearest, nearest_few
from inference.matching.copies import groups_of_copies
from inference.matching.matcher import Matchers
from inference.records import Record
from inference.truth.problem import Ints

# Chosen on the tuning sets of benchmarks/matching.
REACH = 3
"""The search looks at this many times `per_record` neighbours."""
PLAUSIBLE = {True: -8.0, False: -6.0}
"""The log-odds above which a further neighbour is kept, keyed by `Matcher.single_partners`."""


def propose_further(
    left: Sequence[Record],
    right: Sequence[Record] | None,
    per_record: int,
    progress: Callable[[float], object] = lambda share: None,
    matchers: Matchers | None = None,
) -> Ints:
    """(2, P) each pair once, sorted. The right records are numbered on from the left ones."""
    tables = [left] if right is None else [left, right]
    records = [record for table in tables for record in table]
    # Copies would fill each other's lists, so only the first of each group is searched.
    starts = zip((0, len(left)), tables, strict=False)
    groups = [start + np.array(group) for start, table in starts for group in groups_of_copies(table)]
    searched = np.setdiff1d(np.arange(len(records)), np.concatenate([[], *(group[1:] for group in groups)]))
    n_left, distinct = int(searched.searchsorted(len(left))), [records[index] for index in searched.tolist()]
    others = None if right is None else distinct[n_left:]
    found = nearest(distinct[:n_left], others, REACH * per_record, progress=progress)
    ends = np.sort([found.left, found.right + (0 if right is None else n_left)], axis=0)

    likely = np.zeros(len(found.left), bool)
    if len(likely):
        matcher = (matchers or Matchers()).build(distinct, n_left, *ends)
        likely = matcher.first_guess > PLAUSIBLE[matcher.single_partners]
    kept = np.union1d(
        np.flatnonzero(likely), nearest_few(found, per_record, n_left if right is None else None)
    )
    ends = searched[ends]
    pairs = [ends[:, kept]]
    for group in groups:
        # In one table, pair each copy with its group's first row. In two, pair it with that row's partners.
        shared = ends[:, (ends == group[0]).any(axis=0) & (likely | (found.rank == 0))]
        partners = group[:1] if right is None else shared.sum(axis=0) - group[0]
        pairs.append(np.sort(np.reshape(np.meshgrid(group[1:], partners), (2, -1)), axis=0))
    a, b = np.hstack(pairs)
    return np.array(np.divmod(np.unique(a * len(records) + b), len(records)))
