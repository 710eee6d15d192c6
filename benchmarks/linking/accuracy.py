"""Accuracy of entity linking: `python -m benchmarks.linking.accuracy DATA_DIR`.

Every folder of DATA_DIR/linking is a corpus, with docs.jsonl and kb/. The weights were fitted on the `tuning`
half of each, and the other half confirms them.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowd.formats.documents.files import read_documents
from crowd.formats.knowledge import knowledge_sources, read_knowledge
from crowd.formats.source import Source
from inference.documents import Document, Groups, Mention
from inference.linking.knowledge import is_emerging, select_slice
from inference.linking.linker import Linker, lookup_keys
from inference.linking.names import lookup_key


@dataclass(frozen=True)
class Text:
    """A document without its answers, and the answers."""

    document: Document
    entities: tuple[str | None, ...]
    groups: Groups | None
    tuning: bool

    @property
    def names(self):
        return [self.document.text[mention.start : mention.end] for mention in self.document.mentions]


def corpora(data):
    return sorted(path.parent for path in Path(data).glob("linking/*/docs.jsonl"))


def load(folder):
    """The texts, and the slice of the knowledge base that they need."""
    texts, keys = [], set()
    for number, (_, document) in enumerate(read_documents(Source.from_path(folder / "docs.jsonl"))):
        split = (document.extra or {}).get("split")
        spans = tuple(Mention(mention.start, mention.end) for mention in document.mentions)
        entities = tuple(mention.entity for mention in document.mentions)
        blind = replace(document, mentions=spans, gold=None)
        texts.append(Text(blind, entities, document.gold, split == "dev" if split else number % 2 == 0))
        keys |= lookup_keys(document.text, spans)
    return texts, select_slice(read_knowledge(knowledge_sources(folder / "kb")), keys)


def link_all(linker, texts, groups_of):
    return [linker.link(text.document.text, text.document.mentions, groups_of(text)) for text in texts]


def entities_of(links):
    return [[None if is_emerging(link.entity or "") else link.entity for link in text] for text in links]


def score(texts, answers):
    """Percentages. Accuracy, precision and F1 are of links, and `absent` is of mentions with no entity."""
    count = Counter()
    for text, entities in zip(texts, answers, strict=True):
        for truth, entity in zip(text.entities, entities, strict=True):
            count.update(true=bool(truth), given=bool(entity), right=bool(truth) and truth == entity)
            count.update(absent=not truth, found=not truth and not entity)
    return {
        "accuracy": 100 * count["right"] / count["true"],
        "precision": 100 * count["right"] / count["given"],
        "f1": 200 * count["right"] / (count["true"] + count["given"]),
        "absent": 100 * count["found"] / count["absent"],
    }


def commonest_sense(knowledge, name):
    listed = [alias for alias in knowledge.aliases([lookup_key(name)]) if alias.uses]
    exact = [alias for alias in listed if alias.name == name]
    listed = exact or [alias for alias in listed if alias.name.lower() == name.lower()]
    return max(listed, key=lambda alias: alias.uses).entity if listed else None


def calibration(texts, links):
    """How often a link is right, by its confidence."""
    pairs = [
        (link.confidence, link.entity == truth)
        for text, found in zip(texts, links, strict=True)
        for truth, link in zip(text.entities, found, strict=True)
        if link.entity
    ]
    confidence, right = np.array(pairs).T
    bands = {"under 0.5": (0, 0.5), "0.5 to 0.8": (0.5, 0.8), "0.8 to 0.95": (0.8, 0.95), "over": (0.95, 2)}
    inside = {name: (low <= confidence) & (confidence < high) for name, (low, high) in bands.items()}
    return "; ".join(f"{name}: {right[band].mean():.0%} of {band.sum()}" for name, band in inside.items())


def report(folder):
    texts, knowledge = load(folder)
    linker = Linker(knowledge)
    runs = {
        "none": link_all(linker, texts, lambda text: None),
        "rules": link_all(
            linker, texts, lambda text: linker.machine_groups(text.document.text, text.document.mentions)
        ),
    }
    if all(text.groups is not None for text in texts):
        runs["true groups"] = link_all(linker, texts, lambda text: text.groups)
    answers = {
        "commonest sense": [[commonest_sense(knowledge, name) for name in text.names] for text in texts]
    }
    answers |= {name: entities_of(links) for name, links in runs.items()}

    print(
        f"\n{folder.name}\n"
        "| Coreference | Accuracy | Tuning half | Other half | Precision | No entity, left unlinked |"
    )
    for name, found in answers.items():
        whole = score(texts, found)
        halves = [
            score(
                *zip(
                    *(pair for pair in zip(texts, found, strict=True) if pair[0].tuning == half), strict=True
                )
            )
            for half in (True, False)
        ]
        figures = [
            whole["accuracy"],
            *(half["accuracy"] for half in halves),
            whole["precision"],
            whole["absent"],
        ]
        print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")
    print("Right links by confidence, with the rules:", calibration(texts, runs["rules"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    for corpus in corpora(parser.parse_args().data):
        report(corpus)
