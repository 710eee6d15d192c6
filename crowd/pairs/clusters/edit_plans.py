"""Which decisions on pairs make an edit of clusters hold."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from crowd.core.errors import Refused
from crowd.core.models import Item, Project
from crowd.formats.errors import quoted
from crowd.pairs.clusters.clustering import cluster_stored, read_verdicts
from crowd.pairs.models import Pair, Record
from crowd.pairs.sources.declarations import sources_of
from inference.correlation_clustering import Groups

Plan = dict[tuple[int, int], int]
"""A label for each pair, by the database ids of its left and its right record. It may not exist yet."""

MOST_RECORDS = 200
"""A reviewer vouches for no more records at once than a cluster's page shows."""


def pairs_touching(project: Project, records: Collection[int]) -> list[Any]:
    """The pairs with a record among these, each as (item, left, right, known, gold, reviewer)."""
    # The project is checked here, or SQLite would go through all its items.
    pairs = Pair.objects.filter(Q(left__in=records) | Q(right__in=records)).order_by("pk")
    columns = "item", "left", "right", "item__known", "item__gold", "item__decision__reviewer"
    return [row[1:] for row in pairs.values_list("item__project", *columns) if row[0] == project.pk]


def items_within(project: Project, records: Collection[int]) -> QuerySet[Item]:
    inside = [pk for pk, left, right, *_ in pairs_touching(project, records) if {left, right} <= {*records}]
    return Item.objects.filter(pk__in=inside)


def linking(project: Project, records: Sequence[int], pairs: Collection[tuple[int, int]]) -> Plan | None:
    """`pairs`, and the fewest new ones that connect all the records. None if their sources allow none."""
    index = {pk: place for place, pk in enumerate(records)}
    groups, plan = Groups(len(records)), dict.fromkeys(pairs, 1)
    for left, right in pairs:
        groups.join(index[left], index[right])
    searched_within = sources_of(project).within
    ordered = Record.objects.filter(pk__in=records).order_by("side", "pk").values_list("pk", "side")
    for (left, first), (right, second) in combinations(ordered, 2):
        apart = groups.find(index[left]) != groups.find(index[right])
        if apart and (first != second or searched_within[first]):
            groups.join(index[left], index[right])
            plan[left, right] = 1
    return plan if len(set(groups.roots())) == 1 else None


def check_declarations(project: Project, records: Sequence[int]) -> None:
    sides = list(Record.objects.filter(pk__in=records).values_list("side", flat=True))
    declared = sources_of(project)
    if declared.one_to_one and len(records) > 2:
        raise Refused("The project is one to one. Move the other partner out first.", "one_to_one")
    for table in project.tables.all():
        if declared.duplicate_free[table.side] and sides.count(table.side) > 1:
            cause = f"{quoted(table.name)} is declared free of duplicates, so its records stay apart."
            raise Refused(cause, "duplicate_free")


def as_one(project: Project, records: Sequence[int]) -> Plan:
    """Every pair among the records is the same, and there are enough pairs to connect them."""
    if len(records) > MOST_RECORDS:
        raise Refused(f"At most {MOST_RECORDS} records can be joined or confirmed at once.", "too_large")
    check_declarations(project, records)
    plan = linking(
        project, records, list(items_within(project, records).values_list("pair__left", "pair__right"))
    )
    if plan is None:
        raise Refused("These records are of one table, which is only matched against the other.", "one_table")
    return plan


def holding_together(project: Project, records: Sequence[int]) -> Plan:
    """Nothing if the records are a cluster by their own pairs, or else what makes them one."""
    if not 1 < len(records) <= MOST_RECORDS:
        return {}
    verdicts = read_verdicts(project, items_within(project, records))[1]
    clusters = cluster_stored(project, verdicts)
    if clusters.total == 1 and len(clusters.members) == len(records):
        return {}
    ends = np.column_stack([verdicts.left, verdicts.right])[verdicts.known != 0]
    return linking(project, records, [(left, right) for left, right in ends.tolist()]) or {}


def moving_out(project: Project, records: Sequence[int], record: int) -> Plan:
    """The record differs from each other one that it is paired with, and the others stay together."""
    rest = [pk for pk in records if pk != record]
    others = set(rest)
    ends = (row[1:3] for row in pairs_touching(project, [record]))
    return holding_together(project, rest) | {pair: 0 for pair in ends if others.intersection(pair)}
