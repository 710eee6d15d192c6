"""Bodies that no client should send."""

import pytest
from django.test import Client

from crowd.jobs.models import StoredFile
from tests.users import pair_files

BAD_VALUES = ["NaN", '"NaN"', '"inf"', "1e999", "9" * 30, "9" * 5000, '"\\u0000"', '"\\ud800"', "[[]]", "{}"]
BAD_BODIES = [b"[]", b"null", b"\xff", b'{"name":' + b"[" * 900 + b"]" * 900 + b"}", b"[" * 100_000]


@pytest.mark.parametrize("field", ["confidence", "budget", "min_answers", "paused"])
def test_a_setting_refuses_what_is_no_ordinary_value(requester, field):
    path = f"/api/projects/{requester.create().pk}/"
    for body in [*BAD_BODIES, *(f'{{"{field}": {value}}}' for value in BAD_VALUES)]:
        reply = requester.api.patch(path, body, content_type="application/json")
        assert reply.status_code == 400 and reply.json()["detail"], body[:40]


def test_an_odd_answer_is_refused_and_stores_nothing(requester, worker):
    project = requester.create()
    requester.upload(project, **pair_files(2))
    path = f"/api/assignments/{worker.next(project)['assignment']}/answer/"
    bodies = [f'{{"answer": {value}}}' for value in BAD_VALUES]
    bodies += [f'{{"answer": "same", "seconds": {value}}}' for value in ("NaN", '"NaN"', "-1")]
    for body in [*BAD_BODIES, *bodies]:
        assert worker.api.post(path, body, content_type="application/json").status_code == 400, body[:40]
    assert requester.progress(project)["spent"] == 0


def test_a_backslash_before_u0000_is_ordinary_text(requester):
    assert requester.create(name="\\u0000").name == "\\u0000"


def test_an_upload_past_the_limit_is_refused_unread(requester, settings):
    path = f"/api/projects/{requester.create().pk}/imports/"
    length = str(settings.MAX_UPLOAD_BYTES + 1)
    # The test client raises an error if anybody reads past the end of this short body.
    reply = requester.api.generic("POST", path, "x", "multipart/form-data; boundary=b", CONTENT_LENGTH=length)
    assert reply.status_code == 413 and "1,024 MB" in reply.json()["detail"]
    assert not StoredFile.objects.exists()


def test_a_stranger_cannot_send_a_page_a_large_body(db):
    reply = Client().generic(
        "POST", "/sign-in/", "x", "multipart/form-data; boundary=b", CONTENT_LENGTH="9000000"
    )
    assert reply.status_code == 413
