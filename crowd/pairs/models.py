from collections.abc import Iterable, Mapping
from typing import Any

from django.db import models

from crowd.core.models import MAX_NAME, Assignment, Item, Project
from crowd.core.work import budget
from crowd.formats.pairs.cluster_tables import unused
from crowd.jobs.models import Job, StoredFile

LEFT, RIGHT = 0, 1
"""The numbers of a project's first two sources."""


class Record(models.Model):
    """A row of a table, or an RDF entity."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="records")
    side = models.SmallIntegerField(help_text="The number of its source: see `Table`.")
    key = models.CharField(max_length=MAX_NAME)
    fields = models.TextField(
        help_text="JSON: [[property, value], ...]. As text, since jsonb cannot hold U+0000."
    )
    inline = models.BooleanField(help_text="It came in a row of a pairs file, not from a table.")

    class Meta:
        constraints = [models.UniqueConstraint("project", "side", "key", name="one_record_a_key")]


class RecordVersion(models.Model):
    """The values that a record had before its table was replaced."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="versions")
    fields = models.TextField()
    until = models.DateTimeField()
    last_answer = models.BigIntegerField(
        help_text="The highest id of an answer then. Imported ones have no time."
    )

    def was_shown_to(self, assignment: Assignment) -> bool:
        """Whether the assignment came before these values were replaced. A lease restarts when it is shown
        again."""
        if assignment.leased_at is None:
            return assignment.pk <= self.last_answer
        return assignment.leased_at <= self.until


class Pair(models.Model):
    """If the records are of two sources, the left one is of the source with the lower number."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True)
    left = models.ForeignKey(Record, models.CASCADE, related_name="left_of", db_index=False)
    right = models.ForeignKey(Record, models.CASCADE, related_name="right_of")

    class Meta:
        constraints = [models.UniqueConstraint("left", "right", name="one_task_a_pair")]


class OtherName(models.Model):
    """A second task name that a file gave to a pair, so that answers under either name find it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="other_names", db_index=False)
    name = models.CharField(max_length=MAX_NAME)
    key = models.CharField(max_length=MAX_NAME, help_text="The item's own name.")

    class Meta:
        constraints = [models.UniqueConstraint("project", "name", name="one_pair_a_name")]


class Table(models.Model):
    """A source of records. A project has any number, which `side` numbers from 0."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tables", db_index=False)
    side = models.SmallIntegerField()
    name = models.CharField(max_length=MAX_NAME)
    across_only = models.BooleanField(
        default=False, help_text="It came as `left` or `right` of two, so it is not searched within itself."
    )
    columns = models.JSONField(default=list, help_text="In the order of the files, the id column included.")
    id_column = models.TextField(blank=True)
    size = models.IntegerField(default=0)
    matched = models.IntegerField(default=0, help_text="Candidates were added for this many first records.")
    per_record = models.IntegerField(default=0, help_text="How many candidates each of them got.")

    class Meta:
        ordering = ["side"]
        constraints = [
            models.UniqueConstraint("project", "side", name="one_table_a_side"),
            models.UniqueConstraint("project", "name", name="one_table_a_name"),
        ]

    @property
    def properties(self) -> list[str]:
        return [name for name in self.columns if name != self.id_column]

    @property
    def exported_id(self) -> str:
        return self.id_column or unused("id", self.columns)

    @property
    def own_columns(self) -> list[str]:
        return self.columns if self.id_column else [self.exported_id, *self.columns]

    @property
    def exported_columns(self) -> list[str]:
        return [*self.own_columns, *(unused(name, self.own_columns) for name in ("cluster_id", "basis"))]


def tables_by_side(project: Project) -> list[Table]:
    """At least one. A blank table stands where there is none, as after an import was undone."""
    stored = {table.side: table for table in project.tables.all()}
    return [stored.get(side, Table(side=side)) for side in range(max(stored, default=0) + 1)]


def source_names(project: Project) -> dict[int, str]:
    """By side, in order. A project without a named source has `left` and `right`, even while they are
    empty."""
    names = dict(project.tables.values_list("side", "name"))
    usual = {LEFT: "left", RIGHT: "right"}
    return usual if names.items() <= usual.items() else names


def duplicate_free_sides(tables: Iterable[Table], options: Mapping[str, Any]) -> set[int]:
    """Among several sources, `one_to_one` says it of each."""
    names = {table.side: table.name for table in tables if table.name}
    every = options["one_to_one"] and len(names) > 1
    return {side for side, name in names.items() if every or name in options["duplicate_free"]}


class Preview(models.Model):
    """Uploaded files that wait for their requester to look at them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="previews")
    files = models.JSONField(help_text="The id of the stored file in each role.")
    options = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    found = models.JSONField(default=dict, help_text="The files' columns and classes, and the first pairs.")


class Proposal(models.Model):
    """Candidate pairs that wait for their requester to accept the cost."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    per_record = models.IntegerField()
    pairs = models.IntegerField()
    planned = models.IntegerField(null=True, help_text="The answers that the model expects to ask for.")
    examples = models.JSONField(help_text="A few of the pairs, as workers would see them.")
    sizes = models.JSONField(help_text="How many records each table had.")
    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="+")
    questions = models.JSONField(default=list, help_text="The places in the file of the first pairs to ask.")
    later_only = models.BooleanField(
        default=False, help_text="Records that came with pairs were not searched."
    )

    @property
    def likely_answers(self) -> int:
        if self.planned is None or self.project.every_item:
            return budget.likely_answers(self.project, self.pairs)
        return self.planned
