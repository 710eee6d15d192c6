"""Writing a backup from one snapshot, while the site goes on."""

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from crowd.site.backups import tables
from crowd.site.backups.tables import BackupError, quote

# SQL that turns a column into text that both databases can load. That is faster than converting in Python.
AS_TEXT = {
    ("postgresql", "DateTimeField"): "to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')",
    ("postgresql", "JSONField"): "CAST({} AS TEXT)",
    ("postgresql", "UUIDField"): "replace(CAST({} AS TEXT), '-', '')",
    ("sqlite", "DateTimeField"): "CAST({} AS TEXT)",
}


@contextmanager
def snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(durable=True):
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Our Django transactions are IMMEDIATE, and take SQLite's write lock. A deferred one blocks no writer.
    connection.cursor().execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        connection.rollback()


def table_batches(model: type[Model]) -> Iterator[list[Any]]:
    kinds = tables.kinds(model)
    columns = [
        AS_TEXT.get((connection.vendor, kind), "{}").format(quote(name)) for name, kind in kinds.items()
    ]
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(columns)} FROM {quote(model._meta.db_table)}")
        while batch := cursor.fetchmany(4 if "BinaryField" in kinds.values() else 1000):
            yield batch


def entries() -> Iterator[Any]:
    with snapshot():
        loader = MigrationLoader(connection)
        applied = tables.applied_migrations(loader)
        if not applied:
            raise BackupError("there is no site here; set CROWDLINK_DATA_DIR or DATABASE_URL as for `serve`")
        replaced = {key for squashed in loader.replacements.values() for key in squashed.replaces}
        if unknown := set(loader.applied_migrations) - set(applied) - replaced:
            raise BackupError(
                f"a newer release has changed this database ({'.'.join(min(unknown))}); use that"
            )
        yield {
            "format": tables.FORMAT,
            "version": tables.VERSION,
            "release": version("crowdlink"),
            "made": timezone.now().isoformat(),
            "migrations": applied,
        }
        count = 0
        for model in tables.kept_models(tables.state_after(loader, applied)):
            yield {"model": model._meta.label_lower, "columns": list(tables.kinds(model))}
            for batch in table_batches(model):
                count += len(batch)
                yield batch
        yield {"rows": count}


def plain(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def backup_chunks(progress: Callable[[int], object] = int) -> Iterator[bytes]:
    packer = zlib.compressobj(1, wbits=zlib.MAX_WBITS + 16)  # gzip
    for entry in entries():
        # Not orjson, which would write an infinite float as null.
        yield packer.compress(json.dumps(entry, separators=(",", ":"), default=plain).encode() + b"\n")
        if isinstance(entry, list):
            progress(len(entry))
    yield packer.flush()
