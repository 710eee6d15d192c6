"""The result of truth inference as four tables."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from inference.basis import basis_of
from inference.truth.problem import Ints, Problem, Truths

Rows = Iterable[Sequence[object]]
FILES = ("truths.csv", "expertise.csv", "task_topics.csv", "topics.csv")
_TASKS_A_BATCH = 20_000


def truth_tables(
    problem: Problem, truths: Truths, tasks: Sequence[str], task_numbers: Ints, workers: Sequence[str]
) -> dict[str, tuple[tuple[str, ...], Rows]]:
    """Each file's header and rows. `task_numbers` says which of the model's tasks each name stands for."""
    tables: list[tuple[tuple[str, ...], Rows]] = [
        (("task", "label", "probability", "basis"), _truths(problem, truths, tasks, task_numbers)),
        (("worker", "topic", "accuracy"), _expertise(truths, workers)),
        (("task", "topic", "weight"), _task_topics(truths, tasks, task_numbers)),
        (("topic", "words"), enumerate(map(" ".join, truths.topic_words))),
    ]
    return dict(zip(FILES, tables, strict=True))


def _truths(problem: Problem, truths: Truths, tasks: Sequence[str], numbers: Ints) -> Rows:
    votes = problem.votes
    gold = np.zeros(votes.n_tasks, bool) if problem.known is None else problem.known >= 0
    counts = (
        np.bincount(task, minlength=votes.n_tasks) for task in (votes.task, votes.task[votes.label == 1])
    )
    bases = map(basis_of, *(column[numbers].tolist() for column in (gold, gold, truths.log_odds, *counts)))
    labels = np.array(["0", "", "1"], object)[np.sign(truths.log_odds[numbers]).astype(int) + 1]
    return zip(tasks, labels, map("{:.6f}".format, truths.probability[numbers].tolist()), bases, strict=True)


def _expertise(truths: Truths, workers: Sequence[str]) -> Rows:
    for worker, row in zip(workers, truths.accuracy.tolist(), strict=True):
        yield from ((worker, topic, f"{accuracy:.4f}") for topic, accuracy in enumerate(row))


def _task_topics(truths: Truths, tasks: Sequence[str], numbers: Ints) -> Iterator[Sequence[object]]:
    """Topics with no weight in a task are left out."""
    for start in range(0, len(tasks), _TASKS_A_BATCH):
        weights = truths.task_topics[numbers[start : start + _TASKS_A_BATCH]].astype(float).round(7)
        task, topic = np.nonzero(weights)
        names = map(tasks.__getitem__, (start + task).tolist())
        yield from zip(names, topic.tolist(), weights[task, topic].tolist(), strict=True)
