"""Clusters as tables: their links, and their merged records. The site and the commands share these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from inference.basis import BASES
from inference.matching.merge import merge
from inference.records import Record

if TYPE_CHECKING:
    from inference.matching.links import Clusters

LINK_HEADER = ("left_id", "right_id", "label", "confidence", "cluster_id", "basis")

Numbered = tuple[int, int, Record]
"""The id by which clusters know a record, its side (0 left, 1 right), and the record."""


def cells(record: Record, columns: Iterable[str], id_column: str = "") -> list[str]:
    values: dict[str, str] = {}
    for name, value in record.fields:
        values[name] = f"{values[name]}; {value}" if name in values else value
    values[id_column] = record.id
    return [values.get(name, "") for name in columns]


def link_rows(clusters: "Clusters", names: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Every link, under `LINK_HEADER`. `names` has the own id of each of `clusters.members`, in order."""
    remaining, overruled = iter(names), clusters.overruled_links()
    for index, confidence in enumerate(clusters.confidence.round(6).tolist()):
        ids = clusters.records(index)
        name = dict(zip(ids, remaining, strict=False))
        for a, b, basis in clusters.links(index, overruled):
            yield name[a], name[b], 1, confidence, ids[0], basis


def cluster_finder(clusters: "Clusters") -> Callable[[int], tuple[int, str]]:
    """From a record's id to its cluster's id and basis. A lone record has its own id, and no basis."""
    order = clusters.members.argsort()
    ids, indexes = clusters.members[order], clusters.starts.searchsorted(order, "right") - 1
    firsts, bases = clusters.members[clusters.starts[indexes]], clusters.bases()[indexes]

    def find(pk: int) -> tuple[int, str]:
        place = ids.searchsorted(pk)
        return (
            (int(firsts[place]), BASES[bases[place]]) if place < len(ids) and ids[place] == pk else (pk, "")
        )

    return find


def merged_rows(
    clusters: "Clusters", members: Iterable[Numbered], everyone: Iterable[Numbered], columns: Sequence[str]
) -> Iterator[list[Any]]:
    """Cluster id, left ids, right ids, `columns` and basis: for each cluster, then each lone record.

    `members` follows `clusters.members`. All records come under the names in `columns`.
    """
    remaining, find = iter(members), cluster_finder(clusters)
    for index, basis in enumerate(clusters.bases().tolist()):
        own = list(islice(remaining, len(clusters.records(index))))
        ids = ("; ".join(record.id for _, its, record in own if its == side) for side in (0, 1))
        yield [own[0][0], *ids, *cells(merge([record for _, _, record in own]), columns), BASES[basis]]
    for pk, side, record in everyone:
        if not find(pk)[1]:
            yield [pk, *(("", record.id) if side else (record.id, "")), *cells(record, columns), ""]
