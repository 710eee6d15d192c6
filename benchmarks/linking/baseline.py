"""The plainest linker, to time `link` against: `python -m benchmarks.linking.baseline DOCS KB OUT`.

It loads the three tables with the standard library, checks nothing, and takes each name's commonest sense.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path


def rows(folder, table):
    path = next(Path(folder).glob(f"{table}.tsv*"))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        next(lines)
        for line in lines:
            yield line.rstrip("\n").split("\t")


def main(documents, folder, out):
    entities = {entity: (label, description) for entity, label, description in rows(folder, "entities")}
    senses, links = defaultdict(list), defaultdict(list)
    for alias, entity, count in rows(folder, "aliases"):
        senses[alias].append((float(count), entity))
    for source, target in rows(folder, "links"):
        links[source].append(target)
    with Path(documents).open(encoding="utf-8") as lines, Path(out).open("w", encoding="utf-8") as linked:
        for document in map(json.loads, lines):
            for mention in document["mentions"]:
                _, entity = max(senses.get(document["text"][mention["start"] : mention["end"]], [(0, None)]))
                mention["entity"] = entity if entity in entities else None
            linked.write(json.dumps(document) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
