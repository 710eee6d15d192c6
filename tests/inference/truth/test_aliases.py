"""Pairs on which the text misleads."""

from dataclasses import replace

import numpy as np
import pytest

from inference.records import Record
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem
from tests.inference.truth.planted import project, simulate, votes_of, with_misleading_pairs, with_votes

either_label = pytest.mark.parametrize("label", [0, 1])


def chance_of(label, problem, count=1):
    """The probability of `label` on the last pairs."""
    return np.abs(1 - label - infer(problem).probability[-count:])


@either_label
@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("accuracy", [0.72, 0.92])
def test_five_newcomers_who_agree_prevail_over_the_text(accuracy, count, label):
    problem, _ = project(accuracy=(accuracy,) * 12, noise=0)
    assert (chance_of(label, with_misleading_pairs(problem, label, 5, count), count) > 0.7).all()


@either_label
def test_three_newcomers_who_agree_leave_the_pair_in_doubt(label):
    problem, _ = project(accuracy=(0.75,) * 12, noise=0)
    assert chance_of(label, with_misleading_pairs(problem, label, 3)) > 0.1


@either_label
def test_five_who_have_been_shown_to_answer_at_random_do_not_prevail(label):
    problem, truth = project(accuracy=(0.9,) * 12, noise=0)
    noise = simulate(truth, [0.5] * 5, answers=1, seed=2)
    rows = zip(noise.task, noise.worker + 12, noise.label, strict=True)
    assert chance_of(label, with_votes(with_misleading_pairs(problem, label, 5), rows)) < 0.1


def test_five_who_call_everything_the_same_do_not_prevail():
    problem, _ = project(accuracy=(0.9,) * 12, noise=0)
    rows = [(task, 12 + task % 5, 1) for task in range(200)]
    assert (chance_of(1, with_votes(with_misleading_pairs(problem, 1, 5, 6), rows), 6) < 0.1).all()


def test_unjudged_twins_follow_the_judged_ones():
    random = np.random.default_rng(0)

    def word(letters="abcdefghijklmnopqrstuvwxyz"):
        return "".join(random.choice(list(letters), 7))

    firsts, seconds = [], []
    for index in range(60):
        given, family, rest = word(), word(), (("street", word()), ("phone", word("0123456789")))
        other = f"{word()} {family}" if index >= 52 else f"{given} {family[:-1]}x"
        firsts.append(Record(f"a{index}", (("name", f"{given} {family}"), *rest)))
        seconds.append(Record(f"b{index}", (("name", other), *rest)))
    left = np.repeat(np.arange(60), 3)
    right = (left + np.tile(np.arange(3), 60)) % 60
    unjudged = (left == right) & (left >= 56)
    same = (left == right) & (left < 52)
    rows = [(task, worker, same[task]) for task in np.flatnonzero(~unjudged) for worker in range(3)]
    problem = Problem(votes_of(rows, n_tasks=180), Pairs(firsts + seconds, left, right + 60))
    for declared in (False, True):
        probability = infer(replace(problem, one_to_one=declared)).probability
        assert (probability[unjudged] < (0.99 if declared else 0.9)).all()
        assert (probability[same] > 0.99).all()
