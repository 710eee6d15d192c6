"""Middleware that makes every page's form safe to post twice: by a double click, a reload, or after Back.

A view that changes something answers with a redirect, which is stored with its cookies. If the browser's next
post to that URL has the same content, the redirect is replayed and the view does not run. The content
includes the CSRF token, which Django masks anew on each page load, so a freshly loaded form is no repeat.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import orjson
from django.conf import settings
from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from crowd.accounts.form_receipts import Receipts
from crowd.db.transactions import exclusively
from crowd.site.middleware import unavailable

LOCKS = 64
"""On SQLite each lock is a file, so forms are hashed onto this many. A collision only costs a short wait."""


def digest(*parts: Any) -> bytes:
    return salted_hmac("crowdlink.repeats", orjson.dumps(parts), algorithm="sha256").digest()


def fingerprint(request: HttpRequest) -> bytes:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, content.hexdigest()))
    return digest(request.get_full_path(), list(request.POST.lists()), files)


def slot(request: HttpRequest, cookies: Mapping[str, str]) -> str:
    """The key of a stored reply. It covers the URL and the session, so that nobody else gets the reply."""
    names = (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
    return digest(request.path, [cookies.get(name, "") for name in names]).hex()


def took_effect(request: HttpRequest, reply: HttpResponse) -> bool:
    """Whether to store the reply: not for an error, nor for an anonymous visitor's redirect to sign in."""
    levels = {message.level for message in messages.get_messages(request)}
    if reply.status_code != 302 or messages.ERROR in levels:
        return False
    return request.user.is_authenticated or messages.SUCCESS in levels


class ReplayRepeatedPosts:
    """In MIDDLEWARE it comes before all that set cookies. `process_view` runs after `RequestChecks`."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: Any) -> HttpResponse:
        if request.method != "POST" or request.path.startswith("/api/"):
            return self.respond(request)
        request.receipts = None
        try:
            with ExitStack() as request.form_lock:
                reply = self.respond(request)
                if request.receipts and took_effect(request, reply):
                    self.keep(request, reply)
                return reply
        except (OperationalError, InterfaceError) as error:
            return unavailable(request, error)

    def process_view(self, request: Any, *unused: Any) -> HttpResponse | None:
        """Runs before the CSRF check, which a repeated sign-in would fail: signing in changes the token."""
        if not hasattr(request, "form_lock") or "csrfmiddlewaretoken" not in request.POST:
            return None
        form = fingerprint(request)
        receipts = Receipts(form)
        try:
            request.form_lock.enter_context(exclusively(f"form-{form[0] % LOCKS}"))
            kept = receipts.find(slot(request, request.COOKIES))
        except (OperationalError, InterfaceError, OSError) as error:
            return unavailable(request, error)
        if kept is None:
            request.receipts = receipts
            return None
        reply = HttpResponseRedirect(kept["location"])
        for cookie in kept["cookies"]:
            reply.cookies.load(cookie)
        return reply

    def keep(self, request: Any, reply: HttpResponse) -> None:
        """Store the reply under both the old and the new cookies, as the browser may not have received it."""
        later = request.COOKIES | {name: cookie.value for name, cookie in reply.cookies.items()}
        cookies = [cookie.OutputString() for cookie in reply.cookies.values()]
        slots = {slot(request, request.COOKIES), slot(request, later)}
        request.receipts.keep(slots, {"location": reply["Location"], "cookies": cookies})
