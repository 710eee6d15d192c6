"""Recall of five candidates a record beside plain character TF-IDF, and how time and memory scale.

python -m benchmarks.matching.candidates DATA_DIR [--only recall|scale]
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness.process_cost import CROWDLINK, measure
from benchmarks.matching.episodes import HELD_OUT, KINDS, episodes
from crowd.formats.pairs.judgments import read_gold
from crowd.formats.pairs.reader import read_pairs
from crowd.formats.pairs.records import read_records
from crowd.formats.source import Source
from crowd.formats.tables.csv_writer import csv_chunks, write_atomically
from inference.matching.candidates import propose

PER_RECORD = 5
TABLES = ("left.csv", "right.csv", "matches.csv")
SETS = {
    "records/abt-buy": (TABLES, 0.98),
    "records/walmart-amazon": (TABLES, 0.98),
    "records/restaurant": (TABLES, None),
    "rdf/dbpedia-linkedmdb": (("source.nt", "target.nt", "alignment.xml"), 0.95),
    "rdf/doremus-fpt": (("source.ttl", "target.ttl", "refalign.rdf"), None),
    "rdf/oaei2010-restaurant": (
        ("restaurant1.nt", "restaurant2.nt", "restaurant1_restaurant2_goldstandard.rdf"),
        None,
    ),
}


def record_text(record):
    return " ".join(value for _, value in record.fields)


def shuffled_records(path):
    """Row order can betray the truth, so it is thrown away."""
    records = [record for _, record in read_records(Source.from_path(path))]
    random.Random(str(path.name)).shuffle(records)
    return records


def true_matches(path):
    return {(gold.left_id, gold.right_id) for gold in read_gold(Source.from_path(path)) if gold.truth}


def plain_tfidf(left, right):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True, dtype=np.float32)
    vectors = vectoriser.fit_transform(map(record_text, left + right))
    others = vectors[len(left) :].T.tocsr()
    for a in range(len(left)):
        for b in np.argpartition(-(vectors[a] @ others).toarray()[0], PER_RECORD)[:PER_RECORD]:
            yield a, b


def recall_sets(data):
    for name, (files, target) in SETS.items():
        left, right = (shuffled_records(data / name / file) for file in files[:2])
        yield name, left, right, true_matches(data / name / files[2]), target
    for name, sources in (KINDS | HELD_OUT).items():
        left, right = episodes(sources)
        yield f"synthetic episodes: {name}", left, right, {(record.id, record.id) for record in left}, None


def recall(data):
    print("| Set | Matches | Found | Plain TF-IDF | Target |\n|---|---|---|---|---|")
    met = True
    for name, left, right, truth, target in recall_sets(data):
        found = propose(left, right, PER_RECORD)
        ours, plain = (
            len(truth & {(left[a].id, right[b].id) for a, b in pairs}) / len(truth)
            for pairs in (zip(found.left, found.right, strict=True), plain_tfidf(left, right))
        )
        print(f"| {name} | {len(truth):,} | {ours:.1%} | {plain:.1%} | {f'{target:.0%}' if target else ''} |")
        met &= ours >= max(plain, target or 0)
    return met


def write_synthetic(folder, size, models):
    """Two tables in which row i matches row i: real records with words swapped, then a noisy copy."""
    rng = random.Random(size)
    columns = list(dict.fromkeys(name for record in models for name, _ in record.fields))
    words = [word for record in models for word in record_text(record).split()]

    def invented(word):
        if any(map(str.isdigit, word)):
            return "".join(rng.choice("0123456789") if c.isdigit() else c for c in word)
        return rng.choice(words) if rng.random() < 0.3 else word

    def noisy(word):
        chance, place = rng.random(), rng.randrange(len(word))
        return "" if chance < 0.2 else word[:place] + word[place + 1 :] if chance < 0.3 else word

    left = [
        [" ".join(map(invented, fields.get(column, "").split())) for column in columns]
        for fields in (dict(model.fields) for model in rng.choices(models, k=size))
    ]
    right = [[" ".join(filter(None, map(noisy, cell.split()))) for cell in row] for row in left]
    for side, rows in (("left", left), ("right", right)):
        numbered = [[number, *row] for number, row in enumerate(rows)]
        rng.shuffle(numbered)
        write_atomically(folder / f"{side}.csv", csv_chunks(["id", *columns], numbered))


def scale(data, model):
    print("\n| Synthetic records | Seconds | CPU seconds | Peak MB | Found |\n|---|---|---|---|---|")
    models, cpu, megabytes = shuffled_records(data / model), [], 0
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_synthetic(folder, size, models)
            command = ["candidates", folder / "left.csv", folder / "right.csv", "--out", folder / "pairs.csv"]
            seconds, cpu_seconds, megabytes = measure(*CROWDLINK, *command)
            found = sum(
                pair.left_id == pair.right_id for pair in read_pairs(Source.from_path(folder / "pairs.csv"))
            )
        cpu.append(cpu_seconds)
        figures = f"{seconds:.1f} | {cpu[-1]:.1f} | {megabytes:,.0f} | {found / size:.1%}"
        print(f"| {size:,} by {size:,} | {figures} |", flush=True)
    print(f"\nTen times as many take {cpu[1] / cpu[0]:.1f} times the CPU (target: 25, under 2 GB)")
    return cpu[1] / cpu[0] <= 25 and megabytes < 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("recall", "scale"))
    parser.add_argument(
        "--like", default="records/walmart-amazon/right.csv", help="the synthetic records' model"
    )
    args = parser.parse_args()
    met = args.only == "scale" or recall(args.data)
    met &= args.only == "recall" or scale(args.data, args.like)
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
