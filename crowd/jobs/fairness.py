"""Which waiting job goes next, so that no requester's work waits behind another's."""

from collections import Counter
from operator import itemgetter
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import IntegerField, OuterRef, Subquery
from django.db.models.functions import Coalesce

from crowd.jobs.models import Job

JOBS_AT_ONCE = settings.JOBS_A_REQUESTER + 1
"""Jobs that a runner runs at once in each queue. One requester can never fill all of these slots."""
RECENT_JOBS = 100
"""A requester with none among this many of the latest jobs counts as having waited longest."""


def jobs_in(queue: str) -> Any:
    """A queue's jobs, annotated with `requester`: the project's owner, or else whoever started the job."""
    projects = apps.get_model(settings.PROJECT_MODEL).objects.filter(pk=OuterRef("project_id"))
    requester = Coalesce(Subquery(projects.values("owner")), "owner", output_field=IntegerField())
    return Job.objects.filter(queue=queue).annotate(requester=requester)


def next_in_turn(queue: str) -> int | None:
    """The id of the next job: its requester has the fewest running and, on a tie, was served longest ago."""
    jobs = jobs_in(queue)
    waiting = jobs.filter(state=Job.State.QUEUED).order_by("pk").values_list("pk", "lock", "requester")
    running = Counter(jobs.filter(state=Job.State.RUNNING).values_list("requester", flat=True))
    latest = jobs.filter(started__isnull=False).order_by("-pk").values_list("started", "requester")
    in_order = sorted(latest[:RECENT_JOBS], key=itemgetter(0))
    served = {requester: started.timestamp() for started, requester in in_order}
    locks = set(Job.objects.filter(state=Job.State.RUNNING).values_list("lock", flat=True))
    ready = []
    for pk, lock, requester in waiting:
        if lock not in locks and (requester is None or running[requester] < settings.JOBS_A_REQUESTER):
            ready.append((running[requester], served.get(requester, 0), pk))
        locks.add(lock)  # Jobs with one lock keep their order.
    return min(ready)[-1] if ready else None
