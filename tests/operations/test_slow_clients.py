"""Slow clients stop nobody's answers, and a broken export never looks whole: directly and behind nginx."""

import http.client
import re
import signal
import socket
import sqlite3
from contextlib import ExitStack, closing
from itertools import repeat
from pathlib import Path

import pytest

from crowd.site.threads import MOST_DOWNLOADS, PooledApplication
from tests.operations.live_site import LiveSite
from tests.operations.processes import Server, eventually, free_port, program

MANUAL = Path(__file__).parents[2] / "docs/deployment.md"
PAIRS, CELL = 64, 500_000
"""verdicts.csv then has 32 MB, far more than the sockets' buffers take."""


class Nginx(Server):
    abrupt_signal = signal.SIGTERM

    def __init__(self, site):
        self.port = free_port()
        block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1].replace(
            ":8000", f":{site.port}"
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (site.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{self.port};\n{block} }} }}"
        )
        self.command = [program("nginx"), "-p", str(site.folder), "-c", "nginx.conf", "-e", "stderr"]
        self.options = {}

    def is_ready(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = LiveSite(tmp_path_factory.mktemp("slow") / "site")
    with closing(site):
        site.serve()
        site.add_users()
        site.project, job = site.start_import(PAIRS)
        assert site.ended(job)["state"] == "done"
        eventually(lambda: site.request("GET", f"/api/projects/{site.project}/")[1]["inferred"])
        site.verdicts = f"/api/projects/{site.project}/exports/verdicts.csv"
        store(site, f'[["name", "{"x" * CELL}"]]', "side = 0")
        yield site
        print(site.log[-6000:])


def store(site, fields, where):
    with closing(sqlite3.connect(site.folder / "crowdlink.sqlite3", timeout=30)) as database, database:
        database.execute(f"UPDATE pairs_record SET fields = ? WHERE {where}", [fields])


@pytest.fixture(params=["directly", "behind nginx"])
def port(request, site):
    if request.param == "directly":
        yield site.port
        return
    nginx = Nginx(site)
    nginx.start()
    yield nginx.port
    nginx.stop()


def connect(stack, port):
    return stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)))


def ask(stack, port, method, path, token):
    connection = connect(stack, port)
    connection.request(method, path, headers={"Authorization": f"Token {token}"})
    return stack.enter_context(connection.getresponse())


def gets_work(stack, site, port):
    return ask(stack, port, "POST", f"/api/projects/{site.project}/next/", site.workers[0]).status == 200


def test_twelve_unread_downloads_leave_work_flowing_and_still_arrive_whole(site, port):
    with ExitStack() as stack:
        replies = [ask(stack, port, "GET", site.verdicts, site.token) for _ in range(12)]
        assert gets_work(stack, site, port)
        assert replies[0].read().count(b"\n") == PAIRS + 1


@pytest.mark.parametrize(
    "framing", [("Content-Length", "500"), ("Content-Length", "9000000"), ("Transfer-Encoding", "chunked")]
)
def test_twelve_stalled_uploads_leave_work_flowing(site, port, framing):
    with ExitStack() as stack:
        for _ in range(12):
            connection = connect(stack, port)
            connection.putrequest("POST", f"/api/projects/{site.project}/imports/")
            connection.putheader("Authorization", f"Token {site.token}")
            connection.putheader("Content-Type", "multipart/form-data; boundary=x")
            connection.putheader(*framing)
            connection.endheaders(b"1\r\n-\r\n")
        assert all(gets_work(stack, site, port) for _ in range(5))


def test_downloads_past_the_limit_are_refused_until_one_is_abandoned():
    def endless(environ, start):
        start("200 OK", [])
        return repeat(b"x" * 1000)

    pooled, statuses = PooledApplication(endless), []

    def get(path="/api/account/data/"):
        return pooled({"PATH_INFO": path}, lambda status, headers: statuses.append(status[:3]))

    first, *_ = [get() for _ in range(MOST_DOWNLOADS + 1)]
    get("/")
    first.close()
    get()
    assert statuses[-4:] == ["200", "503", "200", "200"]


def test_an_export_that_breaks_off_does_not_look_whole(site, port):
    last = f"key = 'r{PAIRS - 1}'"
    store(site, "damaged", last)
    try:
        with ExitStack() as stack:
            reply = ask(stack, port, "GET", site.verdicts, site.token)
            assert reply.status == 200
            with pytest.raises((http.client.IncompleteRead, ConnectionError)):
                reply.read()
    finally:
        store(site, "[]", last)
