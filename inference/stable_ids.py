"""Giving clusters ids that last while their records and verdicts change.

Records are numbered 0 to N - 1, the oldest first, and keep their number while they are away. A record alone
is a cluster too. Ids are positive and rise with time. Each id goes to at most one cluster, by the first of
these rules that applies:

1. A cluster that is again exactly what an earlier id stood for gets that id back. See `_restored`.
2. The cluster with most of an id's records keeps the id. Between ids the older wins a tie, and between the
   parts of a split, the one that has had the id for longest.
3. A cluster with more than half of the last records of a retired id gets it back.
4. Any other cluster gets an id that has never been used.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from inference.truth.problem import Flags, Ints

NO_ID = 0
ABSENT = -1
"""The label of a record that has been removed."""


class Change(IntEnum):
    NEW = 0
    SPLIT = 1
    MERGE = 2
    RETIRED = 3


@dataclass(frozen=True)
class Ids:
    held: Ints
    """(N,) the id of each record's cluster, or `NO_ID` for one that is absent or has just arrived."""
    since: Ints
    """(N,) the revision in which the record got that id."""
    retired: Ints
    """(M, 2) each retired id with each of its last records."""
    seeded: Ints
    """(S, 2) each id that came from elsewhere with each of the records that came with it."""
    next_id: int
    revision: int

    @classmethod
    def empty(cls) -> "Ids":
        return cls(np.empty(0, int), np.empty(0, int), np.empty((0, 2), int), np.empty((0, 2), int), 1, 0)

    def with_records(self, seeds: Ints) -> "Ids":
        """With more records, each of which comes with an id or with `NO_ID`."""
        given = np.flatnonzero(seeds)
        return replace(
            self,
            held=np.append(self.held, seeds),
            since=np.append(self.since, np.full(len(seeds), self.revision)),
            retired=self.retired[~np.isin(self.retired[:, 0], seeds[given])],
            seeded=np.vstack([self.seeded, np.column_stack([seeds[given], len(self.held) + given])]),
            next_id=max(self.next_id, int(seeds.max(initial=0)) + 1),
        )


@dataclass(frozen=True)
class _Overlaps:
    """One entry for each id and label that share records, in the order of the ids."""

    id: Ints
    label: Ints
    shared: Ints
    """How many records they share."""
    id_size: Ints
    first: Ints
    """Of the shared records, the one that was listed first."""


def _overlaps(ids: Ints, records: Ints, labels: Ints) -> _Overlaps:
    """`records[i]` is listed under `ids[i]`."""
    distinct, index, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    keys = index * (len(labels) + 1) + labels[records] - ABSENT
    _, first, shared = np.unique(keys, return_index=True, return_counts=True)
    own = index[first]
    return _Overlaps(distinct[own], labels[records[first]], shared, sizes[own], records[first])


def _per_id(ids: Ints, values: Ints, reduce: np.ufunc) -> Ints:
    """For each entry, `values` reduced over all the entries with its id. `ids` is ascending."""
    _, starts, index = np.unique(ids, return_index=True, return_inverse=True)
    return reduce.reduceat(values, starts)[index] if len(ids) else values


def _restored(before: Ids, now: _Overlaps, past: _Overlaps, sizes: Ints) -> Flags:
    """Which of `past` undo a change: their cluster is exactly the records that the id once stood for.

    That alone is not enough. When a record has joined another and that one is removed, the id must survive.
    So the cluster's present ids must be younger, or have been some other cluster's for longer.
    """
    here = now.label != ABSENT
    held_since = np.where(here, before.since[now.first], before.revision + 1)
    claims = here & (held_since == _per_id(now.id, held_since, np.minimum))
    oldest_claim = np.full(len(sizes), before.next_id)
    np.minimum.at(oldest_claim, now.label[claims], now.id[claims])
    exact = (past.label != ABSENT) & (past.shared == past.id_size) & (past.shared == sizes[past.label])
    return exact & (past.id <= oldest_claim[past.label])


def _award(given: Ints, offers: list[tuple[Ints, Ints]]) -> None:
    """Go through (labels, ids) in order, and give each id that is still free to a label that has none."""
    won: dict[int, int] = {}
    taken = set()
    for labels, ids in offers:
        for label, number in zip(labels.tolist(), ids.tolist(), strict=True):
            if label not in won and number not in taken:
                won[label] = number
                taken.add(number)
    given[list(won)] = list(won.values())


