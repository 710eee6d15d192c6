"""Undoing a replacement in a source that has since been declared free of duplicates."""

from tests.crowd.pairs.replacing.test_replacing import LEFT, RIGHT, undo
from tests.users import run_jobs


def test_a_dropped_row_returns_without_its_pairs_within_the_source(requester):
    project = requester.create()
    pairs = "task,left_id,right_id\nwithin,l0,l1\nacross,l0,r0\n"
    requester.upload(project, tables={"crm": LEFT, "shop": RIGHT}, pairs=pairs)
    without_one = LEFT.replace("l0,Acme Tools,555-0100\n", "")
    job = requester.upload(project, {"replace": True}, tables={"crm": without_one})
    requester.change(project, duplicate_free=["crm"])
    run_jobs()
    undo(requester, project, job)
    assert [row["task"] for row in requester.export(project, "pairs.csv")] == ["across"]
    assert requester.progress(project)["items"] == 1
