"""A request with an Idempotency-Key takes effect once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection

from crowd.accounts.models import Receipt
from crowd.core import projects
from crowd.core.models import Project
from crowd.jobs.models import Job

KEY = {"HTTP_IDEMPOTENCY_KEY": "k1"}


def create(person, **body):
    return person.api.post("/api/projects/", {"name": "Secret name", **body}, format="json", **KEY)


def test_a_repeat_gets_the_first_reply_and_another_request_is_refused(requester):
    first, again = create(requester), create(requester)
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first.json(), "true")
    assert create(requester, budget=1).json()["code"] == "key_reused"
    assert Project.objects.count() == 1
    assert "Secret name" not in Receipt.objects.get().reply


def test_a_reply_is_replayed_only_to_its_own_token_while_that_is_valid(requester, rival):
    assert create(requester).json()["id"] != create(rival).json()["id"]
    requester.user.tokens.all().delete()
    assert create(requester).status_code == 401


def test_an_upload_is_the_same_request_only_with_the_same_files(requester):
    path = f"/api/projects/{requester.create().pk}/imports/"
    replies = [
        requester.api.post(path, {"left": SimpleUploadedFile("t.csv", table)}, format="multipart", **KEY)
        for table in (b"id\na\n", b"id\na\n", b"id\nb\n")
    ]
    assert [reply.status_code for reply in replies] == [202, 202, 422]
    assert Job.objects.get().files.get().size == 5


def test_a_deletion_succeeds_again(requester):
    path = f"/api/projects/{requester.create().pk}/"
    assert [requester.api.delete(path, **KEY).status_code for _ in range(2)] == [202, 202]


@pytest.mark.parametrize(("fault", "statuses"), [(OperationalError, (503, 201)), (KeyError, (500, 409))])
def test_a_refused_request_may_be_repeated_but_not_one_that_broke_off(
    requester, monkeypatch, fault, statuses
):
    def fail(*unused):
        raise fault

    requester.api.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(projects, "create_project", fail)
        first = create(requester)
    assert (first.status_code, create(requester).status_code) == statuses


@pytest.mark.django_db(transaction=True)
def test_simultaneous_repeats_make_one_project(requester):
    def created(unused):
        try:
            return create(requester).json()["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(created, range(4))) == {Project.objects.get().pk}
