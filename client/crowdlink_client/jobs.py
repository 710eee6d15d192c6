"""Waiting for the site, with a progress bar."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from tqdm.auto import tqdm

from crowdlink_client.connection import Connection
from crowdlink_client.errors import JobFailed, TimedOut

FIRST_POLL_SECONDS, POLL_GROWTH, LONGEST_POLL_SECONDS = 0.05, 1.3, 5
"""A short job is noticed at once, and a long one costs the site little."""


class Wait:
    """One time limit, which may span several things to wait for."""

    def __init__(self, timeout: float | None) -> None:
        self.deadline = time.monotonic() + (float("inf") if timeout is None else timeout)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def polls(self, what: str) -> Iterator[None]:
        """Yield at once, then after growing pauses, until the caller stops or the time is up."""
        pause = FIRST_POLL_SECONDS
        while True:
            yield
            if (left := self.seconds_left) <= 0:
                raise TimedOut(f"{what} has not finished yet.")
            time.sleep(min(pause, left))
            pause = min(pause * POLL_GROWTH, LONGEST_POLL_SECONDS)


def progress_bar(connection: Connection) -> Any:
    hidden = None if connection.show_progress is None else not connection.show_progress
    return tqdm(
        total=1, disable=hidden, leave=None, bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    )


def show(bar: Any, share: float, words: str) -> None:
    bar.n = share
    bar.set_description_str(words)


@dataclass
class Job:
    """Background work on the site. `message` says what it is doing, or what it did."""

    connection: Connection = field(repr=False)
    id: int
    message: str = ""

    def wait(self, timeout: float | None = None) -> Self:
        with progress_bar(self.connection) as bar:
            for _ in Wait(timeout).polls(f"Job {self.id}"):
                job = self.connection.request("GET", f"jobs/{self.id}/")
                self.message = job["message"]
                show(bar, job["progress"], self.message or job["state"])
                if job["state"] == "failed":
                    raise JobFailed(job["error"], self.id)
                if job["state"] == "done":
                    break
        return self
