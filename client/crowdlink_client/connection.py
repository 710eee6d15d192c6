"""Requests to the API. Each is retried while the site is out of reach, and takes effect at most once."""

import json
import random
import time
import uuid
from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any

import httpx

from crowdlink_client.errors import ApiError, OutcomeUnknown, Unavailable, error_of

RETRIED_STATUSES = (502, 503, 504)
FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS = 0.5, 30
MOST_RETRY_SECONDS = 1800
"""The site remembers an idempotency key for an hour, so a later repeat could take effect again."""
TIMEOUT = httpx.Timeout(900, connect=10)
"""The site may be silent for minutes while it stores a large upload or builds an xlsx file."""
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)


class Connection:
    def __init__(
        self, url: str, token: str, retry_seconds: float, show_progress: bool | None, **options: Any
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"The site's address must begin with http:// or https://, and is {url!r}.")
        self.retry_seconds, self.show_progress = min(retry_seconds, MOST_RETRY_SECONDS), show_progress
        headers = {"Authorization": f"Token {token.strip()}"}
        options.setdefault("timeout", TIMEOUT)
        self.http = httpx.Client(base_url=f"{url.rstrip('/')}/api/", headers=headers, **options)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON, or None if it has no body."""
        body = BytesIO()
        self.fetch(body, method, path, **options)
        try:
            return json.loads(body.getvalue() or "null")
        except ValueError:
            raise ApiError(f"{self.http.base_url} did not answer in JSON. Is it a Crowdlink site?") from None

    def rows(self, path: str) -> Iterator[dict[str, Any]]:
        """Every row of a list that comes in pages."""
        page = self.request("GET", path)
        yield from page["results"]
        while page["next"]:
            # Only the query is taken, as a site behind a proxy may not know its own address.
            page = self.request("GET", path, params=httpx.URL(page["next"]).params)
            yield from page["results"]

    def fetch(self, sink: IO[bytes], method: str, path: str, **options: Any) -> None:
        """Write the reply's body to `sink`, from its start again if the connection breaks."""
        method, deadline, delay = method.upper(), time.monotonic() + self.retry_seconds, FIRST_DELAY_SECONDS
        headers = {} if method == "GET" else {"Idempotency-Key": str(uuid.uuid4())}
        may_have_arrived = False
        while True:
            pause = delay * random.uniform(1, 1.5)
            try:
                with self.http.stream(method, path, headers=headers, **options) as reply:
                    if reply.is_success:
                        sink.seek(0)
                        sink.truncate()
                        return sink.writelines(reply.iter_bytes())
                    reply.read()
                refusal = error_of(reply)
                if reply.status_code not in RETRIED_STATUSES:
                    raise refusal
                cause, may_have_arrived = str(refusal), True
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(asked))
            except httpx.TransportError as error:
                cause = repr(error)
                may_have_arrived |= not isinstance(error, NEVER_SENT)
            if time.monotonic() + pause > deadline:
                kind = OutcomeUnknown if may_have_arrived and method != "GET" else Unavailable
                raise kind(f"{method} {self.http.base_url}{path} did not succeed: {cause}")
            time.sleep(pause)
            delay = min(2 * delay, LONGEST_DELAY_SECONDS)
