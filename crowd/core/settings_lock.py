"""Keeping a project's settings still while a transaction acts on them.

Workers' transactions share a lock on the project, and read its settings only once they have it. A change of
settings holds that lock alone, so it sees all that was done under the old ones. It comes before every row
lock. On SQLite the writers' queue does this. PostgreSQL gets an advisory lock, because a stream of shared
row locks could keep the change waiting for ever. Its key is minus the project's id, as those of
`exclusively` are positive.
"""

from django.db import connection
from django.http import Http404

from crowd.core.models import Project
from crowd.db import sql


def sharing(column: str, table: str) -> str:
    """A subquery for a column of the row with an id. It also shares the lock of that row's project.

    So the answer cycle spends no query on the lock.
    """
    lock = ", pg_advisory_xact_lock_shared(-project_id)" if connection.vendor == "postgresql" else ""
    return f"(SELECT {column} FROM {table}{lock} WHERE id = %s)"


def current(project_id: int) -> Project:
    """For a transaction that has the lock."""
    for project in sql.fetch(Project, "id = %s", project_id):
        return project
    raise Http404("There is no such project.")


def hold(project_id: int, *, alone: bool = False) -> Project:
    """Take the lock until the transaction ends, and return the project as it is now."""
    if connection.vendor == "postgresql":
        sql.query(f"SELECT pg_advisory_xact_lock{'' if alone else '_shared'}(%s)", [-project_id])
    return current(project_id)
