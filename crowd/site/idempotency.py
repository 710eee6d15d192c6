"""Middleware that lets a program repeat an API request safely, by giving it an `Idempotency-Key`.

The key is stored before the view runs, and the reply after it. So even if the process dies in between, the
request is not carried out twice: a repeat is told that its outcome is unknown.
"""

import hashlib
from collections.abc import Callable
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from rest_framework.exceptions import AuthenticationFailed

from crowd.accounts.form_receipts import Receipts
from crowd.accounts.tokens import TokenAuthentication
from crowd.db.transactions import exclusively
from crowd.site.middleware import refusal, unavailable
from crowd.site.repeated_posts import LOCKS, digest, fingerprint

UNSAFE_METHODS = ("POST", "PUT", "PATCH", "DELETE")


def has_valid_token(request: HttpRequest) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    try:
        return scheme.lower() == "token" and bool(
            TokenAuthentication().authenticate_credentials(token.strip())
        )
    except AuthenticationFailed:
        return False


def content_of(request: HttpRequest) -> str:
    """A hash of what the request asks for. A multipart body is parsed, as its boundary may differ."""
    parsed = request.method == "POST" and request.content_type == "multipart/form-data"
    body = "" if parsed else hashlib.sha256(request.body).hexdigest()
    return digest(request.method, fingerprint(request).hex(), body).hex()


class ReplayIdempotentRequests:
    """In MIDDLEWARE it comes after `RequestChecks`, which limits the size of the body."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if not key or request.method not in UNSAFE_METHODS or not request.path.startswith("/api/"):
            return self.respond(request)
        try:
            # The token is checked before the body is read. Without a valid one, the view answers as usual.
            return self.respond_once(request, key) if has_valid_token(request) else self.respond(request)
        except MultiPartParserError:
            return refusal(request, 400, "parse_error", "That is no multipart body", "Nothing was stored.")
        except (OperationalError, InterfaceError, OSError) as error:
            return unavailable(request, error)

    def respond_once(self, request: HttpRequest, key: str) -> HttpResponse:
        secret = digest(request.headers["Authorization"], key)
        receipts, slot, content = Receipts(secret), digest(secret.hex()).hex(), content_of(request)
        with exclusively(f"request-{secret[0] % LOCKS}"):
            if kept := receipts.find(slot):
                return self.replay(request, kept, content)
            receipts.keep({slot}, {"content": content})
            reply = self.respond(request)
            if reply.status_code < 300 and not reply.streaming:
                receipts.keep({slot}, {"content": content, "status": reply.status_code, "body": reply.text})
            elif reply.status_code != 500:  # It was refused and stored nothing, so it may be sent again.
                receipts.keep({slot}, {})
            return reply

    def replay(self, request: HttpRequest, kept: dict[str, Any], content: str) -> HttpResponse:
        if kept["content"] != content:
            return refusal(
                request, 422, "key_reused", "That key belongs to another request", "Use a new one."
            )
        if "status" not in kept:
            advice = "Check whether it took effect, and if not, send it with a new key."
            return refusal(
                request, 409, "outcome_unknown", "The first request with that key broke off", advice
            )
        return HttpResponse(
            kept["body"], "application/json", kept["status"], headers={"Idempotent-Replayed": "true"}
        )
