"""A job's own process has a low priority, but PostgreSQL runs its queries like everybody else's."""

import time
from collections.abc import Callable
from typing import Any

from django.db import connection

SPELL_SECONDS, REST_RATIO, LONGEST_REST = 0.05, 4, 2.0
# Jobs name their connections, so as not to rest for each other.
OTHERS_AT_WORK = """
    SELECT set_config('application_name', 'crowdlink job', false), EXISTS (
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend' AND application_name <> 'crowdlink job'
        AND xact_start > now() - interval '1 second')"""


class Resting:
    """Wraps a job's queries. After a spell of them it rests, if a request is using the database just then.

    So the busier the site, the more often it rests. It never does so in a transaction, which holds locks.
    """

    def __init__(self) -> None:
        self.spent = 0.0

    def __call__(self, execute: Callable[..., Any], *query: Any) -> Any:
        if self.spent > SPELL_SECONDS and not connection.in_atomic_block:
            rest, self.spent = min(REST_RATIO * self.spent, LONGEST_REST), 0
            with connection.cursor() as cursor:
                cursor.execute(OTHERS_AT_WORK)
                if cursor.fetchone()[1]:
                    time.sleep(rest)
        began = time.monotonic()
        try:
            return execute(*query)
        finally:
            self.spent += time.monotonic() - began
