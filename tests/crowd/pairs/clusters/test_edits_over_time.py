"""Edits of clusters whose pairs have since become gold, changed, or been set aside."""

import pytest

from tests.crowd.pairs.clusters.steward import TABLE
from tests.crowd.pairs.clusters.test_editing import undo


def replace(steward, table):
    assert steward.person.upload(steward.project, {"replace": True}, left=table)["state"] == "done"


@pytest.mark.parametrize("confirmed", [False, True])
def test_an_edit_that_is_undone_while_its_record_is_dropped_stays_undone(steward, confirmed):
    if confirmed:
        steward.send(steward.edit("confirm", "de"))
    moved = steward.send(steward.edit("move_out", "de", record="e"))
    replace(steward, TABLE.replace("e,Bo Chan,333,\n", ""))
    assert undo(steward, moved).data["undone"]
    replace(steward, TABLE)
    assert "de" in steward.ids() and steward.project.decisions.count() == confirmed


def test_a_decision_that_became_gold_by_itself_blocks_no_edit_and_no_undo(steward):
    steward.send(steward.edit("confirm", "de"))
    confirmed = steward.send(steward.edit("confirm", "abc"))
    steward.run()
    assert len(steward.export("gold.csv")) == 3
    assert steward.send(steward.edit("move_out", "de", record="e")).status_code == 200
    assert undo(steward, confirmed).status_code == 200
    assert not steward.export("gold.csv") and "de" not in steward.ids()


def test_confirming_a_cluster_again_takes_its_changed_pairs_out_of_review(steward):
    steward.send(steward.edit("confirm", "de"))
    replace(steward, TABLE.replace("e,Bo Chan,333", "e,Bo Chan,987"))
    waiting = steward.project.items.filter(state="review", key="de")
    assert waiting.exists()
    steward.send(steward.edit("confirm", "de"))
    assert not waiting.exists()
