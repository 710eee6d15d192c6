"""Stops two reviewers from working on the same item, in the review queue and in audits.

A review page claims the items that it shows, for as long as a worker's lease lasts. A claim only makes other
reviewers get other items. It is `require_seen` that stops a decision from being overwritten.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from crowd.accounts.models import User
from crowd.core.errors import Refused
from crowd.core.models import Item, Project
from crowd.core.quality.models import Claim, Reviewed
from crowd.core.task_types import task_type
from crowd.db.transactions import writing


def claim(project: Project, reviewer: User, item_ids: Collection[int]) -> None:
    until = timezone.now() + timedelta(seconds=task_type(project).lease_seconds)
    Claim.objects.bulk_create(
        [Claim(project=project, item_id=pk, reviewer=reviewer, until=until) for pk in sorted(item_ids)],
        update_conflicts=True,
        unique_fields=["item"],
        update_fields=["reviewer", "until"],
    )


def hand_out(
    project: Project,
    reviewer: User,
    find: Callable[[Collection[int]], Sequence[Item]],
    holding: Collection[int],
    passed: Collection[int],
) -> Sequence[Item]:
    """Claim what `find(excluded_ids)` returns. The reviewer's earlier claims end, except for `holding`."""
    with writing():
        Project.objects.select_for_update(no_key=True).only("pk").filter(pk=project.pk).first()
        project.claims.filter(Q(until__lt=timezone.now()) | Q(reviewer=reviewer)).delete()
        others = set(project.claims.values_list("item", flat=True))
        kept = project.items.filter(pk__in=set(holding) - others).values_list("pk", flat=True)
        found = find({*holding, *passed, *others})
        claim(project, reviewer, [*kept, *(item.pk for item in found)])
    return found


def require_seen(earlier: Reviewed, wording: str, reviewer: User, replaces: str | None) -> None:
    """Refuse to change a decision or a check, unless `replaces` names who made it.

    Without a name, a reviewer may change their own, and those that no longer have a reviewer.
    """
    if replaces == earlier.reviewer_name or (replaces is None and earlier.reviewer_id in (None, reviewer.pk)):
        return
    raise Refused(
        f"It was already settled as “{wording}” by {earlier.reviewer_name}, and that stands.", "decided"
    )
