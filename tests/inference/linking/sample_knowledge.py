"""A small invented knowledge base, and texts with their mentions in brackets."""

import re

from inference.documents import Document, Mention, Play
from inference.linking.knowledge import Alias, Entity, KnowledgeBase, Link
from inference.linking.linker import Linker

EX = "http://example.org/"
ENTITIES = {
    "paris": ("Paris", "capital of France", ["france"]),
    "paris-tx": ("Paris", "town in the southern United States", ["texas"]),
    "france": ("France", "country", []),
    "texas": ("Texas", "state", []),
    "dallas": ("Dallas", "city", ["texas"]),
    "mercury": ("Mercury", "smallest planet, nearest to the sun in its orbit", []),
    "quicksilver": ("Mercury", "liquid metal, toxic element used in a thermometer", []),
    "mara": ("Mara Voss", "violinist", []),
    "jon": ("Jon Voss", "footballer", []),
    "egypt": ("Egypt", "country", []),
    "acme": ("Acme Robotics", "maker of robots", []),
    "it": ("It (novel)", "novel", []),
}
SENSES = {
    "Paris": {"paris": 80, "paris-tx": 20},
    "Mercury": {"mercury": 60, "quicksilver": 40},
    "Voss": {"jon": 80, "mara": 20},
    "It": {"it": 1},
}
ROWS = [
    *(Entity(EX + name, label, description) for name, (label, description, _) in ENTITIES.items()),
    *(Alias(label, EX + name, 0) for name, (label, _, _) in ENTITIES.items()),
    *(Alias(alias, EX + name, uses) for alias, senses in SENSES.items() for name, uses in senses.items()),
    *(Link(EX + name, EX + target) for name, (_, _, targets) in ENTITIES.items() for target in targets),
]


def knowledge(*extra):
    return KnowledgeBase([*ROWS, *extra])


def document(marked, groups=None, players=(), id="text"):
    """Each of `players` played exactly `groups`."""
    text, mentions = "", []
    for number, piece in enumerate(re.split(r"[][]", marked)):
        if number % 2:
            mentions.append(Mention(len(text), len(text) + len(piece)))
        text += piece
    groups = None if groups is None else tuple(map(tuple, groups))
    return Document(id, text, tuple(mentions), tuple(Play(player, groups) for player in players), groups)


def link(marked, groups=None, corrections=None, extra=()):
    text = document(marked, groups)
    return Linker(knowledge(*extra)).link(text.text, text.mentions, text.groups, corrections)


def names(links):
    return [one.entity and one.entity.removeprefix(EX) for one in links]
