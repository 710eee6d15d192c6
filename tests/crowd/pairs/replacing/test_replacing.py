"""Replacing a table: which answers stand, what reviewers are asked, and undoing it."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from crowd.pairs.imports.plan_writer import PlanWriter
from tests.users import run_jobs

LEFT = "id,name,phone\nl0,Acme Tools,555-0100\nl1,Birch Bakery,555-7781\nl2,Cedar Dental,555-9342\n"
RIGHT = "id,name,phone\nr0,Acme Tools,212-8877\nr1,Olive Garage,303-2020\nr2,Cedar Dental,555-9342\n"
PAIRS = "task,left_id,right_id\nt0,l0,r0\nt1,l1,r1\nt2,l2,r2\n"
RENAMED = LEFT.replace("Acme Tools", "Zenith Florist")
EXPORTS = ("left.csv", "pairs.csv", "judgments.csv", "links.csv")


def by_name(question):
    names = next(row for row in question["fields"] if row["names"] == ["name"])
    return "same" if names["left"] == names["right"] else "different"


@pytest.fixture
def project(requester):
    project = requester.create(min_answers=1, max_answers=1)
    requester.upload(project, left=LEFT, right=RIGHT, pairs=PAIRS)
    return project


@pytest.fixture
def answered(project, requester, worker):
    worker.work(project, by_name)
    requester.infer(project)
    return project


def replace(requester, project, left):
    job = requester.upload(project, {"replace": True}, left=left)
    assert job["state"] == "done", job
    return job


def undo(requester, project, job):
    reply = requester.api.delete(f"/api/projects/{project.pk}/imports/{job['id']}/")
    assert requester.finish(project, reply)["state"] == "done"


def counted(requester, project):
    return sorted((row["task"], row["label"]) for row in requester.export(project, "judgments.csv"))


def exports(requester, project):
    return [requester.download(project, name) for name in EXPORTS]


def item(requester, project, task):
    return requester.get(f"projects/{project.pk}/items/{project.items.get(key=task).pk}/").data


@pytest.mark.parametrize(
    ("old", "new", "reopened"),
    [
        ("Acme Tools", "ACME TOOLS", 0),
        ("555-0100", "555-0199", 0),
        ("555-0100", "212-8877", 0),
        ("Birch Bakery", "Birch & Sons", 0),
        ("Acme Tools", "Zenith Florist", 1),
        ("555-7781", "303-2020", 1),
    ],
)
def test_a_change_reopens_only_pairs_whose_verdict_it_could_alter(
    answered, requester, worker, old, new, reopened
):
    replace(requester, answered, LEFT.replace(old, new))
    assert new.encode() in requester.download(answered, "left.csv")
    assert len(counted(requester, answered)) == 3 - reopened
    assert len(worker.work(answered, by_name)) == reopened


def test_an_answer_stays_with_its_version_and_returns_on_undo(answered, requester, worker, client):
    before = exports(requester, answered)
    job = replace(requester, answered, RENAMED.replace("l2,Cedar Dental,555-9342", "l3,Dune Cycles,555-6000"))
    worker.work(answered, by_name)
    assert counted(requester, answered) == [("t0", "0"), ("t1", "0")]
    shown = item(requester, answered, "t0")
    assert [vote["state"] for vote in shown["votes"]] == ["outdated", "answered"]
    [earlier] = shown["earlier_versions"]
    assert earlier["answers"] == [shown["votes"][0]["id"]]
    client.force_login(requester.user)
    page = client.get(f"/projects/{answered.pk}/items/{shown['id']}/").text
    assert "Zenith Florist" in page and page.count("Acme Tools") == 3
    assert {row["look"] for row in requester.export(answered, "answers.csv")} == {"0"}

    undo(requester, answered, job)
    assert exports(requester, answered) == before
    assert worker.next(answered) is None


def test_a_question_on_screen_during_the_change_is_kept_as_about_the_old_version(requester, worker):
    project = requester.create(min_answers=1, max_answers=1, budget=5)
    requester.upload(project, left=LEFT, right=RIGHT, pairs="task,left_id,right_id\nt0,l0,r0\n")
    question = worker.next(project)
    replace(requester, project, RENAMED)
    again = worker.answer(question, "same").data["next"]
    assert by_name(again) == "different" and not counted(requester, project)
    assert item(requester, project, "t0")["earlier_versions"][0]["answers"] == [question["assignment"]]
    assert worker.undo(question).status_code == 409
    project.refresh_from_db()
    assert project.committed == 2


@pytest.mark.parametrize("is_gold", [False, True])
def test_a_known_truth_stands_and_is_flagged_if_the_change_speaks_against_it(project, requester, is_gold):
    def decide(task):
        pk = project.items.get(key=task).pk
        reply = requester.api.put(f"/api/projects/{project.pk}/items/{pk}/decision/", {"answer": "same"})
        assert reply.status_code < 300, reply.data

    if is_gold:
        requester.upload(project, gold="task,truth\nt0,1\nt2,1\n")
    else:
        decide("t0"), decide("t2")
    job = replace(requester, project, RENAMED.replace("Cedar", "CEDAR"))
    assert {"l0", "l2"} <= {link["left_id"] for link in requester.export(project, "links.csv")}
    assert list(project.items.filter(state="review").values_list("key", "places")) == [("t0", 0)]
    assert len(item(requester, project, "t0")["earlier_versions"]) == 1
    undo(requester, project, job)
    assert requester.progress(project)["review"] == 0
    replace(requester, project, RENAMED)
    decide("t0")
    assert [requester.progress(project)[count] for count in ("review", "gold")] == [0, 2 * is_gold]


def test_a_dropped_row_leaves_the_exports_and_returns_with_its_answers(answered, requester, worker):
    before = counted(requester, answered)
    replace(requester, answered, LEFT.replace("l0,Acme Tools,555-0100\n", ""))
    assert not any(b"l0" in content or b"t0" in content for content in exports(requester, answered))
    replace(requester, answered, LEFT)
    assert counted(requester, answered) == before
    assert worker.next(answered) is None


def test_an_answer_does_not_return_for_a_partner_that_changed_meanwhile(answered, requester):
    replace(requester, answered, LEFT.replace("l0,Acme Tools,555-0100\n", ""))
    requester.upload(answered, {"replace": True}, right=RIGHT.replace("Acme Tools", "Zenith Florist"))
    replace(requester, answered, LEFT)
    assert [task for task, _ in counted(requester, answered)] == ["t1", "t2"]
    assert item(requester, answered, "t0")["state"] == "open"


def test_a_dropped_column_reopens_nothing_and_returns_on_undo(answered, requester):
    before = exports(requester, answered)
    job = replace(requester, answered, "".join(f"{line.rpartition(',')[0]}\n" for line in LEFT.splitlines()))
    assert "phone" not in requester.export(answered, "left.csv")[0]
    assert len(counted(requester, answered)) == 3
    undo(requester, answered, job)
    assert exports(requester, answered) == before


@pytest.mark.django_db(transaction=True)
def test_a_replacement_that_fails_at_the_end_changes_nothing(answered, requester, monkeypatch):
    before = exports(requester, answered)
    monkeypatch.setattr(PlanWriter, "align_columns", lambda self: 1 / 0)
    job = requester.upload(answered, {"replace": True}, left=RENAMED.replace("l1", "l9"))
    assert job["state"] == "failed"
    assert exports(requester, answered) == before


def test_the_preview_offers_replacing_and_then_shows_the_differences(answered, requester, client):
    client.force_login(requester.user)
    file = SimpleUploadedFile("left.csv", RENAMED.replace("l1,Birch", "l9,Willow").encode())
    url = client.post(f"/projects/{answered.pk}/data/", {"left": file}).url
    run_jobs()
    assert "Replace the table" in client.get(url).text
    client.post(url, {"replace": ""})
    run_jobs()
    found = answered.previews.get().found["replacing"]
    [table] = found["tables"]
    assert [table[kind] for kind in ("added", "changed", "gone", "unchanged")] == [1, 1, 1, 1]
    assert table["examples"]["changed"] == [
        {"id": "l0", "values": [{"column": "name", "before": "Acme Tools", "after": "Zenith Florist"}]}
    ]
    assert (found["reopened"], found["flagged"]) == (1, 0)
    assert "Willow Bakery" in client.get(url).text and len(counted(requester, answered)) == 3
