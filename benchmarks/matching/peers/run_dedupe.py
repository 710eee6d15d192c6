"""dedupe's active learner with one simulated judge. Arguments: a set's folder, the judge's accuracy."""

import multiprocessing
import random
import sys
from pathlib import Path

import dedupe
import numpy as np

from benchmarks.matching.peers.scoring import SEED, pairs_within_clusters, read_set, report

MARKS = (100, 300)
THRESHOLDS = (0.5, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8)
# Mean characters. dedupe's manual has `Text` for long values, and `String` for names and addresses.
WORDS_FROM, EDIT_DISTANCE_UP_TO = 25, 100


def variables(tables):
    """One or two for each column that all tables have. A column of prices is turned into numbers."""
    rows = [row for table in tables for row in table.values()]
    for column in sorted(set.intersection(*map(set, rows))):
        values = [row[column] for row in rows if row[column]]
        has_missing, length = len(values) < len(rows), np.mean(list(map(len, values)))
        if column == "price":
            for row in rows:
                row[column] = float((row[column] or "0").strip("$").replace(",", "")) or None
            yield dedupe.variables.Price(column, has_missing=has_missing)
            continue
        if length > WORDS_FROM:
            yield dedupe.variables.Text(column, corpus=values, has_missing=has_missing)
        if length < EDIT_DISTANCE_UP_TO:
            yield dedupe.variables.String(column, has_missing=has_missing)


def train_and_report(learner, tables, matches, answers):
    learner.train()
    scores = learner.score(learner.pairs(*tables))

    def pairs_at(threshold):
        if len(tables) == 2:
            return [pair for pair, _ in learner.one_to_one(np.array(scores), threshold)]
        # Clustering sorts and relabels the file of scores that it is given, so each threshold gets a copy.
        clusters = enumerate(learner.cluster(np.array(scores), threshold))
        return pairs_within_clusters((label, key) for label, (keys, _) in clusters for key in keys)

    report(answers, pairs_at, THRESHOLDS, matches)


def main(folder, judge_accuracy):
    random.seed(SEED)
    np.random.seed(SEED)  # noqa: NPY002 dedupe draws from the global generator
    judge = random.Random(SEED)
    tables, matches = read_set(folder)
    learner = (dedupe.RecordLink if len(tables) == 2 else dedupe.Dedupe)(list(variables(tables)), num_cores=0)
    for table in tables:
        for key, row in table.items():
            row["key"] = key
    learner.prepare_training(*tables)
    for answers in range(1, MARKS[-1] + 1):
        pair = learner.uncertain_pairs()[0]
        same = (frozenset(row["key"] for row in pair) in matches) == (judge.random() < judge_accuracy)
        learner.mark_pairs({"match": [pair] * same, "distinct": [pair] * (not same)})
        if answers in MARKS:
            # Training clears indexes that labelling still needs, so it is done in a copy of the process.
            copy = multiprocessing.get_context("fork").Process(
                target=train_and_report, args=(learner, tables, matches, answers)
            )
            copy.start()
            copy.join()
            if copy.exitcode:
                sys.exit(f"Training failed at {answers} answers.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
