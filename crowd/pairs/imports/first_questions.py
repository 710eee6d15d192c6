"""Candidates for a project whose model chooses the questions, with the first questions and the cost."""

from collections.abc import Callable, Sequence

import numpy as np

from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.questions import QUEUE_LENGTH, goal_of, matchers_of
from inference.matching.estimates import estimate_quality
from inference.matching.further_candidates import propose_further
from inference.matching.questions import plan_questions
from inference.matching.sources.rules import Sources
from inference.records import Record


def candidates_and_questions(
    stored: ImportPlan,
    left: Sequence[Record],
    right: Sequence[Record],
    per_record: int,
    old: Sequence[int],
    progress: Callable[[float], object],
) -> tuple[list[tuple[Record, Record]], list[int], int]:
    """The new pairs, the places among them of the first to ask, and the answers that they should take.

    `old` says how many of each table's first records need no more pairs among themselves.
    """
    project, records = stored.project, [*left, *right]
    matchers = matchers_of(project, project.created)
    tables = [left, right] if right else [left]
    sources = Sources.of_tables(len(tables), project.options["one_to_one"])
    ends = propose_further(tables, sources, per_record, progress, matchers)
    pairs = [(records[a], records[b]) for a, b in ends.T.tolist()]
    is_later = np.append(np.arange(len(left)) >= old[0], np.arange(len(right)) >= old[1])
    new = is_later[ends].any(axis=0) & np.array([not stored.task_of(a.id, b.id) for a, b in pairs], bool)
    if not new.any():
        return [], [], 0
    goal, nothing = goal_of(project), np.zeros(len(pairs), int)
    matcher = matchers.build(tables, sources, ends[0], ends[1])
    matching = matcher.match(nothing.astype(float), nothing - 1, goal.threshold)
    plan = plan_questions(matching, estimate_quality(matching.merges), nothing, new, goal)
    places = (np.cumsum(new) - 1)[plan.questions[:QUEUE_LENGTH]]
    return [pairs[index] for index in np.flatnonzero(new).tolist()], places.tolist(), plan.likely_answers
