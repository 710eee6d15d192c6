"""Points for a play. One formula serves gold and agreement, so the amount does not tell them apart."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inference.coref.groups import groups_of, labels_of
from inference.coref.plays.aggregation import Crowd, Verdict, aggregate
from inference.coref.plays.votes import SAYS_APART, SAYS_SAME, cast_votes, together
from inference.documents import Document, Groups, Play

FOR_A_TEXT = 10
FOR_A_FOUND_LINK = 5
FOR_A_HINTED_LINK = 1
FOR_A_SURE_LINK = 1
AGAINST_A_WRONG_SURE_LINK = 4
"""So "sure" pays only on links that are right more than four times in five."""


@dataclass(frozen=True, slots=True)
class Score:
    points: int
    agreement: float
    """From 0, for no better than chance, to 1, for the very same classes."""


def others_verdict(document: Document, worker: str, crowd: Crowd) -> Verdict | None:
    """The classes that a worker is scored against where there is no gold. None if nobody else has played."""
    others = tuple(play for play in document.plays if play.worker != worker)
    return aggregate(replace(document, plays=others), crowd) if others else None


def score_play(play: Play, reference: Groups, n_mentions: int) -> Score:
    """Right links, times the correlation with the reference, which is zero for linking all or nothing."""
    agreement = _agreement(play, reference, n_mentions)
    truth = labels_of(reference, n_mentions)
    if play.answers is None:
        labels = labels_of(play.groups, n_mentions)
        right = _shared_links(labels, truth)
        hinted = _shared_links(labels, truth, labels_of(play.hints, n_mentions))
    else:
        confirmed = {
            max(one, other) for one, other, same in play.answers if same and truth[one] == truth[other]
        }
        right, hinted = len(confirmed), 0
    sure = labels_of(play.sure, n_mentions)
    right_sure = _shared_links(sure, truth)
    earned = FOR_A_TEXT + FOR_A_FOUND_LINK * (right - hinted) + FOR_A_HINTED_LINK * hinted
    staked = FOR_A_SURE_LINK * right_sure - AGAINST_A_WRONG_SURE_LINK * (_shared_links(sure) - right_sure)
    return Score(max(0, round(agreement * (earned + staked))), agreement)


def _shared_links(*partitions: list[int]) -> int:
    """How many links all these labellings make."""
    return len(partitions[0]) - len(set(zip(*partitions, strict=True)))


def _agreement(play: Play, reference: Groups, n_mentions: int) -> float:
    """Matthews' correlation over the pairs that the play votes on, clipped at zero."""
    if unseen := set(play.unseen):  # A board may be a small part of its passage.
        seen = {mention: place for place, mention in enumerate(sorted(set(range(n_mentions)) - unseen))}
        own, other = labels_of(play.groups, n_mentions), labels_of(reference, n_mentions)
        answers = play.answers and tuple(
            (seen[a], seen[b], s) for a, b, s in play.answers if a in seen and b in seen
        )
        play = Play(play.worker, groups_of(own[mention] for mention in seen), answers=answers)
        reference, n_mentions = groups_of(other[mention] for mention in seen), len(seen)
    votes = cast_votes([play], n_mentions)[0]
    spoken = SAYS_SAME[votes] | SAYS_APART[votes]
    said, true = SAYS_SAME[votes][spoken], together(reference, n_mentions)[spoken]
    pairs = len(said)
    n_said, n_true, n_both = (int(np.count_nonzero(marks)) for marks in (said, true, said & true))
    if n_said == n_true == n_both:
        return float(pairs > 0)
    spread = n_said * (pairs - n_said) * n_true * (pairs - n_true)
    return max(0.0, (pairs * n_both - n_said * n_true) / math.sqrt(spread)) if spread else 0.0
