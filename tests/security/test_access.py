"""Every route, tried by every role."""

import re

import pytest

from tests.security.routes import ANYONE, ROUTES
from tests.security.sample_site import MARKUP, Site, all_routes

HOSTILE = ["9" * 40, "-1", "%C2%B2", "%00", "%27%22%3Cimg%20src%3Dx%20onerror%3Dalert(1)%3E"]
NAMES = [
    "after",
    "show",
    "topic",
    "key",
    "name",
    "state",
    "cursor",
    "start",
    "record",
    "q",
    "page",
    "sort",
    "action",
    "token",
    "paused",
    "status",
    "item",
]


@pytest.fixture
def site(db):
    return Site()


def known_routes():
    return [(route, methods) for route, methods in all_routes() if route in ROUTES]


def allowed(route, method):
    entry = ROUTES[route]
    return entry.get(method, set()) if isinstance(entry, dict) else entry


def is_turned_away(reply):
    return reply.status_code in (401, 403, 404, 405) or reply.get("Location", "").startswith("/sign-in/?next")


def page_faults(reply):
    if reply.status_code >= 500:
        yield f"status {reply.status_code}: {getattr(reply, 'exc_info', [None] * 2)[1]!r}"
    if re.search("html|svg", reply.get("Content-Type", "")) and reply.body:
        if MARKUP.encode() in reply.body or re.search(rb"""href=["']?javascript:""", reply.body):
            yield "markup got through"
        policy = reply.get("Content-Security-Policy", "")
        if "default-src" not in policy or ("unsafe" in policy and "html" in reply["Content-Type"]):
            yield "no strict content security policy"


def test_the_table_has_every_route_and_no_other():
    assert {route for route, _ in all_routes()} == set(ROUTES)


def test_each_route_admits_its_roles_and_nobody_else(site):
    faults = []
    for route, methods in known_routes():
        paths = site.paths(route)
        for role in sorted(ANYONE):
            expected = admitted = False
            for method in methods:
                expected |= role in allowed(route, method)
                for path in paths:
                    reply = site.send(role, method, path)
                    faults += [f"{role} {method} {path}: {fault}" for fault in page_faults(reply)]
                    admitted |= not is_turned_away(reply)
                    if role not in allowed(route, method) and not is_turned_away(reply):
                        faults.append(f"{role} {method} {path}: let in with {reply.status_code}")
            # Or a wrong id would make every refusal above meaningless.
            if expected and not admitted and (role != "deactivated" or route != "api/schema/"):
                faults.append(f"{role} {route}: never let in")
    assert not faults, "\n".join(faults)


def test_a_requester_cannot_reach_anothers_rows_through_a_project_of_their_own(site):
    own = {s.project.pk: site.people["rival"].create(kind=s.project.kind).pk for s in site.scenes}
    tried = []
    for route, methods in known_routes():
        if re.search(r"<id:project_id>.*<id:", route):
            for path in site.paths(route):
                path = re.sub(r"projects/(\d+)", lambda found: f"projects/{own[int(found[1])]}", path)
                tried += [(method, path, site.send("rival", method, path)) for method in methods]
    assert len(tried) > 10
    assert [t for t in tried if not is_turned_away(t[2]) and t[2].status_code != 400] == []


def test_a_session_changes_nothing_without_a_csrf_token(site):
    for route, methods in known_routes():
        for method in set(methods) - {"GET"}:
            reply = site.send("admin", method, site.paths(route)[0], csrf=True)
            assert reply.status_code == 403 and re.search(b"CSRF|expired|cookie", reply.body), (method, route)


def test_no_route_crashes_on_odd_values(site):
    faults = []
    for route, methods in known_routes():
        for method in methods:
            role = min(allowed(route, method), default="admin")
            for path in site.paths(route):
                for value in HOSTILE if route != "api/schema/" else HOSTILE[:1]:
                    query = "&".join(f"{name}={value}" for name in NAMES)
                    reply = site.send(role, method, f"{path}?{query}", query if method != "GET" else "")
                    faults += [f"{method} {path} {value}: {fault}" for fault in page_faults(reply)]
    assert not faults, "\n".join(faults)
