"""The scheduler of `crowdlink beat`."""

from typing import Any

from celery import beat

from crowd.jobs.queue import drop_old_messages


class Scheduler(beat.Scheduler):
    """Celery's own, which keeps no file, with a bound on the messages that nobody has read."""

    def apply_async(self, *args: Any, **options: Any) -> Any:
        sent = super().apply_async(*args, **options)
        drop_old_messages(self.connection, self.app.conf.task_default_queue)
        return sent
