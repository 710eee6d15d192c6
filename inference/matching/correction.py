"""What answers teach: a regression whose log-odds are added to a first guess. X features, P pairs, M merges.

Which pairs were asked depends only on what the model knew at the time, so a model of the truth given the
features stays valid although they are no fair sample.
"""

from dataclasses import dataclass

import numpy as np

from inference.matching.agglomeration import Merges, against_votes
from inference.matching.logistic import curvature, newton_step
from inference.truth.problem import Floats, sigmoid

STEPS = 10
MOST_RAISED = 3.5
"""The log-odds that a pair can gain from other pairs' answers. Wrong links chain, so careless answers that
raised thousands of pairs at once would join everything. The tuning sets lose nothing by this limit."""
MODERATION = 0.5 * np.pi / 8
"""π / 8 is MacKay's (1992) approximation. Half of it was enough for the intervals on the tuning sets."""


@dataclass(frozen=True)
class Correction:
    weights: Floats
    """(X,)"""
    shift: Floats
    """(P,) the log-odds to add."""
    variance: Floats
    """(P,) of that shift."""
    own_pull: Floats
    """(P,) the part of the shift that is due to the pair's own votes."""

    @classmethod
    def none(cls, count: int) -> "Correction":
        return cls(np.zeros(0), *np.zeros((3, count)))

    def cautious(self, merges: Merges) -> Floats:
        """(M,) each merge's prior as if its own votes had taught nothing, and less sure where little was
        taught."""
        variance = np.bincount(merges.of_pair, self.variance) / np.bincount(merges.of_pair)
        return (merges.prior - np.bincount(merges.of_pair, self.own_pull)) / np.sqrt(
            1 + MODERATION * variance
        )


def fit_correction(features: Floats, guess: Floats, votes: Floats) -> Correction:
    """By EM, since votes may be wrong. `features` is (X, P), and `guess` and `votes` are (P,) log-odds."""
    answered = np.flatnonzero(votes)
    seen, guess, votes = features[:, answered], guess[answered], votes[answered]
    weights = np.zeros(len(features), np.float32)
    for _ in range(STEPS):
        log_odds = guess + weights @ seen
        labels = sigmoid(against_votes(log_odds, votes) + votes)
        weights = newton_step(weights, seen, log_odds, labels)

    # Laplace's approximation gives the variance, and one Newton step back leaves a pair out.
    root = np.linalg.cholesky(np.linalg.inv(curvature(seen, log_odds))).astype(np.float32)
    projected = root.T @ features
    variance = np.einsum("xp,xp->p", projected, projected)
    chance, leverage, own_pull = sigmoid(log_odds), variance[answered], np.zeros(len(variance))
    own_pull[answered] = leverage * (labels - chance) / (1 - leverage * chance * (1 - chance))
    return Correction(weights, np.minimum(weights @ features, MOST_RAISED), variance, own_pull)
