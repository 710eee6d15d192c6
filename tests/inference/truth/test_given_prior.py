"""The model under a prior that its caller made."""

from dataclasses import replace

import numpy as np
import pytest

from inference.truth.choices import METHODS
from inference.truth.methods import infer
from inference.truth.problem import Problem, sigmoid
from tests.inference.truth.planted import project, simulate, votes_of, with_votes
from tests.inference.truth.test_warm_start import Untouchable


def one_judge(answers, bias=0.0):
    """A judge who is right 95% of the time answers the pairs that a prior, off by `bias`, doubts most."""
    random = np.random.default_rng(0)
    true_log_odds = random.normal(-4, 4, 5000)
    truth = (random.random(5000) < sigmoid(true_log_odds)).astype(int)
    prior = true_log_odds + bias
    asked = np.argsort(np.abs(prior))[:answers]
    rows = [(task, 0, truth[task] ^ (random.random() < 0.05)) for task in asked]
    return Problem(votes_of(rows, n_tasks=5000), prior=prior), asked


@pytest.mark.parametrize("bias", [-1, 0, 1])
@pytest.mark.parametrize("answers", [3, 40, 300])
def test_a_judge_who_answers_only_doubtful_pairs_is_believed(answers, bias):
    problem, asked = one_judge(answers, bias)
    truths = infer(problem)
    assert 0.8 < truths.accuracy[0, 0] < 0.96
    assert ((truths.log_odds[asked] > 0) == problem.votes.label).all()
    unasked = np.delete(np.arange(5000), asked)
    assert (truths.log_odds[unasked] == problem.prior[unasked]).all()


def test_a_colleague_who_answers_at_random_is_found_out():
    truth = np.arange(400) % 2
    truths = infer(Problem(simulate(truth, [0.95, 0.95, 0.5]), prior=np.zeros(400)))
    assert truths.accuracy[2, 0] < 0.6 < 0.88 < truths.accuracy[0, 0]


def test_five_newcomers_prevail_over_a_given_prior():
    problem, _ = one_judge(100)
    task = problem.prior.argmin()
    assert infer(with_votes(problem, [(task, worker, 1) for worker in range(1, 6)])).log_odds[task] > 0


def test_a_warm_run_reads_no_records_and_follows_the_new_prior():
    problem, truth = project(entities=90, answers=1)
    before = infer(replace(problem, prior=np.zeros(len(truth))))
    lazy = replace(problem, pairs=replace(problem.pairs, records=Untouchable()), prior=12.0 * truth - 6)
    after = infer(lazy, previous=before.state)
    assert after.topic_words == before.topic_words
    assert after.task_topics.shape == (len(truth), 3)
    assert ((after.log_odds > 0) == truth).all()


def test_with_no_answers_it_gives_the_prior_and_the_known_truths():
    nothing, prior = np.zeros(0, int), np.array([1.0, -2, 3])
    votes = replace(votes_of([(2, 0, 0)]), task=nothing, worker=nothing, label=nothing, n_workers=0)
    assert infer(Problem(votes, known=np.array([-1, -1, 0]), prior=prior)).log_odds.tolist() == [1, -2, -20]


@pytest.mark.parametrize("prior", [[0.0], [0.0, np.nan]])
def test_a_prior_that_does_not_fit_is_refused(prior):
    with pytest.raises(ValueError, match="one finite number for each task"):
        infer(Problem(votes_of([(1, 0, 1)]), prior=np.array(prior)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("given", [False, True])
def test_the_parts_sum_to_the_log_odds_and_no_votes_add_nothing(method, given):
    problem, truth = project(entities=90)
    votes, kept = problem.votes, problem.votes.task >= 30
    votes = replace(votes, task=votes.task[kept], worker=votes.worker[kept], label=votes.label[kept])
    truths = infer(replace(problem, votes=votes, prior=4.0 * truth - 2 if given else None), method)
    parts = truths.text_log_odds + truths.structure_log_odds + truths.vote_log_odds
    np.testing.assert_allclose(parts, truths.log_odds, atol=1e-9)
    np.testing.assert_allclose(truths.vote_log_odds[:30], 0, atol=1e-5)
