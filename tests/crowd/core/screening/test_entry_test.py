"""The tutorial and the entry test, through the API."""

import pytest

from crowd.core.models import Assignment
from tests.users import contrary, honest, pair_files


def with_gold(requester, gold=16, real=6, **settings):
    """The first `gold` pairs are gold, half of them matches."""
    project = requester.create(min_answers=1, max_answers=1, **settings)
    truths = "".join(f"t{n},{1 - n % 2},Because of {n}.\n" for n in range(gold))
    files = {"gold": "task,truth,explanation\n" + truths} if gold else {}
    assert requester.upload(project, **pair_files(gold + real), **files)["state"] == "done"
    return project


def item_of(question):
    return Assignment.objects.get(pk=question["assignment"]).item


def practise(person, project, decide, count):
    """Answer so many practice questions. Returns the last reply."""
    for _ in range(count):
        question = person.next(project)
        assert "entry" in question
        reply = person.answer(question, decide(question))
        assert reply.status_code == 200, reply.data
    return reply.data


def test_the_tutorial_explains_and_its_mistakes_cost_nothing(requester, worker):
    project = with_gold(requester, tutorial_items=2, budget=100)
    question = worker.next(project)
    assert question["entry"]["stage"] == "tutorial"
    assert "Because" not in str(question)
    lesson = worker.answer(question, contrary(question)).data["lesson"]
    assert not lesson["correct"]
    assert (lesson["truth"]["wording"], lesson["explanation"]) == (
        honest(question),
        item_of(question).explanation,
    )
    reply = practise(worker, project, contrary, 1)
    assert reply["lesson"]["outcome"] == "ready"
    assert "entry" not in reply["next"]
    assert (project.members.get().gold_answers, requester.progress(project)["spent"]) == (0, 0)


def test_failing_once_and_then_passing_admits(requester, worker):
    project = with_gold(requester, test_items=4)
    reply = practise(worker, project, contrary, 4)
    assert (reply["lesson"]["outcome"], reply["next"]["entry"]["attempt"]) == ("retry", 2)
    reply = practise(worker, project, honest, 4)
    assert reply["lesson"]["outcome"] == "passed"
    assert "entry" not in reply["next"]


@pytest.mark.parametrize("decide", [contrary, lambda _: "same", lambda _: "different"])
def test_failing_twice_screens_out_until_the_requester_relents(requester, worker, decide):
    project = with_gold(requester, test_items=4)
    reply = practise(worker, project, decide, 8)
    assert (reply["lesson"]["outcome"], reply["next"]) == ("failed", None)
    refusal = worker.post(f"projects/{project.pk}/next/")
    assert (refusal.status_code, refusal.data["code"]) == (403, "screened_out")
    assert requester.export(project, "judgments.csv") == []
    requester.patch(f"projects/{project.pk}/workers/{project.members.get().pk}/", {"status": "active"})
    assert "entry" not in worker.next(project)


def test_holding_skipping_undoing_or_resending_gets_nobody_past_the_test(requester, worker):
    project = with_gold(requester, test_items=2)
    question = worker.next(project)
    assert worker.next(project, holding=[question["assignment"]]) is None
    assert worker.answer(question, "skip").status_code == 409
    assert worker.next(project) == question
    first, again = (worker.answer(question, contrary(question)) for _ in range(2))
    assert first.data == again.data
    assert worker.undo(question).status_code == 409
    assert worker.answer(question, honest(question)).status_code == 409
    member = project.members.get()
    assert (member.gold_answers, member.gold_right, member.admitted) == (1, 0, False)


def test_an_item_whose_truth_was_shown_is_never_hidden_gold(requester, worker, monkeypatch):
    monkeypatch.setattr("crowd.core.work.routing.wants_gold", lambda *_: True)
    project = with_gold(requester, gold=12, tutorial_items=2, test_items=3)
    asked = worker.work(project, honest)
    shown = {item_of(q).pk for q in asked if "entry" in q}
    hidden = {item_of(q).pk for q in asked if "entry" not in q and item_of(q).gold}
    assert (len(shown), len(hidden), shown & hidden) == (5, 7, set())


def test_nobody_gets_in_while_there_is_no_gold_to_test_with(requester, worker):
    project = with_gold(requester, gold=0, test_items=5)
    assert worker.next(project) is None
    requester.upload(project, gold="task,truth\nt0,1\nt1,0\nt2,1\nt3,0\n")
    assert worker.next(project)["entry"]["of"] == 2


def test_workers_already_at_work_carry_on_when_a_test_is_added(requester, worker, colleague):
    project = with_gold(requester)
    worker.work(project, honest, limit=1)
    requester.change(project, test_items=2)
    assert "entry" not in worker.next(project)
    assert "entry" in colleague.next(project)


def test_a_question_that_is_retired_midway_drops_out_of_the_test(requester, worker):
    project = with_gold(requester, test_items=3)
    question = worker.next(project)
    requester.api.delete(f"/api/projects/{project.pk}/items/{item_of(question).pk}/gold/")
    assert worker.answer(question, "same").data["lesson"] is None
    assert practise(worker, project, honest, 2)["lesson"]["outcome"] == "passed"
