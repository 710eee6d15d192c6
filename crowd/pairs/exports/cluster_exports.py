"""Exports of the finished result: links, tables with a cluster id, merged records, other tools' labels."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from crowd.core.exports import CSV, sheet_export
from crowd.core.models import Project
from crowd.core.task_types import Export, Sheet
from crowd.formats.pairs import link_writers
from crowd.formats.pairs.cluster_tables import (
    LINK_HEADER,
    Numbered,
    cells,
    cluster_finder,
    link_rows,
    merged_rows,
)
from crowd.formats.tables.reader import column_key
from crowd.pairs import side_by_side
from crowd.pairs.exports.verdict_exports import TRUTH_HEADER, truth_rows, verdicts
from crowd.pairs.models import LEFT, RIGHT, Table, has_two_tables, unused
from inference.basis import Basis
from inference.matching.merge import left_names, renamed
from inference.records import Record

if TYPE_CHECKING:
    from inference.matching.links import Clusters


def clusters_of(project: Project) -> "Clusters":
    from crowd.pairs.clusters.clustering import (
        current_clusters,  # It needs NumPy, which serving answers does not.
    )

    return current_clusters(project)


def link_sheet(project: Project) -> Sheet:
    clusters = clusters_of(project)
    return LINK_HEADER, link_rows(clusters, side_by_side.keys_of(map(int, clusters.members)))


def firm_links(project: Project) -> Iterator[tuple[str, str, float]]:
    """The verdicts that may be stated as fact. What follows from them is left out: it grows as a square."""
    clusters = clusters_of(project)
    keys = side_by_side.keys_of(map(int, clusters.firm.flat))
    return zip(keys, keys, map(float, clusters.firm_probability), strict=True)


def iri_bases(project: Project) -> tuple[str, str]:
    return link_writers.LEFT_BASE, link_writers.RIGHT_BASE if has_two_tables(
        project
    ) else link_writers.LEFT_BASE


def table_sheet(side: int, project: Project) -> Sheet:
    table = project.tables.filter(side=side).first() or Table()
    own, find = table.own_columns, cluster_finder(clusters_of(project))
    records = side_by_side.records_of(project, side)
    return table.exported_columns, ([*cells(r, own, table.exported_id), *find(pk)] for pk, _, r in records)


def verdict_sheet(project: Project) -> Sheet:
    """For those who uploaded a pair a row, and have no ids of their own to join the verdicts by."""
    properties = [table.properties for table in project.tables.all()] or [[]]
    sides = {"left": properties[0], "right": properties[-1]}
    header = TRUTH_HEADER.split(",")
    for side, names in sides.items():
        header += [f"{side}_own_id" if column_key(name) == "id" else f"{side}_{name}" for name in names]

    def lines() -> Iterator[list[Any]]:
        for *verdict, left, right, basis in truth_rows(project, "l.fields", "r.fields"):
            a, b = Record("", side_by_side.decode(left)), Record("", side_by_side.decode(right))
            yield [*verdict, *cells(a, sides["left"]), *cells(b, sides["right"]), basis]

    return [*header, "basis"], lines()


def common_columns(project: Project) -> tuple[list[str], Callable[[int, Record], Record]]:
    """The properties of both tables under the left one's names, and how to rename a record to them."""
    properties = {table.side: table.properties for table in project.tables.all()}
    lefts, rights = properties.get(LEFT, []), properties.get(RIGHT, [])
    partner = {b: a for a, b in project.options["columns"] if a in lefts}
    # As on the worker's page, columns that nothing has matched up or set apart go together by name.
    placed = set(partner.values())
    partner = {name: name for name in lefts if name not in placed} | partner
    names = left_names([*((a, None) for a in lefts), *((partner.get(b), b) for b in rights)])
    return list(dict.fromkeys([*lefts, *names.values()])), lambda side, r: renamed(r, names) if side else r


def merged_sheet(project: Project) -> Sheet:
    (columns, rename), clusters = common_columns(project), clusters_of(project)

    def under_left_names(records: Iterable[Numbered]) -> Iterator[Numbered]:
        return ((pk, side, rename(side, record)) for pk, side, record in records)

    members, everyone = side_by_side.records_in(map(int, clusters.members)), side_by_side.records_of(project)
    *first, last = (unused(name, columns) for name in ("cluster_id", "left_ids", "right_ids", "basis"))
    lines = merged_rows(clusters, under_left_names(members), under_left_names(everyone), columns)
    return [*first, *columns, last], lines


def labelled(project: Project, column: str) -> Iterator[tuple[Any, Any, Any]]:
    """A column of both records and the label, where people back it and no stronger verdict contradicts it."""
    for (label, _, basis), (left, right, conflict) in verdicts(
        project, f"l.{column}, r.{column}, i.conflict"
    ):
        if basis != Basis.MODEL and not (conflict and basis == Basis.WORKERS):
            yield left, right, label


def splink_chunks(project: Project) -> Iterator[bytes]:
    return link_writers.splink_chunks(labelled(project, "key"), has_two_tables(project))


def dedupe_chunks(project: Project) -> Iterator[bytes]:
    columns, rename = common_columns(project)

    def pairs(wanted: int) -> Iterator[tuple[Record, Record]]:
        ids = (pk for *pair, label in labelled(project, "id") if label == wanted for pk in pair)
        records = (rename(side, record) for _, side, record in side_by_side.records_in(ids))
        return zip(records, records, strict=True)

    return link_writers.dedupe_chunks(pairs(1), pairs(0), columns)


CLUSTER_EXPORTS = {
    "verdicts.csv": sheet_export("Each pair's verdict, beside both of its records", verdict_sheet),
    "links.csv": sheet_export("Every two records of a cluster, and what their link rests on", link_sheet),
    "left.csv": sheet_export("Your (left) table, with a cluster id", partial(table_sheet, LEFT)),
    "right.csv": sheet_export("Your right table, with a cluster id", partial(table_sheet, RIGHT)),
    "merged.csv": sheet_export("One merged record for each cluster", merged_sheet),
    "sameas.nt": Export(
        "The links that people back or that have reached the target confidence, as owl:sameAs triples",
        "application/n-triples",
        lambda project: link_writers.same_as_chunks(
            (link[:2] for link in firm_links(project)), *iri_bases(project)
        ),
    ),
    "alignment.rdf": Export(
        "The same in the Alignment format",
        "application/rdf+xml",
        lambda project: link_writers.alignment_chunks(firm_links(project), *iri_bases(project)),
    ),
    "splink_labels.csv": Export("The verdicts that people back, as labels for Splink", CSV, splink_chunks),
    "dedupe_training.json": Export("The same, as training for dedupe", "application/json", dedupe_chunks),
}
