"""Exports of the finished result: links, tables with a cluster id, merged records, other tools' labels."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from crowd.core.exports import CSV, sheet_export
from crowd.core.models import Project
from crowd.core.task_types import Export, Sheet
from crowd.formats.pairs import link_writers
from crowd.formats.pairs.cluster_tables import (
    LINK_HEADER,
    CommonColumns,
    basis_finder,
    cells,
    link_rows,
    merged_sheet,
    side_column,
)
from crowd.pairs import side_by_side
from crowd.pairs.clusters import merging
from crowd.pairs.exports.verdict_exports import TRUTH_HEADER, TRUTH_NUMBERS, truth_rows, verdicts
from crowd.pairs.models import LEFT, RIGHT, Table, has_two_tables
from inference.basis import Basis
from inference.records import Record

if TYPE_CHECKING:
    from crowd.pairs.clusters.naming import Named
    from inference.matching.links import Clusters


def clusters_of(project: Project) -> "Clusters":
    # Imported here because it needs NumPy, which a process that only serves answers never loads.
    from crowd.pairs.clusters.clustering import current_clusters

    return current_clusters(project)


def named_clusters_of(project: Project) -> "Named":
    from crowd.pairs.clusters.naming import named_clusters

    return named_clusters(project)


def changes_export(since: datetime | None = None) -> Export:
    def sheet(project: Project) -> Sheet:
        from crowd.pairs.clusters.naming import CHANGES_HEADER, change_rows

        return CHANGES_HEADER, change_rows(project, since)

    export = sheet_export("Merges, splits, and new and retired cluster ids", sheet, {"records": int})
    return export._replace(since=changes_export)


def link_sheet(project: Project) -> Sheet:
    clusters, ledger = named_clusters_of(project)
    return LINK_HEADER, link_rows(clusters, side_by_side.keys_of(map(int, clusters.members)), ledger.id_of)


def firm_links(project: Project) -> Iterator[tuple[str, str, float]]:
    """The verdicts that may be stated as fact, without the links that they imply, which are quadratic."""
    clusters = clusters_of(project)
    keys = side_by_side.keys_of(map(int, clusters.firm.flat))
    return zip(keys, keys, map(float, clusters.firm_probability), strict=True)


def iri_bases(project: Project) -> tuple[str, str]:
    second = link_writers.RIGHT_BASE if has_two_tables(project) else link_writers.LEFT_BASE
    return link_writers.LEFT_BASE, second


def table_sheet(side: int, project: Project) -> Sheet:
    table = project.tables.filter(side=side).first() or Table()
    clusters, ledger = named_clusters_of(project)
    own, basis_of = table.own_columns, basis_finder(clusters)
    records = side_by_side.records_of(project, side)
    return table.exported_columns, (
        [*cells(record, own, table.exported_id), cluster_id, basis_of(pk)]
        for pk, _, record in records
        if (cluster_id := ledger.id_of(pk)) is not None
    )


def verdict_sheet(project: Project) -> Sheet:
    """Verdicts beside both records, for requesters whose pairs file had no ids to join the verdicts by."""
    properties = [table.properties for table in project.tables.all()] or [[]]
    lefts, rights = properties[0], properties[-1]
    own = [side_column(side, name) for side, names in enumerate((lefts, rights)) for name in names]

    def lines() -> Iterator[list[Any]]:
        for *verdict, left, right, basis in truth_rows(project, "pair__left__fields", "pair__right__fields"):
            a, b = Record("", side_by_side.decode(left)), Record("", side_by_side.decode(right))
            yield [*verdict, *cells(a, lefts), *cells(b, rights), basis]

    return [*TRUTH_HEADER.split(","), *own, "basis"], lines()


def common_columns(project: Project) -> CommonColumns:
    properties = {table.side: table.properties for table in project.tables.all()}
    return CommonColumns(properties.get(LEFT, []), properties.get(RIGHT, []), project.options["columns"])


def merged_records(project: Project) -> Sheet:
    clusters, ledger = named_clusters_of(project)
    members, everyone = side_by_side.records_in(map(int, clusters.members)), side_by_side.records_of(project)
    rules, sources = merging.rules_of(project), merging.source_names(project)
    return merged_sheet(clusters, members, everyone, common_columns(project), ledger.id_of, rules, sources)


def provenance_sheet(project: Project) -> Sheet:
    clusters, ledger = named_clusters_of(project)
    members = side_by_side.records_in(map(int, clusters.members))
    provenance = merging.Provenance(project, common_columns(project))

    def rows() -> Iterator[tuple[Any, ...]]:
        for ids in map(clusters.records, range(clusters.total)):
            cluster_id = ledger.id_of(ids[0])
            yield from ((cluster_id, *row) for row in provenance(list(islice(members, len(ids)))))

    return merging.PROVENANCE_HEADER, rows()


def labelled(project: Project, column: str) -> Iterator[tuple[Any, Any, Any]]:
    """Both records' `column` and the label, where people back it and no stronger verdict contradicts it."""
    columns = f"pair__left__{column}", f"pair__right__{column}", "conflict"
    for (label, _, basis), (left, right, conflict) in verdicts(project, *columns):
        if basis != Basis.MODEL and not (conflict and basis == Basis.WORKERS):
            yield left, right, label


def splink_chunks(project: Project) -> Iterator[bytes]:
    return link_writers.splink_chunks(labelled(project, "key"), has_two_tables(project))


def dedupe_chunks(project: Project) -> Iterator[bytes]:
    columns = common_columns(project)

    def pairs(wanted: int) -> Iterator[tuple[Record, Record]]:
        ids = (pk for *pair, label in labelled(project, "id") if label == wanted for pk in pair)
        records = (columns.rename(side, record) for _, side, record in side_by_side.records_in(ids))
        return zip(records, records, strict=True)

    return link_writers.dedupe_chunks(pairs(1), pairs(0), columns.names)


CLUSTER_EXPORTS = {
    "verdicts.csv": sheet_export(
        "Each pair's verdict, beside both of its records", verdict_sheet, TRUTH_NUMBERS
    ),
    "links.csv": sheet_export(
        "Every two records of a cluster, and what their link rests on",
        link_sheet,
        {"label": int, "confidence": float},
    ),
    "left.csv": sheet_export("Your (left) table, with a cluster id", partial(table_sheet, LEFT)),
    "right.csv": sheet_export("Your right table, with a cluster id", partial(table_sheet, RIGHT)),
    "merged.csv": sheet_export("One merged record for each cluster", merged_records),
    "provenance.csv": sheet_export("Where each merged value of a cluster came from", provenance_sheet),
    "changes.csv": changes_export(),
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
