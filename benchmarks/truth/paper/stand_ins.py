"""Small stand-ins for ALM, FaitCrowd and DOCS, written from the TEST paper's descriptions of them.

They are not their authors' systems, and their figures say nothing about those. Each takes votes and what it
made of the tasks' text, and gives (T,) probabilities, (T, K) topic weights and (U, K) accuracies.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, MiniBatchDictionaryLearning, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from inference.matching.text import Tokens, tfidf
from inference.truth.baselines import tested_vote
from inference.truth.problem import sigmoid

ROUNDS = 25


def task_vectors(pairs):
    """(T, V) TF-IDF over the words of both records' properties and values."""
    counts, _ = Tokens(" ".join(map(" ".join, record.fields)) for record in pairs.records).words()
    return tfidf(counts[pairs.left] + counts[pairs.right])


def sparse_codes(vectors, n_topics):
    """(T, K) ALM's high-level features."""
    reduced = normalize(TruncatedSVD(50, random_state=0).fit_transform(vectors)).astype(float)
    coder = MiniBatchDictionaryLearning(
        n_topics,
        alpha=0.1,
        max_iter=3,
        positive_code=True,
        fit_algorithm="cd",
        transform_algorithm="lasso_cd",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # gaps of rounding size
        return _shares(coder.fit_transform(reduced))


def single_topics(vectors, n_topics):
    """(T, K) FaitCrowd's one topic a task. K-means takes the place of TwitterLDA."""
    return np.eye(n_topics)[KMeans(n_topics, n_init=3, random_state=0).fit_predict(vectors)]


def domain_vectors(vectors, n_topics, domains=None):
    """(T, K) for DOCS. In Freebase's place stand the set's own domains if it has them, and otherwise NMF."""
    if domains is not None:
        return (domains[:, None] == np.unique(domains)).astype(float)
    return _shares(
        NMF(n_topics, init="nndsvda", max_iter=400, tol=1e-3, random_state=0).fit_transform(vectors)
    )


def alm(votes, codes):
    """A worker is right with the sigmoid of a weighted sum of the task's codes."""
    weights, own = np.ones((votes.n_workers, codes.shape[1])), codes[votes.task]
    bound = 0.25 * _by_worker(votes, own) + 1  # on the curvature, so that each step is safe
    same = sigmoid(tested_vote(votes, None))
    for _ in range(ROUNDS):
        for _ in range(3):
            surprise = _agreement(votes, same) - sigmoid((weights[votes.worker] * own).sum(axis=1))
            weights += (_by_worker(votes, own * surprise[:, None]) - (weights - 1)) / bound
        same = _weighted_vote(votes, (weights[votes.worker] * own).sum(axis=1))
    return same, codes, sigmoid(weights)


def by_domain(votes, domains):
    """DOCS: a weighted vote within each domain, averaged by the task's domain vector.

    With one topic a task, it is also FaitCrowd's model of answers.
    """
    own, same = domains[votes.task], sigmoid(tested_vote(votes, None))
    for _ in range(ROUNDS):
        accuracy = (_by_worker(votes, own * _agreement(votes, same)[:, None]) + 3) / (
            _by_worker(votes, own) + 4
        )
        within = [
            _weighted_vote(votes, column[votes.worker]) for column in np.log(accuracy / (1 - accuracy)).T
        ]
        same = 0.5 + ((np.array(within).T - 0.5) * domains).sum(axis=1)
    return same, domains, accuracy


def _shares(weights):
    return normalize(weights + 1e-9, norm="l1")


def _agreement(votes, same):
    return np.where(votes.label, same[votes.task], 1 - same[votes.task])


def _by_worker(votes, values):
    return np.array([np.bincount(votes.worker, column, votes.n_workers) for column in values.T]).T


def _weighted_vote(votes, weights):
    return sigmoid(np.bincount(votes.task, weights * (2 * votes.label - 1), votes.n_tasks))
