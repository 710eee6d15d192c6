"""Many identical rows of one table stand as one record, so that one answer settles them all. N records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.records import Record
from inference.truth.problem import Floats, Ints

FEWEST_COPIES = 5
"""By judgement. Fewer identical rows may well be different things that their table describes too briefly."""


def groups_of_copies(records: Sequence[Record]) -> list[list[int]]:
    by_content: dict[object, list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        by_content[record.fields].append(index)
    return [group for fields, group in by_content.items() if fields and len(group) >= FEWEST_COPIES]


@dataclass(frozen=True)
class Reduced:
    """R records and P pairs that stand for the N records and T pairs."""

    records: list[Record]
    n_left: int
    left: Ints
    """(P,)"""
    right: Ints
    """(P,)"""
    sides: Floats
    """(2, R) as `agglomerate` takes them."""
    of_pair: Ints
    """(T,) in [0, P)."""


def reduce_copies(records: Sequence[Record], n_left: int, left: Ints, right: Ints) -> Reduced:
    """Replace each group of identical rows by its first row.

    Pairs within the group collapse into one, of its second and third rows, which asks if the copies match.
    """
    own = np.arange(len(records))
    first, inner, size = own.copy(), np.stack([own, own]), np.ones(len(records))
    for start, table in ((0, records[:n_left]), (n_left, records[n_left:])):
        for group in groups_of_copies(table):
            members = start + np.array(group)
            first[members], inner[:, members[0]] = members[0], members[1:3]
            size[members[:3]] = len(group), len(group), (len(group) - 1) / 2
    ends = np.sort(first[[left, right]], axis=0)
    ends = np.where(ends[0] == ends[1], inner[:, ends[0]], ends)
    kept = np.union1d(first, ends)
    ends = np.searchsorted(kept, ends)
    keys, of_pair = np.unique(ends[0] * len(kept) + ends[1], return_inverse=True)
    sides = [size * (own < n_left), size * (own >= n_left)] if n_left < len(records) else [size, size / 2]
    return Reduced(
        [records[index] for index in kept.tolist()],
        int(np.searchsorted(kept, n_left)),
        *np.divmod(keys, len(kept)),
        sides=np.array(sides)[:, kept],
        of_pair=of_pair,
    )
