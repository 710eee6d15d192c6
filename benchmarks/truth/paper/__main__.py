"""Accuracy by share of answers, ablations, expertise correlations, and the sweeps over topics and groups.

python -m benchmarks.truth.paper DATA_DIR --crowd-kit PYTHON [--repeats N] [--only PART] [--images DIR]

The paper repeats each sample 20 times. The default here is one sample, and `topical` is cut to TASKS random
tasks, which leaves less evidence for each worker and each record than the whole set has.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau, pearsonr

from benchmarks.truth.data_sets import (
    crowd_kit,
    errors,
    files_of,
    load,
    parser_for,
    print_table,
    rows_of,
    with_answers,
)
from benchmarks.truth.paper import stand_ins
from benchmarks.truth.paper.plots import plot
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem, sigmoid

TASKS = 10_000
PERCENTS = (20, 40, 60, 80, 100)
TOPICS, GROUPS = (1, 2, 4, 8, 16, 28), (1, 2, 5, 10, 20)
STAND_IN_TOPICS = 6
CORE = ("similarity", "structure")
ABLATIONS = {
    "Crowdlink": (),
    "without topic-expertise": ("topic-expertise",),
    "without similar-tasks": ("similar-tasks",),
    "without structure": ("structure",),
    "without similarity": ("similarity",),
    "TEST alone (no similarity, no structure)": CORE,
    "TEST alone, without topic-expertise": (*CORE, "topic-expertise"),
    "TEST alone, without similar-tasks": (*CORE, "similar-tasks"),
}


class Study:
    def __init__(self, folder, repeats):
        crowd = load(folder)
        self.problem, self.truth, self.repeats, self._domains = crowd.problem, crowd.truth, repeats, None
        self._states = {}
        if len(rows := rows_of(files_of(folder)["truth"])) > TASKS:
            domain_of = {task: domain for task, _, domain in rows}
            kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:TASKS])
            votes, pairs = (
                with_answers(self.problem, np.isin(self.problem.votes.task, kept)).votes,
                self.problem.pairs,
            )
            votes = replace(votes, task=np.searchsorted(kept, votes.task), n_tasks=TASKS)
            self.problem = Problem(votes, Pairs(pairs.records, pairs.left[kept], pairs.right[kept]))
            self.truth, self._domains = crowd.truth[kept], np.array([domain_of[crowd.tasks[t]] for t in kept])

    def samples(self, percent):
        """Each repeat's sample holds its smaller ones."""
        count = len(self.problem.votes.task)
        orders = (
            np.random.default_rng(s).permutation(count) for s in range(1 if percent == 100 else self.repeats)
        )
        return [with_answers(self.problem, order[: count * percent // 100]) for order in orders]

    def ours(self, problem, without=(), **sizes):
        """The records are read once for each setting: a state with no answers passes on nothing else."""
        problem, key = replace(problem, without=frozenset(without), **sizes), (without, *sizes.items())
        if key not in self._states:
            self._states[key] = infer(with_answers(problem, slice(0))).state
        return infer(problem, previous=self._states[key])

    def stand_ins(self):
        vectors = stand_ins.task_vectors(self.problem.pairs)
        codes, topics = (
            f(vectors, STAND_IN_TOPICS) for f in (stand_ins.sparse_codes, stand_ins.single_topics)
        )
        domains = stand_ins.domain_vectors(vectors, STAND_IN_TOPICS, self._domains)
        return {
            "ALM stand-in": lambda p: stand_ins.alm(p.votes, codes),
            "FaitCrowd stand-in": lambda p: stand_ins.by_domain(p.votes, topics),
            "DOCS stand-in": lambda p: stand_ins.by_domain(p.votes, domains),
        }

    def accuracy(self, probabilities):
        return np.mean([100 - 100 * errors(p, self.truth) / len(self.truth) for p in probabilities])

    def curve(self, method):
        return [self.accuracy(map(method, self.samples(percent))) for percent in PERCENTS]


def methods(study, args):
    lines = {
        "Crowdlink": study.curve(lambda p: study.ours(p).probability),
        "TEST alone (no similarity, no structure)": study.curve(lambda p: study.ours(p, CORE).probability),
        "majority": study.curve(lambda p: infer(p, "majority").probability),
    }
    samples = [study.samples(percent) for percent in PERCENTS]
    for name in ("DawidSkene", "GLAD"):
        found = iter(crowd_kit(args.crowd_kit, name, [p.votes for same_size in samples for p in same_size]))
        lines[f"crowd-kit {name}" + " (10 rounds)" * (name == "GLAD")] = [
            study.accuracy(next(found) for _ in same_size) for same_size in samples
        ]
    return lines | {
        name: study.curve(lambda p, run=run: run(p)[0]) for name, run in study.stand_ins().items()
    }


def ablations(study, _):
    lines = {
        n: study.curve(lambda p, off=off: study.ours(p, off).probability) for n, off in ABLATIONS.items()
    }
    lines["the text's prior alone, learned from the answers"] = study.curve(
        lambda p: sigmoid(study.ours(p, ("structure",)).text_log_odds)
    )
    return lines


def sweep(study, size, values, **fixed):
    return {
        name: [
            study.accuracy(
                study.ours(p, off, **{size: value}, **fixed).probability for p in study.samples(80)
            )
            for value in values
        ]
        for name, off in (("Crowdlink", ()), ("TEST alone (no similarity, no structure)", CORE))
    }


def expertise(study, _):
    """As in the paper: against the share that each worker got right in each of the method's own topics."""

    def ours(without):
        def run(problem):
            truths = study.ours(problem, without)
            return None, truths.task_topics, truths.accuracy

        return run

    votes, lines = study.problem.votes, {}
    named = {name: ours(off) for name, off in ABLATIONS.items() if not off or "TEST alone" in name}
    for name, run in (named | study.stand_ins()).items():
        found = []
        for _, weights, accuracy in map(run, study.samples(80)):
            for topic, estimated in enumerate(accuracy.T):
                within = weights.argmax(axis=1)[votes.task] == topic
                seen = np.bincount(votes.worker, within, votes.n_workers)
                right = np.bincount(
                    votes.worker, within & (votes.label == study.truth[votes.task]), votes.n_workers
                )
                if (enough := seen >= 20).sum() >= 5 and np.ptp(right[enough] / seen[enough]):
                    both = estimated[enough], right[enough] / seen[enough]
                    found.append((pearsonr(*both)[0], kendalltau(*both)[0]))
        lines[name] = np.mean(found, axis=0)
    return lines


PARTS = {
    "methods": (methods, PERCENTS, "% of the answers"),
    "ablations": (ablations, PERCENTS, "% of the answers"),
    "topics": (lambda study, _: sweep(study, "n_topics", TOPICS), TOPICS, "topics"),
    "groups": (
        lambda study, _: sweep(study, "n_groups", GROUPS, n_topics=8),
        GROUPS,
        "task groups (8 topics)",
    ),
    "expertise": (expertise, ("Pearson", "Kendall"), None),
}


def main():
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    studies = {
        name: Study(args.data / "crowd" / name, args.repeats) for name in ("product", "restaurant", "topical")
    }
    for part in args.only or PARTS:
        run, x, x_label = PARTS[part]
        by_set = {name: run(study, args) for name, study in studies.items()}
        digits = 1 if x_label else 2
        rows = [
            (line, *(" / ".join(f"{value:.{digits}f}" for value in lines[line]) for lines in by_set.values()))
            for line in by_set["product"]
        ]
        print_table((f"{x_label or 'Correlation'}: {' / '.join(map(str, x))}", *by_set), rows)
        if x_label:
            plot(args.images / f"truth-{part}.svg", x, by_set, x_label, "accuracy, %")


if __name__ == "__main__":
    main()
