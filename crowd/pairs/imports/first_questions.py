"""Candidates for a project whose model chooses the questions, with the first questions and the cost."""

from collections.abc import Callable, Sequence

import numpy as np

from crowd.formats.pairs.dataset import PairKey
from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.questions import QUEUE_LENGTH, goal_of, matchers_of
from inference.matching.estimates import estimate_quality
from inference.matching.further_candidates import propose_further
from inference.matching.questions import plan_questions
from inference.matching.sources.rules import Sources, source_numbers
from inference.records import Record


def candidates_and_questions(
    stored: ImportPlan,
    tables: Sequence[Sequence[Record]],
    sources: Sources,
    per_record: int,
    old: Sequence[int],
    progress: Callable[[float], object],
) -> tuple[list[PairKey], list[int], int]:
    """The new pairs, the places among them of the first to ask, and the answers that they should take.

    `old` says how many of each table's first records need no more pairs among themselves. That does
    not hold for sources that have no pair yet, such as one that is no longer declared free of duplicates.
    """
    project, keys = stored.project, [record.id for table in tables for record in table]
    matchers = matchers_of(project, project.created)
    ends, side = (
        propose_further(tables, sources, per_record, progress, matchers),
        source_numbers(tables).tolist(),
    )
    pairs = [(keys[a], keys[b], side[a], side[b]) for a, b in ends.T.tolist()]
    is_later = np.concatenate(
        [np.arange(len(table)) >= count for table, count in zip(tables, old, strict=True)]
    )
    new = is_later[ends].any(axis=0) | np.array([pair[2:] not in stored.stored_sides for pair in pairs], bool)
    new &= np.array([not stored.task_of(a, b, (i, j)) for a, b, i, j in pairs], bool)
    if not new.any():
        return [], [], 0
    goal, nothing = goal_of(project), np.zeros(len(pairs), int)
    matcher = matchers.build(tables, sources, ends[0], ends[1])
    matching = matcher.match(nothing.astype(float), nothing - 1, goal.threshold)
    plan = plan_questions(matching, estimate_quality(matching.merges), nothing, new, goal)
    places = (np.cumsum(new) - 1)[plan.questions[:QUEUE_LENGTH]]
    return [pairs[index] for index in np.flatnonzero(new).tolist()], places.tolist(), plan.likely_answers
