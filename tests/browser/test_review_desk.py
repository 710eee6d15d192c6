"""Undo at the desk for passages, two reviewers at once, and correcting an audit."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.test_review import decide, known
from tests.crowd.core.quality.test_review import doubtful
from tests.crowd.core.quality.test_review_game import RIGHT, WRONG, played
from tests.users import run_jobs


def test_undo_takes_back_a_step_before_a_passage_and_keeps_the_edits(visit, requester):
    project = played(requester, [[], []], [[], []], confidence=0.9999)
    page = visit(f"/projects/{project.pk}/review/queue/?open", requester)
    groups, case = page.locator("#board .group"), page.locator("#case")
    expect(page.locator("#waiting")).to_have_text("2")
    first = case.get_attribute("data-item")
    for key in "13yd":
        page.keyboard.press(key)
    expect(case).not_to_have_attribute("data-item", first)
    for key in "14yu":
        page.keyboard.press(key)
    expect(groups).to_have_count(0)
    expect(case).not_to_have_attribute("data-item", first)
    page.keyboard.press("u")
    expect(case).to_have_attribute("data-item", first)
    expect(groups).to_contain_text(["Ana Ruiz = The pilot"])


def test_undo_takes_back_starting_from_a_players_groups(visit, requester):
    project = played(requester, [RIGHT, WRONG])
    page = visit(f"/projects/{project.pk}/review/queue/", requester)
    page.get_by_title("Start from this answer").last.click()
    page.get_by_title("Start from this answer").first.click()
    page.keyboard.press("u")
    expect(page.locator("#board .group").first).to_contain_text("Ana Ruiz = the city")


def test_two_reviewers_share_the_queue_and_hear_of_each_others_decisions(visit, requester, admin):
    project = doubtful(requester, [1, 2, 3, 4])
    path = f"/projects/{project.pk}/review/queue/"
    first = visit(path, requester)
    expect(first.locator("#case")).to_be_visible()
    second = visit(path, admin, PHONE)
    decide(second, project, "t3", "s")
    expect(second.get_by_role("heading", name="Other reviewers have the rest")).to_be_visible()
    item = project.items.get(key="t0")
    admin.api.put(f"/api/projects/{project.pk}/items/{item.pk}/decision/", {"answer": "same"})
    decide(first, project, "t0", "d")
    expect(first.locator("#trouble")).to_contain_text("already settled as “same” by admin")
    expect(first.locator("#undo")).to_be_disabled()
    first.get_by_role("link", name="Close").click()
    expect(second.locator("#case")).to_be_visible(timeout=15_000)
    assert known(project) == {"t0": 1, "t3": 1}


def test_a_slip_in_an_audit_is_checked_again_after_leaving_the_desk(visit, requester):
    project = doubtful(requester, [3])
    requester.post(f"projects/{project.pk}/audits/")
    run_jobs()
    audit = project.audits.get()
    page = visit(f"/projects/{project.pk}/audits/{audit.pk}/check/", requester)
    for check in audit.checks.order_by("pk"):
        decide(page, project, check.item.key, "d")
    page.get_by_role("link", name="See precision and recall").click()
    expect(page.locator("#precision")).to_have_text("0%")
    page.get_by_role("row").filter(has_text="verdict wrong").get_by_role("button", name="Check again").click()
    decide(page, project, "t0", "s")
    page.get_by_role("link", name="See precision and recall").click()
    expect(page.locator("#precision")).to_have_text("100%")
