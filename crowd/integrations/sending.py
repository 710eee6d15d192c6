"""One POST to a receiver, over a connection to the very address that was checked.

HTTP libraries look the name up again as they connect, and a second answer could point inside our network.
No redirect is followed and no proxy is used, for the same reason.
"""

import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from socket import SHUT_RDWR, SOCK_STREAM, create_connection, getaddrinfo, socket
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from django.utils.encoding import iri_to_uri

from crowd.integrations.addresses import is_allowed
from crowd.integrations.models import Outcome

TIMEOUT_SECONDS = 15.0
"""For a whole exchange. The Standard Webhooks specification recommends 15 to 30."""
MOST_ADDRESSES = 3
"""Of one name, that are tried. They share the time for connecting."""


class Reply(NamedTuple):
    """The receiver's body is never read, so nothing of it can be shown to a requester."""

    outcome: Outcome
    status: int | None = None
    retry_after: str = ""


def post(url: str, headers: Mapping[str, str], body: bytes) -> Reply:
    parts = urlsplit(url)
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    host, port = (parts.hostname or "").encode("idna").decode(), parts.port or kind.default_port
    try:
        addresses = [str(found[4][0]) for found in getaddrinfo(host, port, type=SOCK_STREAM)]
    except OSError:
        return Reply(Outcome.UNKNOWN_HOST)
    if not all(map(is_allowed, addresses)):
        return Reply(Outcome.PRIVATE_ADDRESS)
    target = iri_to_uri(urlunsplit(("", "", parts.path or "/", parts.query, "")))
    deadline = time.monotonic() + TIMEOUT_SECONDS
    try:
        with closing(kind(host, port)) as connection:
            connection.sock = _connect(addresses[:MOST_ADDRESSES], port)
            reply = _exchange(connection, target, headers, body, deadline)
    except ssl.SSLError:
        reply = Reply(Outcome.TLS_FAILED)
    except (OSError, HTTPException):
        reply = Reply(Outcome.UNREACHABLE)
    return Reply(Outcome.TIMED_OUT) if reply.status is None and time.monotonic() >= deadline else reply


def _connect(addresses: list[str], port: int) -> socket:
    seconds = TIMEOUT_SECONDS / len(addresses)
    for address in addresses[:-1]:
        with suppress(OSError):
            return create_connection((address, port), seconds)
    return create_connection((addresses[-1], port), seconds)


def _exchange(
    connection: HTTPConnection, target: str, headers: Mapping[str, str], body: bytes, deadline: float
) -> Reply:
    # A socket's own timeout starts again with each byte, so a receiver could keep it open by trickling.
    connection.sock.settimeout(TIMEOUT_SECONDS)
    with connection.sock.dup() as handle:
        alarm = threading.Timer(deadline - time.monotonic(), _hang_up, [handle])
        alarm.start()
        try:
            if isinstance(connection, HTTPSConnection):
                tls = ssl.create_default_context()
                connection.sock = tls.wrap_socket(connection.sock, server_hostname=connection.host)
            connection.request("POST", target, body, dict(headers))
            with connection.getresponse() as response:
                return Reply(
                    _outcome(response.status), response.status, response.getheader("Retry-After", "")
                )
        finally:
            alarm.cancel()
            alarm.join()


def _hang_up(handle: socket) -> None:
    with suppress(OSError):
        handle.shutdown(SHUT_RDWR)


def _outcome(status: int) -> Outcome:
    if status == HTTPStatus.GONE:
        return Outcome.GONE
    return {2: Outcome.ACCEPTED, 3: Outcome.REDIRECTED}.get(status // 100, Outcome.REJECTED)
