"""Workers named in uploaded files, beside the site's own of the same name."""

import pytest

from tests.game.sample_texts import documents_file, story


def answers_file(kind, labels):
    """The answers of `worker` to the first items."""
    if kind.name == "pairs":
        return {
            "judgments": "task,worker,label\n" + "".join(f"t{n},worker,{x}\n" for n, x in enumerate(labels))
        }
    plays = ([{"worker": "worker", **(kind.no, kind.yes)[label]}] for label in labels)
    return documents_file(*(story(n, plays=play) for n, play in enumerate(plays)))


def own_export(kind, requester, project):
    role, name = ("judgments", "judgments.csv") if kind.name == "pairs" else ("documents", "plays.jsonl")
    return {role: (name, requester.download(project, name))}


def answers_by_worker(requester, project, files):
    job = requester.upload(project, **files)
    assert job["state"] == "done", job
    return {row["worker"]: int(row["answers"]) for row in requester.export(project, "workers.csv")}


@pytest.mark.parametrize("answered", [0, 1, 3])
def test_an_outside_worker_is_kept_apart_from_a_user_of_that_name(start, kind, requester, worker, answered):
    project = start(items=3)
    worker.work(project, kind.no, limit=answered)
    apart, outside = {"worker": answered, "worker (imported)": 3}, answers_file(kind, [1, 1, 1])
    assert answers_by_worker(requester, project, outside) == apart
    assert answers_by_worker(requester, project, outside) == apart
    if answered:
        assert answers_by_worker(requester, project, own_export(kind, requester, project)) == apart
    worker.api.delete("/api/account/")
    assert sum(answers_by_worker(requester, project, outside).values()) == answered + 3


def test_a_projects_own_export_adds_nothing_even_after_an_undo(start, kind, requester, worker):
    project = start(items=3)
    last = worker.work(project, kind.yes)[-1]
    exported = own_export(kind, requester, project)
    assert answers_by_worker(requester, project, exported) == {"worker": 3}
    worker.undo(last)
    worker.answer(last, kind.no)
    assert answers_by_worker(requester, project, exported) == {"worker": 3}


def test_exported_answers_count_once_beside_new_ones_under_the_same_name(start, kind, requester, worker):
    project = start(items=3)
    worker.work(project, kind.yes, limit=2)
    mixed = answers_file(kind, [1, 1, 1])
    for _ in range(2):
        assert answers_by_worker(requester, project, mixed) == {"worker": 2, "worker (imported)": 1}


def test_a_namesake_who_differs_once_keeps_the_answers_that_agree(start, kind, requester, worker):
    project = start(items=3)
    worker.work(project, kind.yes)
    found = answers_by_worker(requester, project, answers_file(kind, [1, 0, 1]))
    assert found == {"worker": 3, "worker (imported)": 3}
