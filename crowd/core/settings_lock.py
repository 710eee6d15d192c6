"""A readers-writer lock that stops a project's settings from changing while a transaction uses them.

Workers' transactions take it shared, and read the settings only then. A change of settings takes it
exclusively. Take it before any row lock. On SQLite it is not needed, as there is one writer at a time. On
PostgreSQL it is an advisory lock, because a stream of shared row locks could starve the change. Its key is
minus the project's id, so that it cannot collide with the positive keys of `exclusively`.
"""

from django.db import connection
from django.http import Http404

from crowd.core.models import Project
from crowd.db import sql


def sharing(column: str, table: str) -> str:
    """SQL that selects a column of one row by id and, as a side effect, takes its project's shared lock.

    The answer cycle embeds it in a query that it makes anyway, so the lock costs no round trip.
    """
    lock = ", pg_advisory_xact_lock_shared(-project_id)" if connection.vendor == "postgresql" else ""
    return f"(SELECT {column} FROM {table}{lock} WHERE id = %s)"


def current(project_id: int) -> Project:
    """Read the project while holding the lock. The answer cycle calls this: 0.07 ms, or 0.5 ms by the ORM."""
    for project in sql.fetch(Project, "id = %s", project_id):
        return project
    raise Http404("There is no such project.")


def hold(project_id: int, *, alone: bool = False) -> Project:
    """Take the lock until the transaction ends, and return the project as it is now."""
    if connection.vendor == "postgresql":
        sql.query(f"SELECT pg_advisory_xact_lock{'' if alone else '_shared'}(%s)", [-project_id])
    return current(project_id)
