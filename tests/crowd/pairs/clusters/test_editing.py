"""Moving a record out, joining and confirming clusters, and undoing that."""

from tests.crowd.pairs.clusters.steward import Steward
from tests.users import pair_files


def undo(steward, reply):
    return steward.person.api.delete(f"/api/{steward.path}cluster-edits/{reply.data['id']}/")


def pairs(steward):
    return {row["task"]: (row["label"], row["basis"]) for row in steward.export("truths.csv")}


def test_the_rest_stays_together_when_its_only_link_is_moved_out(steward):
    ids, before = steward.ids(), pairs(steward)
    moved = steward.send(steward.edit("move_out", "abc", record="b"))
    assert steward.ids().keys() == {"ac", "b", "de", "f", "g"}
    assert steward.ids()["ac"] == str(moved.data["cluster_now"]) == ids["abc"]
    assert pairs(steward)["a~c"] == ("1", "reviewer")
    assert undo(steward, moved).data["undone"]
    assert (steward.ids(), pairs(steward)) == (ids, before)


def test_a_join_adds_a_pair_holds_through_a_run_and_can_be_repeated_undone_and_made_again(steward):
    ids, asked = steward.ids(), steward.edit("join", "f", "de")
    joined = steward.send(asked)
    assert steward.send(asked).data == joined.data
    assert steward.ids()["def"] == ids["de"]
    assert [undo(steward, joined).status_code for _ in range(2)] == [200, 200]
    assert steward.ids() == ids and "d~f" not in pairs(steward)
    assert steward.send(asked).data["id"] != joined.data["id"]
    steward.run()
    assert steward.ids()["def"] == ids["de"]


def test_a_stale_tab_changes_nothing(steward):
    stale = [steward.edit("move_out", "abc", record="a"), steward.edit("join", "f", "abc")]
    steward.send(steward.edit("confirm", "abc"))
    confirmed = pairs(steward)
    assert confirmed["ab"] == confirmed["bc"] == ("1", "reviewer")
    assert [steward.send(asked).data["code"] for asked in stale] == ["stale", "stale"]
    assert pairs(steward) == confirmed


def test_an_undo_gives_back_a_colleagues_decision_and_waits_for_later_edits(steward, admin):
    confirmed = admin.post(steward.path + "cluster-edits/", steward.edit("confirm", "de"))
    moved = steward.send(steward.edit("move_out", "de", record="e"))
    assert undo(steward, confirmed).status_code == 409
    undo(steward, moved)
    assert steward.project.decisions.get().reviewer == admin.user and "de" in steward.ids()
    undo(steward, confirmed)
    assert not steward.project.decisions.exists()


def test_an_edit_against_gold_stores_nothing(steward):
    steward.person.upload(steward.project, gold="task,truth\ncd,0\nab,1\nbc,1\nde,1\n")
    before = pairs(steward)
    assert steward.send(steward.edit("join", "abc", "de")).data["code"] == "gold"
    assert steward.send(steward.edit("move_out", "abc", record="b")).data["code"] == "gold"
    assert steward.send(steward.edit("move_out", "abc", record="f")).status_code == 400
    assert pairs(steward) == before


def test_a_join_respects_what_is_declared_about_two_tables(requester):
    steward = Steward(requester)
    requester.upload(steward.project, **pair_files(2), gold="task,truth\nt0,1\nt1,0\n")
    requester.change(steward.project, one_to_one=True)
    assert steward.send(steward.edit("join", "l0", "l1")).data["code"] == "one_to_one"
    requester.change(steward.project, one_to_one=False)
    assert steward.send(steward.edit("join", "l0", "l1")).status_code == 200
    assert [(row["left_id"], row["right_id"]) for row in steward.export("links.csv")] == [
        ("l0", "r0"),
        ("l1", "r0"),
    ]
