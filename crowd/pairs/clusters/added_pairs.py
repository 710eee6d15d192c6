"""The pairs that an edit of clusters adds to carry its decisions, and that its undo takes away again."""

from collections.abc import Sequence
from itertools import chain, count

from crowd.core.errors import Refused
from crowd.core.imports import shelving
from crowd.core.imports.companions import shelves
from crowd.core.items import add_items
from crowd.core.models import MAX_NAME, Assignment, Project
from crowd.formats.pairs.reader import task_name
from crowd.pairs.models import Pair, Record

Ends = tuple[int, int]
"""The database ids of a pair's left and right record."""

NUMBER_ROOM = 10
"""Characters left free in a pair's name, for a number that makes it unique."""


def free_name(project: Project, ends: Ends, taken: Sequence[str]) -> str:
    """Named as an import would name it, unless another pair has that name."""
    left, right = (Record.objects.only("side", "key").get(pk=pk) for pk in ends)
    sources = dict(project.tables.values_list("side", "name"))
    is_usual = len(sources) == 1 or (sources[left.side], sources[right.side]) == ("left", "right")
    parts = (
        (left.key, right.key) if is_usual else (sources[left.side], left.key, sources[right.side], right.key)
    )
    stem = task_name(*parts)[: MAX_NAME - NUMBER_ROOM]

    def is_free(name: str) -> bool:
        uses = project.items.filter(key=name), project.other_names.filter(name=name)
        return name not in taken and not any(rows.exists() for rows in uses)

    return next(filter(is_free, chain([stem], (f"{stem}~{number}" for number in count(2)))))


def find_or_add(project: Project, pairs: Sequence[Ends]) -> tuple[dict[Ends, int], set[int]]:
    """The item id of each pair, and those that were not in the project. One that was set aside returns."""
    records = set(chain(*pairs))
    stored = Pair.objects.filter(left__in=records, right__in=records)
    found = {
        frozenset((left, right)): (pk, at)
        for left, right, pk, at in stored.values_list("left", "right", "item", "item__project")
    }
    item_ids, added = {}, set()
    returning: dict[int, str] = {}
    for ends in pairs:
        pk, at = found.get(frozenset(ends), (0, None))
        if at != project.pk:
            if pk and at not in shelves(project):
                raise Refused(
                    "An import is adding one of these pairs. Try again when it has ended.", "importing"
                )
            name = free_name(project, ends, list(returning.values()))
            if at is None:
                pk = add_items(project, [name], optional=True)[name]
                Pair.objects.create(item_id=pk, left_id=ends[0], right_id=ends[1])
            else:
                returning[pk] = name
            added.add(pk)
        item_ids[ends] = pk
    shelving.bring_items_back(project, returning)
    return item_ids, added


def withdraw(project: Project, item_ids: Sequence[int]) -> None:
    """Set them aside, or the model would go on guessing at them. One that has been answered stays."""
    answered = Assignment.objects.filter(item__in=item_ids).values_list("item", flat=True)
    if unanswered := set(item_ids).difference(answered):
        shelving.set_items_aside(project, unanswered, shelving.new_shelf(project))
