"""Classes from real plays, their calibration, and the machine's coreference.

python -m benchmarks.game.coreference DATA_DIR, where DATA_DIR holds coref/ezcoref.jsonl.
Gold is read only to score.
"""

import argparse
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from crowd.formats.documents.files import read_documents
from crowd.formats.source import Source
from inference.coref.groups import PairCounts, count_pairs, groups_of, labels_of, rightly_placed, square
from inference.coref.plays.aggregation import aggregate
from inference.coref.plays.crowd_fitting import fit_crowd
from inference.coref.plays.votes import together
from inference.coref.resolver.classifier import Example, machine_groups, train_coreference

TARGETS = {5: 89, 2: 86}


def load(data_dir):
    return [
        document for _, document in read_documents(Source.from_path(Path(data_dir) / "coref/ezcoref.jsonl"))
    ]


def pooled(results, documents):
    return sum(
        (count_pairs(groups, d.gold) for groups, d in zip(results, documents, strict=True)), PairCounts()
    )


def show(counts):
    return (
        f"precision {100 * counts.precision:.1f}  recall {100 * counts.recall:.1f}  F1 {100 * counts.f1:.1f}"
    )


def merge(documents, chosen):
    played = [replace(d, gold=None, plays=tuple(d.plays[place] for place in chosen)) for d in documents]
    crowd = fit_crowd(lambda: played)
    return [aggregate(document, crowd) for document in played]


def majority(document, chosen):
    """Majority vote on each pair, then transitive closure."""
    count = len(document.mentions)
    share = np.mean([together(document.plays[place].groups, count) for place in chosen], axis=0)
    return groups_of(connected_components(square(share, count, 0) > 0.5)[1])


def compare(documents, choices):
    ours = [pooled([v.groups for v in merge(documents, chosen)], documents).f1 for chosen in choices]
    theirs = [pooled([majority(d, chosen) for d in documents], documents).f1 for chosen in choices]
    return 100 * np.mean(ours), 100 * np.mean(theirs)


def calibration(verdicts, documents):
    truths = [groups_of(labels_of(d.gold, len(d.mentions))) for d in documents]
    scored = list(zip(verdicts, truths, strict=True))
    placed = [rightly_placed(v.groups, truth, len(v.membership)) for v, truth in scored]
    units = {
        "mention": (np.concatenate([v.membership for v in verdicts]), np.concatenate(placed)),
        "class": (
            np.concatenate([v.class_confidence for v in verdicts]),
            [group in truth for v, truth in scored for group in v.groups],
        ),
        "text": ([v.confidence for v in verdicts], [np.mean(right) for right in placed]),
        "exact text": ([v.exact for v in verdicts], [v.groups == truth for v, truth in scored]),
    }
    for unit, (said, right) in units.items():
        bands = np.digitize(said, [0.5, 0.8, 0.9, 0.95, 0.99])
        cells = (
            f"{np.mean(said, where=inside):.3f}/{np.mean(right, where=inside):.3f} ({inside.sum()})"
            for inside in (bands == band for band in np.unique(bands))
        )
        print(f"  {unit:10} said/right (count):", "  ".join(cells))


def held_out(documents):
    """Train on the crowd's classes of the other genres, and score on the gold of this one."""
    genres = [document.extra["source"] for document in documents]
    results = {}
    for genre in sorted(set(genres)):
        others = [d for d, own in zip(documents, genres, strict=True) if own != genre]
        verdicts = zip(others, merge(others, range(5)), strict=True)
        training = train_coreference(Example(d.text, d.mentions, v.groups, v.membership) for d, v in verdicts)
        print(f"  without {genre}: own check {training.learned.f1:.3f} against {training.rules.f1:.3f}, "
              f"takes over: {training.takes_over}")  # fmt: skip
        for document, own in zip(documents, genres, strict=True):
            if own == genre:
                results[document.id] = machine_groups(document.text, document.mentions, training.model)
    return pooled([results[document.id] for document in documents], documents)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir")
    documents = load(parser.parse_args().data_dir)
    met = True
    for plays in (5, 3, 2):
        verdicts = merge(documents, range(plays))
        counts = pooled([verdict.groups for verdict in verdicts], documents)
        baseline = pooled([majority(document, range(plays)) for document in documents], documents)
        print(f"First {plays} plays: {show(counts)}; majority F1 {100 * baseline.f1:.1f}")
        calibration(verdicts, documents)
        met &= 100 * counts.f1 >= TARGETS.get(plays, 0)
    ours, theirs = compare(documents, list(combinations(range(5), 2)))
    print(f"Mean over all ten choices of two plays: F1 {ours:.1f}; majority {theirs:.1f}")
    rules = pooled([machine_groups(document.text, document.mentions) for document in documents], documents)
    learned = held_out(documents)
    print(f"Rules: {show(rules)}\nLearned, on a genre that it has not seen: {show(learned)}")
    sys.exit(0 if met and learned.f1 > rules.f1 else "A target is missed.")


if __name__ == "__main__":
    main()
