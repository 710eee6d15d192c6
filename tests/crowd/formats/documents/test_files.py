import argparse
import gzip
import json

import openpyxl
import pytest

from crowd.formats.documents.files import document_lines, read_documents
from crowd.formats.errors import InputError
from crowd.formats.source import Source
from crowd.site.commands import coref
from tests.inference.coref.texts import surfaces

TOM = {
    "id": "007",
    "text": "🎻 Tom ran.\r\nHe fell.",
    "mentions": [{"start": 2, "end": 5}, {"start": 12, "end": 14}],
}
PLAYED = TOM | {"plays": [{"worker": "a", "groups": [[0, 1]]}, {"worker": "b", "answers": [[0, 1, True]]}]}


def read(name, content):
    content = content.encode() if isinstance(content, str) else content
    return list(read_documents(Source.from_bytes(name, content)))


def run(*arguments):
    parser = argparse.ArgumentParser()
    coref.add_arguments(parser)
    coref.run(parser.parse_args(map(str, arguments)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", json.dumps(TOM) + "\r\n\r\n"),
        ("d.jsonl.gz", gzip.compress(json.dumps(TOM).encode())),
        ("upload", json.dumps(TOM, ensure_ascii=False).encode("utf-16")),
        ("d.json", json.dumps([TOM], indent=2).encode("utf-8-sig")),
        ("d.json", json.dumps(TOM, indent=2)),
        (
            "d.csv",
            'ID;Text;Mentions\r\n007;"{}";"{}"\r\n'.format(
                TOM["text"], json.dumps(TOM["mentions"]).replace('"', '""')
            ),
        ),
    ],
)
def test_offsets_survive_emoji_and_crlf_in_every_format(name, content):
    [(_, document)] = read(name, content)
    assert (document.id, surfaces(document.text, document.mentions)) == ("007", ["Tom", "He"])


def test_a_plain_text_is_one_document_with_its_line_ends():
    [(_, document)] = read("tale.txt", "Tom ran.\r\nHe fell.")
    assert (document.id, document.text[10:12], document.mentions) == ("tale", "He", None)


def test_a_workbook_needs_only_a_text_column(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "topic"], ["Ana left.", "travel"]):
        book.active.append(row)
    book.save(tmp_path / "news.xlsx")
    [(line, document)] = read_documents(Source.from_path(tmp_path / "news.xlsx"))
    assert (line, document.id, document.extra) == (2, "news-1", {"topic": "travel"})


def test_what_is_read_is_written_back_whole():
    fields = PLAYED | {"id": 7, "gold": None, "meta": {"n": 2**70}}
    fields["mentions"] = [
        {"start": 2, "end": 5, "entity": None, "kind": "P"},
        {"start": 12, "end": 14, "tag": 3},
    ]
    fields["plays"] = [{"worker": "a", "groups": [[0, 1]], "sure": [[0, 1]], "hints": [[0, 1]], "seconds": 4}]
    [line] = document_lines(document for _, document in read("d.jsonl", json.dumps(fields)))
    assert json.loads(line) == fields


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mentions": [{"start": 12, "end": 21}]}, r"mention 0 is \[12,21\), outside the text"),
        ({"mentions": [{"start": 3, "end": 3}]}, "empty"),
        ({"mentions": [{"start": "2", "end": 5}]}, "whole numbers"),
        ({"text": None}, 'no "text"'),
        ({"text": "a" * 1_000_001}, "limit"),
        ({"gold": [[0, 2]]}, "numbered 0 to 1"),
        ({"groups": [[0, 1], [1]]}, "mention 1 twice"),
        ({"plays": [{"worker": "a", "groups": []}] * 2}, "two plays"),
        ({"plays": [{"worker": "a"}]}, "play of 'a': it needs"),
        ({"plays": [{"worker": "a", "groups": [], "sure": [[0, 1]]}]}, "not within one of its groups"),
        ({"plays": [{"worker": "a", "answers": [[0, 0, True]]}]}, "with itself"),
    ],
)
def test_a_fault_is_reported_with_its_file_line_and_document(change, cause):
    with pytest.raises(InputError, match=f"d.jsonl, line 2: document 'bad': .*{cause}"):
        read("d.jsonl", json.dumps(TOM) + "\n" + json.dumps(TOM | {"id": "bad"} | change))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ('{"text": "cut', "not valid JSON"),
        (json.dumps(TOM), "also on line 1"),
        ('{"text": "\\ud83c"}', "half of a character"),
        ('{"text": "a", "x": ' + "[" * 100_000 + "}", "nested"),
        ("7", "expected a document"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_line_is_named(second, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read("d.jsonl", json.dumps(TOM) + "\n" + second)


def test_the_command_adds_groups_from_plays_not_from_gold(tmp_path):
    fields = PLAYED | {"source": "tale", "gold": [[0], [1]]}
    (tmp_path / "in.jsonl").write_text(json.dumps(fields))
    run(tmp_path / "in.jsonl", "--out", tmp_path / "out.jsonl", "--players", tmp_path / "players.csv")
    written = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert 0 < written.pop("verdict")["confidence"] < 1
    assert written == fields | {"groups": [[0, 1]]}
    assert len((tmp_path / "players.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("content", [json.dumps(PLAYED) + "\n{", json.dumps(TOM), ""])
def test_the_command_leaves_no_output_after_bad_input(tmp_path, content):
    (tmp_path / "in.jsonl").write_text(content)
    with pytest.raises(InputError):
        run(tmp_path / "in.jsonl", "--out", tmp_path / "out.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_a_line_that_is_cut_off_is_named_though_the_fault_shows_on_the_next():
    with pytest.raises(InputError, match=r"line 3: is not valid JSON.*starts on line 2"):
        read("d.jsonl", '{"text": "a"}\n{"text": "cu\n{"text": "c"}\n')


def test_a_fault_far_into_one_long_line_is_given_its_column():
    sound = "[" + json.dumps({"text": "a" * 1000}).join(["", *[","] * 600])
    with pytest.raises(InputError, match=rf"line 1: .*column {len(sound) + 2}\)"):
        read("d.json", sound + "{oops}]")
