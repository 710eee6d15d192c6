"""Merged records follow each column's rule, and say where their values came from."""

from tests.crowd.pairs.clusters.steward import TABLE, Steward

NEWEST = {"rule": "newest", "date_column": "updated"}


def put(steward, **rules):
    return steward.person.api.put(f"/api/{steward.path}merge-rules/", {"rules": rules}, format="json")


def test_the_export_the_provenance_and_the_cluster_follow_the_rules(steward):
    assert steward.export("merged.csv")[0]["name"] == "Ann Lee"
    saved = put(steward, name={"rule": "longest"}, phone=NEWEST).data
    assert steward.person.get(steward.path + "merge-rules/").data == saved
    merged, cluster = steward.export("merged.csv")[0], steward.cluster("abc")
    assert (merged["name"], merged["phone"]) == ("Ann Marie Lee", "222")
    cells = [row for row in steward.export("provenance.csv") if row.pop("cluster_id") == merged["cluster_id"]]
    assert cells == cluster["merged"]
    assert [(cell["value"], cell["record_id"], cell["rule"]) for cell in cells[:2]] == [
        ("Ann Marie Lee", "c", "longest"),
        ("222", "b", "newest"),
    ]


def test_a_rule_that_cannot_be_followed_is_refused(requester):
    steward = Steward(requester).start(TABLE.replace("2024-03-01", "01/02/2025"))
    assert "two ways" in put(steward, phone=NEWEST).data["detail"]
    bad = {
        "nme": {"rule": "longest"},
        "name": {"rule": "source", "source": "crm"},
        "phone": NEWEST | {"date_column": "name"},
    }
    assert put(steward, **bad).data["fields"].keys() == bad.keys()
    for order, phone in {"day_first": "111", "month_first": "222"}.items():
        put(steward, phone=NEWEST | {"date_order": order})
        assert steward.export("merged.csv")[0]["phone"] == phone
