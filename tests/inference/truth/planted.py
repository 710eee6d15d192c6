"""Projects with planted topics, matches and expertise, answered by simulated workers."""

from dataclasses import replace

import numpy as np

from inference.records import Record
from inference.truth.problem import Pairs, Problem, Votes

SUBJECTS = ("lens", "bird", "town")


def votes_of(rows, n_tasks=None, n_workers=None):
    task, worker, label = np.array(rows, int).reshape(-1, 3).T
    return Votes(task, worker, label, n_tasks or task.max() + 1, n_workers or worker.max() + 1)


def with_votes(problem, rows):
    old = problem.votes
    votes = votes_of([*zip(old.task, old.worker, old.label, strict=True), *rows], old.n_tasks)
    return replace(problem, votes=votes)


def simulate(truth, accuracy, answers=3, subject=None, seed=0):
    """`accuracy` is by worker, or by worker and subject."""
    random = np.random.default_rng(seed)
    worker = np.argsort(random.random((len(truth), len(accuracy))))[:, :answers].ravel()
    task = np.repeat(np.arange(len(truth)), answers)
    chance = np.asarray(accuracy)[worker] if subject is None else accuracy[worker, subject[task]]
    label = np.where(random.random(len(task)) < chance, truth[task], 1 - truth[task])
    return Votes(task, worker, label, len(truth), len(accuracy))


def catalogue(entities=300, rivals=2, noise=0.3, right_names=("name", "about"), seed=0):
    """Two tables with each entity once. A left record is paired with its match and with some others.

    Gives the pairs, and each one's truth and subject. `noise` is the share of a name's words that change.
    """
    random = np.random.default_rng(seed)

    def word():
        return "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 6))

    jargon = [[subject] + [subject + word()[:3] for _ in range(11)] for subject in SUBJECTS]
    names = [[word() for _ in range(3)] for _ in range(entities)]
    records = []
    for side, fields in enumerate((("name", "about"), right_names)):
        for index, name in enumerate(names):
            words = jargon[index % 3]
            values = (
                " ".join(word() if side and random.random() < noise else part for part in name),
                " ".join([words[0], *random.choice(words, 5)]),
            )
            records.append(Record(f"{side}-{index}", tuple(zip(fields, values, strict=True))))
    left = np.repeat(np.arange(entities), rivals + 1)
    right = (left + 3 * np.tile(np.arange(rivals + 1), entities)) % entities
    return Pairs(records, left, right + entities), (left == right).astype(int), left % 3


def project(accuracy=(0.8,) * 12, answers=3, **options):
    pairs, truth, _ = catalogue(**options)
    return Problem(simulate(truth, accuracy, answers), pairs), truth


def with_misleading_pairs(problem, label, workers, count=1):
    """Adds pairs whose text says the opposite of `label`, which is the answer of some new workers to each."""
    pairs, votes = problem.pairs, problem.votes
    # Two records of different entities, or two copies of one.
    records = [*pairs.records, *(pairs.records[index // 2] for index in range(2 * count))]
    added = np.arange(len(pairs.records), len(records), 2)
    left, right = (pairs.left[: 3 * count : 3], pairs.right[90::3][:count]) if label else (added, added + 1)
    problem = replace(
        problem,
        votes=replace(votes, n_tasks=votes.n_tasks + count),
        pairs=Pairs(records, np.append(pairs.left, left), np.append(pairs.right, right)),
    )
    rows = [(votes.n_tasks + t, votes.n_workers + w, label) for t in range(count) for w in range(workers)]
    return with_votes(problem, rows)


def errors(truths, truth):
    return int(np.count_nonzero(np.sign(truths.log_odds) != 2 * truth - 1))
