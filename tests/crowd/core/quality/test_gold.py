"""Making, flagging, correcting, retiring and replenishing gold."""

import pytest

from crowd.core.quality import gold
from tests.crowd.core.screening.test_entry_test import item_of, practise, with_gold
from tests.users import contrary, crowd, honest, pair_files


@pytest.fixture(autouse=True)
def gold_first(monkeypatch):
    monkeypatch.setattr("crowd.core.work.routing.wants_gold", lambda *_: True)


def put(requester, item, what, **body):
    url = f"/api/projects/{item.project_id}/items/{item.pk}/{what}/"
    reply = requester.api.put(url, body, format="json") if body else requester.api.delete(url)
    item.refresh_from_db()
    return reply.status_code


def scores(project):
    return set(project.members.values_list("gold_right", "gold_answers"))


@pytest.fixture
def wrong_gold(requester):
    """Three honest workers have each had six gold pairs, of which t0 has the wrong truth."""
    project = with_gold(requester, gold=6, real=20)
    item = project.items.get(key="t0")
    put(requester, item, "gold", answer="different")
    for person in crowd(3):
        person.work(project, honest, limit=6)
    requester.infer(project)
    item.refresh_from_db()
    return item


def test_gold_that_good_workers_keep_failing_is_flagged_and_no_longer_asked(requester, worker, wrong_gold):
    project = wrong_gold.project
    assert [
        row["key"] for row in requester.get(f"projects/{project.pk}/items/?show=flagged").data["results"]
    ] == ["t0"]
    assert wrong_gold not in map(item_of, worker.work(project, honest, limit=8))


def test_gold_that_only_bad_workers_fail_is_not_flagged(requester):
    project = with_gold(requester, gold=6, real=20)
    for person in crowd(4):
        person.work(project, contrary, limit=6)
    requester.infer(project)
    assert scores(project) == {(0, 6)}
    assert not gold.flagged(project).exists()


@pytest.mark.parametrize(
    ("asked", "failed", "flag"),
    [(2, 2, 0), (3, 3, 1), (4, 3, 0), (7, 5, 1), (3000, 1400, 0), (3000, 1600, 1)],
)
def test_bad_luck_alone_seldom_flags(asked, failed, flag):
    assert gold.keeps_failing(asked, failed) == flag


def test_correcting_gold_repairs_scores_once(requester, wrong_gold):
    assert scores(wrong_gold.project) == {(5, 6)}
    assert gold.pass_rates([wrong_gold.pk, 0]) == {wrong_gold.pk: (0, 3)}
    for _ in range(2):
        assert put(requester, wrong_gold, "gold", answer="same", explanation="One code.") == 204
        assert scores(wrong_gold.project) == {(6, 6)}
    assert (wrong_gold.vetting, wrong_gold.explanation, wrong_gold.places) == ("", "One code.", 1)


def test_uploading_corrected_gold_repairs_scores_too(requester, wrong_gold):
    requester.upload(wrong_gold.project, gold="task,truth\nt0,1\n")
    assert scores(wrong_gold.project) == {(6, 6)}
    assert not gold.flagged(wrong_gold.project).exists()


def test_retiring_gold_takes_it_out_of_scores_and_gives_it_to_the_crowd(requester, wrong_gold):
    assert put(requester, wrong_gold, "gold") == 204
    project = wrong_gold.project
    assert (scores(project), requester.progress(project)["gold"]) == ({(5, 5)}, 5)
    requester.infer(project)
    assert {row["task"]: row["label"] for row in requester.export(project, "truths.csv")}["t0"] == "1"


def test_gold_that_the_requester_stands_by_is_not_flagged_again(requester, wrong_gold):
    put(requester, wrong_gold, "gold", answer="different")
    requester.infer(wrong_gold.project)
    wrong_gold.refresh_from_db()
    assert (wrong_gold.vetting, wrong_gold.places, scores(wrong_gold.project)) == ("kept", 1, {(5, 6)})


def test_a_pause_that_rested_on_wrong_gold_is_lifted(requester, worker):
    project = requester.create(auto_pause=True)
    truths = "task,truth\n" + "".join(f"t{n},{n % 2}\n" for n in range(12))
    requester.upload(project, **pair_files(20), gold=truths)
    seen = worker.work(project, honest, limit=12)
    assert project.members.get().reason in ("failed_checks", "one_answer")
    for question in seen:
        put(requester, item_of(question), "gold", answer=honest(question))
    assert scores(project) == {(len(seen), len(seen))}
    assert worker.next(project)


def test_somebody_screened_out_by_wrong_gold_is_let_in(requester, worker):
    project = with_gold(requester, gold=4, test_items=2)
    practise(worker, project, contrary, 4)
    assert project.members.get().status == "screened_out"
    for vote in project.assignments.order_by("pk")[:2]:
        put(requester, vote.item, "gold", answer=("different", "same")[vote.label])
    assert "entry" not in worker.next(project)


def reviewed(requester, worker, **settings):
    """Four pairs, decided against the worker on t3 and with them on the rest."""
    project = with_gold(requester, gold=0, real=4, **settings)
    worker.work(project, honest)
    for key, answer in (("t0", "same"), ("t1", "different"), ("t2", "same"), ("t3", "same")):
        put(requester, project.items.get(key=key), "decision", answer=answer)
    requester.infer(project)
    return project


def gold_keys(requester, project):
    return {row["task"] for row in requester.export(project, "gold.csv")}


def test_reviewed_items_that_workers_got_right_become_gold(requester, worker):
    project = reviewed(requester, worker)
    assert gold_keys(requester, project) == {"t0", "t1", "t2"}
    retired, undone = project.items.get(key="t0"), project.items.get(key="t1")
    put(requester, retired, "gold")
    put(requester, undone, "decision")
    requester.infer(project)
    assert (gold_keys(requester, project), requester.progress(project)["gold"]) == ({"t2"}, 1)
    assert (retired.known, undone.known) == (1, None)


def test_replenishing_stops_at_enough_and_can_be_turned_off(requester, worker, monkeypatch):
    assert gold_keys(requester, reviewed(requester, worker, replenish_gold=False)) == set()
    monkeypatch.setattr(gold, "SPARE_GOLD", 1)
    assert len(gold_keys(requester, reviewed(requester, worker))) == 2
