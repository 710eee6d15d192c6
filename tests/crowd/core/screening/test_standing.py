"""A worker's pause and estimated accuracy follow from the answers that they gave, in both task types."""

import random
from itertools import cycle

import pytest
from django.test import Client

from crowd.core.task_types import TASK_TYPES
from tests.crowd.core.quality.test_gold import put
from tests.crowd.core.task_types import KINDS
from tests.users import contrary, crowd, honest, pair_files, run_jobs


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture(autouse=True)
def unhurried_and_gold_first(monkeypatch):
    random.seed(0)
    monkeypatch.setattr("crowd.core.work.routing.wants_gold", lambda *_: True)
    for task in TASK_TYPES.values():
        monkeypatch.setattr(task, "reading_seconds", 0)


def start(requester, kind, items, gold, **settings):
    project = requester.create(kind=kind.name, **{"auto_pause": True, **settings})
    requester.upload(project, **kind.files(items, gold))
    return project


def listed(requester, project, name="worker"):
    return next(
        w for w in requester.get(f"projects/{project.pk}/workers/").data["results"] if w["name"] == name
    )


def set_status(requester, project, status):
    path = f"projects/{project.pk}/workers/{listed(requester, project)['id']}/"
    reply = requester.patch(path, {"status": status})
    assert reply.status_code == 200
    return reply.data


def correct_all_gold(requester, project, truth):
    for item in project.items.filter(gold=True):
        assert put(requester, item, "gold", **truth) == 204


def test_correcting_gold_imposes_a_pause_and_correcting_it_back_lifts_it(requester, worker, kind):
    project = start(requester, kind, 2, 24)
    worker.work(project, kind.yes, limit=24)
    correct_all_gold(requester, project, kind.no)
    row = listed(requester, project)
    assert (row["status"], row["gold_right"], row["gold_answers"]) == ("paused", 0, 24)
    assert row["reason_code"] == project.members.get().reason != ""
    assert row["reason"] == worker.post(f"projects/{project.pk}/next/").data["detail"]
    assert "your work here is paused" in row["reason"]
    correct_all_gold(requester, project, kind.yes)
    assert worker.next(project)


def test_correcting_gold_pauses_nobody_without_auto_pause(requester, worker, kind):
    project = start(requester, kind, 2, 24, auto_pause=False)
    worker.work(project, kind.yes, limit=24)
    correct_all_gold(requester, project, kind.no)
    assert worker.next(project)


@pytest.mark.parametrize("status", ["active", "paused"])
def test_correcting_gold_leaves_the_requesters_own_decision_alone(requester, worker, kind, status):
    project = start(requester, kind, 2, 24)
    worker.work(project, kind.yes, limit=24)
    correct_all_gold(requester, project, kind.no)
    set_status(requester, project, status)
    for truth in (kind.yes, kind.no):
        correct_all_gold(requester, project, truth)
        assert listed(requester, project)["status"] == status


def test_a_worker_has_an_accuracy_only_while_their_answers_count(requester, worker, colleague, kind):
    project = start(requester, kind, 4, 0, min_answers=5, auto_pause=False)
    colleague.next(project)
    worker.work(project, kind.no)
    for person in crowd(3):
        person.work(project, kind.yes)
    requester.infer(project)
    before = listed(requester, project)["expertise"]["overall"]
    assert listed(requester, project, "colleague")["expertise"] is None
    assert set_status(requester, project, "excluded")["expertise"] is None
    run_jobs()
    assert listed(requester, project)["expertise"] is None
    assert {row["worker"] for row in requester.export(project, "expertise.csv")} == {
        f"crowd{n}" for n in range(3)
    }
    browser = Client()
    browser.force_login(requester.user)
    page = browser.get(f"/projects/{project.pk}/workers/?order=best").context["rows"]
    assert [bool(cells) for _, cells in page] == [True, True, True, False, False]
    set_status(requester, project, "active")
    run_jobs()
    assert listed(requester, project)["expertise"]["overall"] == pytest.approx(before, abs=0.1)


def test_a_reinstated_workers_answers_count_although_they_were_replaced(requester, worker, colleague, kind):
    project = start(requester, kind, 3, 0, min_answers=1, max_answers=1)
    worker.work(project, kind.yes)
    set_status(requester, project, "excluded")
    run_jobs()
    assert len(colleague.work(project, kind.yes)) == 3
    set_status(requester, project, "active")
    run_jobs()
    assert set(project.assignments.values_list("state", flat=True)) == {"answered"}
    assert set(project.items.values_list("answers", "yes_answers")) == {(2, 2)}


def against_the_text(requester, worker):
    """The text is sure that 24 pairs differ, and a worker calls each of them the same."""
    project = requester.create(auto_pause=True)
    requester.upload(project, **pair_files(24))
    project.items.update(log_odds=-6, prior=-6)
    type(project).objects.update(trusted=True)
    project.refresh_from_db()
    assert len(worker.work(project, "same")) == 24
    return project


@pytest.mark.parametrize(("others_say", "status"), [("same", "active"), ("different", "paused")])
def test_disagreeing_with_the_text_counts_only_once_people_side_with_it(
    requester, worker, colleague, others_say, status
):
    project = against_the_text(requester, worker)
    assert listed(requester, project)["status"] == "active"
    colleague.work(project, others_say)
    requester.infer(project)
    assert listed(requester, project)["status"] == status


def test_a_reviewer_who_sides_with_an_outvoted_worker_lifts_their_pause(requester, worker, colleague):
    project = against_the_text(requester, worker)
    colleague.work(project, "different")
    requester.infer(project)
    assert listed(requester, project)["reason_code"] == "one_answer"
    for item in project.items.all():
        put(requester, item, "decision", answer="same")
    requester.infer(project)
    assert listed(requester, project)["status"] == "active"


@pytest.mark.parametrize("seldom", ["same", "different"])
def test_a_worker_who_seldom_gives_one_answer_but_is_right_when_they_do_works_on(requester, worker, seldom):
    project = requester.create(auto_pause=True)
    gold = "task,truth\n" + "".join(f"t{n},{1 - n % 2}\n" for n in range(60))
    requester.upload(project, **pair_files(61), gold=gold)
    notices = cycle([honest, contrary, contrary, contrary])
    seen = worker.work(
        project, lambda question: (next(notices) if honest(question) == seldom else honest)(question)
    )
    assert len(seen) == 61
