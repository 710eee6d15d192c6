"""Exports say what each link rests on, respect a decision at once, and stay small whatever a cell holds."""

import json
import tracemalloc

import pytest

from crowd.core.quality import review
from crowd.core.task_types import Answer
from crowd.pairs.models import Record
from tests.users import pair_files


def decide(requester, project, key, label):
    review.decide(project, project.items.get(key=key), Answer(label), requester.user)


def linked_everywhere(requester, project, left, right):
    """Whether each reader of the clusters has these two records together."""
    ids = {
        row["id"]: row["cluster_id"]
        for side in ("left", "right")
        for row in requester.export(project, f"{side}.csv")
    }
    found = requester.get(f"projects/{project.pk}/clusters/?record={left}").data["results"]
    return {
        (left, right)
        in {(row["left_id"], row["right_id"]) for row in requester.export(project, "links.csv")},
        (left, right)
        in {(row["left_ids"], row["right_ids"]) for row in requester.export(project, "merged.csv")},
        f":{left}>" in requester.download(project, "sameas.nt").decode(),
        f':{left}"' in requester.download(project, "alignment.rdf").decode(),
        ids[left] == ids[right],
        bool(found),
    }


@pytest.fixture
def judged(requester):
    """Three workers rightly call t0 the same and t1 different, and so on."""
    project = requester.create()
    votes = "".join(f"t{n},w{worker},{1 - n % 2}\n" for n in range(6) for worker in range(3))
    requester.upload(project, **pair_files(6), judgments="task,worker,label\n" + votes)
    requester.infer(project)
    return project


@pytest.mark.parametrize("run_between", [False, True])
@pytest.mark.parametrize(("number", "label"), [(0, 0), (1, 1)])
def test_a_decision_and_its_undo_hold_at_once(requester, judged, number, label, run_between):
    records = f"l{number}", f"r{number}"
    assert linked_everywhere(requester, judged, *records) == {not label}
    decide(requester, judged, f"t{number}", label)
    assert linked_everywhere(requester, judged, *records) == {bool(label)}
    if run_between:
        requester.infer(judged)
    review.undo(judged, judged.items.get(key=f"t{number}"), requester.user)
    assert linked_everywhere(requester, judged, *records) == {not label}
    verdict = requester.export(judged, "truths.csv")[number]
    assert (verdict["label"], verdict["basis"]) == (str(1 - label), "workers")


def test_gold_is_linked_before_any_run(requester):
    project = requester.create()
    requester.upload(project, **pair_files(2), gold="task,truth\nt1,1\n")
    type(project).objects.update(model_file=None)
    assert linked_everywhere(requester, project, "l1", "r1") == {True}


def test_a_project_with_no_pairs_has_no_links(requester):
    project = requester.create()
    assert requester.export(project, "links.csv") == requester.export(project, "merged.csv") == []
    assert requester.get(f"projects/{project.pk}/clusters/").data["results"] == []


@pytest.fixture
def mixed(requester):
    """Pairs t0 to t3 are links of each basis. The model overrules t4's one answer, and is sure of t5."""
    project = requester.create()
    requester.upload(
        project, **pair_files(6), gold="task,truth\nt1,1\n", judgments="task,worker,label\nt2,w,1\nt4,w,0\n"
    )
    for key, log_odds in {"t2": 1, "t3": 3, "t4": 3, "t5": 6}.items():
        project.items.filter(key=key).update(log_odds=log_odds, earlier_log_odds=log_odds)
    decide(requester, project, "t0", 1)
    return project


def test_every_verdict_and_link_has_its_basis_before_its_sources(requester, mixed):
    bases = ["reviewer", "gold", "workers", "model", "model", "model"]
    for name in ("truths.csv", "verdicts.csv"):
        assert [[*row.items()][-3] for row in requester.export(mixed, name)] == [("basis", b) for b in bases]
    assert [item["basis"] for item in requester.get(f"projects/{mixed.pk}/items/").data["results"]] == bases
    linked = {f"l{n}": bases[n] for n in (0, 1, 2, 3, 5)}
    for name, column in (("links.csv", "left_id"), ("merged.csv", "left_ids"), ("left.csv", "id")):
        assert {row[column]: row["basis"] for row in requester.export(mixed, name) if row["basis"]} == linked
    clusters = requester.get(f"projects/{mixed.pk}/clusters/").data["results"]
    assert {one["records"][0]["id"]: one["basis"] for one in clusters} == linked


def test_triples_hold_what_is_backed_or_sure_and_labels_only_what_is_backed(requester, mixed):
    triples = requester.download(mixed, "sameas.nt").decode().splitlines()
    assert [triple.split(">")[0][-2:] for triple in triples] == ["l0", "l1", "l2", "l5"]
    assert requester.download(mixed, "alignment.rdf").count(b"<Cell>") == 4
    assert [row["unique_id_l"] for row in requester.export(mixed, "splink_labels.csv")] == ["l0", "l1", "l2"]
    assert len(json.loads(requester.download(mixed, "dedupe_training.json"))["match"]) == 3


def test_the_export_page_counts_the_links_of_each_basis(requester, mixed, client):
    client.force_login(requester.user)
    page = client.get(f"/projects/{mixed.pk}/exports/")
    assert page.context["bases"] == {"reviewer": 1, "gold": 1, "workers": 1, "model": 2}


def test_a_column_of_ones_own_called_basis_stays_and_an_exports_goes(requester):
    project, other = requester.create(), requester.create()
    requester.upload(project, left="id,basis\na,net\nb,net\n", gold="left_id,right_id\na,b\n")
    assert [*requester.export(project, "left.csv")[0]] == ["id", "basis", "cluster_id", "crowdlink_basis"]
    requester.upload(other, left=requester.download(project, "left.csv").decode())
    assert other.tables.get().columns == ["id", "basis", "cluster_id"]


def test_triples_grow_with_a_cluster_and_links_list_all_its_pairs(requester):
    project, size = requester.create(), 40
    chain = "left_id,right_id\n" + "".join(f"{n},{n + 1}\n" for n in range(size - 1))
    requester.upload(project, left="id,name\n" + "".join(f"{n},Ann\n" for n in range(size)), gold=chain)
    assert requester.download(project, "sameas.nt").count(b"\n") == size - 1
    assert len(requester.export(project, "links.csv")) == size * (size - 1) // 2


@pytest.mark.parametrize(
    "path",
    [
        "/api/projects/{}/exports/verdicts.csv",
        "/api/projects/{}/exports/dedupe_training.json",
        "/projects/{}/items/",
    ],
)
def test_one_large_cell_in_many_pairs_is_not_held_once_for_each(requester, client, path):
    project, pairs, cell = requester.create(), 50, 1_000_000
    files = pair_files(pairs) | {"pairs": "left_id,right_id\n" + "".join(f"l0,r{n}\n" for n in range(pairs))}
    requester.upload(project, **files, gold=files["pairs"])
    Record.objects.filter(key="l0").update(fields=json.dumps([["name", "Thing"], ["code", "x" * cell]]))
    client.force_login(requester.user)
    client.get(f"/projects/{project.pk}/")
    tracemalloc.start()
    try:
        reply = client.get(path.format(project.pk))
        sent, peak = sum(map(len, reply)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reply.status_code == 200 and (sent > pairs * cell or not reply.streaming)
    assert peak < 0.7 * pairs * cell
