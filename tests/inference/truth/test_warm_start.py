from dataclasses import replace

import numpy as np
import pytest

from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem, Votes
from tests.inference.truth.planted import errors, project, with_votes


class Untouchable(list):
    def __getitem__(self, index):
        raise AssertionError("a warm run read the records")


def first_tasks(problem, count):
    votes, pairs, kept = problem.votes, problem.pairs, problem.votes.task < count
    return Problem(
        Votes(votes.task[kept], votes.worker[kept], votes.label[kept], count, votes.n_workers),
        Pairs(pairs.records, pairs.left[:count], pairs.right[:count]),
    )


@pytest.fixture(scope="module")
def cold():
    problem, truth = project(entities=600, noise=0.6)
    return problem, truth, infer(problem)


def test_a_warm_run_reads_no_records_and_leaves_other_tasks_alone(cold):
    problem, truth, before = cold
    grown = with_votes(problem, [(task, 12, truth[task]) for task in range(50)])
    rounds = []
    lazy = replace(grown, pairs=replace(problem.pairs, records=Untouchable()))
    after = infer(lazy, previous=before.state, on_round=lambda: rounds.append(1))
    assert len(rounds) <= 6
    assert after.topic_words == before.topic_words
    assert np.abs(after.probability - before.probability)[100:-20].max() < 0.05
    assert np.abs(after.probability - infer(grown).probability).mean() < 0.01


def test_a_warm_run_follows_new_decisions_and_removed_votes(cold):
    problem, truth, before = cold
    votes, known = problem.votes, np.full(len(truth), -1)
    known[0] = 1 - truth[0]
    kept = votes.worker != 0
    fewer = replace(votes, task=votes.task[kept], worker=votes.worker[kept], label=votes.label[kept])
    after = infer(replace(problem, votes=fewer, known=known), previous=before.state)
    assert after.probability[0] == pytest.approx(known[0], abs=1e-6)
    assert not after.evidence[0].any()


@pytest.mark.parametrize("count", [200, 1700])
def test_topics_keep_their_numbers_when_tasks_are_added(cold, count):
    problem, truth, whole = cold
    before = infer(first_tasks(problem, count))
    after = infer(problem, previous=before.state)
    assert (after.task_topics[:count].argmax(axis=1) == before.task_topics.argmax(axis=1)).all()
    assert errors(after, truth) <= errors(whole, truth) + 3


def test_a_state_that_does_not_fit_is_ignored(cold):
    problem, _, whole = cold
    other = first_tasks(project(entities=90, rivals=1)[0], 180)
    states = [b"", b"nonsense", whole.state[:100], whole.state, infer(replace(other, pairs=None)).state]
    expected = infer(other).log_odds
    for state in states:
        assert (infer(other, previous=state).log_odds == expected).all()


def test_the_state_is_small(cold):
    problem, _, truths = cold
    assert len(truths.state) < 15 * problem.votes.n_tasks
