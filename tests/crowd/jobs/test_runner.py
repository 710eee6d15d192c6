import io
from datetime import timedelta

import pytest
from django.utils import timezone

from crowd.jobs import runner, stored_files
from crowd.jobs.fairness import JOBS_AT_ONCE
from crowd.jobs.models import Job, StoredFile
from crowd.jobs.queue import KINDS, Kind, enqueue
from tests.users import Person

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def sample_kind(monkeypatch):
    monkeypatch.setitem(
        KINDS, "sample", Kind("Sample", "imports", lambda run: str(1 / run.job.params.get("by", 1)))
    )


def lapse():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    runner.requeue_lapsed()


def test_a_project_runs_one_job_at_a_time_and_does_not_hold_up_others():
    first, _, other = enqueue("sample", 1), enqueue("sample", 1, params={"by": 2}), enqueue("sample", 2)
    assert [runner.claim("imports") for _ in range(3)] == [first, other, None]


def queue_projects(person, count):
    return [enqueue("sample", person.create().pk) for _ in range(count)]


def test_one_requester_cannot_fill_every_slot(requester):
    many = queue_projects(requester, JOBS_AT_ONCE)
    assert [runner.claim("imports") for _ in many] == [*many[:-1], None]


def test_requesters_take_turns_however_many_jobs_one_has_queued(requester):
    many, few = queue_projects(requester, 3), queue_projects(Person("other", "requester"), 2)
    runner.drain("imports")
    assert list(Job.objects.order_by("started")) == [many[0], few[0], many[1], few[1], many[2]]


def test_a_waiting_job_is_not_queued_twice():
    assert enqueue("sample", 1) == enqueue("sample", 1)


def test_a_dead_workers_job_is_run_again_and_the_dead_worker_is_fenced_off():
    enqueue("sample", 1)
    dead = runner.Run(runner.claim("imports"))
    lapse()
    runner.drain("imports")
    with pytest.raises(runner.LeaseLost):
        dead.update(progress=0.5)
    assert Job.objects.values_list("state", "attempts", "progress").get() == ("done", 2, 1)


def test_a_job_that_keeps_dying_fails_visibly():
    enqueue("sample", 1)
    while runner.claim("imports"):
        lapse()
    assert Job.objects.get().state == "failed"
    assert "cut off 3 times" in Job.objects.get().error


def test_a_crash_fails_the_job_and_drops_its_files():
    enqueue("sample", 1, params={"by": 0}, files=[stored_files.store_file("a.csv", io.BytesIO(b"x"))])
    runner.drain("imports")
    assert "ZeroDivisionError" in Job.objects.get().error
    assert not StoredFile.objects.exists()


def test_a_stored_file_reads_back_across_chunks():
    content = bytes(range(251)) * 10_000
    stream = stored_files.open_file(stored_files.store_file("big", io.BytesIO(content)))
    assert stream.read() == content
    stream.seek(-stored_files.CHUNK_BYTES - 5, io.SEEK_END)
    assert stream.read(10) == content[-stored_files.CHUNK_BYTES - 5 :][:10]
