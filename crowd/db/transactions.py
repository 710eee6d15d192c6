"""Write transactions that take turns fairly, so that a big job never starves workers' answers."""

import fcntl
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import TypeVar

from django.db import connection, transaction

T = TypeVar("T")

BATCH_ROWS = 500
SHARED_ROWS, ALONE_ROWS = 150, 20_000
QUIET_SECONDS = 60


def beside_database(suffix: str) -> Path:
    return Path(f"{connection.settings_dict['NAME']}.{suffix}")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Hold a lock that every process of the site shares."""
    if connection.vendor == "sqlite":
        with beside_database(f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    key = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", key)
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", key)


@contextmanager
def writing() -> Iterator[None]:
    """A transaction, or part of the one that is open.

    SQLite's writers poll for its lock with growing sleeps. Queueing on a file lock wakes them at once.
    """
    if connection.in_atomic_block:
        yield
        return
    with exclusively("write") if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def one_commit() -> AbstractContextManager[None]:
    """For a worker's answer: SQLite flushes its transactions at once, and jobs keep their batches short.

    PostgreSQL keeps the transactions apart, to drop row locks.
    """
    if connection.vendor != "sqlite":
        return nullcontext()
    beside_database("answered").touch()
    return writing()


def batched(rows: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    iterator = iter(rows)
    while batch := list(islice(iterator, size)):
        yield batch


def batch_rows() -> int:
    """A commit rewrites each index page that it touched, so batches are large while nobody is answering."""
    if connection.vendor != "sqlite":
        return BATCH_ROWS
    mark = beside_database("answered")
    return SHARED_ROWS if mark.exists() and time.time() - mark.stat().st_mtime < QUIET_SECONDS else ALONE_ROWS


def paced(rows: Iterable[T], most: int) -> Iterator[list[T]]:
    """Batches to write. While workers are answering, each is followed by a rest as long as it took."""
    iterator = iter(rows)
    while batch := list(islice(iterator, min(most, size := batch_rows()))):
        began = time.monotonic()
        yield batch
        if size == SHARED_ROWS and len(batch) == size:
            time.sleep(time.monotonic() - began)
