"""Entity-entity edges: direct links, and links to the same third entities.

An edge is a product of two sparse vectors, so a candidate's weighted degree is its vector times the sum of
all the others'. That takes time in proportion to the links, where the matrix of edges would be quadratic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from inference.linking.knowledge import KnowledgeBase

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

# Weights in log odds, fitted and rounded as in `context`. A kind of support x adds weight * log(1 + scale *
# x).
SAME_ENTITY = 1.0
DIRECT, DIRECT_SCALE = 1.3, 5
SHARED, SHARED_SCALE = 1.5, 10
UNSUPPORTED = -1.5
"""The penalty for an entity that has links, which support must outweigh. One with no links gets none."""

_FEW_NODES = 3  # with this many other nodes, half of that penalty applies; set by hand
_SHRINKAGE = 0.1  # keeps a vector of hub links short; set by hand


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """An entity and the targets of its links, as numbers that one `LinkIndex` gave out."""

    number: int
    targets: Indexes  # (links,)
    rarity: Floats  # (links,) near 1 where few entities link to the target, near 0 for a hub
    vector: Floats  # (links,) rarity, scaled to about unit length


class LinkIndex:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._knowledge = knowledge
        self._numbers: dict[str, int] = {}
        self._known: dict[str, Neighbourhood] = {}

    def __getitem__(self, iri: str) -> Neighbourhood:
        if iri not in self._known:
            targets = sorted({link.target for link in self._knowledge.links([iri])} - {iri})
            inlinks = self._knowledge.inlink_counts(targets)
            scale = log(self._knowledge.entity_count() + 2)
            rarity = [max(0.0, 1 - log(1 + inlinks[target]) / scale) for target in targets]
            length = (sum(weight * weight for weight in rarity) + _SHRINKAGE) ** 0.5
            number, *numbers = (self._numbers.setdefault(one, len(self._numbers)) for one in (iri, *targets))
            weights = np.array(rarity)
            self._known[iri] = Neighbourhood(number, np.array(numbers, np.intp), weights, weights / length)
        return self._known[iri]


class Coherence:
    """The edges between all candidates of a text. Candidates for one mention do not support each other."""

    def __init__(self, candidates: Sequence[Neighbourhood], owner: Indexes) -> None:
        """`owner` (candidates,) is the mention node of each, in rising order from 0."""
        size = len(candidates)
        degrees = np.array([len(one.targets) for one in candidates])
        self._source = np.repeat(np.arange(size), degrees)  # (links,)
        self._vector = np.concatenate([one.vector for one in candidates])  # (links,)
        self._weighted = self._vector * np.concatenate([one.rarity for one in candidates])  # (links,)
        numbers = np.concatenate([[one.number for one in candidates], *(one.targets for one in candidates)])
        entities, entity = np.unique(numbers, return_inverse=True)  # (candidates + links,)
        # A place is a (mention node, entity) pair. Summing by place lets a node's own candidates be
        # subtracted.
        owners = np.concatenate([owner, owner[self._source]])
        places, place = np.unique(owners * len(entities) + entity, return_inverse=True)
        self._entity_of_place = places % len(entities)  # (places,)
        self._own_place, self._target_place = place[:size], place[size:]
        self._self_similarity = self._per_candidate(self._vector * self._weighted)
        others = owner[-1]  # A short text has little for a link to lead to.
        self._baseline = UNSUPPORTED * others / (others + _FEW_NODES) * (degrees > 0)

    def degrees(self, belief: Floats) -> Floats:
        """(candidates,) each one's weighted degree, in which other candidates count by their probability."""
        meant = self._from_other_nodes(self._own_place, belief)
        linked = self._from_other_nodes(self._target_place, belief[self._source] * self._vector)
        same = meant[self._own_place]
        direct = self._per_candidate(self._vector * np.minimum(1, meant[self._target_place]))
        shared = (
            self._per_candidate(self._weighted * linked[self._target_place]) - same * self._self_similarity
        )
        return (
            self._baseline
            + SAME_ENTITY * np.minimum(1, same)
            + DIRECT * np.log1p(DIRECT_SCALE * direct)
            + SHARED * np.log1p(SHARED_SCALE * np.maximum(0, shared))
        )

    def _per_candidate(self, weights: Floats) -> Floats:
        return np.bincount(self._source, weights, len(self._own_place)).astype(float)

    def _from_other_nodes(self, place: Indexes, weights: Floats) -> Floats:
        own = np.bincount(place, weights, len(self._entity_of_place)).astype(float)  # (places,)
        return np.maximum(0, np.bincount(self._entity_of_place, own)[self._entity_of_place] - own)


def relatedness(one: Neighbourhood, other: Neighbourhood) -> float:
    """The weight of a single edge, from 0 to 1, for showing."""
    _, mine, theirs = np.intersect1d(one.targets, other.targets, assume_unique=True, return_indices=True)
    shared = (one.vector[mine] * one.rarity[mine]) @ other.vector[theirs]
    direct = one.vector[one.targets == other.number].sum() + other.vector[other.targets == one.number].sum()
    return min(1.0, float(shared + direct / 2))
