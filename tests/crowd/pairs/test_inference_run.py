import pytest

from crowd.core import results
from crowd.core.tasks import infer_changed_projects
from crowd.jobs.models import Job, StoredFile
from tests.users import crowd, honest, pair_files, run_jobs


def judgments(count, flip=()):
    return "task,worker,label\n" + "".join(
        f"t{n},{name},{(n + (name not in flip)) % 2}\n" for n in range(count) for name in "abc"
    )


def test_an_upload_ends_in_truths_and_expertise(requester):
    project = requester.create()
    requester.upload(project, **pair_files(60), judgments=judgments(60, flip="c"))
    truths = requester.export(project, "truths.csv")
    assert [row["label"] for row in truths] == ["1", "0"] * 30
    assert (
        ",".join(truths[0])
        == "task,label,probability,left_id,right_id,answers,basis,left_source,right_source"
    )
    accuracy = dict(project.members.values_list("name", "expertise__overall"))
    assert accuracy["c"] < 0.5 < 0.8 < accuracy["a"]
    assert {row["task"] for row in requester.export(project, "task_topics.csv")} == {
        f"t{n}" for n in range(60)
    }


def test_the_schedule_runs_only_projects_with_something_new(requester, worker):
    project = requester.create()
    requester.upload(project, **pair_files(4))
    requester.infer(project)
    Job.objects.all().delete()
    infer_changed_projects()
    assert not Job.objects.exists()
    worker.work(project, honest, limit=1)
    infer_changed_projects()
    infer_changed_projects()
    assert Job.objects.get().kind == "infer"
    run_jobs()
    assert StoredFile.objects.exclude(name="journal").count() == 1


def test_a_run_that_dies_while_writing_shows_nothing_of_itself(requester, monkeypatch):
    project = requester.create(min_answers=3)
    requester.upload(project, **pair_files(30))
    for worker in crowd(3):
        worker.work(project, honest)
    before = requester.export(project, "truths.csv")
    with monkeypatch.context() as patch:
        patch.setattr(results, "switch", lambda *_: 1 / 0)
        assert requester.finish(project, requester.post(f"projects/{project.pk}/infer/"))["state"] == "failed"
    assert requester.export(project, "truths.csv") == before
    requester.infer(project)
    assert requester.export(project, "truths.csv") != before


def test_confidence_moves_with_each_answer_and_back_on_undo(requester, worker):
    project = requester.create()
    requester.upload(project, **pair_files(1))
    [question] = worker.work(project, "same")
    assert float(requester.export(project, "truths.csv")[0]["probability"]) > 0.6
    worker.undo(question)
    [row] = requester.export(project, "truths.csv")
    assert (row["label"], float(row["probability"])) == ("", pytest.approx(0.5))
