"""A dry run of an import: what the files hold, and the first pairs as workers would see them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from crowd.accounts.models import User
from crowd.core.errors import Refused
from crowd.core.jobs import project_of
from crowd.core.models import Project
from crowd.core.projects import source_of, start_import
from crowd.db.transactions import writing
from crowd.formats.errors import InputError
from crowd.formats.pairs.records import NO_ID_COLUMN, is_totals, survey
from crowd.formats.rdf.reader import is_rdf
from crowd.formats.source import Source
from crowd.jobs.models import Job, StoredFile
from crowd.jobs.queue import enqueue
from crowd.jobs.runner import JobError, Run
from crowd.pairs import side_by_side
from crowd.pairs.imports.candidates import nearest
from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.imports.importer import SIDES, Import, chosen_layout, record_choices
from crowd.pairs.imports.reuploads import survey_for
from crowd.pairs.models import LEFT, Preview, Table
from inference.records import Fields, Record

# Without a file of pairs, the examples come from a quick search of this many records of each side.
SEARCHED = (200, 20_000)


def create_preview(project: Project, user: User, files: Mapping[str, StoredFile]) -> Preview:
    with writing():
        preview = project.previews.create(files={role: file.pk for role, file in files.items()})
        choose(preview, user, {})
    return preview


def hiding_former_ids(preview: Preview, options: Mapping[str, Any]) -> dict[str, Any]:
    """Hide a column that is no longer the id: the requester never previewed it as a field."""
    former = [
        shape["id_column"]
        for role, shape in preview.found.get("files", {}).items()
        if shape["id_column"] and options.get(f"{role}_id", shape["id_column"]) != shape["id_column"]
    ]
    return {**options, "hidden": sorted({*options.get("hidden", ()), *former})} if former else dict(options)


def chosen_classes(preview: Preview, options: Mapping[str, Any], role: str) -> set[str]:
    """The RDF classes that a file is read by under these options: those picked, or else its default ones."""
    offered = preview.found.get("files", {}).get(role, {}).get("classes", ())
    return set(record_choices(options, role)[1] or (kind["iri"] for kind in offered if kind["default"]))


def shows_classes(preview: Preview, options: Mapping[str, Any]) -> bool:
    """Other classes have other properties, which the requester has had no chance to hide."""
    return all(
        chosen_classes(preview, options, role) == chosen_classes(preview, preview.options, role)
        for role in SIDES
    )


def is_imported(preview: Preview) -> bool:
    return preview.job is not None and preview.job.kind == "import"


def locked(preview: Preview) -> Preview:
    return Preview.objects.select_for_update().get(pk=preview.pk)


def choose(preview: Preview, user: User, options: Mapping[str, Any]) -> None:
    """Preview the files again, with these choices."""
    with writing():
        if is_imported(locked(preview)):
            raise Refused("These files have been imported already.", "imported")
        preview.options = hiding_former_ids(preview, options)
        preview.job = enqueue("preview", preview.project_id, owner_id=user.pk, params={"preview": preview.pk})
        preview.save(update_fields=["options", "job"])


def stored_files(preview: Preview) -> dict[str, StoredFile]:
    files = StoredFile.objects.in_bulk(preview.files.values())
    if len(files) < len(preview.files):
        raise Refused("Uploads wait for a day at most. Upload the files again.", "expired")
    return {role: files[pk] for role, pk in preview.files.items()}


def confirm(preview: Preview, user: User, options: Mapping[str, Any]) -> Job:
    """Import the files once. The preview stays, so that a repeat finds the first one's job."""
    with writing():
        preview = locked(preview)
        if preview.job and is_imported(preview):
            return preview.job
        options = hiding_former_ids(preview, options)
        job = start_import(preview.project, user, stored_files(preview), options)
        preview.job, preview.options, preview.found = job, options, {}
        preview.save(update_fields=["job", "options", "found"])
    return job


def describe_file(table: Table, source: Source, id_column: str | None, classes: list[str]) -> dict[str, Any]:
    try:
        shape = survey(source, None, classes) if is_rdf(source) else survey_for(table, source, id_column)
    except InputError:
        # The chosen id column may be the fault. The import reports that, and the page still needs columns.
        shape = survey(source, NO_ID_COLUMN)
    return {
        "file": source.name,
        "rdf": shape.is_rdf,
        "columns": shape.columns,
        "id_column": shape.id_column or "",
        "classes": [kind._asdict() for kind in shape.classes],
    }


def first_pairs(run: Run, plan: ImportPlan) -> list[tuple[Fields, Fields]]:
    wanted = [pair for _, *pair in islice(plan.new_pairs(), side_by_side.SAMPLE_PAIRS)]
    second = plan.second_side
    keys = {key for left, right in wanted for key in ((LEFT, left), (second, right))}
    sides: list[dict[str, Fields]] = [{}, {}]
    for _, side, key, fields, _ in plan.new_records:
        if (side, key) in keys if wanted else len(sides[side]) < SEARCHED[side == second]:
            sides[side][key] = side_by_side.decode(fields)
    stored = [plan.record_ids[side][key] for side, key in keys if key not in sides[side]]
    if not wanted:
        stored = [
            pk
            for side, ids in enumerate(plan.record_ids)
            for pk in islice(ids.values(), SEARCHED[side == second])
        ]
    for side, record in side_by_side.records_by_id(stored).values():
        sides[side][record.id] = record.fields
    if wanted:
        return [(sides[LEFT][left], sides[second][right]) for left, right in wanted]
    left, right = ([Record(*entry) for entry in side.items()] for side in sides)
    return [(a.fields, b.fields) for a, b in nearest(run, left, right, 1)[: side_by_side.SAMPLE_PAIRS]]


def ending_in_totals(plan: ImportPlan) -> list[str]:
    last = {side: (key, fields) for _, side, key, fields, inline in plan.new_records if not inline}
    return [
        SIDES[side] for side, (key, text) in last.items() if is_totals(Record(key, side_by_side.decode(text)))
    ]


def examine(run: Run) -> str:
    project = project_of(run)
    preview = project.previews.filter(pk=run.job.params["preview"]).first()
    if preview is None or is_imported(preview):
        return "The files were imported before their preview was ready."
    found: dict[str, Any] = {}
    try:
        files = {role: source_of(file) for role, file in stored_files(preview).items()}
        work = Import(run, project)
        found["files"] = {
            role: describe_file(table, files[role], *record_choices(preview.options, role))
            for role, table in zip(SIDES, work.plan.tables, strict=True)
            if role in files
        }
        work.read(files, preview.options)
        pairs, chosen = first_pairs(run, work.plan), chosen_layout(project, preview.options)
        found |= {
            "adds": work.additions(work.plan.answer_count),
            "totals": ending_in_totals(work.plan),
            "properties": work.plan.properties,
            "hidden": chosen["hidden"],
            "columns": side_by_side.aligned(chosen["columns"], pairs),
            "examples": side_by_side.examples(chosen, pairs),
        }
    except (InputError, Refused) as error:
        raise JobError(str(error)) from error
    finally:
        with writing():
            project.previews.filter(pk=preview.pk).update(found=found)
    return "The files are good. Nothing is stored until you import them."
