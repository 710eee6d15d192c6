"""The greedy dense subgraph, which leaves one entity for each mention node."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.linking.coherence import Coherence, Floats, Indexes

PRIOR_WEIGHT = 0.8
CERTAIN = 0.99
"""A candidate with this share of the prior, or of prior and context, passes the test and loses its rivals."""
SURVIVORS = (16, 8, 4, 2, 1)
"""How many candidates a node keeps after each round. Removing one at a time would take quadratic time."""


@dataclass(frozen=True, slots=True)
class Subgraph:
    chosen: Indexes  # (nodes,) the candidate that is left
    by_prior: NDArray[np.bool_]  # (nodes,) it passed the prior test
    by_context: NDArray[np.bool_]  # (nodes,) it passed the coherence test
    coherence: Floats  # (candidates,)
    probability: Floats  # (candidates,) a node's sum leaves the chance that it means none of them


def densest_subgraph(
    owner: Indexes, prior: Floats, context: Floats, coherence: Coherence, absent: Floats
) -> Subgraph:
    """`owner`, `prior` and `context` are (candidates,), in order of owner, and every node has a candidate.

    `absent` (nodes,) is the score of meaning no candidate.
    """
    starts = np.searchsorted(owner, np.arange(owner[-1] + 1))  # (nodes,)

    def shares(score: Floats, rival: Floats) -> Floats:
        top = np.maximum(np.maximum.reduceat(score, starts), rival)
        odds = np.exp(score - top[owner])
        return odds / (np.add.reduceat(odds, starts) + np.exp(rival - top))[owner]

    def ranks(score: Floats) -> Indexes:
        rank = np.empty_like(owner)
        rank[np.lexsort((-score, owner))] = np.arange(len(owner)) - starts[owner]
        return rank

    local = PRIOR_WEIGHT * np.log(prior + 1e-4) + context
    leader = ranks(local) == 0
    by_prior = prior[leader] >= CERTAIN
    by_context = ~by_prior & (shares(local, np.full(len(starts), -np.inf))[leader] >= CERTAIN)
    alive = leader | ~(by_prior | by_context)[owner]

    score, support = local, np.zeros(len(owner))
    most = int(np.bincount(owner).max())
    for survivors in SURVIVORS:
        # A lone node has no other to lend it support, so what it gets in the first round stays.
        if len(starts) > 1 or survivors == SURVIVORS[0]:
            support = coherence.degrees(shares(np.where(alive, score, -np.inf), absent))
            score = local + support
        if survivors < most:
            alive &= ranks(np.where(alive, score, -np.inf)) < survivors
    return Subgraph(np.flatnonzero(alive), by_prior, by_context, support, shares(score, absent))
