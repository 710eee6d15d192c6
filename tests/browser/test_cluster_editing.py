"""Editing a cluster and its merge rules on the pages."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.crowd.pairs.clusters.steward import Steward


def test_a_reviewer_moves_out_joins_undoes_and_sets_a_rule(visit, requester):
    steward = Steward(requester).start()
    ids = steward.ids()
    page = visit(f"/{steward.path}clusters/{ids['abc']}/", requester, PHONE)
    stale = page.context.new_page()
    stale.goto(page.url)

    page.get_by_role("button", name="Move out left c").click()
    expect(page.get_by_role("heading", name="2 records")).to_be_visible()
    stale.get_by_role("button", name="Confirm").click()
    expect(stale.locator(".notice.error")).to_contain_text("has changed since you saw it")
    page.get_by_role("button", name="Undo").click()

    page.fill("[name=join]", "f")
    page.get_by_role("button", name="Find").click()
    page.get_by_role("button", name="Join: all 4").click()
    page.goto(f"/{steward.path}clusters/{ids['f']}/")
    expect(page.get_by_role("heading", name=f"Cluster {ids['abc']}: 4 records")).to_be_visible()

    page.get_by_role("link", name="Change the rules").click()
    page.get_by_label("phone", exact=True).select_option("newest")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the column")
    page.get_by_label("The date column for phone").select_option("updated")
    page.get_by_role("button", name="Save").click()
    page.goto(f"/{steward.path}clusters/{ids['abc']}/")
    expect(page.get_by_text("from left b · newest")).to_be_visible()

    page.goto(f"/{steward.path}exports/")
    page.fill("[name=since]", "2020-01-01T00:00")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download changes").click()
    assert f"merge,{ids['abc']},{ids['f']},1" in download.value.path().read_text()
