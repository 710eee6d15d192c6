"""A project's records and pairs, and what an import would add to them. `PlanWriter` stores that."""

from collections.abc import Iterator
from itertools import islice

from crowd.core.models import MAX_NAME, Project
from crowd.db.streaming import stream
from crowd.formats.pairs.dataset import Dataset, Mismatch, fingerprint
from crowd.jobs.spool import Spool
from crowd.pairs import side_by_side
from crowd.pairs.models import LEFT, RIGHT, Table
from inference.records import Fields


def check_name(name: str, what: str) -> None:
    if len(name) > MAX_NAME or "\0" in name:
        raise Mismatch(f"{what} must be text of at most {MAX_NAME} characters")


class ImportPlan(Dataset):
    """It starts with the stored records and pairs. Its gold and judgments are only those to be added."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.record_ids: list[dict[str, int]] = [{}, {}]
        """The database id of each stored record, by side and then by the record's own id."""
        keys = {}
        records = stream(project.records.all(), "side", "key", "fields", "inline", wide=["fields"])
        for pk, side, key, fields, inline in records:
            keys[pk], self.record_ids[side][key] = key, pk
            self.fingerprints[side][key] = fingerprint(side_by_side.decode(fields))
            if not inline:
                self.from_tables[side].add(key)

        self.item_ids: dict[str, int] = {}
        for pk, task, left, right in stream(project.items.all(), "key", "pair__left", "pair__right"):
            self.item_ids[task], self.tasks[keys[left], keys[right]], self.names[task] = pk, task, task
        self.names.update(project.other_names.values_list("name", "key"))
        self.stored_pairs, self.stored_names = len(self.tasks), len(self.names)
        self.new_records = Spool()
        stored = {table.side: table for table in project.tables.all()}
        self.tables = [stored.get(side) or Table(project=project, side=side) for side in (LEFT, RIGHT)]
        self.columns: list[dict[str, object]] = [dict.fromkeys(table.columns) for table in self.tables]

    @property
    def properties(self) -> list[list[str]]:
        """The columns that the first and the second record of a pair can have, without their ids."""
        sides = (LEFT, self.second_side)
        return [
            [name for name in self.columns[side] if name != self.tables[side].id_column] for side in sides
        ]

    def keep_record(self, side: int, key: str, fields: Fields, inline: bool) -> None:
        if side == RIGHT and self.stored_pairs and not self.record_ids[RIGHT]:
            raise Mismatch("this project's pairs are within one table. Start a new project to match two")
        check_name(key, "an id")
        self.columns[side].update(fields)
        self.new_records.append((self.project.pk, side, key, side_by_side.encode(fields), inline))

    def add_pair(self, name: str | None, left: str, right: str) -> str:
        task = super().add_pair(name, left, right)
        check_name(name or task, "a task's name")
        return task

    @property
    def new_pair_count(self) -> int:
        return len(self.tasks) - self.stored_pairs

    def new_pairs(self) -> Iterator[tuple[str, str, str]]:
        """The task name and the two records' ids of each."""
        return ((task, *ids) for ids, task in islice(self.tasks.items(), self.stored_pairs, None))

    def new_aliases(self) -> Iterator[tuple[str, str]]:
        """Each further name that was given to a pair, and the pair's task name."""
        added = islice(self.names.items(), self.stored_names, None)
        return ((name, task) for name, task in added if name != task)
