"""Laying two records side by side, with the properties that mean the same on one row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
from django.utils.text import Truncator

from crowd.batches import by_size
from crowd.core.models import Project
from crowd.db import sql
from crowd.db.streaming import stream
from crowd.db.transactions import writing
from crowd.formats.pairs.records import evidence, is_verdict
from crowd.formats.tables.reader import column_key
from crowd.pairs import models
from inference.matching.fields import align_fields
from inference.records import Fields, Record

Columns = Sequence[Sequence[str | None]]

SAMPLE_PAIRS = 500
"""Columns are aligned from this many pairs, which is all that `align_fields` reads."""
# Plain SQL, because every question that is handed out runs it.
PAIR_FIELDS = (
    "SELECT l.fields, r.fields FROM pairs_pair p JOIN pairs_record l ON l.id = p.left_id"
    " JOIN pairs_record r ON r.id = p.right_id WHERE p.item_id = %s"
)


def encode(fields: Fields) -> str:
    return orjson.dumps(fields).decode()


def decode(stored: str) -> Fields:
    return tuple(map(tuple, orjson.loads(stored)))


def size_of(fields: Fields) -> int:
    return sum(len(value) for _, value in fields)


def fields_of(item_id: int) -> tuple[Fields, Fields]:
    [(left, right)] = sql.query(PAIR_FIELDS, [item_id])
    return decode(left), decode(right)


def records_of(project: Project, side: int | None = None) -> Iterator[tuple[int, int, Record]]:
    """The id, side and content of each record, oldest first."""
    records = project.records.all() if side is None else project.records.filter(side=side)
    for pk, its_side, key, fields in stream(records, "side", "key", "fields", wide=["fields"]):
        yield pk, its_side, Record(key, decode(fields))


def records_in(ids: Iterable[int]) -> Iterator[tuple[int, int, Record]]:
    """The id, side and content of each of these records, in their order."""
    for pk, side, key, fields in sql.by_id(models.Record, "side, key, fields", ids, ["fields"]):
        yield pk, side, Record(key, decode(fields))


def records_by_id(ids: Iterable[int]) -> dict[int, tuple[int, Record]]:
    return {pk: (side, record) for pk, side, record in records_in(ids)}


def keys_of(ids: Iterable[int]) -> Iterator[str]:
    return (key for _, key in sql.by_id(models.Record, "key", ids))


def pairs_in(item_ids: Sequence[int]) -> Iterator[tuple[Fields, Fields]]:
    """Both records of each of these items, in their order and a batch at a time."""
    ends = {
        pk: rest
        for pk, *rest in models.Pair.objects.filter(pk__in=item_ids).values_list("pk", "left", "right")
    }
    fields = (
        record.fields for _, _, record in records_in(pk for item_id in item_ids for pk in ends[item_id])
    )
    return zip(fields, fields, strict=True)


def headline(project: Project, side: int, fields: Fields) -> str:
    """A short name for a record: the value that is shown in its first row."""
    values = dict(reversed(fields))
    names = chain((column[side] for column in project.options["columns"]), (name for name, _ in fields))
    return Truncator(next((values[name] for name in names if name in values), "(empty)")).chars(60)


def visible(names: Iterable[str], hidden: Iterable[str]) -> list[str]:
    """A hidden column stays hidden when another file writes it in another case or with other separators."""
    private = set(map(column_key, hidden))
    return [name for name in names if column_key(name) not in private and not is_verdict(name)]


def by_property(fields: Fields, hidden: Iterable[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in fields:
        values.setdefault(name, []).append(value)
    return {name: values[name] for name in visible(values, hidden)}


def side_by_side(
    left: Fields, right: Fields, columns: Columns, hidden: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """One row for each property that either record has. Hidden properties are left out altogether."""
    lefts, rights = by_property(left, hidden), by_property(right, hidden)
    table = []

    def add(left_name: str | None, right_name: str | None) -> None:
        a, b = lefts.pop(left_name or "", []), rights.pop(right_name or "", [])
        if a or b:
            names = visible(filter(None, dict.fromkeys((left_name, right_name))), hidden)
            table.append({"names": names, "left": a, "right": b})

    for left_name, right_name in columns:
        add(left_name, right_name)
    for name in [*lefts, *rights]:
        add(name, name)
    return table


def save_options(project: Project, **options: Any) -> None:
    with writing():
        project.options = Project.objects.select_for_update(no_key=True).get(pk=project.pk).options | options
        project.save(update_fields=["options"])


def aligned(columns: Columns, pairs: Iterable[tuple[Fields, Fields]]) -> Columns:
    """`columns`, and then the other properties that a sample of pairs matches up.

    A property that a requester has left alone, as [name, None], stays alone.
    """
    taken = [{column[side] for column in columns} for side in (0, 1)]
    sample = next(by_size(pairs, lambda pair: sum(map(size_of, pair)), SAMPLE_PAIRS), [])
    lefts, rights = ([Record("", evidence(pair[side])) for pair in sample] for side in (0, 1))
    found = align_fields(lefts, rights)
    return [*columns, *([a, b] for a, b in found if a and b and a not in taken[0] and b not in taken[1])]


def examples(
    options: Mapping[str, Any], pairs: Sequence[tuple[Fields, Fields]]
) -> list[list[dict[str, Any]]]:
    """The first few of a sample of pairs, as workers would see them."""
    columns = aligned(options["columns"], pairs)
    return [side_by_side(left, right, columns, options["hidden"]) for left, right in pairs[:3]]


def align_stored(project: Project) -> None:
    """Align the columns of the two sides, using the newest pairs as the sample."""
    newest = project.items.order_by("-pk").values_list("pk", flat=True)[:SAMPLE_PAIRS]
    save_options(project, columns=aligned(project.options["columns"], pairs_in(sorted(newest))))
