"""What a project has, and what an import would add to it. Only the `store_` methods write."""

from collections.abc import Sequence

from crowd.core.items import add_items
from crowd.core.models import MAX_NAME, Project
from crowd.db import sql
from crowd.db.transactions import batched, writing
from crowd.formats.pairs.reader import task_name
from crowd.jobs.runner import Run
from crowd.jobs.spool import Spool
from crowd.pairs import side_by_side
from crowd.pairs.models import LEFT, RIGHT, OtherName, Pair, Record, Table
from inference.records import Fields


class Mismatch(ValueError):
    """A row does not fit the project. The reader of the file adds its name and line."""


def checked_name(name: str, what: str) -> str:
    if len(name) > MAX_NAME or "\0" in name:
        raise Mismatch(f"{what} must be text of at most {MAX_NAME} characters")
    return name


def fingerprint(fields: Fields) -> int:
    return hash(frozenset(fields))


class Catalog:
    def __init__(self, project: Project, optional: bool = False) -> None:
        """`optional` pairs are candidates, which people need not all see."""
        self.project, self.optional = project, optional
        # By side, then by the record's key.
        self.record_ids: list[dict[str, int]] = [{}, {}]
        self.contents: list[dict[str, int]] = [{}, {}]
        self.from_tables: list[set[str]] = [set(), set()]
        keys = {}
        statement = "SELECT id, side, key, fields, inline FROM pairs_record WHERE project_id = %s"
        for pk, side, key, fields, inline in sql.stream(statement, [project.pk], "id", ["fields"]):
            keys[pk], self.record_ids[side][key] = key, pk
            self.contents[side][key] = fingerprint(side_by_side.decode(fields))
            if not inline:
                self.from_tables[side].add(key)

        self.item_ids: dict[str, int] = {}
        self.tasks: dict[tuple[str, str], str] = {}
        statement = (
            "SELECT i.id, i.key, p.left_id, p.right_id FROM core_item i"
            " JOIN pairs_pair p ON p.item_id = i.id WHERE i.project_id = %s"
        )
        for pk, task, left, right in sql.stream(statement, [project.pk], "i.id"):
            self.item_ids[task], self.tasks[keys[left], keys[right]] = pk, task
        # Every name that a pair goes by, and its own.
        self.names = {task: task for task in self.item_ids} | dict(
            project.other_names.values_list("name", "key")
        )
        self.locked_to_one_table = bool(self.tasks) and not self.contents[RIGHT]
        self.new_records, self.new_pairs = Spool(), Spool()
        self.new_names: dict[str, str] = {}
        stored = {table.side: table for table in project.tables.all()}
        self.tables = [stored.get(side) or Table(project=project, side=side) for side in (LEFT, RIGHT)]
        self.columns: list[dict[str, object]] = [dict.fromkeys(table.columns) for table in self.tables]

    @property
    def second_side(self) -> int:
        """Where the second record of a pair is."""
        return RIGHT if self.contents[RIGHT] else LEFT

    @property
    def properties(self) -> list[list[str]]:
        """The columns that the first and the second record of a pair can have, without their ids."""
        sides = (LEFT, self.second_side)
        return [
            [name for name in self.columns[side] if name != self.tables[side].id_column] for side in sides
        ]

    def add_record(self, side: int, key: str, fields: Fields) -> None:
        self.columns[side].update(fields)
        self.add_encoded(side, key, side_by_side.encode(fields), fingerprint(fields), inline=False)

    def add_encoded(self, side: int, key: str, text: str, content: int, inline: bool) -> None:
        known = self.contents[side].get(key)
        if known is None:
            if side == RIGHT and self.locked_to_one_table:
                raise Mismatch("this project's pairs are within one table. Start a new project to match two")
            self.contents[side][checked_name(key, "an id")] = content
            self.new_records.append((self.project.pk, side, key, text, inline))
            if not inline:
                self.from_tables[side].add(key)
        elif known != content and not (inline and key in self.from_tables[side]):
            raise Mismatch(
                f"the id “{key}” already belongs to a record with other values. It may have been judged,"
                " so give this record a new id, or start a new project"
            )

    def task_of(self, left: str, right: str) -> str | None:
        task = self.tasks.get((left, right))
        return task if task or self.contents[RIGHT] else self.tasks.get((right, left))

    def add_pair(self, name: str | None, left: str, right: str) -> str:
        """The pair's own task name, whether it is new or not."""
        firsts, seconds = self.contents[LEFT], self.contents[self.second_side]
        if left not in firsts or right not in seconds:
            if left in seconds and right in firsts:
                left, right = right, left
            else:
                side, key = ("left", left) if left not in firsts else ("right", right)
                advice = (
                    "Correct or remove this pair, or add the record (in RDF, pick its class)"
                    if firsts
                    else "Upload the records with the pairs, or first"
                )
                raise Mismatch(f"no {side} record has the id “{key}”. {advice}")
        if firsts is seconds and left == right:
            raise Mismatch(f"the record “{left}” is paired with itself. If you have two tables, upload both")
        task = self.task_of(left, right)
        if task and not name:
            return task
        name = checked_name(name or task_name(left, right), "a task's name")
        if self.names.get(name, task) != task:
            raise Mismatch(f"the task name “{name}” already belongs to another pair")
        if task is None:
            task = self.tasks[left, right] = name
            self.new_pairs.append((name, left, right))
        elif name not in self.names:
            self.new_names[name] = task
        self.names[name] = task
        return task

    def find_task(self, name: str | None, left: str | None, right: str | None) -> str:
        """The pair that a judgment or a gold answer is about. Naming two records adds their pair."""
        if left and right:
            return self.add_pair(name, left, right)
        if name not in self.names:
            raise Mismatch(f"no pair is called “{name}”. Upload the pairs with this file, or first")
        return self.names[name]

    def store_records(self, run: Run, span: tuple[float, float]) -> None:
        """Write the tables and their new records, in short transactions."""
        for table, columns, contents in zip(self.tables, self.columns, self.contents, strict=True):
            if contents:
                table.columns, table.size = list(columns), len(contents)
                with writing():
                    table.save()
        for batch in run.batches(self.new_records, len(self.new_records), "Storing records", span):
            if all(inline for *_, inline in batch):
                batch.sort()  # They have no order to keep, and the index on keys fills faster so.
            with writing():
                added = sql.insert(
                    Record, "project_id, side, key, fields, inline", batch, "RETURNING side, key, id"
                )
            for side, key, pk in added:
                self.record_ids[side][key] = pk

    def store_pairs(self, pairs: Sequence[tuple[str, str, str]]) -> None:
        """Write a batch of `new_pairs`, whose records are stored."""
        lefts, rights = self.record_ids[LEFT], self.record_ids[self.second_side]
        with writing():
            ids = add_items(self.project, [task for task, _, _ in pairs], self.optional)
            sql.insert(
                Pair, "item_id, left_id, right_id", [(ids[t], lefts[a], rights[b]) for t, a, b in pairs]
            )
        self.item_ids.update(ids)

    def store_names(self) -> None:
        for names in batched(self.new_names.items()):
            with writing():
                sql.insert(OtherName, "project_id, name, key", [(self.project.pk, *name) for name in names])
