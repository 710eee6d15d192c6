"""An answer is given once, on purpose, and is stored under the worker who gave it."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import DESKTOP, PHONE, sign_in
from tests.browser.test_judging import labels, start
from tests.game.sample_texts import start_game, story
from tests.users import pair_files


def at_work(visit, project, worker, device=DESKTOP):
    page = visit(f"/projects/{project.pk}/work/", worker, device)
    page.wait_for_load_state("networkidle")
    return page


def another_tab(page, person):
    page.context.clear_cookies()
    tab = page.context.new_page()
    tab.goto("/")
    sign_in(tab, person)
    return tab


def cut_off(page):
    page.route("**/api/**", lambda route: route.abort())


def givers(requester, project):
    return [row["worker"] for row in requester.export(project, "judgments.csv")]


def double_tap(page, selector):
    """Both taps carry their own times, 150 ms apart, so a busy machine cannot part them."""
    box, devtools = page.locator(selector).bounding_box(), page.context.new_cdp_session(page)
    place, now = {"x": box["x"] + 20, "y": box["y"] + 20}, page.evaluate("Date.now() / 1000")
    for delay in (0, 0.15):
        for kind in ("mousePressed", "mouseReleased"):
            press = {"type": kind, "button": "left", "clickCount": 1, "timestamp": now + delay}
            devtools.send("Input.dispatchMouseEvent", place | press)


def test_answers_wait_for_their_worker_while_another_is_signed_in(visit, requester, worker, colleague):
    project = start(requester)
    page = at_work(visit, project, worker)
    expect(page.locator("#who")).to_have_text("as worker")
    cut_off(page)
    page.keyboard.press("s")
    expect(page.locator("#trouble")).to_contain_text("kept on this device")
    another_tab(page, colleague)
    page.unroute("**/api/**")
    expect(page.locator("#trouble")).to_contain_text("This page belongs to worker")
    expect(page.locator("#question")).to_be_hidden()
    assert not project.members.filter(user=colleague.user).exists()
    another_tab(page, worker)
    expect(page.locator("#count")).to_have_text("1")
    page.keyboard.press("d")
    expect(page.locator("#count")).to_have_text("2")
    assert givers(requester, project) == ["worker", "worker"]


def test_a_page_stops_as_soon_as_somebody_else_signs_in(visit, requester, worker, colleague):
    page = at_work(visit, start(requester), worker)
    another_tab(page, colleague)
    expect(page.locator("#trouble")).to_contain_text("somebody else has signed in")
    expect(page.locator("[data-answer=same]")).to_be_disabled()


@pytest.mark.parametrize("closed", [True, False], ids=["closed", "still open"])
def test_any_page_sends_what_waits_once_and_in_order(visit, requester, worker, closed):
    project = start(requester)
    page = at_work(visit, project, worker)
    cut_off(page)
    for key in "sud":
        page.keyboard.press(key)
    tab = page.context.new_page()
    if closed:
        page.close()
    tab.goto("/account/")
    expect(tab.locator("#courier")).to_contain_text("have been sent")
    if not closed:
        page.unroute("**/api/**")
        expect(page.locator("#count")).to_have_text("1")
        expect(page.locator("#trouble")).to_be_hidden()
    assert labels(requester, project) == ["0"]


def test_a_proxys_404_drops_no_answer(visit, requester, worker):
    page = at_work(visit, start(requester), worker)
    page.route("**/answer/", lambda route: route.fulfill(status=404, json={"message": "No route"}), times=1)
    page.keyboard.press("s")
    expect(page.locator("#count")).to_have_text("1")


def test_a_deactivated_worker_is_not_sent_to_sign_in(visit, requester, admin, worker):
    page = at_work(visit, start(requester), worker)
    admin.patch(f"users/{worker.user.pk}/", {"is_active": False})
    page.keyboard.press("s")
    expect(page.locator("#trouble")).to_contain_text("deactivated")
    expect(page.locator("#trouble a")).to_have_count(0)


def test_a_double_tap_or_a_held_key_gives_one_answer_and_fast_keys_all_count(visit, requester, worker):
    project = start(requester, 8)
    page = at_work(visit, project, worker, PHONE)
    double_tap(page, "[data-answer=same]")
    expect(page.locator("#count")).to_have_text("1")
    page.focus("[data-answer=different]")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect(page.locator("#count")).to_have_text("2")
    page.keyboard.type("ss")
    expect(page.locator("#count")).to_have_text("4")
    assert labels(requester, project) == ["1", "0", "1", "1"]


def test_a_double_tap_on_done_plays_one_text(visit, requester, worker):
    project = start_game(requester, *(story(n) for n in range(4)))
    page = at_work(visit, project, worker, PHONE)
    page.tap("#end-lesson")
    double_tap(page, "#done")
    expect(page.locator("#round .played")).to_have_count(1)


def test_the_review_desk_takes_one_decision_from_a_double_tap_and_none_from_another_user(
    visit, requester, admin
):
    project = requester.create()
    requester.upload(project, **pair_files(4))
    page = visit(f"/projects/{project.pk}/review/queue/?open", requester, PHONE)
    expect(page.locator("#waiting")).to_have_text("4")
    double_tap(page, "[data-answer=same]")
    expect(page.locator("#waiting")).to_have_text("3")
    another_tab(page, admin)
    expect(page.locator("#trouble")).to_contain_text("This page belongs to requester")
    expect(page.locator("[data-answer=same]")).to_be_hidden()


def test_a_double_click_on_a_form_then_back_and_reload_makes_one_project(visit, requester):
    page = visit("/projects/new/", requester)
    page.fill("[name=name]", "Once")
    for _ in range(2):
        with page.expect_navigation(url="**/data/"):
            page.get_by_role("button", name="Create").dblclick()
        page.reload()
        page.go_back()
    assert requester.user.projects.count() == 1
