"""Correcting a project's data from the Data page."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.users import pair_files, run_jobs


def test_judgments_are_previewed_replaced_and_undone_on_a_phone(visit, requester, worker):
    project = requester.create()
    requester.upload(project, **pair_files(3), judgments="task,worker,label\nt0,ann,0\n")
    worker.work(project, "same", limit=2)
    page = visit(f"/projects/{project.pk}/data/", requester, PHONE)
    corrected = {"name": "fixed.csv", "mimeType": "text/csv", "buffer": b"task,worker,label\nt0,ann,1\n"}
    page.set_input_files("#file-judgments", corrected)
    page.get_by_role("button", name="Upload").click()
    run_jobs()
    expect(page.get_by_role("alert")).to_contain_text("opposite answer")
    page.check("[name=replace]")
    page.get_by_role("button", name="Update the preview").click()
    run_jobs()
    expect(page.get_by_text("Importing sets aside 1 imported answer")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    for left in (2, 1):
        run_jobs()
        expect(page.get_by_role("link", name="Undo no.")).to_have_count(left)
        page.get_by_role("link", name="Undo no.").first.click()
        page.get_by_role("button", name="Undo it").click()
    run_jobs()
    expect(page.get_by_text("undone by requester")).to_have_count(2)
    assert not project.items.exists()
