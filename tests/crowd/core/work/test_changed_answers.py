"""An answer that undo has changed: the first one grades, and the last one counts."""

import pytest

from crowd.core.work import routing
from tests.crowd.core.test_contract import votes


@pytest.fixture
def changed_gold(start, kind, worker, monkeypatch):
    """The worker says no to gold whose truth is yes, skips it instead, and in the end says yes."""
    project = start(gold=1)
    monkeypatch.setattr(routing, "wants_gold", lambda *_: True)
    question = worker.next(project)
    worker.answer(question, kind.no)
    for body in ("skip", kind.no, kind.yes):
        assert worker.undo(question).status_code == worker.answer(question, body).status_code == 200
    return project


def gold_score(project):
    return project.members.values_list("gold_right", "gold_answers").get()


def test_the_last_answer_to_gold_counts_and_the_first_is_graded(changed_gold):
    vote = votes(changed_gold).get()
    assert (vote.label, vote.item.yes_answers, gold_score(changed_gold)) == (1, 1, (0, 1))


def test_correcting_gold_grades_the_first_answer_again(changed_gold, kind, requester):
    path = f"/api/projects/{changed_gold.pk}/items/{changed_gold.items.get(gold=True).pk}/gold/"
    for truth, right in ((kind.yes, 0), (kind.no, 1), (kind.yes, 0)):
        assert requester.api.put(path, truth, format="json").status_code == 204
        assert gold_score(changed_gold) == (right, 1)
