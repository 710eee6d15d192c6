"""Signs of life for a container's health check: a Celery process touches a file while its loop turns."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import bootsteps

SECONDS = 5


def touch(**unused: Any) -> None:
    if path := os.environ.get("CROWDLINK_PULSE_FILE"):
        with suppress(OSError):
            Path(path).touch()


class Pulse(bootsteps.StartStopStep):
    """The worker's timer runs in its main process, also during a long job, but not while Redis is away."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        touch()
        self.entry = consumer.timer.call_repeatedly(SECONDS, touch)

    def stop(self, consumer: Any) -> None:
        if entry := getattr(self, "entry", None):
            entry.cancel()
