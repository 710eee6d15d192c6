"""Cluster ids last, are the same wherever they are shown, and can come from an upload."""

import io

import numpy as np
import pytest

from crowd.core.models import Project
from crowd.jobs.stored_files import store_file
from crowd.pairs.clusters import naming
from crowd.pairs.clusters.models import ClusterIdLedger
from tests.crowd.pairs.clusters.steward import TABLE, Steward


def test_the_larger_part_keeps_its_id_everywhere_before_and_after_a_run(steward):
    before = steward.ids()
    for task, label in {"ab": 0, "bc": 1, "de": 1}.items():
        steward.decide(task, label)
    after = steward.ids()
    assert after["bc"] == before["abc"] and after["a"] not in before.values()
    for _ in range(2):
        merged = {
            row["left_ids"].replace("; ", ""): row["cluster_id"] for row in steward.export("merged.csv")
        }
        links = {row["left_id"] + row["right_id"]: row["cluster_id"] for row in steward.export("links.csv")}
        listed = steward.person.get(steward.path + "clusters/").data["results"]
        assert merged == steward.ids() == after
        assert links == {"bc": after["bc"], "de": before["de"]}
        assert {str(cluster["id"]) for cluster in listed} == set(links.values())
        steward.run()


def test_an_undo_brings_the_old_ids_back_and_new_rows_change_none(steward):
    before = steward.ids()
    steward.decide("cd", 1)
    assert steward.ids()["abcde"] == before["abc"]
    steward.undo("cd")
    steward.person.upload(steward.project, left="id,name\nh,Ed Fox\n")
    after = steward.ids()
    assert after.pop("h") not in before.values() and after == before


def test_changes_list_what_happened_since_a_time(steward):
    before, since = steward.ids(), steward.export("changes.csv")[-1]["time"].replace("Z", "+00:00")
    steward.decide("cd", 1)
    steward.ids()
    steward.undo("cd")
    assert [tuple(row.values())[1:] for row in steward.export(f"changes.csv?since={since}")] == [
        ("merge", before["abc"], before["de"], "2"),
        ("retired", before["de"], "", "2"),
        ("new", before["de"], "", "2"),
        ("split", before["de"], before["abc"], "2"),
    ]
    assert steward.export("changes.csv?since=2999-01-01") == []
    assert steward.person.get(steward.path + "exports/changes.csv?since=May").status_code == 400
    assert steward.person.get(steward.path + "exports/links.csv?since=2020-01-01").status_code == 404


@pytest.mark.parametrize(
    "seeds", [["9", "9", "9", "2", "2", "1", ""], ["'@é/1", "'@é/1", "'@é/1", "0", "0", "2", ""]]
)
def test_a_first_upload_seeds_the_ids(requester, worker, seeds):
    lines = zip(TABLE.splitlines(), ["cluster_id", *seeds], strict=True)
    steward = Steward(requester).start("".join(f"{line},{seed}\n" for line, seed in lines))
    ids = steward.ids()
    assert [ids["abc"], ids["de"], ids["f"]] == [seeds[0], seeds[3], seeds[5]]
    assert ids["g"] not in seeds
    steward.decide("cd", 1)
    exported = steward.ids(), requester.download(steward.project, "left.csv").decode()
    again = Steward(requester).start(exported[1])
    again.ids()
    again.decide("cd", 1)
    assert again.ids() == exported[0]
    assert str(requester.get(again.path + "clusters/").data["results"][0]["id"]) == seeds[0].lstrip("'")


def test_a_reader_that_was_overtaken_gives_the_ids_that_were_stored(steward, monkeypatch):
    steward.decide("ab", 0)
    store, seen = naming.store, []

    def overtaken(*arguments):
        monkeypatch.setattr(naming, "store", store)
        steward.decide("de", 0)
        seen.append((steward.ids(), ClusterIdLedger.objects.get().version))
        return store(*arguments)

    monkeypatch.setattr(naming, "store", overtaken)
    assert [(steward.ids(), ClusterIdLedger.objects.get().version)] == seen


def test_undoing_an_import_brings_the_old_ids_back(steward):
    before = steward.ids()
    rows = "id,name\n" + "".join(f"{key},Cy Diaz\n" for key in "hij")
    gold = "left_id,right_id,truth\nf,h,1\nh,i,1\ni,j,1\nj,d,1\nd,e,1\n"
    job = steward.person.upload(steward.project, left=rows, gold=gold)
    assert steward.ids()["defhij"] == before["de"]
    steward.person.finish(
        steward.project, steward.person.api.delete(f"/api/{steward.path}imports/{job['id']}/")
    )
    assert steward.ids() == before


def test_the_rough_guesses_of_release_1_0_link_nothing(steward):
    steward.person.upload(steward.project, pairs="task,left_id,right_id\nag,a,g\n")
    old_file = io.BytesIO()
    np.savez(old_file, state=[])
    old_file.seek(0)
    Project.objects.filter(pk=steward.project.pk).update(model_file=store_file("model", old_file))
    steward.project.items.filter(key="ag").update(log_odds=1, earlier_log_odds=1)
    assert "g" in steward.ids()


def test_a_record_that_arrives_while_a_reader_clusters_gets_its_id_too(steward, monkeypatch):
    steward.decide("ab", 0)
    current_clusters = naming.current_clusters

    def overtaken(project):
        monkeypatch.setattr(naming, "current_clusters", current_clusters)
        project.records.create(side=0, key="h", fields="[]", inline=False)
        return current_clusters(project)

    monkeypatch.setattr(naming, "current_clusters", overtaken)
    assert "h" in steward.ids()


def test_ids_survive_a_replaced_table(steward):
    before = steward.ids()
    table = TABLE.replace("a,Ann Lee,111,2024-03-01\n", "").replace("555", "556") + "h,Ed Fox,666,\n"
    assert steward.person.upload(steward.project, {"replace": True}, left=table)["state"] == "done"
    after = steward.ids()
    assert (after["bc"], after["g"]) == (before["abc"], before["g"]) and after["h"] not in before.values()
