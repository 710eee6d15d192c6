"""What each command that uses the database does first."""

import sqlite3
from contextlib import suppress
from pathlib import Path

import django
from django.conf import settings


def load_django() -> None:
    django.setup()
    import crowd.site.celery  # noqa: F401 (commands queue jobs through it)

    database = settings.DATABASES["default"]
    if database["ENGINE"].endswith("sqlite3"):
        prepare_sqlite(Path(database["NAME"]))


def prepare_sqlite(file: Path) -> None:
    # Django accepts older SQLite versions, but they lack the RETURNING clause that our queries use.
    if sqlite3.sqlite_version_info < (3, 35):
        raise SystemExit(
            f"crowdlink: this Python has SQLite {sqlite3.sqlite_version}, and 3.35 is needed."
            " Use a newer Python, or PostgreSQL through DATABASE_URL."
        )
    # The database holds sessions, so only its owner may read it. SQLite gives its log the same mode.
    with suppress(FileExistsError):
        file.touch(0o600, exist_ok=False)


def open_database() -> None:
    """Load Django and bring the database up to date. Replicas that start together take turns."""
    load_django()
    from django.core.management import call_command

    from crowd.db.transactions import exclusively

    with exclusively("migrate"):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def open_for_celery() -> None:
    """Prepare the database, and then close the connection, which must not be shared across Celery's fork."""
    from django.db import connections

    if not settings.REDIS_URL:
        raise SystemExit("crowdlink: set REDIS_URL first. Without it, `serve` runs the jobs by itself.")
    open_database()
    connections.close_all()
