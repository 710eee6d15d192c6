"""F1 of links.csv among three named sources, beside that of the first two as `left` and `right`.

python -m benchmarks.matching.sources DATA_DIR [--splits NAME ...] [--seeds N]

Tables go through the site with its default settings, and one simulated judge answers.
"""

import argparse
import io
import random
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.harness.in_process_site import OWNER, Campaign, csv_bytes
from benchmarks.matching.few_answers import MatchingJob
from benchmarks.matching.source_splits import SPLITS, split
from crowd.core import projects
from crowd.jobs.stored_files import store_file
from crowd.pairs.imports import candidates

NAMES = ("first", "second", "third")
MARKS = (0, 100)
MOST_LOSS = 0.03
"""The target: three sources are at most this much F1 behind two."""


class SourcesJob(MatchingJob):
    def __init__(self, tables, truth, rng, **settings):
        """Two tables go in as `left` and `right`, and three as `tables`."""
        Campaign.__init__(self, **settings)
        named = len(tables) > 2
        self.rng, self.names = rng, NAMES if named else ("left", "right")
        records = [record for record in truth if record[0] < len(tables)]
        self.matches = {
            frozenset((a, b))
            for a, b in combinations(records, 2)
            if truth[a] == truth[b] and (named or a[0] != b[0])
        }
        files = {
            f"tables.{number}" if named else name: store_file(f"{name}.csv", io.BytesIO(csv_bytes(rows)))
            for number, (name, rows) in enumerate(zip(self.names, tables, strict=True))
        }
        projects.start_import(self.project, OWNER, files)
        self.finish_jobs()
        candidates.start_adding(self.project, OWNER.pk)
        self.finish_jobs()
        self.read_pairs()

    def key(self, row):
        return frozenset(
            (self.names.index(row[f"{end}_source"]), row[f"{end}_id"]) for end in ("left", "right")
        )

    def f1_at(self, answers):
        self.answer_until(answers)
        return self.scores()["f1"]


def measure(name, data, seed):
    """F1 at each mark: of two tables, of three, and of three with those declared that are free of
    duplicates."""
    tables, truth = split(name, data, random.Random(seed))
    free = [
        NAMES[source]
        for source, rows in enumerate(tables)
        if len({truth[source, row["id"]] for row in rows}) == len(rows)
    ]
    found = []
    for given, declared in [(tables[:2], []), (tables, []), *([(tables, free)] if free else [])]:
        job = SourcesJob(given, truth, random.Random(seed), duplicate_free=declared)
        found.append([job.f1_at(mark) for mark in MARKS])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", nargs="+", default=list(SPLITS), choices=list(SPLITS))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    print("| Split | Two tables, F1 at 0 / 100 | Three sources | Three, declared |\n|---|---|---|---|")
    met = True
    for name in args.splits:
        f1 = np.mean([measure(name, args.data / "records", seed) for seed in range(args.seeds)], axis=0)
        cells = [" / ".join(f"{value:.3f}" for value in row) for row in f1]
        print(f"| `{name}` | {' | '.join([*cells, ''][:3])} |", flush=True)
        met &= (f1[1:] >= f1[0] - MOST_LOSS).all()
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
