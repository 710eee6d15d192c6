from itertools import combinations

import numpy as np
import pytest

from inference.correlation_clustering import partition
from inference.matching.clusters import cluster
from inference.matching.merge import merge
from inference.records import Record


def clustered(n, edges, known=None, one_to_one=False):
    result = cluster(n, *zip(*edges, strict=True), known, one_to_one)
    return result.labels.tolist(), result.conflicts.tolist()


def clique(nodes, weight=3):
    return [(a, b, weight) for a, b in combinations(nodes, 2)]


def test_a_reviewer_keeps_two_records_apart_and_the_conflict_is_shown():
    assert clustered(3, [(0, 1, 9), (1, 2, 5), (0, 2, 9)], known=[-1, -1, 0]) == ([0, 0, 1], [1])


def test_a_known_match_holds_against_the_crowd():
    assert clustered(3, [(0, 1, -9), (0, 2, 5), (1, 2, -7)], known=[1, -1, -1]) == ([0, 0, 1], [1])


def test_decisions_that_contradict_each_other_keep_the_records_apart():
    labels, conflicts = clustered(3, [(0, 1, 0), (1, 2, 0), (0, 2, 0)], known=[1, 1, 0])
    assert labels[0] != labels[2] and len(conflicts) == 1


@pytest.mark.parametrize("strength", [1, 3, 50])
def test_one_wrong_pair_does_not_chain_two_clusters(strength):
    edges = [*clique([0, 1, 2]), *clique([3, 4, 5]), (2, 3, strength)]
    assert clustered(6, edges) == ([0, 0, 0, 1, 1, 1], [6])
    assert clustered(6, edges, known=[-1] * 6 + [1]) == ([0] * 6, [])


def test_a_record_between_two_clusters_joins_only_one():
    assert clustered(7, [*clique([0, 1, 2]), *clique([3, 4, 5]), (6, 0, 4), (6, 3, 2)]) == (
        [0, 0, 0, 1, 1, 1, 0],
        [7],
    )


def test_a_weak_link_between_two_sure_pairs_is_cut_but_an_even_chain_holds():
    assert clustered(4, [(0, 1, 6), (1, 2, 2), (2, 3, 6)]) == ([0, 0, 1, 1], [1])
    assert clustered(4, [(0, 1, 6), (1, 2, 6), (2, 3, 6)]) == ([0] * 4, [])


def test_undecided_pairs_join_nothing_and_conflict_with_nothing():
    assert clustered(3, [(0, 1, 0), (1, 2, np.nan)]) == ([0, 1, 2], [])
    assert cluster(2, [], [], []).labels.tolist() == [0, 1]


def test_one_to_one_prefers_two_good_pairs_to_one_better_unless_it_is_known():
    edges = [(0, 2, 5), (0, 3, 4), (1, 2, 4)]
    assert clustered(4, edges, one_to_one=True) == ([0, 1, 1, 0], [0])
    assert clustered(4, edges, known=[1, -1, -1], one_to_one=True) == ([0, 1, 0, 2], [1, 2])


def test_planted_clusters_come_back_from_noisy_verdicts_in_any_order():
    rng = np.random.default_rng(0)
    planted = np.repeat(np.arange(6), 12)
    a, b = np.triu_indices(len(planted), 1)
    weight = np.where((planted[a] == planted[b]) ^ (rng.random(len(a)) < 0.1), 2.0, -2.0)
    order = rng.permutation(len(a))
    assert cluster(len(planted), a, b, weight).labels.tolist() == planted.tolist()
    assert cluster(len(planted), b[order], a[order], weight[order]).labels.tolist() == planted.tolist()


def test_partition_comes_close_to_the_best_of_all_partitions():
    everything = [[0]]
    for _ in range(6):
        everything = [[*labels, new] for labels in everything for new in range(max(labels) + 2)]
    a, b = np.triu_indices(7, 1)
    together = np.array(everything)[:, a] == np.array(everything)[:, b]
    reached = best = 0
    for weight in np.random.default_rng(0).normal(size=(100, len(a))):
        labels = partition(7, a, b, weight)
        reached += weight[labels[a] == labels[b]].sum()
        best += (together @ weight).max()
    assert reached > 0.98 * best


def test_a_merged_record_takes_the_commonest_value_then_the_longest():
    records = [
        Record("1", (("name", "Ann Lee"), ("city", "Rome"))),
        Record("2", (("name", "ann  lee"), ("city", "Rome, Italy"), ("tag", "a"), ("tag", "b"))),
        Record("3", (("name", "Annabel Lee"),)),
        Record("4", (("name", "Ann Lee"),)),
    ]
    assert merge(records) == Record(
        "1", (("name", "Ann Lee"), ("city", "Rome, Italy"), ("tag", "a"), ("tag", "b"))
    )
