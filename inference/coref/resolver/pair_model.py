"""A linear model of whether two mentions corefer. It is the crowd's prior, and the learned coreference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inference.coref.resolver.features import FEATURES, N_WEIGHTS, WEIGHT_RANGES


def sigmoid(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@dataclass(frozen=True, eq=False)
class PairModel:
    weights: NDArray[np.float64]
    """(N_WEIGHTS,)"""

    def log_odds(self, features: NDArray[np.int16]) -> NDArray[np.float64]:
        """(n_pairs,), from `pair_features`."""
        return self.weights.take(features).sum(axis=0)

    def to_json(self) -> dict[str, Any]:
        return {name: self.weights[places].round(5).tolist() for name, places in WEIGHT_RANGES.items()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        """A feature that `state` lacks, or has in another shape, keeps its untrained weights."""
        weights = UNTRAINED.weights.copy()
        for name, places in WEIGHT_RANGES.items():
            if len(state.get(name, ())) == len(weights[places]):
                weights[places] = state[name]
        return cls(weights)


def _untrained() -> PairModel:
    """Weights set by hand: most pairs differ, unless the rules link them or their words match."""
    weights = np.zeros(N_WEIGHTS)
    weights[WEIGHT_RANGES["bias"]] = -2.5
    weights[WEIGHT_RANGES["rules"]] = (0, 2.5)
    weights[WEIGHT_RANGES["string"]] = (0, 0.5, 1.5, 0.5, 1.5)
    return PairModel(weights)


UNTRAINED = _untrained()
_L2_PENALTY = 5.0
"""Regularises towards the untrained weights, so that a few texts change little. Set by hand."""
_CURVATURE_A_PAIR = 0.05  # a rough p(1 - p), used only to precondition


def train_pair_model(
    features: Sequence[NDArray[np.int16]], same: Sequence[NDArray[np.float64]], start: PairModel = UNTRAINED
) -> PairModel:
    """Logistic regression on each text's features and probabilities of "same" (n_pairs,). Loads SciPy."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    if not any(map(len, same)):
        return UNTRAINED
    picks, targets = np.concatenate(features, axis=1).T.ravel(), np.concatenate(same)
    rows = np.arange(0, len(picks) + 1, len(FEATURES), dtype=np.int32)
    design = csr_array((np.ones(len(picks)), picks, rows), shape=(len(targets), N_WEIGHTS))
    # Preconditioning by how many pairs use each weight makes L-BFGS several times faster.
    scale = 1 / np.sqrt(_L2_PENALTY + _CURVATURE_A_PAIR * np.bincount(picks, minlength=N_WEIGHTS))

    def loss(scaled: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        shift = scaled * scale
        log_odds = design @ (UNTRAINED.weights + shift)
        misfit = np.logaddexp(0, log_odds).sum() - targets @ log_odds
        gradient = design.T @ (sigmoid(log_odds) - targets) + _L2_PENALTY * shift
        return misfit + _L2_PENALTY / 2 * shift @ shift, gradient * scale

    first = (start.weights - UNTRAINED.weights) / scale
    best = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-5})
    return PairModel(UNTRAINED.weights + best.x * scale)
