"""Undoing a replacement leaves no row to be searched for again."""

from crowd.pairs.replacing import search
from tests.crowd.pairs.replacing.test_new_candidates import ROWS, matched, table
from tests.crowd.pairs.replacing.test_replacing import replace, undo


def test_the_next_replacement_searches_only_for_its_own_rows(requester, monkeypatch):
    project = matched(requester)
    without_one = {key: values for key, values in ROWS.items() if key != "p5"}
    undo(requester, project, replace(requester, project, table(without_one)))
    searched = []
    monkeypatch.setattr(search, "neighbours", lambda own, fresh, *_: searched.extend(own[-fresh:]) or ())
    replace(requester, project, table(ROWS | {"new": ROWS["p59"]}))
    assert [record.id for record in searched] == ["new"]
