"""The part of undoing an import that concerns records, tables and the layout of columns."""

from collections.abc import Collection

from crowd.core.imports.companions import move
from crowd.core.imports.journal import Journal
from crowd.core.imports.shelving import bring_items_back, owned, shelved_keys
from crowd.core.models import Item, Project
from crowd.db.transactions import batched
from crowd.jobs.models import StoredFile
from crowd.pairs import side_by_side
from crowd.pairs.imports.shelving import move_records, set_aside, set_ruled_out_aside
from crowd.pairs.models import OtherName, Proposal, Record, Table
from crowd.pairs.replacing import versions

TABLE_FIELDS = ("columns", "matched", "per_record")


def note_layout(project: Project, journal: Journal) -> None:
    """Note the tables as they are before an import changes them."""
    tables = {str(side): rest for side, *rest in project.tables.values_list("side", *TABLE_FIELDS)}
    journal.own |= {"tables": tables, "columns": project.options["columns"]}


def take_back(project: Project, journal: Journal, item_ids: Collection[int], shelf: Project) -> None:
    set_aside(project, shelf, owned(Record, journal.added.ids(Record), project), item_ids)
    for batch in batched(journal.added.ids(OtherName)):
        OtherName.objects.filter(pk__in=batch).delete()
    move_records(project, journal.shelved.ids(Record), project, with_candidates=True)
    bring_items_back(project, shelved_keys(project, journal.shelved.ids(Item)))
    move(OtherName, journal.shelved.ids(OtherName), project)
    lost_a_source = project.tables.filter(size=0).delete()[0] > 0
    columns = {int(side): former[0] for side, former in journal.own["tables"].items()}
    versions.revert(project, journal.own.get("versions", []), columns)
    for table in project.tables.all():
        restore_table(project, table, *journal.own["tables"].get(str(table.side), ([], 0, 0)))
    if project.tables.filter(across_only=True).count() == 1:  # `left` or `right` has lost its partner.
        project.tables.update(across_only=False)
    project.refresh_from_db()
    set_ruled_out_aside(project)  # A source may have been declared free of duplicates since the import.
    restore_layout(project, journal.own["columns"] if lost_a_source else project.options["columns"])
    StoredFile.objects.filter(pk__in=Proposal.objects.filter(project=project).values("file")).update(
        kept=False
    )
    Proposal.objects.filter(project=project).delete()


def restore_table(project: Project, table: Table, columns: list[str], matched: int, per_record: int) -> None:
    """A column that came with the import stays only if a later one has filled it."""
    unused = set(table.columns).difference(columns, [table.id_column])
    for _, _, record in side_by_side.records_of(project, table.side) if unused else ():
        unused.difference_update(name for name, _ in record.fields)
    table.columns = list(dict.fromkeys([*columns, *(name for name in table.columns if name not in unused)]))
    if per_record != table.per_record or matched < table.matched:
        # Candidates that were added since may have gone, so those records are searched again.
        table.matched, table.per_record = min(matched, table.matched), per_record or table.per_record
    table.save(update_fields=TABLE_FIELDS)


def restore_layout(project: Project, columns: list[list[str | None]]) -> None:
    """A column that is matched up with one that has gone could never be matched up with another."""
    names = {None, *(name for table in project.tables.all() for name in table.columns)}
    side_by_side.save_options(project, columns=[row for row in columns if names >= set(row)])
