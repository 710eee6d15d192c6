"""A text's graph before and after its classes, cut down to fit a picture like the paper's figure 4."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from inference.coref.groups import labels_of
from inference.documents import Groups, Mention
from inference.linking.coherence import relatedness
from inference.linking.linker import Corrections, Linker
from inference.linking.results import MentionLink

MAX_MENTIONS = 12
MIN_RELATEDNESS = 0.05


@dataclass(frozen=True, slots=True)
class Graph:
    entities: tuple[tuple[str, str], ...]
    """IRI and label."""
    candidates: tuple[tuple[int, int, float, bool], ...]
    """A place in `Picture.mentions`, a place in `entities`, the probability, and whether it was chosen."""
    coherence: tuple[tuple[int, int, float], ...]
    """Two places in `entities`, and a weight from 0 to 1."""


@dataclass(frozen=True, slots=True)
class Picture:
    mentions: tuple[tuple[int, str], ...]
    """Index and spelling, in the text's order. A name is shown once for each class."""
    classes: Groups
    """Places in `mentions`: the mention-mention edges."""
    before: Graph
    after: Graph
    left_out: int
    """How many more names the text has."""


def picture(
    linker: Linker,
    text: str,
    mentions: Sequence[Mention],
    groups: Groups,
    corrections: Corrections | None = None,
    limit: int = MAX_MENTIONS,
) -> Picture:
    before, after = linker.link(text, mentions), linker.link(text, mentions, groups, corrections)
    return picture_of(linker, text, mentions, groups, before, after, limit)


def picture_of(
    linker: Linker,
    text: str,
    mentions: Sequence[Mention],
    groups: Groups,
    before: Sequence[MentionLink],
    after: Sequence[MentionLink],
    limit: int = MAX_MENTIONS,
) -> Picture:
    """Classes that changed a link come first, then those with several names."""
    classes: dict[int, dict[str, int]] = {}
    for index, (mention, label) in enumerate(zip(mentions, labels_of(groups, len(mentions)), strict=True)):
        classes.setdefault(label, {}).setdefault(text[mention.start : mention.end], index)

    def rank(names: dict[str, int]) -> tuple[bool, bool, bool]:
        changed = any(before[index].entity != after[index].entity for index in names.values())
        return not changed, len(names) < 2, all(len(before[index].candidates) < 2 for index in names.values())

    ranked = [(index, name) for names in sorted(classes.values(), key=rank) for name, index in names.items()]
    shown = sorted(ranked[:limit])
    place = {index: number for number, (index, _) in enumerate(shown)}
    together = (
        tuple(place[index] for index in names.values() if index in place) for names in classes.values()
    )
    return Picture(
        mentions=tuple(shown),
        classes=tuple(group for group in together if len(group) > 1),
        before=_graph(linker, [before[index] for index in place]),
        after=_graph(linker, [after[index] for index in place], only_chosen=True),
        left_out=len(ranked) - len(shown),
    )


def _graph(linker: Linker, links: Sequence[MentionLink], only_chosen: bool = False) -> Graph:
    """With `only_chosen`, a class keeps its best entity alone, as the paper draws it."""
    edges = [
        (mention, candidate, candidate.entity == link.entity)
        for mention, link in enumerate(links)
        for candidate in link.candidates
        if not (only_chosen and link.case) or candidate.entity == link.entity
    ]
    labels = {candidate.entity: candidate.label for _, candidate, _ in edges}
    place = {iri: number for number, iri in enumerate(labels)}
    owners = {iri: {mention for mention, candidate, _ in edges if candidate.entity == iri} for iri in labels}
    related = (
        (place[one], place[other], round(relatedness(linker.link_index[one], linker.link_index[other]), 3))
        for one, other in combinations(labels, 2)
        if owners[one] != owners[other]
    )
    return Graph(
        entities=tuple(labels.items()),
        candidates=tuple(
            (mention, place[one.entity], one.probability, chosen) for mention, one, chosen in edges
        ),
        coherence=tuple(edge for edge in related if edge[2] >= MIN_RELATEDNESS),
    )
