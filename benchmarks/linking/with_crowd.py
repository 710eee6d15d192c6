"""What the crowd's classes do for linking: `python -m benchmarks.linking.with_crowd DATA_DIR [--plot F.png]`.

It redoes figure 5 of Jiang et al. (2013) with simulated players, then learns aliases from each half of a
corpus and links the other half with them. It runs on every corpus that has true groups.
"""

import argparse
from dataclasses import replace
from random import Random

from benchmarks.linking.accuracy import corpora, entities_of, link_all, load, score
from crowd.formats.documents.files import read_documents
from crowd.formats.source import Source
from inference.coref.groups import PairCounts, count_pairs
from inference.coref.plays.aggregation import aggregate
from inference.coref.plays.crowd_fitting import fit_crowd
from inference.coref.plays.simulation import simulate_play
from inference.linking.dictionary import build_dictionary
from inference.linking.evidence import Observer
from inference.linking.knowledge import KnowledgeBase, fetch_slice, is_emerging
from inference.linking.linker import Linker, confident_groups, lookup_keys
from inference.linking.names import lookup_key

PLAYERS = 30


def simulate(texts, plays_each, carelessness):
    rng = Random(0)
    return [
        tuple(
            simulate_play(f"player-{player}", text.groups, len(text.entities), rng, carelessness)
            for player in rng.sample(range(PLAYERS), plays_each)
        )
        for text in texts
    ]


def single_player(truths, plays):
    pairs = zip(truths, plays, strict=True)
    return sum((count_pairs(play.groups, truth) for truth, own in pairs for play in own), PairCounts())


def matching_carelessness(texts, real):
    """At which one simulated player has the F1 on these texts that one real player has on theirs."""
    low, high = 0.0, 4.0
    for _ in range(8):
        middle = (low + high) / 2
        simulated = single_player([text.groups for text in texts], simulate(texts, 5, middle))
        low, high = (middle, high) if simulated.f1 > real.f1 else (low, middle)
    return high


def played(texts, plays):
    """The texts with the confident classes that their plays give."""
    documents = [replace(text.document, plays=own) for text, own in zip(texts, plays, strict=True)]
    crowd = fit_crowd(lambda: documents)
    verdicts = [aggregate(document, crowd) for document in documents]
    return [
        replace(text, document=replace(document, groups=confident_groups(verdict.groups, verdict.membership)))
        for text, document, verdict in zip(texts, documents, verdicts, strict=True)
    ]


def scores(linker, texts, coreference):
    groups_of = {
        "none": lambda text: None,
        "rules": lambda text: linker.machine_groups(text.document.text, text.document.mentions),
        "crowd": lambda text: text.document.groups,
        "true groups": lambda text: text.groups,
    }[coreference]
    return score(texts, entities_of(link_all(linker, texts, groups_of)))


class Extended:
    """A store with a dictionary's rows on top."""

    def __init__(self, knowledge, dictionary):
        self.loaded, self.learned = knowledge, KnowledgeBase(dictionary.rows())
        self.entity_count, self.links = knowledge.entity_count, knowledge.links
        self.inlink_counts = knowledge.inlink_counts

    def aliases(self, keys):
        return self.loaded.aliases(keys) + self.learned.aliases(keys)

    def entities(self, iris):
        return self.loaded.entities(iris) + self.learned.entities(iris)


def is_right(alias, texts):
    """Whether most of the mentions that it was learned from have its entity."""
    truths = [
        texts[name].entities[member]
        for name, members in alias.sources
        for member in members
        if lookup_key(texts[name].names[member]) == lookup_key(alias.name)
    ]
    return 2 * truths.count(alias.entity) > len(truths)


def aliases(knowledge, texts):
    print(
        "| Learned from | Aliases | Right | New ones | Right | Emerging | Other half: none | rules | crowd |"
    )
    by_id = {text.document.id: text for text in texts}
    observer = Observer(knowledge)
    for name, half in (("tuning half", True), ("other half", False)):
        seen = [text.document for text in texts if text.tuning == half]
        unseen = [text for text in texts if text.tuning != half]
        dictionary = build_dictionary(one for document in seen for one in observer.sightings(document))
        keys = set().union(*(lookup_keys(text.document.text, text.document.mentions) for text in unseen))
        linkers = Linker(knowledge), Linker(fetch_slice(Extended(knowledge, dictionary), keys))
        known = [alias for alias in dictionary.aliases if not is_emerging(alias.entity)]
        cells = [name]
        for some in (known, [alias for alias in known if alias.new]):
            cells += [len(some), f"{sum(is_right(alias, by_id) for alias in some) / len(some):.1%}"]
        cells.append(len(dictionary.emerging))
        for coreference in ("none", "rules", "crowd"):
            cells.append(
                " to ".join(f"{scores(one, unseen, coreference)['accuracy']:.2f}" for one in linkers)
            )
        print("| " + " | ".join(map(str, cells)) + " |")


def plot(figures, path):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(8, 4), layout="constrained").subplots()
    for place, measure in enumerate(("precision", "accuracy", "f1")):
        places = [number + 0.27 * (place - 1) for number in range(len(figures))]
        axes.bar(
            places,
            [row[measure] for row in figures.values()],
            0.27,
            label=measure,
            hatch=(None, "/", ".")[place],
        )
    axes.set_xticks(range(len(figures)), figures)
    axes.set(ylabel="%", title="Linking, by coreference (simulated players)")
    axes.legend(loc="lower right")
    axes.figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--plot")
    args = parser.parse_args()
    passages = [
        document for _, document in read_documents(Source.from_path(f"{args.data}/coref/ezcoref.jsonl"))
    ]
    real = single_player([one.gold for one in passages], [one.plays for one in passages])
    for folder in corpora(args.data):
        _, first = next(read_documents(Source.from_path(folder / "docs.jsonl")))
        if first.gold is None:
            continue
        texts, knowledge = load(folder)
        carelessness = matching_carelessness(texts, real)
        simulated = single_player([text.groups for text in texts], simulate(texts, 5, carelessness))
        print(f"\n{folder.name}, at a carelessness of {carelessness:.2f}")
        for name, counts in (("real", real), ("simulated", simulated)):
            print(
                f"One {name} player: precision {counts.precision:.1%}, "
                f"recall {counts.recall:.1%}, F1 {counts.f1:.1%}"
            )
        linker = Linker(knowledge)
        crowds = {count: played(texts, simulate(texts, count, carelessness)) for count in (1, 3, 5)}
        figures = {name: scores(linker, texts, name) for name in ("none", "rules")}
        figures |= {f"crowd of {count}": scores(linker, own, "crowd") for count, own in crowds.items()}
        figures["true groups"] = scores(linker, texts, "true groups")
        print("| Coreference | Precision | Recall (accuracy) | F1 |")
        for name, row in figures.items():
            print(f"| {name} | {row['precision']:.1f} | {row['accuracy']:.1f} | {row['f1']:.1f} |")
        aliases(knowledge, crowds[3])
        if args.plot:
            plot(figures, args.plot)


if __name__ == "__main__":
    main()
