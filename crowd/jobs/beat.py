"""The scheduler of `crowdlink beat`."""

from typing import Any

from celery import beat

from crowd.jobs.queue import drop_old_messages


class Scheduler(beat.Scheduler):
    """Celery's in-memory scheduler, which also trims the queue so that unread messages do not pile up."""

    def apply_async(self, *args: Any, **options: Any) -> Any:
        sent = super().apply_async(*args, **options)
        drop_old_messages(self.connection, self.app.conf.task_default_queue)
        return sent
