import json
import sys

import pytest

from crowd.site.cli import main

TEXT = "Mara Voss, the Silver Bow, came. Voss met Zorblatt."
SPANS = [(0, 9), (11, 25), (33, 37), (42, 50)]
DOCUMENT = {
    "id": "a",
    "source": "kept",
    "text": TEXT,
    "mentions": [{"start": start, "end": end, "entity": "x:stale"} for start, end in SPANS],
    "groups": [[0, 1, 2]],
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb/entities.tsv").write_text(
        "entity\tlabel\tdescription\nx:m\tMara Voss\t\nx:j\tJon Voss\t\n"
    )
    (tmp_path / "kb/aliases.tsv").write_text("alias\tentity\tcount\nVoss\tx:j\t9\n")

    def run(*options, document=DOCUMENT, out="out.jsonl"):
        (tmp_path / "docs.jsonl").write_text(json.dumps(document))
        monkeypatch.setattr(
            sys, "argv", ["crowdlink", "link", "docs.jsonl", "--kb", "kb", "--out", out, *options]
        )
        main()
        return (tmp_path / out).read_text()

    return run


@pytest.mark.parametrize(
    ("coref", "entities"),
    [
        ("none", ["x:m", None, "x:j", None]),
        ("rules", ["x:m", None, "x:m", None]),
        ("given", ["x:m", "x:m", "x:m", None]),
    ],
)
def test_each_mention_gets_an_entity_or_null(run, coref, entities):
    linked = json.loads(run("--coref", coref))
    assert [mention["entity"] for mention in linked["mentions"]] == entities
    assert {mention["basis"] for mention in linked["mentions"]} == {"model"}
    assert (linked["source"], linked["groups"]) == ("kept", DOCUMENT["groups"])


def test_a_text_without_groups_uses_the_rules(run):
    assert json.loads(run(document=DOCUMENT | {"groups": None}))["mentions"][2]["entity"] == "x:m"


def test_reasons_and_the_dictionary_are_written_on_request(run, tmp_path):
    linked = json.loads(run("--explain", "--dictionary", "learned.tsv"))
    assert linked["mentions"][1]["reason"]["case"] == 2
    assert "the Silver Bow\tx:m\t1\tMara Voss\tlearned\n" in (tmp_path / "learned.tsv").read_text()


def test_the_ending_chooses_the_format(run):
    assert "itsrdf:taIdentRef <x:m>" in run(out="out.ttl")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (DOCUMENT | {"groups": None, "plays": [{"worker": "w", "groups": []}]}, "crowdlink coref"),
        ({"id": "a", "text": TEXT}, "mentions"),
    ],
)
def test_documents_that_are_not_ready_are_refused(run, tmp_path, document, cause):
    with pytest.raises(SystemExit, match=cause):
        run(document=document)
    assert not (tmp_path / "out.jsonl").exists()


def test_a_broken_knowledge_base_leaves_the_old_output(run, tmp_path):
    before = run()
    (tmp_path / "kb/links.tsv").write_text("source\ttarget\nx:m\n")
    with pytest.raises(SystemExit, match="links.tsv, line 2"):
        run()
    assert (tmp_path / "out.jsonl").read_text() == before


@pytest.mark.parametrize(
    ("out", "dictionary"),
    [("kb/aliases.tsv", "d.tsv"), *(("out.jsonl", f) for f in ("kb/aliases.tsv", "docs.jsonl", "out.jsonl"))],
)
def test_an_output_never_replaces_the_knowledge_base_or_the_texts(run, tmp_path, out, dictionary):
    before = (tmp_path / "kb/aliases.tsv").read_text()
    with pytest.raises(SystemExit, match="would be overwritten"):
        run("--dictionary", dictionary, out=out)
    assert (tmp_path / "kb/aliases.tsv").read_text() == before
    assert json.loads((tmp_path / "docs.jsonl").read_text()) == DOCUMENT
