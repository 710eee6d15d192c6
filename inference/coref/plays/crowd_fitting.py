"""Learning a crowd from its plays: each player's rates, and a prior from the texts.

Expectation-maximisation runs on a bounded sample of the texts. If there are more, one further pass
rates the players on them, so time is linear and memory grows only with the number of players.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.coref.plays.aggregation import SHARED_ERROR, Crowd, PairScores, shared_drift, weigh
from inference.coref.plays.error_rates import UNKNOWN_PLAYER, Rates
from inference.coref.plays.votes import cast_votes, tally, together
from inference.coref.resolver.packed_features import features_of
from inference.coref.resolver.pair_model import sigmoid, train_pair_model
from inference.coref.sampling import sample_texts
from inference.documents import Document

# All set by hand, not fitted. benchmarks/game/coreference.py checks them together.
_ROUNDS = 5
_RERATING_ROUNDS = 2
_GOLD_WEIGHT = 4.0
"""Votes on gold count this many times, since other truths are inferred partly from those same votes."""
_ENOUGH_PLAYS = 200  # to rate a player
_ENOUGH_GOLD_LINKS = 20.0  # to weigh as much as the default shared error
_CREDIBLE_ACCURACY, _CREDIBLE_FALSE_LINKS = 0.7, 0.2
_GOLD_RANK, _ONE_PLAY_RANK = 0.1, 10.0  # see `sample_texts`


@dataclass(frozen=True, slots=True)
class _TextVotes:
    """A played text, as arrays."""

    workers: list[str]
    n_mentions: int
    votes: NDArray[np.int8]
    features: NDArray[np.int16]
    gold: NDArray[np.float64] | None

    @classmethod
    def of(cls, document: Document) -> Self:
        count = len(document.mentions or ())
        return cls(
            [play.worker for play in document.plays],
            count,
            cast_votes(document.plays, count),
            features_of(document),
            None if document.gold is None else together(document.gold, count).astype(float),
        )

    def weigh(self, crowd: Crowd) -> PairScores:
        rates = [crowd.rates(worker) for worker in self.workers]
        return weigh(self.votes, rates, crowd.prior.log_odds(self.features), self.n_mentions)

    def same(self, crowd: Crowd) -> NDArray[np.float64]:
        """(n_pairs,) the E step: the mean of a pair's probability and whether clustering joined it."""
        if self.gold is not None:
            return self.gold
        scores = self.weigh(crowd)
        return (sigmoid(scores.log_odds) + scores.joined) / 2

    def counts(self, same: NDArray[np.float64]) -> Iterable[tuple[str, NDArray[np.float64]]]:
        """Each worker's vote counts (2, 3, 3). A text with one play gets no weight: nothing can check it."""
        weight = _GOLD_WEIGHT if self.gold is not None else float(len(self.workers) > 1)
        return zip(self.workers, weight * tally(self.votes, same), strict=True)


def fit_crowd(read: Callable[[], Iterable[Document]]) -> Crowd:
    """`read` gives the documents afresh, and is called once or twice. Gold is used where there is any."""
    sample, complete = sample_texts(filter(_is_played, read()), _cost, _rank)
    texts = [_TextVotes.of(document) for document in sample]
    # Fit to gold alone first, or two bad players could outvote a good one and mislead the prior.
    gold = [text for text in texts if text.gold is not None]
    crowd = Crowd()
    counts = _count(gold, [text.same(crowd) for text in gold])
    crowd = Crowd({worker: UNKNOWN_PLAYER.updated(own) for worker, own in counts.items()})
    for _ in range(_ROUNDS):
        same = [text.same(crowd) for text in texts]
        counts = _count(texts, same)
        crowd = _rated(
            replace(crowd, prior=train_pair_model([b.features for b in texts], same, crowd.prior)), counts
        )
    if not complete:
        sampled = {document.id for document in sample}
        plays = Counter(worker for text in texts for worker in text.workers)
        for document in filter(_is_played, read()):
            known = all(plays[play.worker] >= _ENOUGH_PLAYS for play in document.plays)
            if document.id not in sampled and (document.gold is not None or not known):
                text = _TextVotes.of(document)
                plays.update(text.workers)
                for worker, own in text.counts(text.same(crowd)):
                    counts[worker] += own
        crowd = _rated(crowd, counts)
    return replace(crowd, shared_error=_shared_error(gold, crowd))


