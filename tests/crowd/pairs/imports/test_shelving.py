"""Setting records and pairs aside, and their return."""

import json

import pytest

from crowd.core.imports.shelving import new_shelf
from crowd.core.models import Assignment, Project
from crowd.core.people.personal_data import json_chunks
from crowd.jobs.models import Job
from crowd.jobs.queue import enqueue
from crowd.jobs.runner import LeaseLost, Run, claim
from crowd.pairs.imports.shelving import set_aside
from tests.users import honest, pair_files, run_jobs

FILES = pair_files(4)


@pytest.fixture
def project(requester):
    project = requester.create(min_answers=1, max_answers=1, budget=10)
    requester.upload(project, **FILES)
    return project


def shelve(project, *keys):
    ids = project.records.filter(key__in=keys).values_list("pk", flat=True)
    set_aside(project, new_shelf(project), list(ids))


def tasks_in(requester, project, name):
    return sorted(row["task"] for row in requester.export(project, name))


def test_answers_vanish_with_their_pair_and_return_with_it(project, requester, worker):
    worker.work(project, honest)
    requester.infer(project)
    shelve(project, "l0", "r2")
    for name in ("truths.csv", "judgments.csv"):
        assert tasks_in(requester, project, name) == ["t1", "t3"]
    assert not requester.export(project, "links.csv")
    assert [requester.progress(project)[count] for count in ("items", "spent")] == [2, 4]
    assert len(json.loads(b"".join(json_chunks(worker.user, False)))["core.assignment"]) == 4
    assert [found["id"] for found in requester.get("projects/").data["results"]] == [project.pk]
    requester.infer(project)

    requester.upload(project, **FILES | {"right": FILES["right"].replace("Thing 2", "Changed")})
    assert tasks_in(requester, project, "judgments.csv") == ["t0", "t1", "t3"]
    assert [requester.progress(project)[count] for count in ("items", "open")] == [4, 1]


def test_an_answer_in_flight_is_kept_and_paid_for_once(project, requester, worker):
    question = worker.next(project)
    shelve(project, "l0", "l1", "l2", "l3")
    assert worker.answer(question, "same").data == {"next": None, "answers": 1}
    assert worker.undo(question).status_code == 409
    assert Project.objects.get().committed == 1
    assert [requester.progress(project)[count] for count in ("items", "done", "open")] == [0, 0, 0]
    requester.upload(project, **FILES)
    assert len(requester.export(project, "judgments.csv")) == 1
    assert requester.progress(project)["open"] == 3


def test_a_run_that_read_the_old_rows_starts_again(project):
    enqueue("infer", project.pk)
    run = Run(claim("inference"))
    shelve(project, "l0")
    with pytest.raises(LeaseLost):
        run.update()
    run_jobs()
    assert Job.objects.get(pk=run.job.pk).state == "done"


def test_deleting_the_project_deletes_its_shelves(project, requester, worker):
    worker.work(project, honest)
    shelve(project, "l0")
    requester.api.delete(f"/api/projects/{project.pk}/")
    run_jobs()
    assert not Project.with_companions.exists() and not Assignment.objects.exists()
