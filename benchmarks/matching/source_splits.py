"""Small sets of three sources, cut from sets of one or two. A row's `entity` is for scoring only."""

import csv
from collections import defaultdict

from inference.correlation_clustering import Groups

ENTITIES = 400
PEOPLE_WITH_ALL_RECORDS = 120
PRESENT = 0.7
"""The chance that a person is in a source."""
STRAYING = 0.1
WORDS_KEPT = 0.8
"""In the simulated third shop's titles."""


def read(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def entities(folder, rng, count):
    """A random sample of entities, each as a list of (the number of its table, its row)."""
    names = ["records"] if (folder / "records.csv").exists() else ["left", "right"]
    rows = [(side, row) for side, name in enumerate(names) for row in read(folder / f"{name}.csv")]
    number = {(side, row.pop("id")): at for at, (side, row) in enumerate(rows)}
    groups, found = Groups(len(rows)), defaultdict(list)
    for match in read(folder / "matches.csv"):
        groups.join(groups.find(number[0, match["left_id"]]), number[len(names) - 1, match["right_id"]])
    for root, row in zip(groups.roots(), rows, strict=True):
        found[root].append(row)
    return rng.sample(list(found.values()), count)


def people_once(data, rng):
    """Each source has at most one of a person's records."""
    for entity, rows in enumerate(entities(data / "historical", rng, ENTITIES)):
        for source, (_, row) in zip(rng.sample(range(3), 3), rng.sample(rows, len(rows)), strict=False):
            if rng.random() < PRESENT:
                yield source, entity, row


def people_often(data, rng):
    """All of a person's records, each in a random source."""
    for entity, rows in enumerate(entities(data / "historical", rng, PEOPLE_WITH_ALL_RECORDS)):
        yield from ((rng.randrange(3), entity, row) for _, row in rows)


def people_mixed(data, rng):
    """Two sources have at most one of a person's records, and the second has up to three."""
    for entity, rows in enumerate(entities(data / "historical", rng, ENTITIES // 2)):
        for source, (_, row) in zip((0, 2, 1, 1, 1), rng.sample(rows, len(rows)), strict=False):
            if rng.random() < PRESENT:
                yield source, entity, row


def people_apart(data, rng):
    """A person has up to three records, nearly always in one source."""
    for entity, rows in enumerate(entities(data / "historical", rng, ENTITIES)):
        home = rng.randrange(3)
        for _, row in rng.sample(rows, min(3, len(rows))):
            yield home if rng.random() > STRAYING else rng.randrange(3), entity, row


def products_halved(data, rng):
    """Abt, and two halves of Buy, which have nothing in common."""
    for entity, rows in enumerate(entities(data / "abt-buy", rng, ENTITIES)):
        half = rng.randint(1, 2)
        yield from ((side and half, entity, row) for side, row in dict(rows).items())


def products_thrice(data, rng):
    """Abt, Buy and a simulated shop, which lists some of either's products with some words left out."""
    for entity, rows in enumerate(entities(data / "abt-buy", rng, ENTITIES)):
        yield from ((side, entity, row) for side, row in dict(rows).items())
        if rng.random() < PRESENT:
            row = rng.choice(rows)[1]
            words = [word for word in row["name"].split() if rng.random() < WORDS_KEPT]
            yield 2, entity, {"name": " ".join(words), "price": row["price"]}


SPLITS = {
    split.__name__: split
    for split in (people_once, people_often, people_mixed, people_apart, products_halved, products_thrice)
}


def split(name, data, rng):
    """Three shuffled tables, with ids that repeat and with their own column names, and each row's entity."""
    found = list(SPLITS[name](data, rng))
    tables, truth = [[], [], []], {}
    for source, entity, row in rng.sample(found, len(found)):
        key = str(len(tables[source]))
        truth[source, key] = entity
        renamed = {f"{column} {source}" if source else column: value for column, value in row.items()}
        tables[source].append({"id": key, **renamed})
    return tables, truth
