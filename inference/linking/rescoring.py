"""Choosing one entity for each mention node, by re-scoring all candidates against each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.linking.candidates import UNLISTED
from inference.linking.coherence import Coherence, Floats, Indexes

PRIOR_WEIGHT = 0.8  # fitted and rounded with the weights in `context`
CERTAIN = 0.99
"""A candidate with this share of the prior, or of prior and context, is chosen without coherence."""
ROUNDS = 5  # set by hand


@dataclass(frozen=True, slots=True)
class Choices:
    chosen: Indexes  # (nodes,) the best candidate
    by_prior: NDArray[np.bool_]  # (nodes,) it passed the prior test
    by_context: NDArray[np.bool_]  # (nodes,) it passed the coherence test
    coherence: Floats  # (candidates,)
    probability: Floats  # (candidates,) a node's sum is 1 less the chance that it means none of them


def choose_entities(
    owner: Indexes, prior: Floats, context: Floats, coherence: Coherence, absent: Floats
) -> Choices:
    """`owner`, `prior` and `context` are (candidates,), in order of owner, and every node has a candidate.

    `absent` (nodes,) is the score of meaning no candidate.
    """
    starts = np.searchsorted(owner, np.arange(owner[-1] + 1))  # (nodes,)

    def shares(score: Floats, rival: Floats) -> Floats:
        top = np.maximum(np.maximum.reduceat(score, starts), rival)
        odds = np.exp(score - top[owner])
        return odds / (np.add.reduceat(odds, starts) + np.exp(rival - top))[owner]

    def best(score: Floats) -> Indexes:
        return np.lexsort((-score, owner))[starts]

    local = PRIOR_WEIGHT * np.log(prior + UNLISTED) + context
    leader = best(local)
    by_prior = prior[leader] >= CERTAIN
    by_context = ~by_prior & (shares(local, np.full(len(starts), -np.inf))[leader] >= CERTAIN)
    eligible = ~(by_prior | by_context)[owner]
    eligible[leader] = True
    score = local
    for _ in range(ROUNDS if len(starts) > 1 else 1):  # A single node has no others whose scores could move.
        support = coherence.degrees(shares(np.where(eligible, score, -np.inf), absent))
        score = local + support
    chosen = best(np.where(eligible, score, -np.inf))
    return Choices(chosen, by_prior, by_context, support, shares(score, absent))
