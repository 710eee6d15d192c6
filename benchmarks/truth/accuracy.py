"""Errors, calibration and expertise of truth inference, beside Dawid-Skene. Exits 1 if a target is missed.

python -m benchmarks.truth.accuracy DATA_DIR --crowd-kit PYTHON

`topical` is compared with our own Dawid-Skene here, and with crowd-kit's in benchmarks.truth.speed.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import kendalltau, pearsonr

from benchmarks.matching.candidates import SETS, shuffled_records, true_matches
from benchmarks.truth.data_sets import (
    crowd_kit,
    errors,
    files_of,
    load,
    parser_for,
    print_table,
    rows_of,
    simulated_votes,
    thinned_votes,
    uneven_crowd,
    with_answers,
)
from inference.matching.candidates import propose
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem

WITHOUT_RECORDS = ("bluebird", "rte", "temp", "possent", "trec2010")
HEADER = ("Set", "Dawid-Skene errors", "Errors", "Target", "Dawid-Skene Brier", "Brier")
HEADER += ("Dawid-Skene's 99% calls: share, right", "Our 99% calls: share, right")
missed = []


def check(name, met):
    if not met:
        missed.append(name)


def brier(probability, truth):
    return ((probability - truth)[truth >= 0] ** 2).mean()


def sure_calls(probability, truth):
    """The share of pairs that are called with 99% confidence, and the share of those calls that are right."""
    sure = (np.abs(probability - 0.5) >= 0.49) & (truth >= 0)
    return sure.sum() / (truth >= 0).sum(), 1 - errors(probability[sure], truth[sure]) / max(sure.sum(), 1)


def shown_calls(share, right):
    return f"{share:.0%}, {right:.2%}" if share else "none"


def row(name, theirs, ours, truth, target=None):
    check(name, target is None or errors(ours, truth) <= target)
    return (
        name,
        *(f"{errors(p, truth):,.0f}" for p in (theirs, ours)),
        "" if target is None else f"{int(target):,}",
        *(f"{brier(p, truth):.4f}" for p in (theirs, ours)),
        *(shown_calls(*sure_calls(p, truth)) for p in (theirs, ours)),
    )


def real_workers(data, python):
    sets = {name: load(data / "crowd" / name) for name in ("product", "restaurant", *WITHOUT_RECORDS)}
    product, rng = sets["product"], np.random.default_rng(0)
    order = rng.permutation(len(product.problem.votes.task))
    single = with_answers(
        product.problem, order[np.unique(product.problem.votes.task[order], return_index=True)[1]]
    )
    *found, single_theirs = crowd_kit(
        python, "DawidSkene", [*(s.problem.votes for s in sets.values()), single.votes]
    )
    theirs = dict(zip(sets, found, strict=True))
    ours = {name: infer(s.problem).probability for name, s in sets.items()}

    rows = [
        row(n, theirs[n], ours[n], s.truth, {"product": 90, "restaurant": 14}.get(n)) for n, s in sets.items()
    ]
    declared = infer(replace(product.problem, one_to_one=True)).probability
    rows.insert(1, row("product, `--one-to-one`", theirs["product"], declared, product.truth, 90))
    rows.insert(
        2, row("product, one answer a pair", single_theirs, infer(single).probability, product.truth, 250)
    )
    for name in ("product", "restaurant"):
        problem, truth = sets[name].problem, sets[name].truth
        check(f"{name}: 99% calls", sure_calls(ours[name], truth)[1] >= 0.99)
        order = rng.permutation(len(truth))
        useless = replace(
            problem, pairs=Pairs(problem.pairs.records, problem.pairs.left[order], problem.pairs.right[order])
        )
        most = 1.08 * errors(theirs[name], truth)
        rows.append(
            row(f"{name}, records dealt at random", theirs[name], infer(useless).probability, truth, most)
        )
    for name in WITHOUT_RECORDS:
        check(f"{name}: Brier", brier(ours[name], sets[name].truth) < brier(theirs[name], sets[name].truth))
    pooled = [np.concatenate([by_set[name] for name in WITHOUT_RECORDS]) for by_set in (theirs, ours)]
    truth = np.concatenate([sets[name].truth for name in WITHOUT_RECORDS])
    rows.append(row("the five without records", *pooled, truth, errors(pooled[0], truth)))
    print_table(HEADER, rows)


def topical(data):
    crowd, files = load(data / "crowd/topical"), files_of(data / "crowd/topical")
    truths, theirs = infer(crowd.problem), infer(crowd.problem, "dawid-skene").probability
    blind = infer(replace(crowd.problem, without=frozenset({"similarity"})))
    rows = [
        row("topical", theirs, truths.probability, crowd.truth, 1500),
        row("topical, `--without similarity`", theirs, blind.probability, crowd.truth, 8500),
    ]
    print_table(HEADER, rows)

    domain_of = {task: domain for task, _, domain in rows_of(files["truth"])}
    domains = np.array([domain_of[task] for task in crowd.tasks])
    true = {(worker, domain): float(accuracy) for worker, domain, accuracy in rows_of(files["expertise"])}
    rows = []
    for domain in np.unique(domains):
        estimated = truths.accuracy @ truths.task_topics[domains == domain].mean(axis=0)
        actual = [true[worker, domain] for worker in crowd.workers]
        pearson, kendall = pearsonr(estimated, actual)[0], kendalltau(estimated, actual)[0]
        check(f"expertise in {domain}", pearson >= 0.98 and kendall >= 0.88)
        rows.append((domain, f"{pearson:.3f}", f"{kendall:.3f}"))
    print_table(("Domain", "Pearson (target 0.98)", "Kendall (target 0.88)"), rows)


def other_records(data):
    """Our own candidate pairs on further tables and graphs, with three simulated answers each."""
    sets = {name: files for name, (files, _) in SETS.items() if name.startswith("rdf") or "walmart" in name}
    rows = []
    for name, (first, second, reference) in {
        "records/cora": ("records.csv", None, "matches.csv"),
        **sets,
    }.items():
        left, matches = shuffled_records(data / name / first), true_matches(data / name / reference)
        right = shuffled_records(data / name / second) if second else None
        found = propose(left, right, 3 if right else 10)
        records = left + (right or [])
        pairs = Pairs(records, found.left, found.right + (len(left) if right else 0))
        ids = [(records[a].id, records[b].id) for a, b in zip(pairs.left, pairs.right, strict=True)]
        truth = np.array([pair in matches or (not right and pair[::-1] in matches) for pair in ids], int)
        problem = Problem(simulated_votes(truth, 3, seed=0), pairs)
        theirs, ours = (infer(problem, method).probability for method in ("dawid-skene", "test"))
        rows.append(row(f"{name.split('/')[1]} ({len(truth):,} pairs)", theirs, ours, truth))
    print_table(HEADER, rows)


def uneven(data):
    """Votes alone, where a few workers give most answers. The model was tuned on other seeds than these."""
    seeds = range(100, 108)
    families = {
        f"simulated, {name}": [uneven_crowd(seed, spammers, difficult) for seed in seeds]
        for name, spammers, difficult in (
            ("independent", False, False),
            ("with spammers", True, False),
            ("with difficult pairs", False, True),
            ("with both", True, True),
        )
    }
    for name in ("product", *WITHOUT_RECORDS):
        crowd = load(data / "crowd" / name)
        families[f"{name}, thinned"] = [(thinned_votes(crowd.problem, s), crowd.truth) for s in seeds]
    rows = []
    for name, sets in families.items():
        theirs, ours = (
            np.array([errors(infer(Problem(votes), method).probability, truth) for votes, truth in sets])
            for method in ("dawid-skene", "test")
        )
        check(name, ours.sum() <= 1.02 * theirs.sum())
        rows.append((name, f"{theirs.sum():,.0f}", f"{ours.sum():,.0f}", f"{(ours / theirs).max():.2f}"))
    print_table(("Eight sets of each kind", "Dawid-Skene errors", "Errors", "Ratio on the worst set"), rows)


def main():
    parts = {
        "real": lambda data: real_workers(data, args.crowd_kit),
        "topical": topical,
        "other": other_records,
        "uneven": uneven,
    }
    args = parser_for(__doc__, parts).parse_args()
    for name in args.only or parts:
        parts[name](args.data)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
