"""Matching the worker names in an uploaded file to a project's members.

Imported answers are never credited to a user of this site. If a file's `w2` has the name of a user, they are
stored as `w2 (imported)`, unless every answer repeats the user's own, as in the project's export.
"""

from collections.abc import Collection
from functools import cache

from crowd.core.models import Assignment, Member, Project
from crowd.core.task_types import Answer, task_type
from crowd.db.transactions import batched, writing

NAMESAKE = "{} (imported)"
"""This cannot clash with a user name, since those have no spaces."""


class Roster:
    """A project's members, as they were when a file began to be checked."""

    def __init__(self, project: Project) -> None:
        self.task = task_type(project)
        self.members = {m.name: m for m in project.members.only("project", "user", "name", "counted")}
        self.namesakes: set[str] = set()
        self.answers_of = cache(self.read_answers)

    def is_on_site(self, name: str) -> bool:
        return name in self.members and self.members[name].user_id is not None

    def stored_name(self, name: str) -> str:
        """The name to store an imported worker under. A suffix stays after the clashing user is erased."""
        other = NAMESAKE.format(name)
        return (
            other if self.is_on_site(name) or (name not in self.members and other in self.members) else name
        )

    def fingerprint(self, item_id: int | None, answer: Answer) -> int:
        return hash((item_id, frozenset(self.task.links(answer))))

    def read_answers(self, name: str) -> set[int]:
        """Hashes of a member's answers, including ones changed since, which an older export may hold."""
        given = Assignment.objects.filter(member=self.members[name], label__isnull=False)
        return {
            self.fingerprint(item_id, Answer(*answer))
            for item_id, first, *last in given.values_list("item", "first_answer", "label", "details")
            for answer in (first or last, last)
        }

    def compare(self, name: str, item_id: int | None, answer: Answer) -> None:
        """Note the name as a namesake if the user who has it never gave this answer. A new item has no id."""
        if name not in self.namesakes and self.fingerprint(item_id, answer) not in self.answers_of(name):
            self.namesakes.add(name)

    def is_outsider(self, name: str) -> bool:
        """Whether to import this name's answers. Call it only after `compare` has seen the whole file."""
        return name in self.namesakes or not self.is_on_site(name)

    def summary(self) -> str:
        if not self.namesakes:
            return ""
        return (
            f" Outside workers who have the name of a worker here: {len(self.namesakes):,}."
            f" They are kept apart, as in “{self.stored_name(min(self.namesakes))}”."
        )


def members_by_name(project: Project, names: Collection[str], simulated: bool = False) -> dict[str, Member]:
    """The outside workers that a file names, after adding those that are new."""
    # Read again after adding them, since a user may have joined under one of the names meanwhile.
    while True:
        roster = Roster(project)
        stored = {name: roster.stored_name(name) for name in names}
        missing = [name for name in stored.values() if name not in roster.members]
        if not missing:
            return {name: roster.members[stored[name]] for name in names}
        for batch in batched(missing):
            with writing():
                new = [Member(project=project, name=name, simulated=simulated) for name in batch]
                Member.objects.bulk_create(new, ignore_conflicts=True)
