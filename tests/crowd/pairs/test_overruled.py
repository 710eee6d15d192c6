"""The model may keep its guess against the workers, but it cannot close the pair."""

import pytest

from crowd.core.models import Project
from tests.users import crowd, pair_files


@pytest.fixture
def project(requester):
    """One pair, which a trusted model is all but certain is the same."""
    project = requester.create()
    requester.upload(project, **pair_files(1))
    project.items.update(log_odds=12, earlier_log_odds=12)
    Project.objects.update(trusted=True)
    return project


def test_a_pair_stays_open_until_an_answer_agrees_with_its_verdict(project, requester, worker, colleague):
    worker.work(project, "different")
    assert requester.progress(project)["done"] == 0
    [question] = colleague.work(project, "same")
    assert requester.progress(project)["done"] == 1
    colleague.undo(question)
    assert requester.progress(project)["done"] == 0


def test_three_overruled_answers_send_the_pair_to_review(project, requester):
    assert [len(person.work(project, "different")) for person in crowd(4)] == [1, 1, 1, 0]
    assert requester.progress(project)["review"] == 1


def test_imported_answers_back_a_verdict_too(project, requester):
    requester.upload(project, judgments="task,worker,label\nt0,a,1\nt0,b,1\nt0,c,0\n")
    item = project.items.get()
    assert (item.answers, item.yes_answers) == (3, 2)
