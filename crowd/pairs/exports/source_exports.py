"""Each source's own rows, with the ids of their clusters."""

from collections.abc import Collection
from functools import partial

from crowd.core.exports import sheet_export
from crowd.core.models import Project
from crowd.core.task_types import Export, Sheet
from crowd.formats.pairs.cluster_tables import basis_finder, cells
from crowd.pairs import side_by_side
from crowd.pairs.exports.cluster_exports import named_clusters_of
from crowd.pairs.models import Table, source_names


def table_sheet(name: str, project: Project) -> Sheet:
    table = project.tables.filter(name=name).first()
    if table is None:
        return Table().exported_columns, ()
    clusters, ledger = named_clusters_of(project)
    own, basis_of = table.own_columns, basis_finder(clusters)
    return table.exported_columns, (
        [*cells(record, own, table.exported_id), cluster_id, basis_of(pk)]
        for pk, _, record in side_by_side.records_of(project, table.side)
        if (cluster_id := ledger.id_of(pk)) is not None
    )


def source_exports(project: Project, taken: Collection[str]) -> dict[str, Export]:
    """NAME.csv for each source, or NAME-source.csv if another export is called that."""
    exports = {}
    for name in source_names(project).values():
        stem = name
        while f"{stem}.csv" in taken or f"{stem}.csv" in exports:
            stem += "-source"
        export = sheet_export(f"The rows of “{name}”, with a cluster id", partial(table_sheet, name))
        exports[f"{stem}.csv"] = export._replace(source=name)
    return exports
