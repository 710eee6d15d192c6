"""From raw files to exported links with simulated workers, and clusters beside transitive closure.

python -m benchmarks.matching.clusters DATA_DIR [--seeds N]
"""

import argparse
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.matching.candidates import PER_RECORD, shuffled_records, true_matches
from crowd.formats.pairs.link_writers import same_as_chunks
from crowd.formats.pairs.reader import read_pairs
from crowd.formats.source import Source
from inference.correlation_clustering import Groups
from inference.matching.candidates import propose
from inference.matching.clusters import cluster
from inference.truth.methods import infer
from inference.truth.problem import Pairs, Problem, Votes

ACCURACY, WORKERS, ANSWERS_A_PAIR, ROUNDS = 0.85, 20, 1.5, 8


def crowd_verdicts(pairs, same, one_to_one, seed):
    """(T,) log odds. Every pair gets one answer; the rest go, in rounds, to the least certain pairs."""
    rng = np.random.default_rng(seed)
    queue = rng.permuted(np.tile(np.arange(WORKERS), (len(same), 1)), axis=1)  # (T, WORKERS) who is next
    asked = np.zeros(len(same), int)
    task, worker, label = (np.empty(0, int) for _ in range(3))
    chosen, state = np.arange(len(same)), None
    for _ in range(ROUNDS + 1):
        answers = same[chosen] ^ (rng.random(len(chosen)) > ACCURACY)
        task, label = np.append(task, chosen), np.append(label, answers)
        worker = np.append(worker, queue[chosen, asked[chosen]])
        asked[chosen] += 1
        votes = Votes(task, worker, label, len(same), WORKERS)
        truths = infer(Problem(votes, pairs, one_to_one=one_to_one), previous=state)
        state = truths.state or None
        chosen = np.lexsort((rng.random(len(same)), np.abs(truths.log_odds)))
        chosen = chosen[: int((ANSWERS_A_PAIR - 1) * len(same) / ROUNDS)]
    assert len(task) <= ANSWERS_A_PAIR * len(same)
    return truths.log_odds


def pairs_within(labels):
    members = defaultdict(list)
    for record, label in enumerate(labels):
        members[label].append(record)
    return [pair for records in members.values() for pair in combinations(records, 2)]


def f1(found, truth):
    return 2 * len(found & truth) / (len(found) + len(truth))


def abt_buy(folder, seeds):
    left, right = shuffled_records(folder / "Abt.csv"), shuffled_records(folder / "Buy.csv")
    truth = true_matches(folder / "abt_buy_perfectMapping.csv")
    found, records = propose(left, right, PER_RECORD), left + right
    pairs = Pairs(records, found.left, found.right + len(left))
    same = np.array(
        [(records[a].id, records[b].id) in truth for a, b in zip(pairs.left, pairs.right, strict=True)]
    )
    for one_to_one in (False, True):
        scores = []
        for seed in range(seeds):
            log_odds = crowd_verdicts(pairs, same, one_to_one, seed)
            labels = cluster(len(records), pairs.left, pairs.right, log_odds, None, one_to_one).labels
            links = ((records[a].id, records[b].id) for a, b in pairs_within(labels) if a < len(left) <= b)
            exported = Source.from_bytes("links.nt", b"".join(same_as_chunks(links)))
            scores.append(f1({(pair.left_id, pair.right_id) for pair in read_pairs(exported)}, truth))
        yield f"Abt-Buy, {'declared one-to-one' if one_to_one else 'nothing declared'}", scores


def majority_verdicts(pairs, same, one_to_one, seed):
    """(T,) log odds from three answers a pair and nothing else, as answers collected elsewhere may be."""
    answers = same[:, None] ^ (np.random.default_rng(seed).random((len(same), 3)) > ACCURACY)
    return (2 * answers.sum(axis=1) - 3) * np.log(ACCURACY / (1 - ACCURACY))


def cora(folder, seeds):
    records = shuffled_records(folder / "cora.csv")
    place = {record.id: index for index, record in enumerate(records)}
    truth = {tuple(sorted((place[a], place[b]))) for a, b in true_matches(folder / "cora_gt.csv")}

    def closure(pairs, said_same):
        groups = Groups(len(records))
        for a, b in zip(pairs.left[said_same].tolist(), pairs.right[said_same].tolist(), strict=True):
            groups.join(a, b)
        return f1(set(pairs_within(groups.roots())), truth)

    for per_record in (PER_RECORD, 2 * PER_RECORD):
        pairs = Pairs(records, *propose(records, None, per_record)[:2])
        same = np.array(
            [(min(a, b), max(a, b)) in truth for a, b in zip(pairs.left, pairs.right, strict=True)]
        )
        for name, verdicts in (("TEST, 1.5 answers", crowd_verdicts), ("majority of 3", majority_verdicts)):
            scores = []
            for seed in range(seeds):
                log_odds = verdicts(pairs, same, False, seed)
                labels = cluster(len(records), pairs.left, pairs.right, log_odds).labels
                scores.append((f1(set(pairs_within(labels)), truth), closure(pairs, log_odds > 0)))
            yield per_record, name, *np.mean(scores, axis=0), closure(pairs, same)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    args = parser.parse_args()
    met = True
    print("| Links | Mean F1 | Lowest |\n|---|---|---|")
    for name, scores in abt_buy(args.data / "as-published/abt-buy", args.seeds):
        print(f"| {name} | {np.mean(scores):.3f} | {min(scores):.3f} |", flush=True)
        met &= min(scores) >= 0.95
    print("\n| Cora: pairs a record | Verdicts | Clusters | Transitive closure | With no wrong verdict |")
    print("|---|---|---|---|---|")
    for per_record, name, ours, closure, best in cora(args.data / "as-published/cora", args.seeds):
        print(f"| {per_record} | {name} | {ours:.3f} | {closure:.3f} | {best:.3f} |", flush=True)
        met &= ours > closure
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
