"""What a pairs project exports. Each export streams, a page of rows at a time."""

from collections.abc import Iterator
from typing import Any

from crowd.core import rows
from crowd.core.exports import csv_export
from crowd.core.models import Project, probability
from crowd.pairs.layout import BOTH_RECORDS

Row = tuple[Any, ...]

TRUTH_HEADER = "task,label,probability,left_id,right_id,answers"
ANSWERS = (
    "SELECT a.id, i.key, m.name, a.label, a.state, a.seconds FROM core_assignment a"
    " JOIN core_item i ON i.id = a.item_id JOIN core_member m ON m.id = a.member_id WHERE a.project_id = %s"
)


def truth_rows(project: Project, with_records: bool = False) -> Iterator[Row]:
    wide = ("l.fields", "r.fields") * with_records
    records = ", l.fields, r.fields" * with_records
    sql = (
        "SELECT i.id, i.key, i.known, CASE WHEN i.run > %s THEN i.earlier_log_odds ELSE i.log_odds END,"
        f" l.key, r.key, i.answers{records} {BOTH_RECORDS}"
        " JOIN core_item i ON i.id = p.item_id WHERE i.project_id = %s"
    )
    for _, task, known, log_odds, *rest in rows.stream(sql, [project.run, project.pk], "i.id", wide):
        if known is not None:
            yield task, known, float(known), *rest
        else:
            label = int(log_odds > 0) if log_odds else ""
            yield task, label, round(probability(log_odds), 6), *rest


def pair_rows(project: Project) -> Iterator[Row]:
    return ((task, left, right) for task, _, _, left, right, _ in truth_rows(project))


def judgment_rows(project: Project) -> Iterator[Row]:
    return (row[1:4] for row in rows.stream(f"{ANSWERS} AND a.state = 'answered'", [project.pk], "a.id"))


def answer_rows(project: Project) -> Iterator[Row]:
    sql = f"{ANSWERS} AND a.state NOT IN ('leased', 'expired') AND (a.state = 'skipped' OR a.label >= 0)"
    for _, task, worker, label, state, seconds in rows.stream(sql, [project.pk], "a.id"):
        yield (
            task,
            worker,
            "" if state == "skipped" else label,
            state,
            "" if seconds is None else round(seconds, 1),
        )


def gold_rows(project: Project) -> Iterator[Row]:
    sql = "SELECT id, key, known, explanation FROM core_item WHERE project_id = %s AND gold"
    return (row[1:] for row in rows.stream(sql, [project.pk], "id"))


def task_topic_rows(project: Project) -> Iterator[Row]:
    from crowd.pairs.fitted import stored_topics

    tasks = rows.stream("SELECT id, key FROM core_item WHERE project_id = %s", [project.pk], "id")
    for (_, task), weights in zip(tasks, stored_topics(project), strict=False):
        for topic, weight in enumerate(weights.tolist()):
            if weight >= 0.005:
                yield task, topic, round(weight, 3)


EXPORTS = {
    "truths.csv": csv_export(
        "Each pair's verdict, and the probability that its records are the same",
        TRUTH_HEADER,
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
