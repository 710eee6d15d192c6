"""Logistic regression on soft labels, with a standard normal prior on each weight.

scikit-learn's takes no offset and no soft labels, and takes longer to import than this takes to run.
"""

import numpy as np

from inference.truth.problem import Floats, sigmoid

LONGEST_STEP = 4.0
"""Far from the optimum, a full Newton step overshoots."""


def curvature(features: Floats, log_odds: Floats) -> Floats:
    """(F, F) the negative Hessian of the log posterior. Its inverse is the covariance of the weights."""
    chance = sigmoid(log_odds)
    scaled = features * np.sqrt(chance * (1 - chance) + 1e-4, dtype=np.float32)
    return scaled @ scaled.T + np.eye(len(features))


def newton_step(weights: Floats, features: Floats, log_odds: Floats, labels: Floats) -> Floats:
    """(F,) better weights, given the (T,) `log_odds` that the present ones give on (F, T) `features`."""
    slope = features @ (labels - sigmoid(log_odds)).astype(np.float32) - weights
    step = np.linalg.solve(curvature(features, log_odds), slope)
    return (weights + step / max(1, np.abs(step).max() / LONGEST_STEP)).astype(np.float32)
