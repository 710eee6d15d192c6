"""Fixtures that run a test over every task type."""

import pytest

from tests.crowd.core.task_types import KINDS


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture
def start(kind, requester):
    def start(items=1, answers=3, gold=0, **settings):
        project = requester.create(
            kind=kind.name, **{"min_answers": answers, "max_answers": answers, **settings}
        )
        job = requester.upload(project, **kind.files(items, gold))
        assert job["state"] == "done", job
        return project

    return start
