"""F1 of links.csv after a few hundred answers from one simulated judge, and whether the intervals hold.

python -m benchmarks.matching.few_answers DATA_DIR [--sets NAME ...] [--seeds N] [--curve FILE]

Tables go through the site with its default settings. Each seed shuffles the rows and draws the judge's slips.
"""

import argparse
import json
import random
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness.in_process_site import OWNER, Campaign, csv_bytes, table
from crowd.core.work import team
from crowd.core.work.tally import totals
from crowd.pairs.imports import candidates

JUDGE_ACCURACY = 0.95
RUN_EVERY = 20
MARKS = (0, 100, 300)
TARGETS = {
    "abt-buy": (0.95, 0.975, 0.985),
    "walmart-amazon": (0.65, 0.78, 0.83),
    "chicago": (0.92, 0.965, 0.975),
    "historical": (0.94, 0.955, 0.97),
    "cora": (0.80, 0.87, 0.92),
}
WORST_SEED = 0.03
COVERAGE = 0.9


class MatchingJob(Campaign):
    """A project whose tables are uploaded and whose candidates are added. The truth stays outside the
    site."""

    def __init__(self, tables, matches, rng, **settings):
        super().__init__(**settings)
        self.rng, self.two_tables = rng, len(tables) == 2
        self.matches = {self.key(row) for row in matches}
        self.upload(
            **{
                side: csv_bytes(rng.sample(rows, len(rows)))
                for side, rows in zip(("left", "right"), tables, strict=False)
            }
        )
        self.cost_shown = self.project.proposal.likely_answers
        candidates.start_adding(self.project, OWNER.pk)
        self.finish_jobs()
        self.read_pairs()

    def read_pairs(self):
        self.pairs = {row["task"]: self.key(row) for row in self.export("pairs.csv")}
        self.findable = self.matches & set(self.pairs.values())

    def key(self, row):
        ids = row["left_id"], row["right_id"]
        return ids if self.two_tables else tuple(sorted(ids))

    def judge(self, name, task):
        return (self.pairs[task] in self.matches) == (self.rng.random() < JUDGE_ACCURACY)

    def answer_until(self, answers, judges=("judge",)):
        """Or until the project is finished."""
        while self.spent < answers and not team.is_finished(self.project, totals(self.project)):
            goal = min(answers, self.spent + RUN_EVERY)
            while self.spent < goal and any([self.step(name, self.judge) for name in judges]):  # noqa: C419
                pass
            self.infer()

    def scores(self):
        links = {self.key(row) for row in self.export("links.csv")}
        right, outlook = len(links & self.matches), self.project.outlook
        true = {
            "precision": right / max(1, len(links)),
            "recall": len(links & self.findable) / len(self.findable),
        }
        return {
            "answers": self.spent,
            "f1": 2 * right / (len(links) + len(self.matches)),
            "held": [outlook[name]["low"] <= value <= outlook[name]["high"] for name, value in true.items()],
            "widths": [outlook[name]["high"] - outlook[name]["low"] for name in true],
            "true": true,
            "shown": {name: outlook[name] for name in true},
        }


def read_set(folder):
    names = ["records.csv"] if (folder / "records.csv").exists() else ["left.csv", "right.csv"]
    return [table(folder / name) for name in names], table(folder / "matches.csv")


def curve(folder, seed, marks):
    job = MatchingJob(*read_set(folder), random.Random(seed))
    points = []
    for mark in marks:
        job.answer_until(mark)
        points.append(job.scores())
    return points


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(TARGETS), help="folders in DATA_DIR/records")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--curve", type=Path, help="write every point here as JSON, also between the marks")
    args = parser.parse_args()
    marks = (0, 20, 60, 100, 200, 300) if args.curve else MARKS
    print("| Set | Mean F1 at 0 / 100 / 300 | Lowest seed | Precision held | Recall held | Widest at 300 |")
    print("|---|---|---|---|---|---|")
    met, held, curves = True, [], {}
    for name in args.sets:
        curves[name] = [curve(args.data / "records" / name, seed, marks) for seed in range(args.seeds)]
        runs = [[points[marks.index(mark)] for mark in MARKS] for points in curves[name]]
        f1, inside = (np.array([[point[what] for point in run] for run in runs]) for what in ("f1", "held"))
        held.append(inside)
        means, lowest = (
            " / ".join(f"{value:.3f}" for value in row) for row in (f1.mean(axis=0), f1.min(axis=0))
        )
        counts = " | ".join(f"{count} of {f1.size}" for count in inside.sum(axis=(0, 1)))
        print(
            f"| {name} | {means} | {lowest} | {counts} | {max(max(run[-1]['widths']) for run in runs):.2f} |",
            flush=True,
        )
        target = np.array(TARGETS.get(name, 0))
        met &= (f1.mean(axis=0) >= target).all() and (f1.min(axis=0) >= target - WORST_SEED).all()
        if args.curve:
            args.curve.write_text(json.dumps(curves))
    met &= (np.concatenate(held).mean(axis=(0, 1)) >= COVERAGE).all()
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
