"""Servers on loopback, a small HTTP client, and seeded input, for the load benchmarks. Linux only."""

import http.client
import json
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.cookies import SimpleCookie
from pathlib import Path
from statistics import quantiles

from django.test.client import BOUNDARY, MULTIPART_CONTENT

from crowd.formats.tables.csv_writer import csv_chunks
from tests.operations.processes import family

HOST = "127.0.0.1"
SUBJECTS = {
    "Bistro": "soup noodle grill bakery pasta curry tapas sushi",
    "Garage": "tyre brake engine clutch battery paint towing exhaust",
    "Clinic": "dental vision skin cardiac family sports hearing allergy",
}
SYLLABLES = [a + b for a in "bdfghklmnprstvz" for b in ("a", "e", "i", "o", "u", "ar", "en", "ol")]
COLUMNS = ["task", *(f"{side}_{name}" for side in "ab" for name in ("name", "address", "phone"))]


def pair_rows(count, start=0):
    """Made-up businesses. Three pairs in ten are the same, and exactly those share a phone number."""
    rng = random.Random(start)

    def business(subject):
        name, street = ("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(2))
        trade = " ".join(rng.sample(SUBJECTS[subject].split(), 2))
        return [
            f"{name} {trade} {subject}",
            f"{rng.randint(1, 999)} {street} Street",
            f"555-{rng.randrange(10**7):07}",
        ]

    for number in range(start, start + count):
        subject = rng.choice(list(SUBJECTS))
        a = business(subject)
        b = [a[0].upper(), a[1].replace("Street", "St."), a[2]] if rng.random() < 0.3 else business(subject)
        yield [f"p{number}", *a, *b]


def csv_file(header, rows):
    return b"".join(csv_chunks(header, rows))


class Client:
    """One user's connection, kept alive, with their cookies."""

    def __init__(self, port, **headers):
        self.connection = http.client.HTTPConnection(HOST, port, timeout=900)
        self.headers, self.cookies = headers, SimpleCookie()

    def open(self, method, path, body=None, content_type="application/json"):
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = self.headers | ({} if body is None else {"Content-Type": content_type})
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{name}={morsel.value}" for name, morsel in self.cookies.items())
            headers["X-CSRFToken"] = self.cookies["csrftoken"].value if "csrftoken" in self.cookies else ""
        try:
            self.connection.request(method, path, body, headers)
            response = self.connection.getresponse()
        except (http.client.RemoteDisconnected, BrokenPipeError, ConnectionResetError):
            # As a browser does when a server has closed an idle connection.
            self.connection.close()
            self.connection.request(method, path, body, headers)
            response = self.connection.getresponse()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return response

    def call(self, *request):
        response = self.open(*request)
        return response.status, response.read()

    def json(self, *request):
        status, body = self.call(*request)
        assert status < 300, (request[:2], status, body[:300])
        return json.loads(body) if body else None

    def upload(self, path, **files):
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{{}}"; filename="{{}}"\r\n\r\n'
        parts = [head.format(role, name).encode() + content for role, (name, content) in files.items()]
        return self.json(
            "POST", path, b"\r\n".join([*parts, f"--{BOUNDARY}--\r\n".encode()]), MULTIPART_CONTENT
        )


@contextmanager
def server(command, port, folder, env, ready="/"):
    with (Path(folder) / "server.log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        for _ in range(3000):
            assert process.poll() is None, (Path(folder) / "server.log").read_text()[-2000:]
            try:
                Client(port).call("GET", ready)
                break
            except OSError:
                time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait()


def memory(process, measure="VmRSS"):
    """The resident megabytes of a process and of each one below it. VmHWM gives their peaks."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in family(process))
    return [int(status.split(f"{measure}:")[1].split()[0]) >> 10 for status in statuses]


def drive(cycles, seconds, pause=lambda: 0, until=lambda: False):
    """Repeat each cycle in a thread of its own. A cycle returns False when there is no work for it."""
    times, errors, deadline = [], [], time.monotonic() + seconds

    def repeat(cycle):
        while time.sleep(pause()) or (time.monotonic() < deadline and not until()):
            began = time.monotonic()
            try:
                if cycle() is False:
                    return
                times.append(time.monotonic() - began)
            except (AssertionError, OSError, http.client.HTTPException) as error:
                errors.append(repr(error))

    threads, began = [threading.Thread(target=repeat, args=(cycle,)) for cycle in cycles], time.monotonic()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        print("first error:", errors[0], file=sys.stderr)
    cuts = quantiles(times, n=20) if len(times) > 1 else [0] * 19
    rate = len(times) / (time.monotonic() - began)
    return {
        "answers": len(times),
        "per_s": round(rate, 1),
        "p50_ms": round(1000 * cuts[9]),
        "p95_ms": round(1000 * cuts[18]),
        "errors": len(errors),
    }
