"""Every table as Parquet and JSON Lines, and moving answers from one project to another."""

import io
import json

import pytest
from pyarrow import parquet

from crowd.core.exports import exports_of
from tests.crowd.core.task_types import KINDS

TABLE = "id,name,label\n@ana,=Ana,x\n007,Ana,1\n7,Bo,\n8,Cy,\n"
PAIRS = "task,left_id,right_id\nt1,@ana,007\n7~8,007,7\n"
JUDGMENTS = "task,worker,label\nt1,+w,1\n7~8,+w,0\n"


def rows_of(person, project, name):
    content = person.download(project, name)
    if name.endswith(".parquet"):
        return parquet.read_table(io.BytesIO(content)).to_pylist()
    return list(map(json.loads, content.splitlines()))


@pytest.fixture
def judged(requester):
    project = requester.create()
    gold = "task,truth,explanation\n7~8,0,Other name\n"
    assert not requester.upload(project, left=TABLE, pairs=PAIRS, judgments=JUDGMENTS, gold=gold)["error"]
    return project


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_table_has_the_same_rows_in_each_format_and_its_numbers_are_numbers(requester, worker, kind):
    project = requester.create(kind=kind.name)
    requester.upload(project, **kind.files(4, 1))
    worker.work(project, kind.yes)
    requester.infer(project)
    exports = exports_of(project)
    for name, export in exports.items():
        if not export.sheet:
            continue
        stem, (header, rows) = name.removesuffix(".csv"), export.sheet(project)
        assert f"{stem}.jsonl" not in exports
        typed = rows_of(requester, project, f"{stem}.parquet")
        assert typed == rows_of(requester, project, f"{stem}.jsonl")
        for row, written in zip(rows, typed, strict=True):
            for column, cell in zip(header, row, strict=True):
                expected = str(cell) if column.endswith("_id") and cell is not None else cell
                assert written[column] == expected or (cell, written[column]) == ("", None), (name, column)


def test_values_are_unchanged_and_a_tables_own_columns_stay_text(requester, judged):
    rows = rows_of(requester, judged, "left.parquet")
    assert [(row["id"], row["name"], row["label"]) for row in rows[:2]] == [
        ("@ana", "=Ana", "x"),
        ("007", "Ana", "1"),
    ]


def test_the_games_documents_keep_their_own_format(requester):
    project = requester.create(kind="game")
    requester.upload(project, documents=("d.txt", b"Ana left. She smiled."))
    assert rows_of(requester, project, "documents.jsonl")[0]["text"] == "Ana left. She smiled."
    assert requester.get(f"projects/{project.pk}/exports/documents.parquet").status_code == 404


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("own_pairs", [None, "task,left_id,right_id\nt1,7,8\nx,7,007\n"])
def test_answers_reach_the_same_records_in_another_project_whatever_its_tasks_are_called(
    requester, judged, suffix, own_pairs
):
    other = requester.create()
    requester.upload(other, left=TABLE, **({"pairs": own_pairs} if own_pairs else {}))
    names = {role: f"{role}.{suffix}" for role in ("judgments", "gold")}
    files = {role: (name, requester.download(judged, name)) for role, name in names.items()}
    assert requester.upload(other, **files)["error"] == ""

    def by_records(name, column):
        rows = rows_of(requester, other, name)
        return sorted((*sorted([row["left_id"], row["right_id"]]), row[column]) for row in rows)

    assert by_records("judgments.jsonl", "label") == [("007", "7", 0), ("007", "@ana", 1)]
    assert by_records("gold.jsonl", "explanation") == [("007", "7", "Other name")]
    # The name 7~8 is still free for the pair that it describes.
    assert requester.upload(other, pairs="left_id,right_id\n7,8\n")["error"] == ""
