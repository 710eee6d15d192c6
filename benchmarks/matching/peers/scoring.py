"""What the peers' drivers share. Their environments lack Crowdlink, so this imports none of it."""

import csv
import json
import random
from collections import defaultdict
from itertools import combinations

SEED = 0


def read_set(folder):
    """One or two shuffled tables as {key: row}, with None for an empty cell, and the matching keys."""
    names = ["records"] if (folder / "records.csv").exists() else ["left", "right"]

    def rows(name):
        with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as stream:
            return list(csv.DictReader(stream))

    tables, keys = [], {}
    for name in names:
        shuffled = rows(name)
        random.Random(SEED).shuffle(shuffled)  # Ids and row order can betray the truth.
        tables.append({})
        for row in shuffled:
            key = keys[name, row.pop("id")] = len(keys)
            tables[-1][key] = {name: " ".join(cell.lower().split()) or None for name, cell in row.items()}
    return tables, {
        frozenset((keys[names[0], row["left_id"]], keys[names[-1], row["right_id"]]))
        for row in rows("matches")
    }


def pairs_within_clusters(labelled_keys):
    clusters = defaultdict(list)
    for label, key in labelled_keys:
        clusters[label].append(key)
    return [pair for keys in clusters.values() for pair in combinations(keys, 2)]


def report(answers, pairs_at, thresholds, matches):
    """Print a line of JSON: F1 at the first threshold, which is the default, and at the best of them."""
    f1 = {}
    for threshold in thresholds:
        found = set(map(frozenset, pairs_at(threshold)))
        f1[threshold] = round(2 * len(found & matches) / (len(found) + len(matches)), 3)
    best = max(f1, key=f1.__getitem__)
    point = {"answers": answers, "f1": f1[thresholds[0]], "best_f1": f1[best], "best_threshold": best}
    print(json.dumps(point), flush=True)
