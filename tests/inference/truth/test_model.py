from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from inference.records import Record
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem, Votes, sigmoid
from tests.inference.truth.planted import SUBJECTS, catalogue, errors, project, simulate, with_votes


def without(problem, *parts):
    return replace(problem, without=frozenset(parts))


@pytest.fixture(scope="module")
def specialists():
    pairs, truth, subject = catalogue(entities=900, noise=1)
    accuracy = np.random.default_rng(1).uniform(0.5, 0.97, (15, 3))
    problem = without(Problem(simulate(truth, accuracy, 5, subject), pairs), "similarity", "structure")
    return problem, truth, subject, accuracy, infer(problem)


def test_planted_topics_are_recovered_and_named(specialists):
    _, _, subject, _, truths = specialists
    assert sorted(words[0] for words in truths.topic_words) == sorted(SUBJECTS)
    named = [truths.topic_words[topic][0] for topic in truths.task_topics.argmax(axis=1)]
    assert named == [SUBJECTS[index] for index in subject]
    assert not {"name", "about"} & {word for words in truths.topic_words for word in words}


def test_planted_expertise_is_recovered(specialists):
    _, _, _, accuracy, truths = specialists
    order = [SUBJECTS.index(words[0]) for words in truths.topic_words]
    assert np.abs(truths.accuracy - accuracy[:, order]).mean() < 0.03


def test_expertise_by_topic_makes_fewer_errors(specialists):
    problem, truth, _, _, truths = specialists
    flat = infer(without(problem, "topic-expertise", *problem.without))
    assert errors(truths, truth) < 0.85 * errors(flat, truth)


@pytest.mark.parametrize("right_names", [("name", "about"), ("title", "http://example.org/notes")])
def test_text_cuts_the_errors_whatever_the_fields_are_called(right_names):
    problem, truth = project(right_names=right_names)
    truths = infer(without(problem, "structure"))
    assert errors(truths, truth) < errors(infer(problem, "dawid-skene"), truth) / 4
    assert len(truths.topic_words) == 3


def test_useless_records_do_no_harm():
    problem, truth = project(entities=900, accuracy=np.linspace(0.6, 0.9, 12))
    pairs, order = problem.pairs, np.random.default_rng(0).permutation(len(truth))
    useless = replace(problem, pairs=Pairs(pairs.records, pairs.left[order], pairs.right[order]))
    assert errors(infer(useless), truth) <= 1.08 * errors(infer(problem, "dawid-skene"), truth)


def test_one_partner_is_learned_without_being_declared():
    problem, truth = project(noise=1, accuracy=(0.85,) * 12)
    alone, learned = (errors(infer(p), truth) for p in (without(problem, "structure"), problem))
    assert learned < 0.7 * alone
    assert errors(infer(replace(problem, one_to_one=True)), truth) < 0.5 * alone


def test_declared_one_to_one_leaves_no_record_two_matches():
    problem, _ = project(accuracy=(0.95,) * 6)
    problem = with_votes(replace(problem, one_to_one=True), [(1, worker, 1) for worker in range(6)])
    matched = infer(problem).log_odds > 0
    assert np.bincount(problem.pairs.left[matched]).max() == 1


@pytest.mark.parametrize(("rival", "signs"), [("Sam L Clemens", [1, -1]), ("Mark Clemens", [0, 0])])
def test_a_record_with_two_backed_matches_does_not_lose_both_to_one_to_one(rival, signs):
    pairs, truth, _ = catalogue(100, noise=0)
    texts = ("Mark Twain", "Mark Clemens", rival)
    records, first = [*pairs.records, *(Record(t, (("name", t),)) for t in texts)], len(pairs.records)
    pairs = Pairs(records, np.append(pairs.left, [first] * 2), np.append(pairs.right, [first + 1, first + 2]))
    votes = replace(simulate(truth, [1.0] * 3), n_tasks=len(truth) + 2)
    rows = [(len(truth) + task, worker, 1) for task in (0, 1) for worker in range(3)]
    truths = infer(with_votes(Problem(votes, pairs, one_to_one=True), rows))
    assert np.sign(truths.log_odds[-2:]).tolist() == signs
    assert truths.probability[-2:].sum() <= 1.001


