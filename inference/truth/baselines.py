"""Majority vote and Dawid-Skene: the methods that see votes alone."""

import numpy as np

from inference.truth.problem import Floats, Ints, Problem, Truths, Votes, sigmoid

# All of these are judgements.
KNOWN_LOG_ODDS = 20.0
"""Stands for certainty, and is still finite."""
TIE = 5e-6
"""Log-odds this near 0 are rounding error in a sum that cancels."""
_ROUNDS, _TOLERANCE = 100, 1e-4
_SMOOTHING = 0.1
"""Added to each cell of a worker's confusion matrix, so that no vote is infinitely strong."""
_PRIOR_RIGHT, _PRIOR_WRONG = 1.2, 0.3
"""Added to a worker's record on known truths: one who has met none counts as 80% right."""


def settle(log_odds: Floats, problem: Problem) -> Floats:
    """(T,) with known truths put in and ties made exact."""
    log_odds = np.where(np.abs(log_odds) < TIE, 0.0, log_odds)
    if problem.known is None:
        return log_odds
    return np.where(problem.known < 0, log_odds, (2.0 * problem.known - 1) * KNOWN_LOG_ODDS)


def tested_vote(votes: Votes, known: Ints | None) -> Floats:
    """(T,) log-odds to start EM from: a vote weighted by each worker's accuracy on known truths.

    This keeps EM from settling on the view of a majority that gets those wrong.
    """
    truth = np.full(len(votes.task), -1) if known is None else known[votes.task]
    right = np.bincount(votes.worker, truth == votes.label, votes.n_workers)
    wrong = np.bincount(votes.worker, truth == 1 - votes.label, votes.n_workers)
    weight = np.log((right + _PRIOR_RIGHT) / (wrong + _PRIOR_WRONG))[votes.worker] * (2.0 * votes.label - 1)
    return np.bincount(votes.task, weight, votes.n_tasks).astype(np.float64)


def majority(problem: Problem) -> Truths:
    """The probability is the share of votes for same, with half a vote added to each side."""
    votes = problem.votes
    same = np.bincount(votes.task, votes.label, votes.n_tasks)
    answers = np.bincount(votes.task, minlength=votes.n_tasks)
    log_odds = settle(np.log(same + 0.5) - np.log(answers - same + 0.5), problem)
    weight = np.tile([-1.0, 1.0], (votes.n_workers, 1))
    return _one_topic(votes, log_odds, 0.0, weight)


def dawid_skene(problem: Problem) -> Truths:
    """EM over one confusion matrix a worker, started from a vote."""
    votes = problem.votes
    cell = 2 * votes.worker.astype(np.intp) + votes.label
    answered = np.bincount(votes.task, minlength=votes.n_tasks) > 0
    log_odds = settle(tested_vote(votes, problem.known), problem)
    for _ in range(_ROUNDS):
        same = sigmoid(log_odds)
        prior = float(np.log(same[answered].sum() + 1) - np.log((1 - same[answered]).sum() + 1))
        confusion = _confusion(votes, same) + _SMOOTHING
        confusion /= confusion.sum(axis=2, keepdims=True)
        weight = np.log(confusion[1] / confusion[0])
        log_odds = settle(prior + np.bincount(votes.task, weight.ravel()[cell], votes.n_tasks), problem)
        if np.abs(sigmoid(log_odds) - same).max(initial=0) < _TOLERANCE:
            break
    return _one_topic(votes, log_odds, prior, weight)


def _confusion(votes: Votes, same: Floats) -> Floats:
    """(2, U, 2) expected answers by truth, worker and label, given each task's (T,) chance of a match."""
    cell, chance = 2 * votes.worker.astype(np.intp) + votes.label, same[votes.task]
    counts = [np.bincount(cell, share, 2 * votes.n_workers) for share in (1 - chance, chance)]
    return np.array(counts, dtype=float).reshape(2, -1, 2)


def _one_topic(votes: Votes, log_odds: Floats, prior: float, weight: Floats) -> Truths:
    confusion = _confusion(votes, sigmoid(log_odds))
    right = np.stack([confusion[0, :, 0], confusion[1, :, 1]])[..., None]
    seen = confusion.sum(axis=2)[..., None]
    return Truths(
        log_odds=log_odds,
        text_log_odds=np.full(votes.n_tasks, prior),
        structure_log_odds=np.zeros(votes.n_tasks),
        vote_log_odds=log_odds - prior,
        task_topics=np.ones((votes.n_tasks, 1)),
        topic_words=((),),
        accuracy=(right.sum(axis=0) + 0.5) / (seen.sum(axis=0) + 1),
        evidence=seen.sum(axis=0),
        vote_weight=weight[:, None, :],
        newcomer_weight=np.array([[-1.0, 1.0]]),
        # Both treat votes as independent, so neither's probabilities are fit to close pairs.
        trusted=False,
    )
