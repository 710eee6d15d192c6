"""Laying out a text's graph as the paper's figure 4 draws it: mentions on the left, entities on the right."""

from collections import defaultdict
from itertools import pairwise
from statistics import mean
from textwrap import wrap
from typing import Any, NamedTuple

from inference.linking.knowledge import is_emerging

ROW, BOX_HEIGHT, TOP = 42, 34, 24
BOX_WIDTH, MENTIONS_AT, ENTITIES_AT = 122, 24, 214
"""The margins outside the two columns hold the arcs of classes and of coherence."""
LINE_CHARACTERS, LINE_HEIGHT = 18, 14


class Box(NamedTuple):
    x: int
    y: int
    lines: list[tuple[str, int]]
    title: str
    kind: str

    @property
    def middle(self) -> int:
        return self.y + BOX_HEIGHT // 2

    @property
    def centre(self) -> int:
        return self.x + BOX_WIDTH // 2


class Edge(NamedTuple):
    path: str
    kind: str
    width: float
    title: str


def box(x: int, y: float, words: str, title: str, kind: str) -> Box:
    lines = wrap(words[:200], LINE_CHARACTERS)
    if len(lines) > 2:
        lines = [lines[0], lines[1][: LINE_CHARACTERS - 1] + "…"]
    first = round(y) + 21 - LINE_HEIGHT // 2 * (len(lines) - 1)
    return Box(x, round(y), [(line, first + LINE_HEIGHT * n) for n, line in enumerate(lines)], title, kind)


def arc(x: int, one: Box, other: Box, side: int) -> str:
    reach = x + side * min(30, 14 + abs(one.middle - other.middle) // 12)
    return f"M{x} {one.middle}C{reach} {one.middle} {reach} {other.middle} {x} {other.middle}"


def panel(
    names: list[str], order: list[int], graph: dict[str, Any], classes: list[list[int]]
) -> dict[str, Any]:
    rows = max(len(names), len(graph["entities"]))

    def height(place: int, count: int) -> float:
        return TOP + (place + 0.5) * rows * ROW / count - ROW / 2

    chosen = {mention: entity for mention, entity, _, kept in graph["candidates"] if kept}
    left = {
        m: box(MENTIONS_AT, height(place, len(order)), names[m], names[m], "mention")
        for place, m in enumerate(order)
    }
    # An entity sits level with the mentions that may mean it, so that few edges cross.
    pulls = defaultdict(list)
    for mention, entity, _, _ in graph["candidates"]:
        pulls[entity].append(left[mention].y)
    right, lowest = {}, float(TOP - ROW)
    for place, entity in enumerate(sorted(pulls, key=lambda entity: mean(pulls[entity]))):
        iri, label = graph["entities"][entity]
        kind = "dropped" if entity not in chosen.values() else "emerging" if is_emerging(iri) else "chosen"
        lowest = min(max(lowest + ROW, mean(pulls[entity])), TOP + (rows - len(pulls) + place) * ROW)
        right[entity] = box(ENTITIES_AT, lowest, label or iri, f"{label} ({iri})", kind)

    start, bend = MENTIONS_AT + BOX_WIDTH, (MENTIONS_AT + BOX_WIDTH + ENTITIES_AT) // 2
    edges = [
        Edge(
            f"M{start} {left[m].middle}C{bend} {left[m].middle} {bend} {right[e].middle} {ENTITIES_AT} "
            f"{right[e].middle}",
            "chosen" if kept else "dropped",
            round(1 + 2 * chance, 1),
            f"{names[m]} → {graph['entities'][e][1]}: {chance:.0%}",
        )
        for m, e, chance, kept in graph["candidates"]
    ]
    edges += [
        Edge(arc(MENTIONS_AT, left[one], left[other], -1), "class", 2.5, "In one class")
        for group in classes
        for one, other in pairwise(group)
    ]
    edges += [
        Edge(
            arc(ENTITIES_AT + BOX_WIDTH, right[a], right[b], 1),
            "related",
            round(1 + 1.5 * weight, 1),
            "Related",
        )
        for a, b, weight in graph["coherence"]
    ]
    outcomes = (f"{names[m]}: {graph['entities'][chosen[m]][1] if m in chosen else 'no link'}" for m in order)
    return {
        "height": TOP + rows * ROW,
        "boxes": [*left.values(), *right.values()],
        "edges": edges,
        "summary": "; ".join(outcomes),
    }


def panels(picture: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Before and after, with the mentions in one order, in which a class stands together."""
    if not picture or not picture["mentions"]:
        return []
    names = [name for _, name in picture["mentions"]]
    first = {member: min(group) for group in picture["classes"] for member in group}
    order = sorted(range(len(names)), key=lambda place: first.get(place, place))
    return [
        panel(names, order, picture["before"], []),
        panel(names, order, picture["after"], picture["classes"]),
    ]
