"""Setting items aside with their answers, decisions and gold, and bringing them back.

Answers keep their worker, so they are still owed for and in the worker's personal data. What was spent stays
spent. Call these in the transaction that makes the whole change, before it locks any item.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.db.models import F, Model

from crowd.core import settings_lock
from crowd.core.imports.companions import move, new_companion
from crowd.core.items import change_items
from crowd.core.models import Item, Project
from crowd.core.work import tally
from crowd.db import sql
from crowd.db.transactions import batched
from crowd.jobs.queue import restart_running


def new_shelf(project: Project) -> Project:
    """Each change needs a shelf of its own, since a name may be set aside more than once."""
    return new_companion(project, Project.Purpose.SHELF)


def hold_still(project: Project) -> None:
    """Until the transaction ends, nobody works on the project. A run that read the old rows starts again."""
    settings_lock.hold(project.pk, alone=True)
    restart_running(project.pk, "inference")
    Project.objects.filter(pk=project.pk).update(rearranged=True)


def owned(model: type[Model], ids: Iterable[int], project: Project) -> list[int]:
    """Those of these rows that are in the project now, in order."""
    return [pk for pk, at in sql.by_id(model, "project_id", sorted(ids)) if at == project.pk]


def shelved_keys(project: Project, item_ids: Iterable[int]) -> dict[int, str]:
    """The names of those of these items that are set aside, by id."""
    return {pk: key for pk, key, at in sql.by_id(Item, "key, project_id", item_ids) if at != project.pk}


def counts_of(item_ids: list[int]) -> Counter[str]:
    """What these items add to their project's totals."""
    items = list(sql.by_id(Item, "state, gold", item_ids))
    counts = Counter(state for _, state, _ in items if state != Item.State.OPEN)
    imported = f"item_id IN ({sql.marks(len(item_ids))}) AND leased_at IS NULL"
    [(counts["imported"],)] = sql.query(f"SELECT COUNT(*) FROM core_assignment WHERE {imported}", item_ids)
    counts.update(items=len(items), gold=sum(gold for _, _, gold in items))
    return counts


def set_items_aside(project: Project, item_ids: Iterable[int], shelf: Project) -> None:
    """Their leases end, but an answer that is on its way is kept, like any late one."""
    hold_still(project)
    counts: Counter[str] = Counter()
    leases = 0
    for ids in batched(owned(Item, item_ids, project)):
        sql.lock(Item, ids)
        counts.subtract(counts_of(ids))
        among = f"IN ({sql.marks(len(ids))})"
        expire = f"UPDATE core_assignment SET state = 'expired' WHERE item_id {among} AND state = 'leased'"
        leases += len(sql.query(f"{expire} RETURNING id", ids))
        sql.query(f"DELETE FROM core_claim WHERE item_id {among}", ids)
        unqueued = "places = 0, leased = 0, wanted = 0, conflict = '', topic = 0"
        sql.query(f"UPDATE core_item SET {unqueued} WHERE id {among}", ids)
        move(Item, ids, shelf)
    Project.objects.filter(pk=project.pk, budget__isnull=False).update(committed=F("committed") - leases)
    tally.count(project, changes=1, **counts)


def bring_items_back(project: Project, keys: Mapping[int, str]) -> None:
    """Return items from their shelves. `keys` has the name that each is to have, by id."""
    if not keys:
        return
    hold_still(project)
    # A reviewer may have brought one back since the caller looked.
    for ids in batched(sorted(shelved_keys(project, keys))):
        sql.lock(Item, ids)
        renamed = [(project.pk, keys[pk], pk) for pk in ids]
        sql.repeat("UPDATE core_item SET project_id = %s, key = %s WHERE id = %s", renamed)
        move(Item, ids, project)
        tally.count(project, changes=len(ids), **counts_of(ids))
        change_items(project, ids)
