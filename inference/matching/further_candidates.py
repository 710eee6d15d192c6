"""Blocking: each record's nearest few, plus any further neighbour that the matcher finds plausible."""

from collections.abc import Callable, Sequence

import numpy as np

from inference.matching.candidates import nearest, nearest_few
from inference.matching.copies import copies_in, only
from inference.matching.matcher import Matchers
from inference.matching.sources.rules import Sources, source_numbers, table_starts
from inference.records import Record
from inference.truth.problem import Ints

# Chosen on the tuning sets of benchmarks/matching.
REACH = 3
"""The search looks at this many times `per_record` neighbours."""
PLAUSIBLE = {True: -8.0, False: -6.0}
"""The log-odds above which a further neighbour is kept, keyed by `Matcher.single_partners`."""


def propose_further(
    tables: Sequence[Sequence[Record]],
    sources: Sources,
    per_record: int,
    progress: Callable[[float], object] = lambda share: None,
    matchers: Matchers | None = None,
) -> Ints:
    """(2, P) each pair once, sorted. Records are numbered through all the tables in turn."""
    source, count = source_numbers(tables), sources.per_source(per_record)
    # Copies would fill each other's lists, so only the first of each group is searched.
    groups = copies_in(tables)
    searched = np.setdiff1d(np.arange(len(source)), np.concatenate([[], *(group[1:] for group in groups)]))
    distinct = only(tables, searched)
    starts, parts = table_starts(distinct), [np.zeros((4, 0), int)]
    for s, t, report in sources.searches(distinct, progress):
        found = nearest(distinct[s], None if s == t else distinct[t], REACH * count, progress=report)
        is_near = np.zeros(len(found.left), bool)
        is_near[nearest_few(found, count, len(distinct[s]) if s == t else None)] = True
        parts.append(np.array([found.left + starts[s], found.right + starts[t], is_near, found.rank == 0]))
    table = np.hstack(parts)
    ends, (is_near, is_nearest) = np.sort(table[:2], axis=0), table[2:] > 0

    likely = np.zeros(len(is_near), bool)
    if len(likely):
        matcher = (matchers or Matchers()).build(distinct, sources.undeclared, *ends)
        likely = matcher.first_guess > PLAUSIBLE[matcher.single_partners]
    ends = searched[ends]
    pairs, lent = [ends[:, likely | is_near]], (likely | is_nearest) & (source[ends[0]] != source[ends[1]])
    for group in groups:
        # Pair each copy with the partners of its group's first row in other sources, and with that row.
        partners = ends[:, (ends == group[0]).any(axis=0) & lent].sum(axis=0) - group[0]
        partners = np.append(partners, group[: int(sources.within[source[group[0]]])])
        pairs.append(np.sort(np.reshape(np.meshgrid(group[1:], partners), (2, -1)), axis=0))
    a, b = np.hstack(pairs)
    return np.array(np.divmod(np.unique(a * len(source) + b), len(source)))
