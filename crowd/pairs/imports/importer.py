"""Importing records, pairs, gold and judgments: check every file first, then store what is new."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from crowd.core.models import Item, Project
from crowd.core.people.imported_workers import Roster, members_by_name
from crowd.core.quality import gold
from crowd.core.work.tally import totals
from crowd.db import sql
from crowd.db.transactions import writing
from crowd.formats.errors import InputError
from crowd.formats.pairs.judgments import Gold, Judgment, read_gold, read_judgments
from crowd.formats.pairs.reader import PairRow, read_pairs
from crowd.formats.pairs.records import NO_ID_COLUMN, read_records
from crowd.formats.rdf.reader import is_rdf
from crowd.formats.source import Source
from crowd.jobs.runner import JobError, Run
from crowd.jobs.spool import Spool
from crowd.pairs import side_by_side
from crowd.pairs.exports.verdict_exports import gold_rows
from crowd.pairs.imports import candidates
from crowd.pairs.imports.import_plan import Catalog, Mismatch, checked_name, fingerprint
from crowd.pairs.imports.plan_writer import ANSWERS, Labels, Storing
from crowd.pairs.imports.reuploads import known_names, survey_for
from crowd.pairs.models import LEFT, RIGHT
from inference.records import Fields, Record

Row = TypeVar("Row", bound=tuple[Any, ...])

SIDES = ("left", "right")
LISTED_FAULTS = 30


def other_lines(lines: list[int | None]) -> str:
    """Where else a file does not fit, so that it can be mended in one go."""
    if not lines:
        return ""
    if len(lines) >= LISTED_FAULTS:
        return f". At least {LISTED_FAULTS} more rows do not fit"
    if None in lines:
        return f". Other rows that do not fit: {len(lines)}"
    return f". Other lines that do not fit: {', '.join(map(str, lines))}"


def record_choices(options: Mapping[str, Any], role: str) -> tuple[str | None, list[str]]:
    """The id column and the RDF classes chosen for the left or the right file."""
    return options.get(f"{role}_id"), options.get(f"{role}_classes", [])


def chosen_layout(project: Project, options: Mapping[str, Any]) -> dict[str, Any]:
    """An import can hide more columns, but never shows one that was hidden."""
    return {
        "hidden": sorted({*project.options["hidden"], *options.get("hidden", ())}),
        "columns": options.get("columns") or project.options["columns"],
    }


class Import:
    def __init__(self, run: Run, project: Project) -> None:
        self.run, self.project = run, project
        self.catalog = Catalog(project)
        self.labels = Labels()
        self.roster = Roster(project)
        self.workers: dict[str, None] = {}
        self.labelled_pairs = self.retired = 0

    def check(self, source: Source, found: Iterable[Row], accept: Callable[[Row], object]) -> None:
        """Offer each row, whose first value is its line, to `accept`."""
        count = 0
        faults: list[tuple[int | None, str]] = []
        for count, row in enumerate(found, 1):
            try:
                accept(row)
            except Mismatch as mismatch:
                faults.append((row[0], str(mismatch)))
                if len(faults) > LISTED_FAULTS:
                    break
            if count % 5000 == 1:
                self.run.report(0.3 * count / (count + 100_000), f"Checking {source.name}, row {count:,}")
        if faults:
            line, cause = faults[0]
            raise InputError(source.name, line, cause + other_lines([line for line, _ in faults[1:]]))
        if not count:
            raise InputError(source.name, None, "has no rows")

    def read(self, files: Mapping[str, Source], options: Mapping[str, Any]) -> None:
        for side, role in enumerate(SIDES):
            if role in files:
                self.read_records(side, files[role], *record_choices(options, role))
        readers = {"pairs": self.read_pairs, "gold": self.read_gold, "judgments": self.read_judgments}
        for role, read in readers.items():
            if role in files:
                read(files[role])

    def read_records(self, side: int, source: Source, id_column: str | None, classes: list[str]) -> None:
        changed: dict[str, str | None] = {}
        if not is_rdf(source):
            table = self.catalog.tables[side]
            shape = survey_for(table, source, id_column)
            id_column = shape.id_column or NO_ID_COLUMN
            changed = known_names(table, shape.columns)
            table.id_column = table.id_column or id_column
            own = (table.id_column if c == id_column else changed.get(c, c) for c in shape.columns)
            self.catalog.columns[side].update(dict.fromkeys(filter(None, own)))

        def add(row: tuple[int | None, Record]) -> None:
            key, fields = row[1]
            if changed:
                fields = tuple((name, value) for c, value in fields if (name := changed.get(c, c)))
            self.catalog.add_record(side, key, fields)

        self.check(source, read_records(source, id_column, classes), add)

    def read_pairs(self, source: Source) -> None:
        catalog, spool = self.catalog, Spool()
        # Of the records that come in the rows, on either side: their fingerprints by id, and their columns.
        inline: list[dict[str, int]] = [{}, {}]
        columns: list[dict[str, str]] = [{}, {}]
        mirrored = False

        def packed(side: int, key: str, fields: Fields) -> tuple[str, int]:
            columns[side].update(fields)
            inline[side][key] = content = fingerprint(fields)
            return side_by_side.encode(fields), content

        def note(row: PairRow) -> None:
            nonlocal mirrored
            line, task, left_id, right_id, left, right, label = row
            self.labelled_pairs += label is not None
            records = None
            if left is not None and right is not None:
                records = packed(LEFT, left_id, left), packed(RIGHT, right_id, right)
                mirrored |= left_id == right_id
            spool.append((line, task, left_id, right_id, records))

        self.check(source, read_pairs(source), note)
        # Rows that hold both records come from one table if an id means the same record on either side.
        shared = inline[LEFT].keys() & inline[RIGHT].keys()
        one_table = (
            bool(shared) and not mirrored and all(inline[LEFT][key] == inline[RIGHT][key] for key in shared)
        )
        second = catalog.second_side if catalog.contents[LEFT] else LEFT if one_table else RIGHT

        def add(row: tuple[Any, ...]) -> None:
            _, task, left_id, right_id, records = row
            if records:
                (left, left_content), (right, right_content) = records
                catalog.add_encoded(LEFT, left_id, left, left_content, inline=True)
                catalog.add_encoded(second, right_id, right, right_content, inline=True)
            catalog.add_pair(task, left_id, right_id)

        before = len(catalog.new_records)
        self.check(source, spool, add)
        if len(catalog.new_records) > before:
            catalog.columns[LEFT].update(columns[LEFT])
            catalog.columns[second].update(columns[RIGHT])

    def read_gold(self, source: Source) -> None:
        truths = self.labels.gold

        def add(row: Gold) -> None:
            task = self.catalog.find_task(row.task, row.left_id, row.right_id)
            if truths.setdefault(task, (row.truth, row.explanation))[0] != row.truth:
                raise Mismatch(f"the pair “{task}” has the opposite truth on an earlier line")

        self.check(source, read_gold(source), add)
        for task, truth, why in gold_rows(self.project):
            if truths.get(task) in ((truth, why), (truth, "")):
                del truths[task]
        # Somebody retired these on purpose, and the same file again must not bring them back.
        for task in gold.vetted(self.project, Item.Vetting.RETIRED).values_list("key", flat=True):
            self.retired += truths.pop(task, None) is not None

    def read_judgments(self, source: Source) -> None:
        statement = (
            "SELECT a.id, i.key, m.name, a.label FROM core_assignment a JOIN core_item i ON i.id = a.item_id"
            " JOIN core_member m ON m.id = a.member_id WHERE a.project_id = %s AND a.state = 'answered'"
            " AND m.user_id IS NULL"
        )
        said = {
            (task, name): label for _, task, name, label in sql.stream(statement, [self.project.pk], "a.id")
        }

        def add(row: Judgment) -> None:
            task, worker = self.catalog.find_task(row.task, row.left_id, row.right_id), row.worker
            label = said.get((task, self.roster.stored_name(worker)))
            if label is None:
                label = self.labels.judgments.setdefault(task, {}).setdefault(worker, row.label)
                self.workers[checked_name(worker, "a worker's name")] = None
            if label != row.label:
                raise Mismatch(f"“{worker}” already has the opposite answer to “{task}”. Keep one of the two")

        held_back: list[Judgment] = []

        def sort(row: Judgment) -> None:
            if not self.roster.is_on_site(row.worker):
                return add(row)
            task = self.catalog.find_task(row.task, row.left_id, row.right_id)
            self.roster.compare(row.worker, self.catalog.item_ids.get(task), ANSWERS[row.label])
            return held_back.append(row)

        self.check(source, read_judgments(source), sort)
        if outside := [row for row in held_back if self.roster.is_outsider(row.worker)]:
            self.check(source, outside, add)

    def additions(self, answers: int) -> str:
        counts = {
            "record": len(self.catalog.new_records),
            "pair": len(self.catalog.new_pairs),
            "gold answer": len(self.labels.gold),
            "answer": answers,
        }
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)

    def store(self, simulated: bool) -> str:
        workers = members_by_name(self.project, self.workers, simulated)
        added = self.additions(Storing(self.run, self.catalog, self.labels, workers).store(0.3))
        summary = f"Added {added}." if added else "The project already has everything in these files."
        if self.retired:
            summary += f" Retired gold ({self.retired:,}) stays retired: restore it on each pair's page."
        if self.labelled_pairs and not totals(self.project).gold:
            summary += " The pairs file has labels: upload it as gold if they are known truths."
        return summary + self.roster.summary()


def import_files(run: Run, project: Project, files: Mapping[str, Source], options: Mapping[str, Any]) -> str:
    work = Import(run, project)
    work.read(files, options)
    if unknown := set(options.get("hidden", ())).difference(*work.catalog.columns, project.options["hidden"]):
        raise JobError(f"No file has a column called “{min(unknown)}” to hide. Nothing was stored.")
    # Private columns are hidden before any worker can be handed one of these pairs.
    with writing():
        project.refresh_from_db(fields=["options"])  # More may have been hidden while the files were read.
        side_by_side.save_options(project, **chosen_layout(project, options))
        if "pairs" in files:
            Project.objects.filter(pk=project.pk, every_item=None).update(every_item=True)
        elif (counts := totals(project)).items > counts.gold and files.keys() & SIDES:
            # The rows so far came with their pairs, so only later ones need candidates.
            for table in work.catalog.tables:
                table.matched = table.matched or table.size
    summary = work.store(options.get("simulated", False))
    if "pairs" in files:
        candidates.discard(project)
    elif files.keys() & SIDES:
        left, counts = work.catalog.tables[LEFT], totals(project)
        if left.matched or counts.items == counts.gold:
            candidates.start_proposing(project, left.per_record or candidates.PER_RECORD, later_only=True)
    return summary
