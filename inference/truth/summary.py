"""A fitted model as its callers read it."""

import numpy as np

from inference.truth.answers import label_chances
from inference.truth.baselines import settle
from inference.truth.context import explained
from inference.truth.expertise import chance_right
from inference.truth.hardness import look_shares
from inference.truth.model import Model
from inference.truth.problem import Floats, Ints, Problem, Truths, sigmoid

_TRUSTED_PAIRS, _TRUSTED_OF_A_CLASS, _TRUSTED_CHECKS = 100, 15, 30


def summarise(model: Model, problem: Problem, mixtures: Floats, words: tuple[tuple[str, ...], ...]) -> Truths:
    """`mixtures` is (T, K), in the problem's order."""
    layout, expertise, votes = model.layout, model.expertise, problem.votes
    n_topics = layout.n_topics
    log_odds = model.verdict()
    same = sigmoid(log_odds)

    # A topic is scored at the mean mixture of its own tasks: its pure form may never occur.
    typical = np.ones((n_topics, 1))
    if layout.centres.shape[1] > 1:
        typical = np.eye(n_topics) + _by_topic(layout.topic[layout.place], mixtures.T, n_topics).T
        typical /= typical.sum(axis=1, keepdims=True)
    skill = np.vstack([expertise.skill, expertise.crowd_mean])
    doubt = np.concatenate([expertise.doubt, expertise.crowd_spread[None]])
    chances = label_chances(chance_right(skill, doubt, typical))

    answered = model.informed + 1e-3
    rates = np.einsum("ukyl,zkl->zuky", chances[:-1], _looks(model, np.stack([1 - same, same]) * answered))
    specificity, sensitivity = rates[0, ..., 0], rates[1, ..., 1]
    matches, pairs = _by_topic(layout.topic, np.stack([same * answered, answered]), n_topics)
    share = (matches + 0.5) / (pairs + 1)

    # Further votes go to doubtful pairs, which are the hard ones, and each repeats part of the one before.
    doubtful = _looks(model, np.tile(np.sqrt(same * (1 - same)), (2, 1)))
    two_votes = np.einsum("ukyl,zkl->zuky", chances**2, doubtful)
    weights = np.log(two_votes[1] / two_votes[0]) / 2

    by_answer = mixtures.T.take(votes.task, axis=1)
    log_odds = settle(log_odds[layout.place], problem)
    text = model.text[layout.place].astype(np.float64)
    structure = (model.context - model.text if layout.graph else 0 * same)[layout.place]
    return Truths(
        log_odds=log_odds,
        text_log_odds=text,
        structure_log_odds=structure,
        vote_log_odds=log_odds - text - structure,
        task_topics=mixtures,
        topic_words=words,
        accuracy=share * sensitivity + (1 - share) * specificity,
        sensitivity=sensitivity,
        specificity=specificity,
        evidence=np.array([np.bincount(votes.worker, row, votes.n_workers) for row in by_answer], float).T,
        vote_weight=weights[:-1],
        newcomer_weight=weights[-1],
        trusted=_is_trusted(model, same),
    )


def _by_topic(topic: Ints, rows: Floats, n_topics: int) -> Floats:
    """(R, K) sums of (R, T) rows."""
    return np.array([np.bincount(topic, row, n_topics) for row in rows])


def _looks(model: Model, weights: Floats) -> Floats:
    """(2, K, L) the share of each look by class and topic, with tasks counted by their (2, T) weights."""
    shares = look_shares(model.hardness)
    n_topics, n_bands = model.layout.n_topics, shares.shape[2]
    cell = model.layout.topic.astype(np.intp) * n_bands + model.band
    bands = _by_topic(cell, weights + 1e-12, n_topics * n_bands).reshape(2, n_topics, n_bands)
    bands += bands.sum(axis=1, keepdims=True) * 1e-3
    looks = bands @ shares.transpose(0, 2, 1)
    return looks / looks.sum(axis=2, keepdims=True)


def _is_trusted(model: Model, same: Floats) -> bool:
    """Both classes have enough answered pairs, and something checks the workers: each other, gold or text."""
    seen = same[model.informed]
    per_task = model.answers.per_task
    checks = np.count_nonzero(per_task + (model.layout.known >= 0) > 1)
    return bool(
        len(seen) >= _TRUSTED_PAIRS
        and min((seen > 0.5).sum(), (seen < 0.5).sum()) >= _TRUSTED_OF_A_CLASS
        and (checks >= _TRUSTED_CHECKS or explained(model.text, model.informed) > 0.5)
    )
