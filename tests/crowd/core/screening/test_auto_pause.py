import random

import pytest

from crowd.core.task_types import TASK_TYPES
from tests.users import contrary, honest, pair_files


@pytest.fixture
def project(requester, monkeypatch):
    random.seed(0)
    monkeypatch.setattr(TASK_TYPES["pairs"], "reading_seconds", 0)
    project = requester.create(auto_pause=True)
    gold = "task,truth\n" + "".join(f"t{n},{1 - n % 2}\n" for n in range(40))
    requester.upload(project, **pair_files(140), gold=gold)
    return project


@pytest.mark.parametrize(
    ("decide", "reason"),
    [(contrary, "check questions|same answer"), ("same", "same answer"), ("different", "same answer")],
)
def test_a_spammer_is_paused_early_and_told_why(project, worker, decide, reason):
    assert len(worker.work(project, decide)) <= 40
    refusal = worker.post(f"projects/{project.pk}/next/")
    assert (refusal.status_code, refusal.data["code"]) == (403, "paused")
    assert any(words in refusal.data["detail"] for words in reason.split("|"))


def test_an_honest_worker_with_a_few_slips_works_on_and_sees_little_gold(project, worker):
    turns = iter(range(1000))
    worker.work(project, lambda question: (contrary if next(turns) % 12 == 5 else honest)(question))
    member = project.members.get()
    assert (member.status, member.answers - member.gold_answers) == ("active", 100)
    assert member.gold_answers < 25


def test_answering_faster_than_anyone_reads_is_paused_until_the_requester_reverses_it(
    project, requester, worker, monkeypatch
):
    monkeypatch.setattr(TASK_TYPES["pairs"], "reading_seconds", 60)
    assert len(worker.work(project, honest)) == 20
    member = project.members.get()
    assert member.reason == "too_fast"
    requester.patch(f"projects/{project.pk}/workers/{member.pk}/", {"status": "active"})
    assert len(worker.work(project, honest, limit=10)) == 10


def test_nobody_is_paused_without_auto_pause(project, requester, worker):
    requester.change(project, auto_pause=False)
    assert len(worker.work(project, contrary)) >= 100
