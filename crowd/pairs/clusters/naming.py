"""A project's clusters together with their lasting ids, and the log of how those have changed.

Whoever first sees new clusters, a run or a reader, stores their ids before anybody is told them.
"""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Count, Sum
from django.utils import timezone

from crowd.core.models import Project
from crowd.db.streaming import stream
from crowd.db.transactions import writing
from crowd.pairs.clusters.clustering import current_clusters
from crowd.pairs.clusters.id_ledger import Ledger, identities, pack, unpack
from crowd.pairs.clusters.id_seeds import with_seeds
from crowd.pairs.clusters.models import ClusterIdChanges, ClusterIdLedger
from inference.matching.links import Clusters
from inference.stable_ids import Change, follow
from inference.truth.problem import Ints

CHANGES_HEADER = ("time", "change", "cluster_id", "from_cluster_id", "records")


class Named(NamedTuple):
    clusters: Clusters
    ledger: Ledger


@lru_cache(maxsize=2)
def stored_ledger(project_id: int, version: uuid.UUID | None) -> Ledger:
    """Raises DoesNotExist if that version has been replaced."""
    if version is None:
        return Ledger.empty()
    return Ledger.from_bytes(ClusterIdLedger.objects.get(project=project_id, version=version).content)


def records_stamp(project: Project) -> tuple[int, int]:
    """The number of records and the sum of their database ids, which show a change without reading them."""
    now = project.records.aggregate(count=Count("pk"), sum=Sum("pk"))
    return now["count"], int(now["sum"] or 0)


def with_current_records(project: Project, ledger: Ledger, stamp: tuple[int, int]) -> Ledger:
    if stamp == ((ledger.records > 0).sum(), ledger.records.sum()):
        return ledger
    return with_seeds(project, *ledger.with_records(identities(stream(project.records.all(), "side", "key"))))


def store(project: Project, replaces: uuid.UUID | None, ledger: Ledger, changes: Ints) -> bool:
    """False if somebody else has stored another version first."""
    fields, log = {"version": uuid.uuid4(), "content": ledger.to_bytes()}, pack(changes=changes)
    with writing():
        if replaces is None:
            stored = ClusterIdLedger.objects.get_or_create(project=project, defaults=fields)[1]
        else:
            stored = bool(ClusterIdLedger.objects.filter(project=project, version=replaces).update(**fields))
        if stored and len(changes):
            ClusterIdChanges.objects.create(project=project, time=timezone.now(), content=log)
    return stored


def named_clusters(project: Project) -> Named:
    """The clusters as they stand now, with their ids."""
    while True:
        # The version is read first, so ids are never stored for clusters older than those that they replace.
        version = ClusterIdLedger.objects.filter(project=project).values_list("version", flat=True).first()
        try:
            before = stored_ledger(project.pk, version)
        except ClusterIdLedger.DoesNotExist:
            continue
        stamp = records_stamp(project)
        ledger = with_current_records(project, before, stamp)
        clusters = current_clusters(Project.objects.get(pk=project.pk))
        if ledger is before and clusters is before.checked.get("clusters"):
            return Named(clusters, before)
        ids, changes = follow(ledger.ids, ledger.labels(clusters))
        if ledger is before and ids is before.ids:
            before.checked["clusters"] = clusters
            return Named(clusters, before)
        ledger = replace(ledger, ids=ids)
        # If an import ended meanwhile, the clusters may be of other records than the ledger's.
        if records_stamp(project) == stamp and store(project, version, ledger, changes):
            return Named(clusters, ledger)


def change_rows(project: Project, since: datetime | None) -> Iterator[tuple[Any, ...]]:
    """The changes after a time, the oldest first, under `CHANGES_HEADER`."""
    logs = ClusterIdChanges.objects.filter(project=project, **({"time__gt": since} if since else {}))
    named_clusters(project)
    listed = list(logs.order_by("pk").values_list("pk", flat=True))
    name, words = named_clusters(project).ledger.name, {change: change.name.lower() for change in Change}
    for pk in listed:
        log = logs.get(pk=pk)
        time = log.time.isoformat(timespec="microseconds").replace("+00:00", "Z")
        for change, number, origin, count in (row.tolist() for row in unpack(log.content)["changes"]):
            yield time, words[change], name(number), name(origin) if origin else None, count