def _touched(held: Ints, labels: Ints, sizes: Ints) -> Ints:
    """The records of every cluster, old or new, that is not the same as before."""
    holders = np.flatnonzero(held)
    now = _overlaps(held[holders], holders, labels)
    whole = (now.label != ABSENT) & (now.shared == now.id_size) & (now.shared == sizes[now.label])
    same = np.zeros(len(sizes), bool)
    same[now.label[whole]] = True
    return np.flatnonzero(np.where(labels == ABSENT, held != NO_ID, ~same[labels]))


def _changes(now: _Overlaps, given: Ints, sizes: Ints) -> Ints:
    """(K, 4) a `Change`, the id, the id that its records came from or `NO_ID`, and how many records."""

    def rows(change: Change, ids: Ints, origins: Ints | int, counts: Ints) -> Ints:
        return np.column_stack(np.broadcast_arrays(int(change), ids, origins, counts))

    labels, here = np.flatnonzero(given), now.label != ABSENT
    new = labels[~np.isin(given[labels], now.id)]
    target = given[now.label]
    moved = here & (target != now.id)
    parts = _per_id(now.id, here.astype(int), np.add)
    origins = np.bincount(now.label[here], minlength=len(sizes))[now.label]
    split, merged = moved & (parts > 1), moved & ((origins > 1) | (parts == 1))
    _, firsts = np.unique(now.id, return_index=True)
    ended = firsts[~np.isin(now.id[firsts], given[labels])]
    return np.vstack(
        [
            rows(Change.NEW, given[new], NO_ID, sizes[new]),
            rows(Change.SPLIT, target[split], now.id[split], now.shared[split]),
            rows(Change.MERGE, target[merged], now.id[merged], now.shared[merged]),
            rows(Change.RETIRED, now.id[ended], NO_ID, now.id_size[ended]),
        ]
    )


def follow(before: Ids, labels: Ints) -> tuple[Ids, Ints]:
    """The ids of new clusters, and the changes as `_changes` gives them. If none differs, `before` itself.

    `labels` is (N,): the first record of each record's cluster, or `ABSENT`.
    """
    sizes = np.bincount(labels[labels != ABSENT], minlength=len(labels))
    touched = _touched(before.held, labels, sizes)
    if not len(touched):
        return before, np.empty((0, 4), int)
    present = touched[labels[touched] != ABSENT]
    is_open = np.zeros(len(labels) + 1, bool)  # The last is for `ABSENT`.
    is_open[labels[present]] = True
    holders = touched[before.held[touched] != NO_ID]
    holders = holders[np.argsort(before.since[holders], kind="stable")]
    now = _overlaps(before.held[holders], holders, labels)
    past, seeded = (_overlaps(rows[:, 0], rows[:, 1], labels) for rows in (before.retired, before.seeded))

    # Unlike a retired id, a seed can be in use. It is never taken from records that have got it since.
    seeds = np.zeros_like(before.held)
    seeds[before.seeded[:, 1]] = before.seeded[:, 0]
    free = ~np.isin(seeded.id, before.held[(before.held != seeds) & (labels != ABSENT)])
    keeping = np.lexsort((now.first, before.since[now.first], now.id, -now.shared))
    returning = np.lexsort((past.id, -past.shared))
    ranked = [
        (seeded, np.flatnonzero(free & _restored(before, now, seeded, sizes))),
        (past, np.flatnonzero(_restored(before, now, past, sizes))),
        (now, keeping),
        (past, returning[(2 * past.shared > past.id_size)[returning]]),
    ]
    given = np.zeros(len(labels), int)
    offers = [(of, order[is_open[of.label[order]]]) for of, order in ranked]
    _award(given, [(of.label[order], of.id[order]) for of, order in offers])
    fresh = np.flatnonzero(is_open[:-1] & (given == NO_ID))
    given[fresh] = before.next_id + np.arange(len(fresh))

    held, in_use = before.held.copy(), given[given != NO_ID]
    held[touched] = NO_ID
    held[present] = given[labels[present]]
    retired = np.vstack([before.retired, np.column_stack([before.held[holders], holders])])
    after = replace(
        before,
        held=held,
        since=np.where(held == before.held, before.since, before.revision + 1),
        retired=retired[~np.isin(retired[:, 0], in_use)],
        next_id=before.next_id + len(fresh),
        revision=before.revision + 1,
    )
    return after, _changes(now, given, sizes)
