"""Proposing the pairs worth asking about, and adding them once their requester accepts the cost."""

import io
from collections.abc import Callable, Sequence

import orjson

from crowd.core.errors import Refused
from crowd.core.imports.drafts import drafting
from crowd.core.items import choose_questions
from crowd.core.jobs import project_of
from crowd.core.models import Project
from crowd.db.transactions import writing
from crowd.formats.pairs.dataset import Mismatch
from crowd.formats.pairs.records import evidence
from crowd.jobs.models import Job, StoredFile
from crowd.jobs.queue import enqueue
from crowd.jobs.runner import JobError, Run
from crowd.jobs.stored_files import open_file, store_file
from crowd.pairs import side_by_side
from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.imports.plan_writer import PlanWriter
from crowd.pairs.models import LEFT, RIGHT, Proposal
from inference.records import Record

PER_RECORD = 5
MOST_PER_RECORD = 50


def start_proposing(
    project: Project, per_record: int, owner_id: int | None = None, later_only: bool = False
) -> Job:
    """With `later_only`, records that have been searched or that came with pairs are not searched again."""
    params = {"per_record": per_record, "later_only": later_only}
    return enqueue("propose", project.pk, owner_id=owner_id, params=params)


def start_adding(project: Project, owner_id: int) -> Job:
    proposal = Proposal.objects.filter(project=project).first()
    if proposal is None:
        raise Refused("There are no candidates to add. Look for some first.", "no_proposal")
    return enqueue("accept", project.pk, owner_id=owner_id, params={"file": proposal.file_id})


def discard(project: Project) -> None:
    with writing():
        StoredFile.objects.filter(pk__in=Proposal.objects.filter(project=project).values("file")).update(
            kept=False
        )
        Proposal.objects.filter(project=project).delete()


def reporter(run: Run) -> Callable[[float], None]:
    return lambda share: run.report(0.2 + 0.5 * share, "Looking for similar records")


def nearest(
    run: Run, left: Sequence[Record], right: Sequence[Record], per_record: int, old: Sequence[int] = (0, 0)
) -> list[tuple[Record, Record]]:
    """Each left record with its nearest few. With no right records, they are looked for among the left."""
    from inference.matching.candidates import propose

    found = propose(
        left, right or None, per_record, old_left=old[0], old_right=old[1], progress=reporter(run)
    )
    return [
        (left[a], (right or left)[b]) for a, b in zip(found.left.tolist(), found.right.tolist(), strict=True)
    ]


def propose_pairs(run: Run) -> str:
    project, per_record = project_of(run), run.job.params["per_record"]
    plan = ImportPlan(project)
    left, right = (
        [Record(key, evidence(fields)) for _, _, (key, fields) in side_by_side.records_of(project, side)]
        for side in (LEFT, RIGHT)
    )
    if not left:
        raise JobError("There are no left records to match. Upload a table first.")
    later_only = run.job.params.get("later_only") or per_record <= plan.tables[LEFT].per_record
    old = [table.matched * later_only for table in plan.tables]
    questions: list[int] = []
    planned = None
    if project.every_item:
        pairs = [
            (a, b) for a, b in nearest(run, left, right, per_record, old) if not plan.task_of(a.id, b.id)
        ]
    else:
        from crowd.pairs.imports.first_questions import candidates_and_questions

        pairs, questions, planned = candidates_and_questions(
            plan, left, right, per_record, old, reporter(run)
        )
    if not pairs:
        discard(project)
        return "Found no new pairs of records that have anything in common."

    sample = [
        ((0, a.fields), (1, b.fields)) for a, b in pairs[:: len(pairs) // side_by_side.SAMPLE_PAIRS + 1]
    ]
    examples = side_by_side.examples(project.options, sample)
    file = store_file("candidates", io.BytesIO(orjson.dumps([(a.id, b.id) for a, b in pairs])))
    with writing():
        discard(project)
        StoredFile.objects.filter(pk=file.pk).update(kept=True)
        sizes = [len(left), len(right)]
        Proposal.objects.create(
            project=project,
            per_record=per_record,
            pairs=len(pairs),
            examples=examples,
            sizes=sizes,
            file=file,
            questions=questions,
            planned=planned,
            later_only=any(old),
        )
    return f"Found {len(pairs):,} candidate pairs. None is asked until you add them."


def add_proposed(run: Run) -> str:
    project = project_of(run)
    proposal = Proposal.objects.filter(project=project, file=run.job.params["file"]).first()
    if proposal is None:
        raise JobError("Those candidates were already added, or newer ones replaced them.")
    plan = ImportPlan(project)
    try:
        tasks = [
            plan.add_pair(None, *ids, (LEFT, plan.second_side))
            for ids in orjson.loads(open_file(proposal.file).read())
        ]
    except Mismatch as mismatch:
        raise JobError(f"Nothing was added: {mismatch}.") from mismatch
    with drafting(run, project) as draft:
        if project.every_item is None:
            draft.stage.every_item = False
            with writing():
                draft.stage.save(update_fields=["every_item"])
        writer = PlanWriter(draft, plan, {}, optional=True)
        writer.stage(0.1)
        with draft.publishing():
            writer.publish()
            draft.choose_every_item(False)
            writer.align_columns()
            # Work can begin before the first run has ended.
            choose_questions(project, {plan.item_ids[tasks[place]]: 1 for place in proposal.questions})
            for side, size in enumerate(proposal.sizes):
                project.tables.filter(side=side).update(matched=size)
            if not proposal.later_only:
                project.tables.update(per_record=proposal.per_record)
            discard(project)
            enqueue("infer", project.pk)
            summary = f"Added {plan.new_pair_count:,} pairs.{writer.summary()}"
            return draft.finish(summary, {"pair": plan.new_pair_count})
