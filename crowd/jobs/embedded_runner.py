"""Celery's tasks and schedule with no broker: threads for each queue, and one for each scheduled task.

Celery's own SQLite and file brokers lose a running job on `kill -9`.
"""

import logging
import threading
import time

from celery import Celery, Task
from django.db import OperationalError, connection

from crowd.jobs.fairness import JOBS_AT_ONCE
from crowd.jobs.queue import QUEUES

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1


def repeat(task: Task, args: list[str], seconds: float) -> None:
    while True:
        try:
            task(*args)
        except Exception as error:
            log.error("%s failed: %r", task.name, error, exc_info=not isinstance(error, OperationalError))
            connection.close()
            time.sleep(2)
        time.sleep(seconds)


def start(task: Task, args: list[str], seconds: float) -> None:
    threading.Thread(target=repeat, args=(task, args, seconds), daemon=True).start()


def run_forever(app: Celery) -> None:
    app.loader.import_default_modules()
    for entry in app.conf.beat_schedule.values():
        start(app.tasks[entry["task"]], [], entry["schedule"])
    # Stagger the threads' starts, so that together they poll each queue every POLL_SECONDS.
    for _ in range(JOBS_AT_ONCE):
        for queue in QUEUES:
            start(app.tasks["crowd.jobs.tasks.run_jobs"], [queue], POLL_SECONDS * JOBS_AT_ONCE)
        time.sleep(POLL_SECONDS)
    threading.Event().wait()
