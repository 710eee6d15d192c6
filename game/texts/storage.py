"""Storing texts, and making an item of each passage that has anything to link."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import orjson

from crowd.core.items import add_items, now_microseconds
from crowd.core.models import Project
from crowd.db import sql
from crowd.db.transactions import batched, writing
from crowd.formats.documents.json_fields import FieldError, document_fields
from game.models import Passage, Text
from game.texts.hints import Resolver
from inference.coref.passages import (
    MAX_ON_A_BOARD,
    PASSAGE_CHARACTERS,
    PASSAGE_MENTIONS,
    cut_passages,
    longest_overlap,
    passage_spans,
)
from inference.coref.resolver.packed_features import pack_features
from inference.documents import Document

PASSAGE_MARK = " · passage "
"""Between a text's id and a passage's number, in an item's name."""

Draft = tuple[str, Passage]
"""A passage that is not stored yet, with the name of its item."""


def as_json(value: object) -> str | None:
    return None if value is None else orjson.dumps(value).decode()


def update_many(statement: str, values: Sequence[Sequence[Any]]) -> None:
    if values:
        with writing():
            sql.repeat(statement, values)


def spans_of(document: Document) -> list[tuple[int, int]]:
    return [(mention.start, mention.end) for mention in document.mentions or ()]


def markup_of(document: Document) -> str:
    fields = document_fields(replace(document, plays=(), groups=None, gold=None))
    return json.dumps({key: value for key, value in fields.items() if key != "text"})


def refuse_long_overlaps(document: Document) -> None:
    size, start = longest_overlap(document.mentions or ())
    if size > MAX_ON_A_BOARD:
        raise FieldError(
            f"from character {start:,} on, {size:,} mentions overlap one another with no gap to cut at, "
            f"and a board holds at most {MAX_ON_A_BOARD}"
        )


def cuts_of(document: Document) -> list[list[int]]:
    """A text that comes with plays stays whole, as its players saw it."""
    if document.plays:
        return [[0, len(document.text)]]
    spans = passage_spans(document.text, document.mentions or (), PASSAGE_CHARACTERS, PASSAGE_MENTIONS)
    return [list(span) for span in spans]


def drafts_of(document: Document, cuts: Sequence[Sequence[int]]) -> list[Draft]:
    """One for each cut, however few its mentions. `prepare` completes them."""
    drafts = []
    for number, cut in enumerate(cut_passages(document.text, document.mentions or (), cuts), 1):
        spans = [[m.start, m.end, m.tag if m.tag and m.tag.isprintable() else None] for m in cut.mentions]
        passage = Passage(start=cut.start, content=cut.text, spans=spans, indexes=cut.indexes)
        drafts.append((document.id if len(cuts) == 1 else f"{document.id}{PASSAGE_MARK}{number}", passage))
    return drafts


def prepare(drafts: Iterable[Draft], resolver: Resolver) -> None:
    """Give them their features and hints, which is quicker for many at once."""
    passages = [passage for _, passage in drafts]
    packed = pack_features([(passage.content, passage.mentions) for passage in passages])
    for passage, features in zip(passages, packed, strict=True):
        passage.features = features
    resolver.give_hints(passages)


def playable(drafts: Iterable[Draft]) -> list[Draft]:
    return [(key, passage) for key, passage in drafts if len(passage.spans) > 1]


def add_texts(project: Project, cut: Sequence[tuple[Document, list[list[int]]]]) -> dict[str, int]:
    """Returns their ids by key. The caller adds their passages in the same transaction."""
    values = []
    for document, cuts in cut:
        stored = markup_of(document), as_json(cuts), as_json(document.gold or document.groups)
        values.append((project.pk, document.id, document.text, *stored, now_microseconds()))
    columns = "project_id, key, content, markup, cuts, given, revision"
    return dict(sql.insert(Text, columns, values, "RETURNING key, id"))


def add_passages(project: Project, drafts: Iterable[Draft]) -> None:
    """Each has its `text_id`, and gets its `item_id` here."""
    for batch in batched(drafts):
        item_ids = add_items(project, [key for key, _ in batch])
        values = []
        for key, p in batch:
            p.item_id = item_ids[key]
            lists = map(as_json, (p.spans, p.indexes, p.hints))
            values.append(
                (p.item_id, project.pk, p.text_id, p.start, p.content, *lists, p.hints_version, p.features)
            )
        columns = (
            "item_id, project_id, text_id, start, content, spans, indexes, hints, hints_version, features"
        )
        sql.insert(Passage, columns, values)
