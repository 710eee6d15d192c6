"""Match weights with no labels, by the model of Fellegi and Sunter (1969).

Each field of a pair agrees at some level. The level's weight is the log of m / u: how much commoner it is
among matches (m, fitted by EM) than among random pairs (u, counted). F fields, T pairs.
"""

from collections.abc import Sequence

import numpy as np

from inference.matching.comparisons import FieldComparison
from inference.truth.problem import Floats, Ints, sigmoid

LEVEL_EDGES = np.array([0.15, 0.3, 0.45, 0.6, 0.72, 0.85])
"""Similarities are cut into levels here. Two more levels follow."""
EQUAL, MISSING = len(LEVEL_EDGES) + 1, len(LEVEL_EDGES) + 2
UNLIKE_LEVELS = 3
"""The lowest levels share one weight, or EM learns to match on weak likeness, such as a shared area code."""
TYPO_LEVEL = 5
WORDS_DISCOUNT = 0.8
"""A value that only lacks some words of the other ranks a level or two below an equal one."""
USUAL_M = np.array([0.06, 0.04, 0.04, 0.05, 0.07, 0.09, 0.1, 0.55])
"""Where EM starts, by judgement: matches have equal values about half of the time."""
USUAL_M_PAIRS = 20
"""The weight of USUAL_M as a prior, in matching pairs."""
# These three were chosen on the tuning sets of benchmarks/matching. Fields are not independent (a postcode
# goes with its city), so agreements count for less than in theory, and EM run to its end drifts towards
# "same family".
AGREEMENT_DISCOUNT = 0.83
ROUNDS = 4
TEMPER = 0.7


def levels_of(field: FieldComparison) -> Ints:
    """(T,) in [0, MISSING]. Unrelated values have an edit similarity of about 0.3, hence the square."""
    similarity = np.maximum(np.maximum(field.trigrams, field.edit**2), WORDS_DISCOUNT * field.words)
    level = np.where(field.equal == 1, EQUAL, np.searchsorted(LEVEL_EDGES, similarity))
    return np.where(np.isnan(similarity), MISSING, level)


def patterns_of(fields: Sequence[FieldComparison], count: int) -> Ints:
    """(T,) a number shared by the pairs that differ in the same fields by more than a typing error."""
    differing = np.zeros(count, np.int64)
    for field in fields:
        differing = 2 * differing + (levels_of(field) < TYPO_LEVEL)
    return np.unique(differing, return_inverse=True)[1]


def match_weights(
    fields: Sequence[FieldComparison], random: Sequence[FieldComparison], matches: float, possible: float
) -> tuple[Floats, float]:
    """(F, T) the log-odds that each field adds, and the prior log-odds that any pair matches.

    `random` compares random pairs. `matches` is a first guess at how many of the `possible` pairs match.
    """
    levels = [levels_of(field) for field in fields]
    u = [_shares(levels_of(field), None, np.full(MISSING, 0.5)) for field in random]
    m = [USUAL_M] * len(fields)
    for _ in range(ROUNDS):
        weights = np.array([_weights(*each) for each in zip(fields, levels, m, u, strict=True)], np.float32)
        prior = float(np.log(matches / possible))
        same = sigmoid(weights.sum(axis=0) + prior)
        m = [_shares(level, same, USUAL_M_PAIRS * USUAL_M) for level in levels]
        matches = float(same.sum()) + 1
    return TEMPER * weights, TEMPER * prior


def _shares(levels: Ints, weights: Floats | None, prior: Floats) -> Floats:
    counts = np.bincount(levels, weights, MISSING + 1)[:MISSING] + prior
    return counts / counts.sum()


def _weights(field: FieldComparison, levels: Ints, m: Floats, u: Floats) -> Floats:
    by_level = np.append(np.log(m / u), 0)
    by_level[:UNLIKE_LEVELS] = min(0, np.log(m[:UNLIKE_LEVELS].sum() / u[:UNLIKE_LEVELS].sum()))
    # For equal values u is the value's own frequency: sharing a rare surname says more than sharing "Smith".
    weights = np.where(levels == EQUAL, np.log(m[EQUAL]) + field.rarity, by_level[levels])
    return np.where(weights > 0, AGREEMENT_DISCOUNT * weights, weights)
