"""The links on which a text's players disagree."""

from dataclasses import dataclass

import numpy as np

from inference.coref.groups import labels_of, mention_pairs
from inference.coref.plays.votes import SAYS_APART, SAYS_SAME, cast_votes
from inference.documents import Document, Groups


@dataclass(frozen=True, slots=True)
class Dispute:
    first: int
    second: int
    kept: bool
    """Whether the two mentions ended in one class."""
    same: tuple[str, ...]
    """The workers who linked them."""
    different: tuple[str, ...]


def disputed_links(document: Document, groups: Groups, limit: int = 50) -> list[Dispute]:
    """The closest votes first. Pairs that split the players alike, between the same classes, count as one."""
    count = len(document.mentions or ())
    votes = cast_votes(document.plays, count)
    same, different = SAYS_SAME[votes], SAYS_APART[votes]
    lower, higher = mention_pairs(count)
    labels = labels_of(groups, count)
    split = np.flatnonzero(same.any(axis=0) & different.any(axis=0))
    lead = np.abs(same.sum(axis=0) - different.sum(axis=0))
    workers = np.array([play.worker for play in document.plays], dtype=object)
    disputes: dict[tuple[frozenset[int], bytes], Dispute] = {}
    for pair in split[np.lexsort((higher[split] - lower[split], lead[split]))]:
        if len(disputes) == limit:
            break
        first, second = int(lower[pair]), int(higher[pair])
        classes = frozenset((labels[first], labels[second]))
        key = (classes, same[:, pair].tobytes() + different[:, pair].tobytes())
        if key not in disputes:
            sides = (tuple(workers[side[:, pair]]) for side in (same, different))
            disputes[key] = Dispute(first, second, len(classes) == 1, *sides)
    return list(disputes.values())
