from contextlib import closing, nullcontext

import pytest
from django.db import connection, connections, transaction

from crowd.jobs import runner, throttle
from crowd.jobs.models import Job
from crowd.jobs.queue import KINDS, Kind, enqueue


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("busy", "holding_locks"), [(True, False), (False, False), (True, True)])
def test_on_postgresql_a_job_rests_for_requests_but_not_with_locks(monkeypatch, busy, holding_locks):
    def work(run):
        with closing(connections.create_connection("default")) as request:
            request.cursor().execute("BEGIN" if busy and connection.vendor == "postgresql" else "SELECT 1")
            with transaction.atomic() if holding_locks else nullcontext():
                return f"{Job.objects.count()} and {Job.objects.count()}"

    rests = []
    monkeypatch.setattr(throttle, "CHECK_AFTER_QUERY_SECONDS", 0)
    monkeypatch.setattr(throttle.time, "sleep", rests.append)
    monkeypatch.setitem(KINDS, "sample", Kind("Sample", "imports", work))
    enqueue("sample", 1)
    runner.drain("imports")
    assert Job.objects.get().message == "1 and 1"
    assert len(rests) == (connection.vendor == "postgresql" and busy and not holding_locks)
