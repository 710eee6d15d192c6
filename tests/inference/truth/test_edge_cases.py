"""One suite over every method."""

from dataclasses import fields, replace

import numpy as np
import pytest

from inference.records import Record
from inference.truth.choices import METHODS, PARTS
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem, Votes
from tests.inference.truth.planted import catalogue, errors, project, simulate, votes_of

every_method = pytest.mark.parametrize("method", METHODS)


def pairs_of(texts):
    records = [Record(str(i), (("name", text),) if text else ()) for i, text in enumerate(texts)]
    return Pairs(records, np.arange(0, len(texts), 2), np.arange(1, len(texts), 2))


def checked(problem, method="test"):
    truths = infer(problem, method)
    tasks, workers, topics = problem.votes.n_tasks, problem.votes.n_workers, len(truths.topic_words)
    assert truths.log_odds.shape == truths.text_log_odds.shape == truths.structure_log_odds.shape == (tasks,)
    assert truths.accuracy.shape == truths.evidence.shape == (workers, topics)
    assert (truths.vote_weight.shape, truths.newcomer_weight.shape) == ((workers, topics, 2), (topics, 2))
    np.testing.assert_allclose(truths.task_topics @ np.ones(topics), 1, atol=1e-5)
    for field in fields(truths):
        if isinstance(value := getattr(truths, field.name), np.ndarray):
            assert np.isfinite(value).all(), field.name
    return truths


@every_method
@pytest.mark.parametrize("pairs", [None, pairs_of(["Ada", "Ada King"]), pairs_of(["", ""])])
@pytest.mark.parametrize("rows", [[(0, 0, 1), (0, 1, 0)], [(0, 1, 0), (0, 0, 1)], [(0, 0, 0), (0, 1, 1)]])
def test_a_tie_between_equals_is_undecided(method, pairs, rows):
    assert checked(Problem(votes_of(rows), pairs), method).log_odds[0] == 0


@pytest.mark.parametrize("agreed", [[1], [0, 0, 1], [0, 1] * 20])
def test_a_tie_stays_undecided_beside_pairs_that_tell_nothing_more(agreed):
    rows = [(task + 1, worker, label) for task, label in enumerate(agreed) for worker in (0, 1)]
    assert checked(Problem(votes_of([(0, 0, 1), (0, 1, 0), *rows]))).log_odds[0] == 0


@pytest.mark.parametrize("method", ["test", "dawid-skene"])
@pytest.mark.parametrize(("gold", "others"), [(2, 1), (4, 10), (10, 200)])
def test_one_who_passes_gold_prevails_over_two_who_fail_it(method, gold, others):
    truth = np.arange(gold + others) % 2
    rows = [(t, w, label if w == 0 else 1 - label) for t, label in enumerate(truth) for w in range(3)]
    known = np.where(np.arange(len(truth)) < gold, truth, -1)
    truths = checked(Problem(votes_of(rows), known=known), method)
    assert errors(truths, truth) == 0
    assert truths.accuracy[0, 0] > 0.5 > truths.accuracy[1, 0]


@every_method
def test_a_known_truth_is_final(method):
    problem = Problem(votes_of([(0, w, 1) for w in range(40)]), pairs_of(["a", "a"]), np.array([0]))
    assert checked(problem, method).probability[0] < 1e-6


@every_method
@pytest.mark.parametrize("count", [1, 30, 160, 600])
@pytest.mark.parametrize("every", [2, 10, 35])
def test_a_single_worker_is_followed(method, count, every):
    truth = (np.arange(count) % every == 0).astype(int)
    truths = checked(Problem(simulate(truth, [1.0], answers=1)), method)
    assert errors(truths, truth) == 0
    assert not truths.trusted


@every_method
@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("pairs", [None, catalogue(entities=30)[0]])
@pytest.mark.parametrize("answers", [1, 3])
def test_answers_that_are_all_alike_are_followed(method, label, pairs, answers):
    truth = np.full(90, label)
    assert errors(checked(Problem(simulate(truth, [1.0] * answers, answers), pairs), method), truth) == 0


def test_text_that_nothing_has_taught_does_not_outvote_a_lone_expert():
    pairs, alike, _ = catalogue(entities=60, noise=0)
    truth = alike * (np.arange(len(alike)) < 30)  # The other fifty are namesakes.
    assert errors(checked(Problem(simulate(truth, [1.0], answers=1), pairs)), truth) == 0


@pytest.mark.parametrize("common", [0, 1])
def test_a_very_rare_class_is_not_inflated_by_useless_records(common):
    random = np.random.default_rng(0)
    truth = np.where(np.arange(3000) % 200, common, 1 - common)
    pairs, _, _ = catalogue(entities=1000)
    order = random.permutation(3000)
    useless = Pairs(pairs.records, pairs.left[order], pairs.right[order])
    truths = checked(Problem(simulate(truth, np.linspace(0.62, 0.95, 30)), useless))
    assert errors(truths, truth) <= 25
    assert abs(truths.probability.mean() - truth.mean()) < 0.02


@every_method
def test_a_pair_with_no_answers_is_unsure(method):
    truths = checked(Problem(votes_of([(0, 0, 1), (1, 0, 0)], n_tasks=3, n_workers=2)), method)
    assert 0.3 < truths.probability[2] < 0.7


@every_method
@pytest.mark.parametrize("tasks", [0, 90])
def test_a_project_with_no_answers_is_not_trusted(method, tasks):
    nothing = np.zeros(0, int)
    pairs = catalogue(entities=30)[0] if tasks else None
    truths = checked(Problem(Votes(nothing, nothing, nothing, tasks, 0), pairs), method)
    assert not truths.trusted
    assert (np.abs(truths.log_odds) < 3).all()


@pytest.mark.parametrize("text", ["", "?!", "the same words"])
def test_records_that_say_nothing_leave_it_to_the_votes(text):
    truth = np.arange(60) % 2
    truths = checked(Problem(simulate(truth, [1.0] * 3), pairs_of([text] * 120)))
    assert errors(truths, truth) == 0
    assert len(truths.topic_words) == 1


def test_a_tiny_project_is_sensible_and_not_trusted():
    problem, truth = project(accuracy=(0.9, 0.85, 0.8), entities=9, rivals=1)
    truths = checked(problem)
    assert errors(truths, truth) <= errors(infer(problem, "majority"), truth)
    assert not truths.trusted


@pytest.mark.parametrize("without", [*({part} for part in PARTS), set(PARTS)])
def test_any_part_can_be_switched_off(without):
    problem, truth = project(entities=90)
    truths = checked(replace(problem, without=frozenset(without)))
    assert errors(truths, truth) <= 1.2 * errors(infer(problem, "majority"), truth)
    assert ("structure" in without) <= (not truths.structure_log_odds.any())


def test_an_unknown_part_is_refused():
    with pytest.raises(ValueError, match="colour"):
        infer(Problem(votes_of([(0, 0, 1)]), without=frozenset({"colour"})))
