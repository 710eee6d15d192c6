"""Each worker's expertise ρ, by class and topic, under an L2 penalty that is learned from the whole crowd.

ρ has D = 2K entries a worker: the log-odds of being right on each topic when a pair is perceived as
different, and then when it is perceived as the same.
"""

from dataclasses import dataclass

import numpy as np

from inference.truth.problem import Floats, sigmoid

# The priors. They are judgements, checked against the crowds of docs/benchmarks/truth.md.
_TYPICAL = 1.8
"""A worker about whom nothing is known, in a crowd about which nothing is known, is right 86% of the time."""
_LEAST_TYPICAL = 0.3
"""A typical worker beats a coin on either class, or EM could turn a rare class into a copy of the other."""
_ABILITY, _LEANING, _TOPIC_KNOWLEDGE, _REMAINDER = 0.3, 0.7, 0.2, 0.03
"""The variance of ρ between workers that is common to all entries, to a class, to a topic, and to none."""
_PRIOR_WORKERS = 4.0
"""Those variances count as much as so many workers."""
_DEGREES_OF_FREEDOM = 6.0
"""Heavy tails let a spammer be far from the crowd without widening it for the rest."""
_ASSUMED_ACCURACY, _ASSUMED_FOR_EACH, _ASSUMED_AT_MOST = 0.96, 20, 30
"""A judge whose answers only the prior checks is credited with a record this good: so many answers a class
for each unchecked one, up to a limit. With difficult pairs, that makes them right about 93% of the time."""

_EVEN_HANDED, _FEW_WORKERS = 0.5, 8.0
"""Where in effect so few give the answers, their leanings would pass for the crowd's, and the share of
matches would drift. The crowd's mean skills on the two classes then move up to this share of the way to their
average. Tuned on the first seeds of the uneven sets of benchmarks/truth/accuracy.py."""
_LONGEST_STEP = 1.5
"""In log-odds. A full Newton step can overshoot where a worker has few answers."""
_LEAST_CHANCE = 1e-4
"""Keeps logarithms finite."""


@dataclass(frozen=True)
class Expertise:
    skill: Floats
    """(U, D) ρ."""
    crowd_mean: Floats
    """(D,)"""
    crowd_spread: Floats
    """(D, D) covariance between workers. Topics on which skills go together share their evidence."""
    covariance: Floats
    """(U, D, D) posterior covariance of ρ."""


def first_expertise(n_workers: int, n_topics: int) -> Expertise:
    spread = _default_spread(n_topics)
    mean = np.full(2 * n_topics, _TYPICAL)
    return Expertise(np.tile(mean, (n_workers, 1)), mean, spread, np.tile(spread, (n_workers, 1, 1)))


def _default_spread(n_topics: int) -> Floats:
    """(D, D) general ability, plus a leaning to one answer, plus knowledge of a topic, plus the rest."""
    same_class = np.kron(np.eye(2), np.ones((n_topics, n_topics)))
    same_topic = np.kron(np.ones((2, 2)), np.eye(n_topics))
    return (
        _ABILITY + _LEANING * same_class + _TOPIC_KNOWLEDGE * same_topic + _REMAINDER * np.eye(2 * n_topics)
    )


def _design(mixtures: Floats) -> Floats:
    """(2G, D) turns ρ into the log-odds of being right, by class and then by row of (G, K) mixtures."""
    return np.kron(np.eye(2), mixtures)


def chance_right(skill: Floats, mixtures: Floats, covariance: Floats | None = None) -> Floats:
    """(U, 2, G) σ(ρ·θ) for (G, K) mixtures. With ρ's covariance, its mean by the probit approximation."""
    design = _design(mixtures)
    log_odds = skill @ design.T
    if covariance is not None:
        log_odds /= np.sqrt(1 + np.pi / 8 * ((design @ covariance) * design).sum(axis=2))
    return np.clip(sigmoid(log_odds), _LEAST_CHANCE, 1 - _LEAST_CHANCE).reshape(len(skill), 2, len(mixtures))


def with_assumed_record(right: Floats, seen: Floats, unchecked: Floats) -> tuple[Floats, Floats]:
    """The (U, 2, G) counts of right and of all answers, with a good record for the (U, G) unchecked ones."""
    total = np.maximum(unchecked.sum(axis=1, keepdims=True), 1)
    assumed = (unchecked * np.minimum(_ASSUMED_FOR_EACH, _ASSUMED_AT_MOST / total))[:, None]
    return right + _ASSUMED_ACCURACY * assumed, seen + assumed


def update_expertise(old: Expertise, right: Floats, seen: Floats, mixtures: Floats) -> Expertise:
    """One Newton step for each worker, and then the crowd's mean and spread. Counts are (U, 2, G)."""
    design = _design(mixtures)
    right, seen = right.reshape(-1, len(design)), seen.reshape(-1, len(design))
    size = len(old.crowd_mean)
    precision = np.linalg.inv(old.crowd_spread)
    offset = old.skill - old.crowd_mean
    distance = ((offset @ precision) * offset).sum(axis=1) + (old.covariance * precision).sum(axis=(1, 2))
    usual = (_DEGREES_OF_FREEDOM + size) / (_DEGREES_OF_FREEDOM + distance)

    chance = sigmoid(old.skill @ design.T)
    slope = (right - seen * chance) @ design - usual[:, None] * (offset @ precision)
    curvature = (design.T * (seen * chance * (1 - chance))[:, None, :]) @ design
    covariance = np.linalg.inv(curvature + usual[:, None, None] * precision)
    step = (covariance @ slope[..., None])[..., 0]
    skill = old.skill + step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP)

    active = seen.any(axis=1)
    weight = usual * active
    mean = np.maximum((weight @ skill + _TYPICAL) / (weight.sum() + 1), _LEAST_TYPICAL)
    answers = seen.sum(axis=1)
    effective_workers = answers.sum() ** 2 / (answers @ answers + 1)
    pull = _EVEN_HANDED / (1 + (effective_workers / _FEW_WORKERS) ** 2)
    mean += pull * (np.tile(mean.reshape(2, -1).mean(axis=0), 2) - mean)
    offset = skill - mean
    scatter = (offset.T * weight) @ offset + np.tensordot(weight, covariance, 1)
    spread = (scatter + _PRIOR_WORKERS * _default_spread(size // 2)) / (active.sum() + _PRIOR_WORKERS)
    return Expertise(skill, mean, spread, covariance)
