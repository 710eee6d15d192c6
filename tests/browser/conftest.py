"""Browser tests drive the system's Chromium against a live server. Jobs run when a test calls run_jobs."""

import os
import shutil
import threading
import time

import pytest
from django.core.signals import request_finished, request_started
from playwright.sync_api import sync_playwright

from tests.users import PASSWORD

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CROWDLINK_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("browser tests need Chromium: install it, or set CROWDLINK_CHROMIUM")
    # Playwright runs an event loop in this thread, which Django would take for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def served(live_server, transactional_db):
    """Waits at the end for requests under way. Emptying the database would otherwise deadlock with them."""
    busy = set()

    def started(**_):
        if threading.current_thread() is not threading.main_thread():
            busy.add(threading.get_ident())

    def finished(**_):
        busy.discard(threading.get_ident())

    request_started.connect(started)
    request_finished.connect(finished)
    yield
    for _ in range(100):
        time.sleep(0.05)  # First, so that a request that is still in the socket has begun.
        if not busy:
            break
    request_started.disconnect(started)
    request_finished.disconnect(finished)


@pytest.fixture
def visit(browser, live_server, served):
    """visit(path, person) opens a page in a fresh browser. A script or policy error fails the test."""
    contexts, errors = [], []

    def visit(path, person=None, device=DESKTOP, **options):
        context = browser.new_context(base_url=live_server.url, **device, **options)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.goto(path)
        if person:
            sign_in(page, person)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors


def sign_in(page, person):
    page.fill("[name=username]", person.user.username)
    page.fill("[name=password]", PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
