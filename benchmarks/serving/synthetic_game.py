"""Seeded input for a large game: a knowledge base, and short texts that simulated players have played."""

import json
import random

from benchmarks.harness.servers import SYLLABLES, csv_file

PLAYERS, PLAYS_EACH = 2000, 5
GOLD_EVERY = 500
TRUTH = [[0, 2], [1, 3]]
MISTAKES = [[[0, 2]], [[1, 3]], [[0, 2, 3]], [[0, 1, 2, 3]]]
STORIES = (
    (" sailed to ", ". There ", " mended the nets, and the crew called the harbour "),
    (" sang in ", ". Later ", " told the orchestra about the opera house of "),
    (" was elected in ", ". Then ", " promised lower taxes to the voters of "),
)


def word(kind, number):
    return "".join(random.Random(f"{kind}{number}").choices(SYLLABLES, k=3)).title()


def person(number):
    return f"{word('first', number % 5000)} {word('family', number // 2)}"


def place(number):
    return f"{word('place', number)} Bay"


def knowledge_files(entities):
    """People, of whom two share each family name, and as many places. Each links to three others."""
    rng, numbers = random.Random(1), range(entities // 2)
    listed = [(f"urn:person:{n}", person(n), "A made-up person", "Person") for n in numbers]
    listed += [(f"urn:place:{n}", place(n), "A made-up place", "Place") for n in numbers]
    aliases = [(label, iri, 10) for iri, label, *_ in listed]
    aliases += [(word("family", n // 2), f"urn:person:{n}", rng.randint(1, 9)) for n in numbers]
    links = ((iri, rng.choice(listed)[0]) for iri, *_ in listed for _ in range(3))
    return {
        "entities.csv": csv_file(["entity", "label", "description", "type"], listed),
        "aliases.csv": csv_file(["alias", "entity", "count"], aliases),
        "links.csv": csv_file(["source", "target"], links),
    }


def played_texts(count, entities):
    """A person and a place, each named twice. The knowledge base lacks the places' nicknames, and a fifth of
    the people. Most things are in a few texts, and the first place is in a twentieth of them."""
    rng = random.Random(1)
    accuracy = [rng.uniform(0.75, 0.99) for _ in range(PLAYERS)]
    for number in range(count):
        who = rng.randrange(count // 4) + (entities if rng.random() < 0.2 else 0)
        where = rng.randrange(count // 4) if rng.random() < 0.95 else 0
        names = person(who), place(where), word("family", who // 2), word("nickname", where)
        text, mentions = "", []
        for before, name in zip(("", *rng.choice(STORIES)), names, strict=True):
            mentions.append({"start": len(text + before), "end": len(text + before + name)})
            text += before + name
        plays = [
            {"worker": f"w{one}", "groups": TRUTH if rng.random() < accuracy[one] else rng.choice(MISTAKES)}
            for one in rng.sample(range(PLAYERS), PLAYS_EACH)
        ]
        gold = {} if number % GOLD_EVERY else {"gold": TRUTH}
        yield json.dumps(
            {"id": f"d{number}", "text": f"{text}.", "mentions": mentions, "plays": plays} | gold
        )
