import httpx
import pytest
from crowdlink_client import Client
from django.test import Client as Browser

from crowd.accounts.tokens import issue_token
from tests.users import run_jobs


class Site:
    """Hands the client's requests to the site in this process, and runs jobs when the client asks after one.

    Each of `faults` befalls one request, after the site has carried it out.
    """

    def __init__(self):
        self.faults, self.runs_jobs = [], True

    def __call__(self, request):
        if self.runs_jobs and "/jobs/" in request.url.path:
            run_jobs()
        content_type, path = request.headers.get("Content-Type", ""), request.url.raw_path.decode()
        headers = {name: request.headers.get(name, "") for name in ("Authorization", "Idempotency-Key")}
        reply = Browser().generic(request.method, path, request.read(), content_type, headers=headers)
        body = reply.getvalue()
        fault = self.faults.pop(0) if self.faults else None
        if fault == "cut":
            return httpx.Response(200, content=cut_short(body))
        if isinstance(fault, Exception):
            raise fault
        return (
            httpx.Response(fault, text="<html>") if fault else httpx.Response(reply.status_code, content=body)
        )


def cut_short(body):
    yield body + b"too much"
    raise httpx.ReadError("cut")


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("crowdlink_client.connection.FIRST_DELAY_SECONDS", 0.001)
    return Site()


@pytest.fixture
def connect(site, requester):
    def connect(token=None, **options):
        token = token or issue_token(requester.user, "client")
        return Client("http://testserver/", token, transport=httpx.MockTransport(site), **options)

    return connect
