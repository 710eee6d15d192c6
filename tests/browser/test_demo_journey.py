"""A newcomer finishes the demo's first project alone."""

from playwright.sync_api import expect

from crowd.core.models import Assignment
from crowd.site.demo import contacts
from tests.users import run_jobs

MOST_ANSWERS, ANSWERS_A_RUN = 100, 10


def judge_until_finished(page, matches):
    for given in range(MOST_ANSWERS):
        if given % ANSWERS_A_RUN == 0 or not page.locator("#question").is_visible():
            yield given
        expect(page.locator("#question:visible, #see-result:visible")).to_be_visible(timeout=10_000)
        if page.locator("#see-result").is_visible():
            return
        pair = Assignment.objects.get(pk=page.locator("#question").get_attribute("data-assignment")).item.pair
        with page.expect_response("**/answer/"):
            page.keyboard.press("s" if (pair.left.key, pair.right.key) in matches else "d")


def test_a_newcomer_goes_from_two_tables_to_a_finished_result(visit, requester):
    contacts.create(requester.user)
    run_jobs()
    project, matches = requester.user.projects.get(), contacts.tables()[1]
    page = visit("/", requester)
    page.get_by_role("link", name="See the candidates").click()
    expect(page.locator("#live")).to_contain_text("asked only what would change the result")
    page.get_by_role("button", name="Add these pairs").click()
    run_jobs()
    page.get_by_role("link", name="Next: see the first result").click()
    expect(page.locator("#result")).to_contain_text("from the records alone")
    page.get_by_role("link", name="Start answering").click()
    expect(page.locator("#to-go")).to_contain_text("to go")
    for _ in judge_until_finished(page, matches):
        requester.infer(project)
    expect(page.locator("#idle-title")).to_have_text("This project is finished")

    page.get_by_role("link", name="See the result").click()
    expect(page.locator("#status h2")).to_contain_text("Finished")
    expect(page.locator(".curve")).to_have_count(2)
    links = {(row["left_id"], row["right_id"]) for row in requester.export(project, "links.csv")}
    assert len(links ^ matches) <= 3
    expect(page.locator("#matched")).to_have_text(str(len({key for link in links for key in link})))
    page.locator("#precision").click()
    page.locator("td a").first.click()
    expect(page.locator(".weights")).to_contain_text("born / birthday")
    page.goto("/")
    expect(page.locator(".project-card")).to_contain_text("finished with")


def test_settings_show_only_what_applies_to_the_chosen_mode(visit, requester):
    project = requester.create(every_item=False, quality=0.97)
    page = visit(f"/projects/{project.pk}/settings/", requester)
    expect(page.get_by_label("Fewest answers")).to_be_hidden()
    expect(page.get_by_label("Quality that you need")).to_have_value("0.97")
    page.get_by_label("Every pair", exact=True).check()
    expect(page.get_by_label("Quality that you need")).to_be_hidden()
    page.get_by_label("Fewest answers").fill("300")
    page.get_by_label("Only those that would change").check()
    page.get_by_label("Link two records").select_option("0.75")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    project.refresh_from_db()
    assert (project.every_item, project.min_answers) == (False, 1)
    assert (project.options["quality"], project.options["threshold"]) == (0.97, 0.75)
