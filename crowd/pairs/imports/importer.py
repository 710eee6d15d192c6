"""Importing records, pairs, gold and judgments: check every file first, then store what is new."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from crowd.core.models import Assignment, Item, Project
from crowd.core.people.imported_workers import Roster, members_by_name
from crowd.core.quality import gold
from crowd.core.work.tally import totals
from crowd.db.streaming import stream
from crowd.db.transactions import writing
from crowd.formats.pairs.dataset import add_rows
from crowd.formats.pairs.judgments import Judgment, read_gold, read_judgments
from crowd.formats.pairs.reader import PairRow, read_pairs
from crowd.formats.pairs.records import NO_ID_COLUMN, read_records
from crowd.formats.rdf.reader import is_rdf
from crowd.formats.source import Source
from crowd.jobs.runner import JobError, Run
from crowd.jobs.spool import Spool
from crowd.pairs import side_by_side
from crowd.pairs.exports.verdict_exports import gold_rows
from crowd.pairs.imports import candidates
from crowd.pairs.imports.import_plan import ImportPlan, check_name
from crowd.pairs.imports.plan_writer import ANSWERS, PlanWriter
from crowd.pairs.imports.reuploads import known_names, survey_for
from crowd.pairs.models import LEFT
from crowd.pairs.sources.uploads import has_tables, table_uploads
from inference.records import Record

Row = TypeVar("Row", bound=tuple[Any, ...])

PROGRESS_ROWS = 5000


def chosen_layout(plan: ImportPlan, options: Mapping[str, Any]) -> dict[str, Any]:
    """An import can hide more columns, but never shows one that was hidden."""
    columns = plan.project.options["columns"]
    if plan.gains_second_source:  # The second place in each row was the lone source's too.
        columns = [row[:1] for row in columns]
    return {
        "hidden": sorted({*plan.project.options["hidden"], *options.get("hidden", ())}),
        "columns": options.get("columns") or columns,
    }


class Import:
    def __init__(self, run: Run, project: Project) -> None:
        self.run, self.project = run, project
        self.plan = ImportPlan(project)
        self.roster = Roster(project)
        self.workers: dict[str, None] = {}
        self.labelled_pairs = self.retired = 0

    def with_progress(self, source: Source, rows: Iterable[Row]) -> Iterator[Row]:
        for count, row in enumerate(rows, 1):
            if count % PROGRESS_ROWS == 1:
                # The number of rows is not known yet, so the bar slows down as it nears 30%.
                self.run.report(0.3 * count / (count + 100_000), f"Checking {source.name}, row {count:,}")
            yield row

    def read(self, files: Mapping[str, Source], options: Mapping[str, Any]) -> None:
        for upload in table_uploads(self.plan, files, options):
            self.read_records(upload.side, upload.file, upload.id_column, upload.classes)
        readers = {"pairs": self.read_pairs, "gold": self.read_gold, "judgments": self.read_judgments}
        for role, read in readers.items():
            if role in files:
                read(files[role])

    def read_records(self, side: int, source: Source, id_column: str | None, classes: list[str]) -> None:
        changed: dict[str, str | None] = {}
        if not is_rdf(source):
            table = self.plan.tables[side]
            shape = survey_for(table, source, id_column)
            id_column = shape.id_column or NO_ID_COLUMN
            changed = known_names(table, shape.columns)
            table.id_column = table.id_column or id_column
            own = (table.id_column if c == id_column else changed.get(c, c) for c in shape.columns)
            self.plan.columns[side].update(dict.fromkeys(filter(None, own)))

        def add(row: tuple[int | None, Record]) -> None:
            key, fields = row[1]
            if changed:
                fields = tuple((name, value) for c, value in fields if (name := changed.get(c, c)))
            self.plan.add_record(side, key, fields)

        add_rows(source.name, self.with_progress(source, read_records(source, id_column, classes)), add)

    def read_pairs(self, source: Source) -> None:
        def counting_labels() -> Iterator[PairRow]:
            for row in read_pairs(source, self.plan.source_names):
                self.labelled_pairs += row.label is not None
                yield row

        self.plan.add_pairs(source.name, self.with_progress(source, counting_labels()), Spool())

    def read_gold(self, source: Source) -> None:
        add_rows(
            source.name,
            self.with_progress(source, read_gold(source, self.plan.source_names)),
            self.plan.add_gold,
        )
        truths = self.plan.gold
        for task, truth, why, *_ in gold_rows(self.project):
            if truths.get(task) in ((truth, why), (truth, "")):
                del truths[task]
        # Somebody retired these on purpose, and the same file again must not bring them back.
        for task in gold.vetted(self.project, Item.Vetting.RETIRED).values_list("key", flat=True):
            self.retired += truths.pop(task, None) is not None

    def read_judgments(self, source: Source) -> None:
        plan, roster = self.plan, self.roster
        imported = self.project.assignments.filter(state=Assignment.State.ANSWERED, member__user=None)
        stored = {row[1:4]: row[4] for row in stream(imported, "item__key", "member__name", "look", "label")}
        # Rows under the name of a worker on this site. Only the whole file tells whether they are theirs.
        held_back: list[tuple[Judgment, int | None]] = []

        def add(row: Judgment) -> None:
            label = (
                stored.get((plan.find_task(row), roster.stored_name(row.worker), row.look))
                if stored
                else None
            )
            plan.add_judgment(row, label)
            if label is None and row.worker not in self.workers:
                check_name(row.worker, "a worker's name")
                self.workers[row.worker] = None

        def add_or_hold_back(row: Judgment) -> None:
            if not roster.is_on_site(row.worker):
                return add(row)
            item_id = plan.item_ids.get(plan.find_task(row))
            roster.compare(row.worker, item_id, ANSWERS[row.label])
            return held_back.append((row, item_id))

        rows = read_judgments(source, plan.source_names)
        add_rows(source.name, self.with_progress(source, rows), add_or_hold_back, "answers")
        if outside := [row for row, item_id in held_back if not roster.is_repeat(row.worker, item_id)]:
            add_rows(source.name, outside, add)

    def additions(self, answers: int) -> str:
        counts = {
            "record": len(self.plan.new_records),
            "pair": self.plan.new_pair_count,
            "gold answer": len(self.plan.gold),
            "answer": answers,
        }
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)

    def store(self, simulated: bool) -> str:
        workers = members_by_name(self.project, self.workers, simulated)
        added = self.additions(PlanWriter(self.run, self.plan, workers).store(0.3))
        summary = f"Added {added}." if added else "The project already has everything in these files."
        if self.retired:
            summary += f" Retired gold ({self.retired:,}) stays retired: restore it on each pair's page."
        if self.labelled_pairs and not totals(self.project).gold:
            summary += " The pairs file has labels: upload it as gold if they are known truths."
        return summary + self.roster.summary()


def import_files(run: Run, project: Project, files: Mapping[str, Source], options: Mapping[str, Any]) -> str:
    work = Import(run, project)
    work.read(files, options)
    if unknown := set(options.get("hidden", ())).difference(*work.plan.columns, project.options["hidden"]):
        raise JobError(f"No file has a column called “{min(unknown)}” to hide. Nothing was stored.")
    # Private columns are hidden before any worker can be handed one of these pairs.
    with writing():
        project.refresh_from_db(fields=["options"])  # More may have been hidden while the files were read.
        side_by_side.save_options(project, **chosen_layout(work.plan, options))
        if "pairs" in files:
            Project.objects.filter(pk=project.pk, every_item=None).update(every_item=True)
        elif (counts := totals(project)).items > counts.gold and has_tables(files):
            # The rows so far came with their pairs, so only later ones need candidates.
            for table in work.plan.tables:
                table.matched = table.matched or table.size
    summary = work.store(options.get("simulated", False))
    if "pairs" in files:
        candidates.discard(project)
    elif has_tables(files):
        left, counts = work.plan.tables[LEFT], totals(project)
        if left.matched or counts.items == counts.gold:
            candidates.start_proposing(project, left.per_record or candidates.PER_RECORD, later_only=True)
    return summary
