"""The background jobs that every project has."""

from django.db.models import Q

from crowd.core import members
from crowd.core.items import settle_all
from crowd.core.models import Project
from crowd.core.projects import source_of
from crowd.core.quality import audit, gold
from crowd.core.screening import auto_pause
from crowd.core.task_types import task_type
from crowd.core.work import team
from crowd.core.work.tally import totals
from crowd.db.transactions import writing
from crowd.formats.errors import InputError
from crowd.jobs.models import Job, StoredFile
from crowd.jobs.queue import KINDS, Kind, enqueue
from crowd.jobs.runner import JobError, Run

PART_STORED = (
    "Part of the upload may be stored. Upload the same files again to add the rest: nothing is stored twice."
)


def project_of(run: Run) -> Project:
    return Project.objects.get(pk=run.job.project_id or 0)


def import_files(run: Run) -> str:
    project, params = project_of(run), run.job.params
    files = {role: source_of(StoredFile.objects.get(pk=pk)) for role, pk in params["files"].items()}
    try:
        summary = task_type(project).load(run, project, files, params["options"])
    except InputError as error:
        raise JobError(str(error)) from error
    gold.regrade_all(project)
    if totals(project).all_answers:
        enqueue("infer", project.pk)
    return summary


def is_half_imported(project: Project) -> bool:
    """Whether an import broke off, and none has finished since. A refused file changes nothing either way."""
    imports = Job.objects.filter(project_id=project.pk, kind="import")
    last = imports.filter(Q(state=Job.State.DONE) | Q(broke_off=True)).order_by("pk").last()
    return last is not None and last.state == Job.State.FAILED


def infer(run: Run) -> str:
    project = project_of(run)
    counts = totals(project)
    members.apply_exclusions(project)
    team.recount(project)
    summary = task_type(project).infer(run, project) if counts.items else "There is nothing to infer yet."
    gold.flag_and_replenish(project)
    auto_pause.settle_disputes(project)
    with writing():
        Project.objects.filter(pk=project.pk).update(inferred_changes=counts.changes)
    return summary


def settle(run: Run) -> str:
    project = project_of(run)
    total = totals(project).items
    settle_all(project, lambda done: run.report(done / total, "Applying the new settings"))
    return "Every item follows the new settings."


def draw_audit(run: Run) -> str:
    return audit.draw(run, project_of(run), run.job.params["size"])


KINDS["audit"] = Kind("Drawing an audit", "inference", draw_audit)
KINDS["import"] = Kind("Import", "imports", import_files, PART_STORED)
KINDS["infer"] = Kind("Inference", "inference", infer)
KINDS["settle"] = Kind("New settings", "imports", settle)
