"""What a pairs project exports. Each export streams, a page of rows at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from crowd.core.exports import csv_export
from crowd.core.models import Project, probability
from crowd.db import sql
from crowd.pairs.side_by_side import BOTH_RECORDS
from inference.basis import Basis, basis_of

Row = tuple[Any, ...]
Verdict = tuple[int | str, float, Basis]
"""The label, which is empty on a tie, the probability of "same", and the basis."""

TRUTH_HEADER = "task,label,probability,left_id,right_id,answers"
ANSWERS = (
    "SELECT a.id, i.key, m.name, a.label, a.state, a.seconds FROM core_assignment a"
    " JOIN core_item i ON i.id = a.item_id JOIN core_member m ON m.id = a.member_id WHERE a.project_id = %s"
)


def verdicts(project: Project, what: str, wide: Sequence[str] = ()) -> Iterator[tuple[Verdict, Row]]:
    """Each pair's verdict, and the columns in `what` of its item `i` and its records `l` and `r`."""
    statement = (
        "SELECT i.id, i.known, i.gold, CASE WHEN i.run > %s THEN i.earlier_log_odds ELSE i.log_odds END,"
        f" i.answers, i.yes_answers, {what} {BOTH_RECORDS}"
        " JOIN core_item i ON i.id = p.item_id WHERE i.project_id = %s"
    )
    for row in sql.stream(statement, [project.run, project.pk], "i.id", wide):
        known, gold, log_odds, answers, yes_answers = row[1:6]
        basis = basis_of(known is not None, gold, log_odds, answers, yes_answers)
        if known is not None:
            yield (known, float(known), basis), row[6:]
        else:
            yield (int(log_odds > 0) if log_odds else "", round(probability(log_odds), 6), basis), row[6:]


def truth_rows(project: Project, *wide: str) -> Iterator[Row]:
    """The columns of `TRUTH_HEADER`, those in `wide`, and the basis."""
    what = ", ".join(("i.key, l.key, r.key, i.answers", *wide))
    for (label, chance, basis), (task, *rest) in verdicts(project, what, wide):
        yield task, label, chance, *rest, basis


def pair_rows(project: Project) -> Iterator[Row]:
    return (names for _, names in verdicts(project, "i.key, l.key, r.key"))


def judgment_rows(project: Project) -> Iterator[Row]:
    return (row[1:4] for row in sql.stream(f"{ANSWERS} AND a.state = 'answered'", [project.pk], "a.id"))


def answer_rows(project: Project) -> Iterator[Row]:
    statement = (
        f"{ANSWERS} AND a.state NOT IN ('leased', 'expired') AND (a.state = 'skipped' OR a.label >= 0)"
    )
    for _, task, worker, label, state, seconds in sql.stream(statement, [project.pk], "a.id"):
        yield (
            task,
            worker,
            "" if state == "skipped" else label,
            state,
            "" if seconds is None else round(seconds, 1),
        )


def gold_rows(project: Project) -> Iterator[Row]:
    statement = "SELECT id, key, known, explanation FROM core_item WHERE project_id = %s AND gold"
    return (row[1:] for row in sql.stream(statement, [project.pk], "id", ["explanation"]))


def task_topic_rows(project: Project) -> Iterator[Row]:
    from crowd.pairs.model_file import stored_topics

    tasks = sql.stream("SELECT id, key FROM core_item WHERE project_id = %s", [project.pk], "id")
    for (_, task), weights in zip(tasks, stored_topics(project), strict=False):
        for topic, weight in enumerate(weights.tolist()):
            if weight >= 0.005:
                yield task, topic, round(weight, 3)


EXPORTS = {
    "truths.csv": csv_export(
        "Each pair's verdict, the probability that its records are the same, and what that rests on",
        f"{TRUTH_HEADER},basis",
        truth_rows,
    ),
    "pairs.csv": csv_export("The pairs", "task,left_id,right_id", pair_rows),
    "judgments.csv": csv_export("The answers that count", "task,worker,label", judgment_rows),
    "answers.csv": csv_export(
        "Every answer and skip, also those that came late or from excluded workers",
        "task,worker,label,state,seconds",
        answer_rows,
    ),
    "gold.csv": csv_export("The gold answers", "task,truth,explanation", gold_rows),
    "task_topics.csv": csv_export("Each pair's mixture of topics", "task,topic,weight", task_topic_rows),
}
