"""Setting items aside with their answers, decisions and gold, and bringing them back.

Answers keep their worker, so they are still owed for and in the worker's personal data. What was spent stays
spent. Call these in the transaction that makes the whole change, before it locks any item.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.db.models import Count, F, Model, Q

from crowd.core import settings_lock
from crowd.core.imports.companions import move, new_companion
from crowd.core.items import change_items
from crowd.core.models import Assignment, Item, Project
from crowd.core.quality.models import Claim
from crowd.core.work import tally
from crowd.db import sql
from crowd.db.transactions import batched
from crowd.jobs.queue import restart_running

TALLIED_STATES = (Item.State.DONE, Item.State.REVIEW, Item.State.GUESSED)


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
    # By id alone, or SQLite would go through all the project's rows for each batch.
    batches = (model._base_manager.filter(pk__in=batch) for batch in batched(sorted(ids)))
    return [
        pk
        for rows in batches
        for pk, at in rows.order_by("pk").values_list("pk", "project")
        if at == project.pk
    ]


def shelved_keys(project: Project, item_ids: Iterable[int]) -> dict[int, str]:
    """The names of those of these items that are set aside, by id."""
    batches = (Item.objects.filter(pk__in=batch) for batch in batched(item_ids))
    return {
        pk: key
        for rows in batches
        for pk, key, at in rows.values_list("pk", "key", "project")
        if at != project.pk
    }


def counts_of(item_ids: list[int]) -> Counter[str]:
    """What these items add to their project's totals."""
    states = {state.value: Count("pk", filter=Q(state=state)) for state in TALLIED_STATES}
    counts = Counter(
        Item.objects.filter(pk__in=item_ids).aggregate(
            items=Count("pk"), golds=Count("pk", filter=Q(gold=True)), **states
        )
    )
    counts["gold"] = counts.pop("golds")
    counts["imported"] = Assignment.objects.filter(item__in=item_ids, leased_at=None).count()
    return counts


def set_items_aside(project: Project, item_ids: Iterable[int], shelf: Project) -> None:
    """Their leases end, but an answer that is on its way is kept, like any late one."""
    hold_still(project)
    counts: Counter[str] = Counter()
    leases = 0
    for batch in batched(sorted(item_ids)):
        sql.lock(Item, batch)
        ids = owned(Item, batch, project)
        counts.subtract(counts_of(ids))
        held = Assignment.objects.filter(item__in=ids, state=Assignment.State.LEASED)
        leases += held.update(state=Assignment.State.EXPIRED)
        Claim.objects.filter(item__in=ids).delete()
        Item.objects.filter(pk__in=ids).update(places=0, leased=0, wanted=0, conflict="", topic=0)
        move(Item, ids, shelf)
    Project.objects.filter(pk=project.pk, budget__isnull=False).update(committed=F("committed") - leases)
    tally.count(project, changes=1, **counts)


def bring_items_back(project: Project, keys: Mapping[int, str]) -> None:
    """Return items from their shelves. `keys` has the name that each is to have, by id."""
    if not keys:
        return
    hold_still(project)
    for ids in batched(sorted(keys)):
        sql.lock(Item, ids)
        renamed = [(project.pk, keys[pk], pk) for pk in ids]
        sql.repeat("UPDATE core_item SET project_id = %s, key = %s WHERE id = %s", renamed)
        move(Item, ids, project)
        tally.count(project, changes=len(ids), **counts_of(ids))
        change_items(project, ids)
