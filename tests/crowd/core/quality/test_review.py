"""The review queue and decisions."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowd.core.items import change_items
from crowd.core.models import Item
from crowd.core.quality import review
from tests.crowd.core.quality.test_gold import put
from tests.users import crowd, honest, pair_files


def doubtful(requester, beliefs, conflicts=()):
    """Pair tN has two answers that disagree, is out of answers, and has the Nth belief."""
    project = requester.create(min_answers=2, max_answers=2)
    judgments = "task,worker,label\n" + "".join(f"t{n},ana,1\nt{n},ben,0\n" for n in range(len(beliefs)))
    requester.upload(project, **pair_files(len(beliefs) + 1), judgments=judgments)

    def believe(item):
        number = int(item.key[1:])
        item.log_odds = beliefs[number] if item.answers else 0
        item.prior, item.conflict = -2, "joined" * (number in conflicts)

    change_items(project, list(project.items.values_list("pk", flat=True)), believe, "prior", "conflict")
    return project


def cases(requester, project, **body):
    reply = requester.post(f"projects/{project.pk}/review/", {"size": 20, **body})
    assert reply.status_code == 200, reply.data
    return reply.data["cases"]


def keys(requester, project, **body):
    return [case["key"] for case in cases(requester, project, **body)]


def test_contradictions_come_first_then_the_least_sure_then_open_items(requester):
    project = doubtful(requester, [2, -0.5, 9, 1, 9], conflicts=[2])
    assert keys(requester, project) == ["t2", "t1", "t3", "t0"]
    assert keys(requester, project, size=2) == ["t2", "t1"]
    assert keys(requester, project, with_open=True) == ["t2", "t1", "t3", "t0", "t5"]
    assert keys(requester, project, holding=[project.items.get(key="t1").pk]) == ["t2", "t3", "t0"]


def test_a_case_gives_the_reasons_for_its_verdict(requester):
    project = doubtful(requester, [1], conflicts=[0])
    [case] = cases(requester, project)
    assert (case["why"], case["verdict"]["wording"]) == (Item.Conflict.JOINED.label, "same")
    assert (case["confidence"], case["prior"]) == pytest.approx((0.731, 0.119), abs=0.001)
    vote, _ = case["votes"]
    assert (vote["worker"], vote["answer"]["wording"]) == ("ana", "same")
    assert vote["accuracy"] in project.members.get(name="ana").expertise.accuracy


def test_undo_puts_an_item_back_as_it_was(requester):
    project = doubtful(requester, [1, 2])
    before, item = cases(requester, project), project.items.get(key="t0")
    assert [put(requester, item, "decision", answer="different") for _ in range(2)] == [204, 204]
    assert (keys(requester, project), requester.progress(project)["review"]) == (["t1"], 1)
    assert [put(requester, item, "decision") for _ in range(2)] == [204, 204]
    assert (cases(requester, project), requester.progress(project)["review"]) == (before, 2)


def test_a_decision_is_final_and_teaches_the_model_who_is_right(requester):
    project = requester.create(replenish_gold=False)
    votes = [(n, name, (n + (name == "ana")) % 2) for n in range(20) for name in ("ana", "bo", "cy")]
    judgments = "task,worker,label\n" + "".join(f"t{n},{name},{label}\n" for n, name, label in votes)
    requester.upload(project, judgments=judgments, **pair_files(20))
    for n in range(16):
        put(requester, project.items.get(key=f"t{n}"), "decision", answer=("same", "different")[n % 2])
    requester.infer(project)
    assert [row["label"] for row in requester.export(project, "truths.csv")] == ["1", "0"] * 10
    skill = {member.name: member.expertise.overall for member in project.members.all()}
    assert skill["ana"] > skill["bo"]


def test_an_open_item_can_be_decided_while_a_worker_holds_it(requester):
    project = requester.create()
    requester.upload(project, **pair_files(1))
    first, second = crowd(2)
    question = first.next(project)
    put(requester, project.items.get(), "decision", answer="different")
    assert first.answer(question, honest(question)).status_code == 200
    assert second.next(project) is None
    assert requester.export(project, "truths.csv")[0]["label"] == "0"


def test_bad_decisions_and_decisions_on_gold_are_refused(requester):
    project = doubtful(requester, [1])
    item = project.items.get(key="t0")
    assert {put(requester, item, "decision", answer=bad) for bad in ("skip", "unsure", [], None)} == {400}
    assert (put(requester, item, "gold"), item.known) == (409, None)
    put(requester, item, "gold", answer="same")
    assert (put(requester, item, "decision", answer="different"), put(requester, item, "decision")) == (
        409,
        409,
    )
    assert (item.gold, item.known) == (True, 1)


@pytest.mark.sqlite
def test_the_queue_reads_indexes_and_never_the_whole_project(requester):
    project = doubtful(requester, [1])
    with CaptureQueriesContext(connection) as queries:
        review.queue(project, 5, with_open=True)
    with connection.cursor() as cursor:
        plans = [str(cursor.execute(f"EXPLAIN QUERY PLAN {q['sql']}").fetchall()) for q in queries]
    for plan, index in zip(plans, ("item_conflicts", "item_doubts", "item_states"), strict=True):
        assert index in plan
    assert "TEMP B-TREE" not in plans[1]


def test_a_contradiction_that_is_still_open_is_counted_as_waiting(requester, client):
    project = doubtful(requester, [2, 2], conflicts=[1])
    requester.change(project, max_answers=5)
    reply = requester.post(f"projects/{project.pk}/review/").data
    assert (len(reply["cases"]), reply["waiting"]) == (1, 1)
    client.force_login(requester.user)
    assert "<b>1</b>to review" in client.get(f"/projects/{project.pk}/").text
    assert "Start reviewing" in client.get(f"/projects/{project.pk}/review/").text


def test_a_small_team_that_has_answered_everything_is_told_how_to_finish(requester, client):
    project, team = requester.create(min_answers=3), crowd(2)
    requester.upload(project, **pair_files(4))
    client.force_login(requester.user)
    team[0].work(project, honest, limit=1)
    team[1].work(project, honest)
    assert "More people" not in client.get(f"/projects/{project.pk}/").text
    for person in team:
        person.work(project, honest)
    assert "More people" in client.get(f"/projects/{project.pk}/").text
