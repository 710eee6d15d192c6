"""Crowds that are huge, uneven or mistaken together, judged from their votes alone."""

import numpy as np

from inference.truth.methods import infer
from inference.truth.model_input import arrange
from inference.truth.problem import Problem, Votes
from tests.inference.truth.planted import errors, simulate, with_votes


def test_a_host_of_one_answer_workers_costs_as_much_as_one_worker():
    truth = np.arange(2000) % 2
    few = simulate(truth, [0.8] * 5, answers=5)
    problem = Problem(Votes(few.task, np.arange(10_000), few.label, 2000, 10_000))
    problem = with_votes(problem, [(task, 10_000, 1 - truth[task]) for task in range(200)])
    assert arrange(problem, None, np.ones((2000, 1))).votes.n_workers == 2
    truths = infer(problem)
    assert errors(truths, truth) <= errors(infer(Problem(few), "majority"), truth)
    assert np.abs(truths.accuracy[:-1] - 0.8).max() < 0.03
    assert truths.accuracy[-1, 0] < 0.2

    grown = with_votes(problem, [(0, 10_001, 0)])
    np.testing.assert_allclose(
        infer(grown, previous=truths.state).probability[1:], truths.probability[1:], atol=0.05
    )


def sure_share(problem):
    return np.mean(np.abs(infer(problem).probability - 0.5) > 0.49)


def test_a_crowd_that_often_disagrees_is_not_certain_until_gold_bears_it_out():
    truth = np.arange(1000) % 2
    votes = simulate(truth, [0.66] * 60, answers=40)
    assert sure_share(Problem(votes)) == 0
    assert sure_share(Problem(votes, known=np.where(np.arange(1000) < 500, truth, -1))) > 0.6


def test_gold_that_a_firm_consensus_gets_wrong_takes_away_its_certainty():
    consensus = np.arange(1000) % 2
    votes = simulate(consensus, [0.9] * 20, answers=9)
    truth = consensus ^ (np.arange(1000) % 9 == 0)
    assert sure_share(Problem(votes)) > 0.7
    assert sure_share(Problem(votes, known=np.where(np.arange(1000) < 100, truth, -1))) == 0.1
