"""Slows a job's queries while the site is busy, since PostgreSQL ignores the job process's low priority."""

import time
from collections.abc import Callable
from typing import Any

from django.db import connection

CHECK_AFTER_QUERY_SECONDS, SLEEP_RATIO, LONGEST_SLEEP_SECONDS = 0.05, 4, 2.0
# Whether requests are using the database. It also names this connection, so that other jobs ignore it.
REQUESTS_ARE_ACTIVE = """
    SELECT set_config('application_name', 'crowdlink job', false), EXISTS (
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend' AND application_name <> 'crowdlink job'
        AND xact_start > now() - interval '1 second')"""


class QueryThrottle:
    """After every 50 ms of queries, sleeps four times as long if a web request is using the database.

    It never sleeps inside a transaction, where it would keep locks from those requests.
    """

    def __init__(self) -> None:
        self.spent = 0.0

    def __call__(self, execute: Callable[..., Any], *query: Any) -> Any:
        if self.spent > CHECK_AFTER_QUERY_SECONDS and not connection.in_atomic_block:
            pause, self.spent = min(SLEEP_RATIO * self.spent, LONGEST_SLEEP_SECONDS), 0
            with connection.cursor() as cursor:
                cursor.execute(REQUESTS_ARE_ACTIVE)
                if cursor.fetchone()[1]:
                    time.sleep(pause)
        began = time.monotonic()
        try:
            return execute(*query)
        finally:
            self.spent += time.monotonic() - began
