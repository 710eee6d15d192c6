"""The work of a request, counted in SQLite's instructions, must not grow with the project or its history."""

import pytest
from django.db import connection
from django.db.models import F

from crowd.core import members
from crowd.core.task_types import Answer
from crowd.core.work import queues
from tests.users import pair_files


def instructions(action):
    count = [0]

    def step():
        count[0] += 1

    connection.connection.set_progress_handler(step, 1)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 1)
    return count[0]


@pytest.mark.sqlite
@pytest.mark.parametrize("left_to_do", [0, 10])
def test_a_worker_who_has_answered_most_open_items_costs_no_more(requester, worker, monkeypatch, left_to_do):
    monkeypatch.setattr(queues, "GRACE_MICROSECONDS", 0)
    costs = []
    for size in (20, 1000):
        project = requester.create(min_answers=3)
        requester.upload(project, **pair_files(size))
        project.items.update(queued_at=F("pk"))  # As if the import had been long ago.
        veteran = members.join(project, worker.user)
        answered = project.items.order_by("queued_at").values_list("pk", flat=True)[: size - left_to_do]
        members.add_answers(project, [(pk, veteran, Answer(0)) for pk in answered])
        worker.next(project)  # This request steps over them, once.
        costs.append(instructions(lambda project=project: worker.work(project, "same", limit=3)))
    assert costs[1] < 1.2 * costs[0]
