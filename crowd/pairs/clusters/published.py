"""Reading a project's clusters, for pages and the API."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.db.models import F
from django.http import Http404

from crowd.batches import by_size
from crowd.core.models import Item, Project
from crowd.pairs import side_by_side
from crowd.pairs.clusters.clustering import current_clusters
from crowd.pairs.models import LEFT, RIGHT
from inference.basis import BASES
from inference.matching.links import Clusters

PAGE_CLUSTERS = 30
LISTED_MEMBERS = 6
SHOWN_MEMBERS = 200


def shown_records(project: Project, ids: Iterable[int]) -> Iterator[dict[str, Any]]:
    for _, side, record in side_by_side.records_in(ids):
        name = side_by_side.headline(project, side, record.fields)
        yield {"side": ("left", "right")[side], "id": record.id, "name": name, "fields": record.fields}


def record_size(record: dict[str, Any]) -> int:
    return side_by_side.size_of(record["fields"])


def heading(clusters: Clusters, index: int, basis: int) -> dict[str, Any]:
    ids, confidence = clusters.records(index), float(clusters.confidence[index])
    return {"id": ids[0], "size": len(ids), "confidence": confidence, "basis": BASES[basis]}


def listed(project: Project, clusters: Clusters, indexes: list[int]) -> list[dict[str, Any]]:
    """As many of these clusters as fit in a batch, each with its first records."""
    members, bases = [clusters.records(index)[:LISTED_MEMBERS] for index in indexes], clusters.bases()
    records = shown_records(project, (pk for ids in members for pk in ids))
    described = (
        heading(clusters, index, bases[index]) | {"records": list(islice(records, len(ids)))}
        for index, ids in zip(indexes, members, strict=True)
    )
    return next(by_size(described, lambda one: sum(map(record_size, one["records"])), len(indexes)), [])


def list_clusters(project: Project, start: int = 0, record: str = "") -> dict[str, Any]:
    """A page of clusters, or those that hold a record with this id."""
    clusters = current_clusters(project)
    indexes = list(range(start, min(start + PAGE_CLUSTERS, clusters.total)))
    if record:
        named = project.records.filter(side__in=(LEFT, RIGHT), key=record.replace("\0", ""))
        found = {clusters.index_of(pk) for pk in named.values_list("pk", flat=True)}
        indexes = sorted(index for index in found if index is not None)
    results = listed(project, clusters, indexes)
    end = start + len(results)
    return {
        "count": clusters.total,
        "records": len(clusters.members),
        "next": end if end < clusters.total and not record else None,
        "results": results,
    }


def cluster_of(project: Project, record_id: int) -> tuple[dict[str, Any], list[Item]]:
    """The cluster that holds a record, and the pairs inside it."""
    clusters = current_clusters(project)
    index = clusters.index_of(record_id)
    if index is None:
        raise Http404("There is no such cluster now.")
    ids = clusters.records(index)[:SHOWN_MEMBERS]
    pairs = Item.objects.filter(pair__left__in=ids, pair__right__in=ids).order_by(
        F("known").asc(nulls_first=True), "log_odds"
    )[:SHOWN_MEMBERS]
    records = next(by_size(shown_records(project, ids), record_size, len(ids)))
    return heading(clusters, index, clusters.bases()[index]) | {"records": records}, list(pairs)
