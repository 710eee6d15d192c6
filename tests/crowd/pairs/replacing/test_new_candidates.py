"""Candidates for the rows of a replaced table, and what the model carries over."""

import random
from string import ascii_lowercase

import pytest

from crowd.pairs.questions import askable
from inference.truth import record_features

rng = random.Random(0)
NAMES = [" ".join("".join(rng.choices(ascii_lowercase, k=7)) for _ in range(2)) for _ in range(40)]
ROWS = {f"p{n}": f"{NAMES[n // 2]},{n // 2 * 7919}" for n in range(60)}
CHANGED = ROWS | {"p0": f"{NAMES[35]},4242", "new": f"{NAMES[35]},4242", "p2": ROWS["p59"]}


def table(rows):
    return "id,name,code\n" + "".join(f"{key},{values}\n" for key, values in rows.items())


def matched(requester, **settings):
    project = requester.create(**settings)
    requester.upload(project, left=table(ROWS))
    accept(requester, project)
    return project


def accept(requester, project):
    requester.finish(project, requester.post(f"projects/{project.pk}/candidates/accept/"))


def pairs_in(requester, project, export):
    return {frozenset((row["left_id"], row["right_id"])) for row in requester.export(project, export)}


def test_new_and_changed_rows_are_linked_without_another_click_and_topics_stay(requester, monkeypatch):
    project = matched(requester)
    before, topics = pairs_in(requester, project, "pairs.csv"), dict(project.items.values_list("pk", "topic"))
    monkeypatch.setattr(record_features, "fit_topics", None)
    rows = {key: values for key, values in CHANGED.items() if key not in ("p10", "p11", "p12")}
    requester.upload(project, {"replace": True}, left=table(rows))
    links = pairs_in(requester, project, "links.csv")
    assert {"p0", "new"} in links and {"p2", "p59"} in links and {"p0", "p1"} not in links
    assert all(pair & {"p0", "p2", "new"} for pair in pairs_in(requester, project, "pairs.csv") - before)
    assert all(topics.get(pk, topic) == topic for pk, topic in project.items.values_list("pk", "topic"))
    assert requester.get(f"projects/{project.pk}/candidates/").status_code == 404


def test_where_people_see_every_pair_a_changed_rows_candidates_wait_to_be_accepted(requester):
    project = matched(requester, every_item=True)
    requester.upload(project, {"replace": True}, left=table(ROWS | {"p2": ROWS["p59"]}))
    assert {"p2", "p59"} not in pairs_in(requester, project, "pairs.csv")
    accept(requester, project)
    assert {"p2", "p59"} in pairs_in(requester, project, "pairs.csv")


@pytest.mark.parametrize("replaced", [False, True])
def test_a_lone_judge_gets_no_second_look_at_a_pair_from_before_a_replacement(requester, worker, replaced):
    project = matched(requester)
    worker.work(project, "same", limit=1)
    if replaced:
        requester.upload(project, {"replace": True}, left=table(ROWS | {"new": "Somebody else,1"}))
    project.refresh_from_db()
    assert askable(project, [project.items.get(answers=1).pk]).tolist() == [not replaced]
