"""What the core promises for every task type."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from crowd.core.models import Assignment
from crowd.core.task_types import TASK_TYPES
from crowd.core.work import routing
from tests.crowd.core.task_types import KINDS
from tests.users import crowd, run_jobs


def votes(project):
    return project.assignments.filter(state="answered")


def let_minutes_pass(minutes=30):
    Assignment.objects.update(leased_at=F("leased_at") - timedelta(minutes=minutes))


def at_once(workers, action):
    def run(worker):
        try:
            return action(worker)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(workers)) as pool:
        return list(pool.map(run, workers))


def test_the_suite_covers_every_task_type():
    assert {kind.name for kind in KINDS} == set(TASK_TYPES)


@pytest.mark.django_db(transaction=True)
def test_sixteen_workers_at_once_leave_exactly_the_answers_wanted(start, kind, requester):
    project = start(items=25)
    at_once(crowd(16), lambda worker: worker.work(project, kind.yes))
    assert Counter(votes(project).values_list("item", flat=True)) == {
        item.pk: 3 for item in project.items.all()
    }
    assert not project.assignments.exclude(state="answered").exists()
    assert (requester.progress(project)["open"], requester.progress(project)["spent"]) == (0, 75)


@pytest.mark.django_db(transaction=True)
def test_a_budget_is_never_exceeded(start, kind, requester):
    project = start(items=25, budget=20)
    workers = crowd(8)
    at_once(workers, lambda worker: worker.work(project, kind.yes))
    assert votes(project).count() == 20
    requester.change(project, budget=23)
    at_once(workers, lambda worker: worker.work(project, kind.yes))
    assert votes(project).count() == 23


@pytest.mark.django_db(transaction=True)
def test_an_answer_sent_many_times_at_once_counts_once(start, kind, worker):
    project = start(items=2)
    question = worker.next(project)
    replies = at_once([worker] * 6, lambda same: same.answer(question, kind.yes))
    assert [reply.status_code for reply in replies] == [200] * 6
    assert len({reply.data["next"]["assignment"] for reply in replies}) == 1
    assert votes(project).count() == 1


def test_a_budget_set_later_counts_what_was_spent(start, kind, requester, worker):
    project = start(items=10)
    worker.work(project, kind.yes, limit=3)
    requester.change(project, budget=5)
    worker.work(project, kind.yes)
    assert votes(project).count() == 5


def test_a_fourth_worker_gets_the_item_once_a_lease_runs_out(start):
    project = start()
    *leavers, fourth = crowd(4)
    assert all(worker.next(project) for worker in leavers)
    assert fourth.next(project) is None
    let_minutes_pass()
    assert fourth.next(project)


def test_a_late_answer_is_kept_and_counts_only_if_there_is_room(start, kind, worker, colleague):
    project = start(answers=1)
    late = worker.next(project)
    let_minutes_pass()
    colleague.work(project, kind.yes)
    assert worker.answer(late, kind.no).status_code == 200
    assert votes(project).get().member.user == colleague.user
    assert project.assignments.get(state="surplus").label == 0


def test_a_worker_who_comes_back_gets_their_lapsed_item(start, kind, worker):
    from crowd.core.tasks import reclaim_leases

    project = start(answers=1)
    first = worker.next(project)
    let_minutes_pass()
    reclaim_leases()
    assert project.items.get().places == 1
    assert worker.work(project, kind.yes) == [first]
    assert votes(project).count() == 1


def test_lowering_the_answers_wanted_finishes_and_raising_reopens(start, kind, requester):
    project = start(answers=5)
    *three, fourth, fifth = crowd(5)
    for worker in three:
        worker.work(project, kind.yes)
    requester.change(project, max_answers=3)
    assert requester.progress(project)["open"] == 0
    assert fourth.next(project) is None
    requester.change(project, min_answers=4)
    assert len(fourth.work(project, kind.yes)) == 1
    assert fifth.next(project) is None


def test_asking_again_gives_the_held_question_unless_it_is_named(start, worker):
    project = start(items=5)
    first = worker.next(project)
    assert worker.next(project) == first
    second = worker.next(project, holding=[first["assignment"]])
    assert second["assignment"] != first["assignment"]
    assert worker.next(project, holding=[first["assignment"], second["assignment"]]) is None


def test_a_bad_answer_or_somebody_elses_assignment_stores_nothing(start, kind, worker, colleague):
    project = start()
    question = worker.next(project)
    assert worker.answer(question, kind.invalid).status_code == 400
    assert worker.answer(question, {}).status_code == 400
    assert colleague.answer(question, kind.yes).status_code == 404
    assert colleague.undo(question).status_code == 404
    assert project.assignments.get().state == "leased"


def test_a_second_and_different_answer_is_refused(start, kind, worker):
    project = start()
    [question] = worker.work(project, kind.yes)
    assert worker.answer(question, kind.no).status_code == 409
    assert votes(project).get().label == 1


def test_a_skipped_item_goes_to_others_and_never_returns(start, kind, worker, colleague):
    project = start(answers=1)
    assert len(worker.work(project, "skip")) == 1
    assert worker.next(project) is None
    assert len(colleague.work(project, kind.yes)) == 1


@pytest.mark.parametrize("first", ["yes", "skip"])
def test_undo_leaves_one_vote(start, kind, worker, requester, first):
    project = start(answers=1)
    [question] = worker.work(project, kind.yes if first == "yes" else "skip")
    assert worker.undo(question).data == worker.undo(question).data == question
    assert not votes(project).exists()
    worker.answer(question, kind.no)
    assert votes(project).get().label == 0
    assert project.members.get().answers == requester.progress(project)["spent"] == 1


def test_only_the_last_answer_can_be_undone(start, kind, worker):
    first, _ = worker.work(start(items=2), kind.yes)
    assert worker.undo(first).status_code == 409


def test_gold_looks_like_other_work_and_undo_does_not_repair_it(start, kind, worker, monkeypatch):
    project = start(gold=1)
    monkeypatch.setattr(routing, "wants_gold", lambda *_: True)
    gold = worker.next(project)
    wrong = worker.answer(gold, kind.no).data
    assert worker.undo(gold).data == gold
    assert worker.answer(gold, kind.yes).status_code == worker.answer(gold, kind.yes).status_code == 200
    plain = worker.answer(wrong["next"], kind.no).data
    assert (gold.keys(), wrong.keys()) == (wrong["next"].keys(), plain.keys())
    member = project.members.get()
    assert (member.gold_answers, member.gold_right) == (1, 0)
    assert votes(project).get(item__gold=True).label == 1


def test_gold_comes_more_often_at_first(start, kind):
    random.seed(1)
    project = start(items=400, gold=60, answers=4)
    early = late = 0
    for worker in crowd(4):
        worker.work(project, kind.yes, limit=140)
        gold = list(
            votes(project)
            .filter(member__user=worker.user)
            .order_by("pk")
            .values_list("item__gold", flat=True)
        )
        early, late = early + sum(gold[:30]), late + sum(gold[-30:])
    assert early > late + 3


def test_a_paused_project_hands_out_nothing_but_takes_answers(start, kind, requester, worker):
    project = start(items=2)
    question = worker.next(project)
    requester.change(project, paused=True)
    assert worker.answer(question, kind.yes).data["next"] is None
    assert votes(project).count() == 1


def test_excluding_a_worker_reopens_their_items_and_can_be_reversed(start, kind, requester, worker):
    project = start(items=2, answers=1)
    worker.work(project, kind.yes)
    path = f"projects/{project.pk}/workers/{project.members.get().pk}/"
    requester.patch(path, {"status": "excluded"})
    run_jobs()
    assert (votes(project).count(), requester.progress(project)["open"]) == (0, 2)
    assert worker.post(f"projects/{project.pk}/next/").status_code == 403
    requester.patch(path, {"status": "active"})
    run_jobs()
    assert (votes(project).count(), requester.progress(project)["open"]) == (2, 0)


def test_inference_gives_every_worker_an_expertise_in_each_topic(start, kind, requester):
    project = start(items=6)
    for worker in crowd(3):
        worker.work(project, kind.yes)
    requester.infer(project)
    assert len(requester.export(project, "expertise.csv")) == 3 * len(project.topics) > 0


def test_every_export_works_before_and_after_answers(start, kind, requester, worker):
    from crowd.core.exports import exports_of

    project = start(items=3, answers=1)
    before = {name: requester.download(project, name) for name in exports_of(project)}
    worker.work(project, kind.yes)
    requester.infer(project)
    after = {name: requester.download(project, name) for name in before}
    assert b"worker" in after["workers.csv"].splitlines()[1]
    assert before != after


def test_an_answer_costs_a_fixed_number_of_queries(start, kind, worker):
    project = start(items=120)
    counts = []
    for _ in range(2):
        worker.work(project, kind.yes, limit=50)
        question = worker.next(project)
        with CaptureQueriesContext(connection) as queries:
            worker.answer(question, kind.yes)
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 30


@pytest.mark.parametrize("change", [{"max_answers": 1}, {"budget": 1}])
def test_a_held_question_that_is_no_longer_wanted_is_not_shown_again(
    start, kind, requester, worker, colleague, change
):
    project = start()
    assert worker.next(project)
    colleague.work(project, kind.yes)
    requester.change(project, **change)
    assert worker.next(project) is None
    assert project.items.get().leased == 0
