"""Finding the gold and reviewers' decisions on overlapping passages that cannot both be true."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from crowd.core.models import Project
from game.models import Passage


def contradictory_passages(project: Project) -> Iterator[int]:
    """The item ids of passages of one text that group the mentions which they share in different ways."""
    known = Passage.objects.filter(project=project, item__known__isnull=False).order_by("text", "start")
    found = known.values_list("text", "item", "indexes", "item__truth").iterator()
    for _, passages in groupby(found, itemgetter(0)):
        overlapping: dict[int, list[set[int]]] = {}
        for _, item_id, indexes, truth in passages:
            groups = [{indexes[place] for place in group} for group in (truth or {})["groups"]]
            mentions = set(indexes)
            overlapping = {pk: other for pk, other in overlapping.items() if within(other, mentions)}
            for other_id, other in overlapping.items():
                shared = mentions & set().union(*other)
                if within(groups, shared) != within(other, shared):
                    yield from (item_id, other_id)
            overlapping[item_id] = groups


def within(groups: list[set[int]], mentions: set[int]) -> set[frozenset[int]]:
    return {frozenset(group & mentions) for group in groups if group & mentions}
