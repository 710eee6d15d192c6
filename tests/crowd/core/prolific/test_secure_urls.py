"""Secure external URLs, against a stand-in for Prolific's key server, written from its documents."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from crowd.core.prolific import secure_urls
from crowd.core.prolific.models import Participant
from tests.crowd.core.prolific.test_participation import PID, Visitor, study_url
from tests.crowd.core.screening.test_entry_test import with_gold
from tests.users import honest

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
IDS = {"PROLIFIC_PID": PID, "STUDY_ID": "study1", "SESSION_ID": "session1", "workspace_id": "space1"}


class KeyServer(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        if server.fault == "hangs":
            server.released.wait(30)
        if server.fault in ("hangs", "hangs up"):
            return
        keys = [
            RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": kid, "alg": "RS256", "use": "sig"}
            for kid, key in server.keys.items()
        ]
        self.send_response(403 if server.fault == "refuses" else 200)
        self.end_headers()
        bodies = {"sends a page": "<html>", "has no keys": '{"keys": null}'}
        self.wfile.write(bodies.get(server.fault, json.dumps({"keys": keys})).encode())

    def log_message(self, *unused):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), KeyServer) as server:
        server.keys, server.fault, server.requests, server.released = {"k1": KEY}, "", 0, Event()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        url = f"http://127.0.0.1:{server.server_port}/.well-known/study/jwks.json"
        monkeypatch.setattr(secure_urls, "KEYS", secure_urls.Keys(url))
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def project(requester):
    return with_gold(requester, gold=0, real=4, open=False)


@pytest.fixture
def url(requester, project):
    return study_url(requester, project, secure_workspace="Space1")


def signed(url, key=KEY, kid="k1", algorithm="RS256", **changes):
    claims = {"aud": f"http://testserver{url}", "exp": int(time.time()) + 120, "prolific": IDS, **changes}
    claims = {name: value for name, value in claims.items() if value is not None}
    key = key and jwt.Key.load(key, algorithm)
    return f"{url}&prolific_token={jwt.encode(claims, key, algorithm, {'kid': kid})}"


@pytest.mark.parametrize("claims", [{}, {"aud": "testserver"}, {"aud": ["https://testserver/"]}])
def test_a_signed_link_admits_and_lets_its_owner_back_in_from_another_browser(project, url, server, claims):
    Visitor(signed(url, **claims)).work(project, honest, limit=1)
    assert len(Visitor(signed(url, **claims)).work(project, honest)) == 2
    assert server.requests == 1


@pytest.mark.parametrize(
    "fault",
    [
        {"key": OTHER_KEY},
        {"kid": "unknown"},
        {"key": None, "algorithm": "none"},
        {"key": "a shared secret that is long enough", "algorithm": "HS256"},
        {"exp": 1},
        {"exp": None},
        {"aud": "https://elsewhere.example/"},
        {"aud": "http://testserver/prolific/another/"},
        {"aud": "http://["},
        {"prolific": "text"},
        *({"prolific": IDS | {name: "another"}} for name in IDS),
    ],
)
def test_a_token_that_does_not_fit_is_refused(url, fault):
    page = Visitor(signed(url, **fault)).page
    assert (page.status_code, "not from Prolific" in page.text, Participant.objects.count()) == (403, True, 0)


@pytest.mark.parametrize("rest", ["", "&prolific_token=a.b.c", "&prolific_token=é"])
def test_a_link_without_a_token_is_refused_without_asking_for_keys(url, server, rest):
    assert (Visitor(url + rest).page.status_code, server.requests) == (403, 0)


def test_the_token_may_run_out_while_the_consent_form_is_read(project, url):
    visitor = Visitor(signed(url), consent="")
    assert visitor.browser.post(url.replace(PID, "another"), {"consent": "yes"}).status_code == 403
    visitor.browser.post(signed(url, exp=1), {"consent": "yes"})
    assert len(visitor.work(project, honest)) == 3


def test_a_consent_form_opened_before_urls_were_secured_admits_nobody(requester, project):
    visitor = Visitor(study_url(requester, project), consent="")
    url = study_url(requester, project, secure_workspace="space1")
    assert visitor.browser.post(url, {"consent": "yes"}).status_code == 403


def test_a_new_key_is_fetched(url, server):
    secure_urls.KEYS.cooldown_duration = 0
    Visitor(signed(url))
    server.keys = {"k2": OTHER_KEY}
    assert Visitor(signed(url, OTHER_KEY, "k2")).page.status_code == 200


@pytest.mark.parametrize("fault", ["refuses", "hangs", "hangs up", "sends a page", "has no keys"])
def test_without_keys_nobody_is_admitted_and_the_server_is_left_alone_for_a_while(url, server, fault):
    server.fault, secure_urls.KEYS.timeout = fault, 0.5 if fault == "hangs" else 30
    assert [Visitor(signed(url)).page.status_code for _ in range(3)] == [503] * 3
    assert (server.requests, Participant.objects.count()) == (1, 0)
    server.fault, secure_urls.KEYS.retry_at, secure_urls.KEYS.timeout = "", 0, 30
    assert Visitor(signed(url)).page.status_code == 200
