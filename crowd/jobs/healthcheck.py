"""For a container's health check: a Celery process touches a file regularly while it can reach Redis."""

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


class TouchHealthFile(bootsteps.StartStopStep):
    """Uses the timer of the worker's main process, which runs during a long job but not if Redis is down."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        touch()
        self.entry = consumer.timer.call_repeatedly(SECONDS, touch)

    def stop(self, consumer: Any) -> None:
        if entry := getattr(self, "entry", None):
            entry.cancel()
