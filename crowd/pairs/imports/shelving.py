"""Setting records and pairs aside, and finding them again when an import has them.

A record returns if its table has its id again, with the same values. A pair returns if both its records
have. So an answer never counts for values that its worker did not see.
"""

from collections.abc import Collection
from itertools import product

from django.db.models import F

from crowd.core.imports.companions import move, shelves
from crowd.core.imports.shelving import hold_still, new_shelf, owned, set_items_aside
from crowd.core.models import Item, Project
from crowd.db import sql
from crowd.db.streaming import stream
from crowd.db.transactions import batched
from crowd.formats.pairs.dataset import fingerprint
from crowd.pairs import side_by_side
from crowd.pairs.models import OtherName, Record, duplicate_free_sides


def pairs_of(project: Project, record_ids: Collection[int]) -> set[int]:
    """The ids of the project's items that show any of these records."""
    found: set[int] = set()
    for batch, end in product(batched(record_ids), ("left_id", "right_id")):
        pairs = f"SELECT item_id FROM pairs_pair WHERE {end} IN ({sql.marks(len(batch))})"
        found.update(pk for (pk,) in sql.query(pairs, batch))
    return set(owned(Item, found, project))


def set_aside(
    project: Project, shelf: Project, record_ids: Collection[int] = (), item_ids: Collection[int] = ()
) -> None:
    """Set aside these records with all their pairs, and these other pairs. The caller has a transaction."""
    hold_still(project)
    set_items_aside(project, pairs_of(project, record_ids).union(item_ids), shelf)
    names = project.other_names.filter(key__in=Item.objects.filter(project=shelf).values("key"))
    move(OtherName, list(names.values_list("pk", flat=True)), shelf)
    move_records(project, record_ids, shelf)


def set_ruled_out_aside(project: Project) -> list[int]:
    """Set aside the pairs within a source that is declared free of duplicates. Returns their item ids."""
    free = duplicate_free_sides(project.tables.all(), project.options)
    within = project.items.filter(pair__left__side__in=free, pair__right__side=F("pair__left__side"))
    if item_ids := list(within.values_list("pk", flat=True)):
        set_aside(project, new_shelf(project), item_ids=item_ids)
    return item_ids


def move_records(
    project: Project, record_ids: Collection[int], to: Project, with_candidates: bool = False
) -> None:
    """Move records between a project and a shelf, and correct its tables' counts.

    Records that return `with_candidates` need no new search, so neither do the rows after them.
    """
    if not record_ids:
        return
    hold_still(project)
    searched = {}
    for table in project.tables.all():
        ids = project.records.filter(side=table.side).order_by("pk").values_list("pk", flat=True)
        searched[table] = ids, {*ids[: table.matched], *(record_ids if with_candidates else ())}
    move(Record, record_ids, to)
    for table, (ids, before) in searched.items():
        now = list(ids.all())
        table.size = len(now)
        table.matched = next((place for place, pk in enumerate(now) if pk not in before), len(now))
        table.save(update_fields=["size", "matched"])


def shelved_tasks(project: Project) -> dict[str, int]:
    """The id of the item that was last set aside under each name."""
    return {key: pk for pk, key in stream(Item.objects.filter(project__in=shelves(project)), "key")}


class Shelved:
    """The records and pairs that a project has set aside."""

    def __init__(self, project: Project) -> None:
        self.records: dict[tuple[int, str, int], int] = {}
        self.pairs: dict[tuple[int, int], int] = {}
        for shelf in shelves(project):
            records = stream(Record.objects.filter(project=shelf), "side", "key", "fields", wide=["fields"])
            for pk, side, key, fields in records:
                self.records[side, key, fingerprint(side_by_side.decode(fields))] = pk
            for pk, left, right in stream(Item.objects.filter(project=shelf), "pair__left", "pair__right"):
                self.pairs[left, right] = pk

    def record(self, side: int, key: str, fields: str) -> int | None:
        """The id of the record with these encoded fields."""
        if not self.records:
            return None
        return self.records.get((side, key, fingerprint(side_by_side.decode(fields))))

    def item(self, left_id: int, right_id: int) -> int | None:
        return self.pairs.get((left_id, right_id)) or self.pairs.get((right_id, left_id))
