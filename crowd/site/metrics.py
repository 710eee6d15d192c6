"""Prometheus metrics. All are read from the database, so any replica answers for the whole site."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import connection
from django.db.models import Count, Min, Sum
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.decorators import api_view
from rest_framework.request import Request

from crowd.accounts.models import Tries, User
from crowd.core.api.protocol import caller
from crowd.core.models import Assignment, Project
from crowd.core.people.permissions import require_admin
from crowd.db import sql
from crowd.jobs.models import Job
from crowd.jobs.queue import QUEUES

TALLIES = {
    "items": "Items in the project.",
    "done": "Items that need no more answers.",
    "review": "Items that wait for review.",
    "answers": "Answers given on this site. An undo takes one back.",
    "imported": "Answers collected elsewhere.",
}
DATABASE_BYTES = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    "postgresql": "SELECT pg_database_size(current_database())",
}


def gauge(name: str, about: str, labels: str, samples: list[tuple]) -> GaugeMetricFamily:
    """`labels` has the label names, separated by spaces. Each sample is their values, then the number."""
    family = GaugeMetricFamily(f"crowdlink_{name}", about, labels=labels.split())
    for *values, number in samples:
        family.add_metric([str(value) for value in values], number)
    return family


def project_metrics() -> Iterator[GaugeMetricFamily]:
    sums = [Sum(f"tallies__{name}", default=0) for name in TALLIES]
    found = list(Project.objects.values("pk", "kind").values_list("pk", "kind", *sums))
    for index, (name, about) in enumerate(TALLIES.items(), 2):
        yield gauge(f"project_{name}", about, "project kind", [(*row[:2], row[index]) for row in found])
    held = Assignment.objects.filter(state=Assignment.State.LEASED).values_list("project")
    yield gauge("project_leases", "Questions that workers hold.", "project", list(held.annotate(Count("pk"))))


def job_metrics() -> Iterator[GaugeMetricFamily]:
    now = timezone.now()
    pending = Job.objects.filter(state__in=Job.PENDING)
    counts = {row[:2]: row[2] for row in pending.values_list("queue", "state").annotate(Count("pk"))}
    every = [(q, state, counts.get((q, state), 0)) for q in QUEUES for state in ("queued", "running")]
    yield gauge("jobs", "Jobs that wait or run.", "queue state", every)
    oldest = dict(pending.filter(state=Job.State.QUEUED).values_list("queue").annotate(Min("created")))
    waits = [(queue, (now - oldest.get(queue, now)).total_seconds()) for queue in QUEUES]
    yield gauge("job_wait_seconds", "How long the oldest queued job has waited.", "queue", waits)
    lapsed = pending.filter(state=Job.State.RUNNING, lease_until__lt=now).count()
    yield gauge("jobs_lapsed", "Jobs of dead workers that the schedule has not taken back.", "", [(lapsed,)])
    failed = Job.objects.filter(state=Job.State.FAILED, finished__gt=now - timedelta(hours=1))
    by_kind = list(failed.values_list("kind").annotate(Count("pk")))
    yield gauge("jobs_failed", "Jobs that failed in the last hour.", "kind", by_kind)


class Site(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from project_metrics()
        yield from job_metrics()
        roles = User.objects.filter(is_active=True).values_list("role").annotate(Count("pk"))
        yield gauge("users", "Active accounts.", "role", list(roles))
        tries = Tries.objects.filter(until__gt=timezone.now()).aggregate(all=Sum("count", default=0))["all"]
        yield gauge("failed_tries", "Recent wrong passwords, tokens and links.", "", [(tries,)])
        size = sql.query(DATABASE_BYTES[connection.vendor])
        yield gauge("database_bytes", "The database's size.", "", size)


@extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
@api_view(["GET"])
def metrics(request: Request) -> HttpResponse:
    """The state of projects and jobs, in Prometheus's text format. For admins."""
    require_admin(caller(request))
    return HttpResponse(generate_latest(Site()), content_type=CONTENT_TYPE_LATEST)