def rerate(read: Callable[[], Iterable[Document]], crowd: Crowd, workers: Collection[str]) -> Crowd:
    """Rate these workers afresh on the texts that they played. All else stays as it was fitted."""
    for _ in range(_RERATING_ROUNDS):
        counts = {worker: np.zeros((2, 3, 3)) for worker in workers}
        for text in map(_TextVotes.of, filter(_is_played, read())):
            for worker, own in text.counts(text.same(crowd)):
                if worker in counts:
                    counts[worker] += own
        rated = {worker: crowd.typical.updated(own) for worker, own in counts.items()}
        crowd = replace(crowd, players={**crowd.players, **rated})
    return crowd


def rates_by_topic(texts: Iterable[tuple[Document, Sequence[float]]], crowd: Crowd) -> dict[str, list[Rates]]:
    """Each player's rates on each topic, from texts with their topic weights (n_topics,), which sum to one.

    On a topic that they have hardly played, a player has their overall rates.
    """
    counts: dict[str, NDArray[np.float64]] = {}
    for document, weights in texts:
        if _is_played(document):
            text = _TextVotes.of(document)
            for worker, own in text.counts(text.same(crowd)):
                counts[worker] = counts.get(worker, 0) + np.multiply.outer(weights, own)
    return {worker: [crowd.rates(worker).updated(own) for own in topics] for worker, topics in counts.items()}


def _is_played(document: Document) -> bool:
    return bool(document.plays) and len(document.mentions or ()) > 1


def _cost(document: Document) -> int:
    return len(document.mentions or ()) ** 2 // 2 * max(1, len(document.plays) // 10)


def _rank(document: Document) -> float:
    """Gold texts are the likeliest to be sampled, and texts with one play the least."""
    return _GOLD_RANK if document.gold is not None else 1.0 if len(document.plays) > 1 else _ONE_PLAY_RANK


def _count(texts: list[_TextVotes], same: list[NDArray[np.float64]]) -> dict[str, NDArray[np.float64]]:
    counts: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((2, 3, 3)))
    for text, chances in zip(texts, same, strict=True):
        for worker, own in text.counts(chances):
            counts[worker] += own
    return counts


def _rated(crowd: Crowd, counts: dict[str, NDArray[np.float64]]) -> Crowd:
    # Spammers would drag down the rates that everybody else starts from.
    credible = [
        counts[worker] for worker in sorted(counts) if _is_credible(UNKNOWN_PLAYER.updated(counts[worker]))
    ]
    typical = UNKNOWN_PLAYER.updated(sum(credible, np.zeros((2, 3, 3))))
    players = {worker: typical.updated(own) for worker, own in counts.items()}
    return replace(crowd, players=players, typical=typical)


def _is_credible(rates: Rates) -> bool:
    return rates.accuracy > _CREDIBLE_ACCURACY and rates.false_link_rate < _CREDIBLE_FALSE_LINKS


def _shared_error(gold: list[_TextVotes], crowd: Crowd) -> float:
    """The maximum-likelihood shared error on gold, shrunk towards the default while gold is scarce."""
    if not gold:
        return SHARED_ERROR
    all_scores = [text.weigh(crowd) for text in gold]
    same = np.concatenate([scores.probability for scores in all_scores])
    drift = crowd.typical.miss_rate * shared_drift(same, np.concatenate([w.prior for w in all_scores]))
    truth = np.concatenate([text.same(crowd) for text in gold])
    candidates = np.linspace(0, 1, 51)
    misfit = [-np.log(np.abs(1 - truth - same - rate * drift) + 1e-9).sum() for rate in candidates]
    # A chain of n mentions is n - 1 links, however many pairs it has.
    links = sum(len(w.labels) - len(set(w.labels.tolist())) for w in all_scores)
    trust = links / (links + _ENOUGH_GOLD_LINKS)
    return float(trust * candidates[np.argmin(misfit)] + (1 - trust) * SHARED_ERROR)
