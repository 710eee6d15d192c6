"""Ids follow their clusters through merges, splits, removals and undos."""

import random

import numpy as np
import pytest

from inference.stable_ids import ABSENT, Change, Ids, follow

RECORDS = "abcdefgh"


def labels_of(clusters):
    labels = np.full(len(RECORDS), ABSENT)
    for cluster in clusters.split():
        places = [RECORDS.index(name) for name in cluster]
        labels[places] = min(places)
    return labels


def history(*steps, seeds=(0,) * 8):
    """The ids of the last step's clusters, after steps such as "ab c"."""
    ids = Ids.empty().with_records(np.array(seeds))
    for step in steps:
        ids, _ = follow(ids, labels_of(step))
    return [ids.held[RECORDS.index(cluster[0])] for cluster in steps[-1].split()]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["a bc d", "abc d"], [2, 3]),
        (["a b", "ab"], [1]),
        (["abc", "a bc"], [2, 1]),
        (["a b", "ab", "b"], [1]),
        (["a b", "ab", "bc", "b c"], [1, 3]),
        (["a b", "b", "b c"], [2, 3]),
        (["abc defg", "abcdefg", "a bcdefg"], [3, 2]),
        (["abc defg", "abcdefg", "ab cdefg"], [1, 2]),
    ],
)
def test_the_larger_part_keeps_an_id_and_nothing_else_gets_it(steps, expected):
    assert history(*steps) == expected


@pytest.mark.parametrize(
    "steps",
    [
        ["a bc", "abc"],
        ["abcd", "a bcd"],
        ["ab c", "c"],
        ["ab c", "c", "a b c"],
        ["a", "a bc", "abc"],
        ["ab c", "ab cdef", "abcdef"],
        ["a bc", "adef bc", "abcdef"],
    ],
)
def test_going_back_brings_the_old_ids_back(steps):
    assert history(*steps, steps[0]) == history(steps[0])


def test_a_seeded_cluster_gets_its_id_by_whatever_way_it_forms():
    assert history("a b c d", "a bc d", "abc d", seeds=(70, 70, 70, 5, 0, 0, 0, 0)) == [70, 5]


def test_a_seed_stays_with_the_larger_part_when_its_own_record_leaves():
    assert history("ab c", "abc", "a bc", seeds=(1, 2, 3, 0, 0, 0, 0, 0))[1] == 1


def test_random_histories_keep_ids_distinct_and_log_every_change():
    rng = random.Random(0)
    for _ in range(40):
        ids, alive, before = Ids.empty().with_records(np.zeros(8, int)), set(), {}
        groups = dict.fromkeys(RECORDS, 0)
        for _ in range(12):
            groups |= {name: rng.randrange(-1, 5) for name in rng.sample(RECORDS, 2)}
            clusters = [c for n in range(5) if (c := "".join(r for r in RECORDS if groups[r] == n))]
            ids, changes = follow(ids, labels_of(" ".join(clusters)))
            now = {cluster: ids.held[RECORDS.index(cluster[0])] for cluster in clusters}
            assert len(set(now.values())) == len(now)
            assert all(now[cluster] == before[cluster] for cluster in now.keys() & before.keys())
            alive |= set(changes[changes[:, 0] == Change.NEW, 1])
            alive -= set(changes[changes[:, 0] == Change.RETIRED, 1])
            assert alive == set(now.values())
            before = now