@pytest.mark.parametrize("two_tables", [False, True])
def test_transitivity_helps_where_records_have_many_partners(two_tables):
    ends = [(a, b) for block in range(0, 400, 10) for a, b in combinations(range(block, block + 10), 2)]
    left, right = np.array([(a, b) if a % 2 else (b, a) for a, b in ends if (a + b) % 2 or not two_tables]).T
    truth = (left // 5 == right // 5).astype(int)
    problem = Problem(simulate(truth, [0.8] * 12), Pairs([Record("", ())] * 400, left, right))
    assert errors(infer(problem), truth) < 0.7 * errors(infer(without(problem, "structure")), truth)


@pytest.mark.parametrize("one_to_one", [False, True])
@pytest.mark.parametrize("entities", [12, 60, 600])
def test_three_reliable_workers_prevail_over_the_text(entities, one_to_one):
    pairs, truth, _ = catalogue(entities, noise=0)
    texts = ("Mark Twain", "Samuel Clemens", "Paris Hilton hotel", "Paris Hilton hotel")
    records = [*pairs.records, *(Record(text, (("name", text),)) for text in texts)]
    extra = len(pairs.records) + np.array([0, 2])
    pairs = Pairs(records, np.append(pairs.left, extra), np.append(pairs.right, extra + 1))
    votes = replace(simulate(truth, [0.9] * 6), n_tasks=len(truth) + 2)
    rows = [(len(truth) + task, worker, 1 - task) for task in (0, 1) for worker in range(3)]
    truths = infer(with_votes(Problem(votes, pairs, one_to_one=one_to_one), rows))
    assert truths.text_log_odds[-2] < 0 < truths.text_log_odds[-1]
    assert truths.log_odds[-2] > 0 > truths.log_odds[-1]


def test_one_answer_a_pair_is_enough_with_text():
    problem, truth = project(answers=1)
    truths = infer(problem)
    assert errors(truths, truth) < errors(infer(problem, "majority"), truth) / 4
    assert truths.trusted


@pytest.mark.parametrize("records", [True, False])
@pytest.mark.parametrize("kind", ["contrary", "random", "always same", "always different"])
def test_spammers_do_no_harm(kind, records):
    problem, truth = project(noise=0.7)
    problem = problem if records else replace(problem, pairs=None)
    spam = simulate(truth, [0.05 if kind == "contrary" else 0.5] * 5, answers=2, seed=3)
    labels = np.full_like(spam.label, kind == "always same") if "always" in kind else spam.label
    truths = infer(with_votes(problem, zip(spam.task, spam.worker + 12, labels, strict=True)))
    assert errors(truths, truth) <= 1.1 * errors(infer(problem), truth) + 3
    weights = truths.vote_weight[12:, :, int(kind != "always different")]
    assert (weights < 0).all() if kind == "contrary" else (np.abs(weights) < 0.4).all()


def test_hard_pairs_do_not_make_it_too_sure():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 4000)
    hard = (random.random(4000) < 0.12).astype(int)
    problem = Problem(simulate(truth, np.tile([0.93, 0.5], (20, 1)), 7, hard))

    def right_when_sure(method):
        log_odds = infer(problem, method).log_odds
        sure = np.abs(log_odds) > np.log(99)
        assert sure.mean() > 0.2
        return ((log_odds > 0) == truth)[sure].mean()

    assert right_when_sure("dawid-skene") < 0.99 <= right_when_sure("test")


def test_adding_vote_weights_between_runs_closes_pairs_rightly():
    problem, truth = project(entities=900, noise=0.7, answers=1, accuracy=np.linspace(0.6, 0.95, 12))
    truths, more = infer(problem), simulate(truth, np.linspace(0.6, 0.95, 12), answers=2, seed=5)
    topic = truths.task_topics.argmax(axis=1)[more.task]
    log_odds = truths.log_odds + np.bincount(more.task, truths.vote_weight[more.worker, topic, more.label])
    closed = np.abs(sigmoid(log_odds) - 0.5) > 0.49
    assert (~closed).sum() < 0.7 * np.count_nonzero(np.abs(truths.probability - 0.5) <= 0.49)
    assert ((log_odds > 0) == truth)[closed].mean() >= 0.99


def test_results_repeat_and_owe_nothing_to_order_or_ids():
    problem, truth = project(entities=150, noise=0.6)
    votes, pairs, random = problem.votes, problem.pairs, np.random.default_rng(0)
    tasks, rows, places = (random.permutation(n) for n in (len(truth), len(votes.task), len(pairs.records)))
    records = [
        Record(str(new), pairs.records[old].fields[::-1]) for new, old in enumerate(np.argsort(places))
    ]
    shuffled = Problem(
        Votes(
            np.argsort(tasks)[votes.task[rows]], 11 - votes.worker[rows], votes.label[rows], len(truth), 12
        ),
        Pairs(records, places[pairs.left[tasks]], places[pairs.right[tasks]]),
    )
    first, second = infer(problem), infer(shuffled)
    assert (infer(problem).log_odds == first.log_odds).all()
    assert second.topic_words == first.topic_words
    np.testing.assert_allclose(second.probability, first.probability[tasks], atol=1e-3)
