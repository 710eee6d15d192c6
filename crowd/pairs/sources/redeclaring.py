"""Making a project's pairs follow a change in which sources are declared free of duplicates."""

from collections.abc import Mapping
from typing import Any

from crowd.core.jobs import project_of
from crowd.core.models import Project
from crowd.db.transactions import writing
from crowd.jobs.queue import enqueue
from crowd.jobs.runner import Run
from crowd.pairs.imports import candidates
from crowd.pairs.imports.shelving import set_ruled_out_aside
from crowd.pairs.models import Proposal, duplicate_free_sides


def follow_settings(project: Project, before: Mapping[str, Any]) -> None:
    """Start a job if the change of options alters where pairs may lie."""
    tables = list(project.tables.all())
    changed = duplicate_free_sides(tables, before) ^ duplicate_free_sides(tables, project.options)
    if any(table.side in changed and not table.across_only for table in tables):
        enqueue("redeclare", project.pk)


def redeclare(run: Run) -> str:
    """Set aside the pairs that are now ruled out, and search again if Crowdlink finds this project's
    pairs."""
    project = project_of(run)
    with writing():
        item_ids = set_ruled_out_aside(project)
        proposal, searched = (
            Proposal.objects.filter(project=project).first(),
            project.tables.filter(matched__gt=0).first(),
        )
        if proposal or searched or not project.items.exists():
            per_record = proposal.per_record if proposal else searched and searched.per_record
            candidates.start_proposing(
                project, per_record or candidates.PER_RECORD, later_only=not proposal or proposal.later_only
            )
    if not item_ids:
        return "No stored pair is ruled out."
    return f"Pairs that are now ruled out, and set aside with their answers: {len(item_ids):,}."
