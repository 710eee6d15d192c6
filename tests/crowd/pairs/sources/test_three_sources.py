"""From three tables to links, with ids that repeat and columns that differ."""

import random

import pytest

from crowd.pairs.models import Pair
from tests.inference.matching.planted import word
from tests.users import honest, run_jobs

RNG = random.Random(0)
PEOPLE = [f"{word(RNG, 3)} {word(RNG, 3)},555{RNG.randrange(10**6):06}" for _ in range(12)]
HEADERS = {"crm": "id,name,phone", "workers": "id,full name,tel", "web shop": "id,customer,telephone"}


def table(name, shift, extra=""):
    """Person N has the id N + shift, modulo their number."""
    return (
        HEADERS[name] + "\n" + "".join(f"{(n + shift) % 12},{row}\n" for n, row in enumerate(PEOPLE)) + extra
    )


TABLES = {
    "crm": table("crm", 0, f"copy,{PEOPLE[0]}\n"),
    "workers": table("workers", 1),
    "web shop": table("web shop", 2),
}


def accept(requester, project):
    requester.finish(project, requester.post(f"projects/{project.pk}/candidates/accept/"))


def sources_in(requester, project, name):
    return {(row["left_source"], row["right_source"]) for row in requester.export(project, name)}


@pytest.fixture
def project(requester):
    project = requester.create()
    requester.upload(project, tables=TABLES)
    accept(requester, project)
    return project


def test_every_export_names_the_sources(project, requester, worker):
    questions = worker.work(project, honest, limit=8)
    assert {len(question["fields"]) for question in questions} == {2}
    requester.infer(project)
    links = [tuple(row.values()) for row in requester.export(project, "links.csv")]
    links = {(a, b, left, right) for a, b, *_, left, right in links}
    assert len(links) == 12 * 3 + 3
    assert {("0", "copy", "crm", "crm"), ("5", "6", "workers", "web shop")} <= links

    merged = requester.export(project, "merged.csv")
    assert list(merged[0])[1:-1] == ["crm_ids", "workers_ids", "web shop_ids", "name", "phone"]
    assert list(merged[0].values())[1:4] == ["0; copy", "1", "2"] and len(merged) == 12
    for name, first in (("web shop.csv", "2"), ("workers-source.csv", "1")):
        row = requester.export(project, name)[0]
        assert (row["id"], row["cluster_id"]) == (first, merged[0]["cluster_id"])
    assert all(row["left_name"] and row["right_phone"] for row in requester.export(project, "verdicts.csv"))
    assert b"<urn:crowdlink:web%20shop:" in requester.download(project, "sameas.nt")
    [cluster] = requester.get(f"projects/{project.pk}/clusters/?record=copy").data["results"]
    assert [record["source"] for record in cluster["records"]] == ["crm", "crm", "workers", "web shop"]

    # Each of these finds its own pairs again, so it adds none.
    count = project.items.count()
    for name in ("pairs.csv", "truths.csv", "verdicts.csv", "splink_labels.csv", "sameas.nt"):
        job = requester.upload(project, pairs=(name, requester.download(project, name)))
        assert job["state"] == "done" and project.items.count() == count, (name, job)
    other = requester.create()
    answers = requester.download(project, "judgments.csv").decode()
    requester.upload(other, tables=TABLES, judgments=answers)
    assert requester.download(other, "judgments.csv").count(b"\n") == answers.count("\n") == 9
    assert sources_in(requester, other, "judgments.csv") == sources_in(requester, project, "judgments.csv")


def test_a_declaration_sets_pairs_aside_and_they_return_without_it(project, requester):
    gold = "left_id,right_id,left_source,right_source\n0,copy,crm,crm\n"
    requester.upload(project, gold=gold)
    requester.change(project, duplicate_free=["crm"])
    assert requester.export(project, "merged.csv")[0]["crm_ids"] in ("0", "copy")
    run_jobs()
    assert ("crm", "crm") not in sources_in(requester, project, "pairs.csv")
    requester.infer(project)
    assert all(";" not in row["crm_ids"] for row in requester.export(project, "merged.csv"))

    requester.change(project, duplicate_free=[])
    run_jobs()
    accept(requester, project)
    assert sources_in(requester, project, "gold.csv") == {("crm", "crm")}


@pytest.mark.parametrize("every_item", [False, True])
@pytest.mark.parametrize("roles", [("left",), ("left", "right")])
def test_a_source_joins_a_project_of_one_table_or_two_and_can_be_taken_out(requester, roles, every_item):
    project = requester.create(every_item=every_item, duplicate_free=["shop"])
    requester.upload(project, **dict(zip(roles, TABLES.values(), strict=False)))
    accept(requester, project)
    before, columns = sources_in(requester, project, "pairs.csv"), project.options["columns"]
    job = requester.upload(project, tables={"shop": TABLES["web shop"]})
    accept(requester, project)
    assert sources_in(requester, project, "pairs.csv") == before | {(role, "shop") for role in roles}
    assert [row[-1] for row in project.options["columns"]] == ["customer", "telephone"]

    requester.finish(project, requester.api.delete(f"/api/projects/{project.pk}/imports/{job['id']}/"))
    assert not Pair.objects.filter(item__project=project, right__side=len(roles)).exists()
    assert project.options["columns"] == columns


def test_the_data_page_saves_only_the_boxes_that_were_changed(client, requester):
    project = requester.create()
    requester.upload(project, tables=TABLES)
    client.force_login(requester.user)
    assert b"workers-source.csv" in client.get(f"/projects/{project.pk}/data/").content
    for name in ("crm", "workers"):  # From two tabs.
        client.post(f"/projects/{project.pk}/sources/", {"duplicate_free": [name, "unknown"]})
    client.post(f"/projects/{project.pk}/sources/", {"was_duplicate_free": "crm"})
    project.refresh_from_db()
    assert project.options["duplicate_free"] == ["workers"]
