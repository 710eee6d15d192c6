"""A text's links as they are stored, and why each was chosen, in plain words.

A node is the mentions that were decided together. It has their `mentions` (indexes) and `spans`, the fields
of `MentionLink`, the entity's `label`, whether people `played` the class, and `alone`: the mentions that the
knowledge base alone would link otherwise, each with the label that it would get.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from game.linking.models import LinkedText
from inference.basis import Basis
from inference.linking.knowledge import is_emerging
from inference.linking.results import Decider

Node = dict[str, Any]

DOUBTFUL_BELOW = 0.6
TELLING = 0.3
"""Log odds. Less than this is not worth a sentence."""
LISTED = 4

VERDICTS = {
    Decider.CORRECTION: "You corrected this link.",
    Decider.EMERGING: "No entity of the knowledge base fits, and an emerging one goes by this name.",
    Decider.POOR_FIT: "The knowledge base has this name, but none of its entities fits the text.",
    Decider.NO_CANDIDATES: "The dictionary has no entity by this name.",
}
CASES = {
    1: "Each has candidates, so they were pooled and one entity was kept for all.",
    2: "Those that the knowledge base lacks take the entity of the others.",
}


def is_doubtful(node: Node) -> bool:
    """A mention with no candidates leaves nothing to weigh, and so nothing to doubt."""
    return node["decider"] != Decider.NO_CANDIDATES and node["confidence"] < DOUBTFUL_BELOW


def link_basis(node: Node) -> Basis:
    """Players group mentions, but only a requester's correction chooses an entity."""
    return Basis.REVIEWER if node["decider"] == Decider.CORRECTION else Basis.MODEL


def with_corrections(nodes: Iterable[Node], corrections: Mapping[tuple[int, int], str]) -> Iterator[Node]:
    """Stored nodes under the corrections that stand now. One whose correction is gone waits for a run."""
    for node in nodes:
        own = {span: corrections[span] for span in map(tuple, node["spans"]) if span in corrections}
        if own:
            usual = node["entity"] if (node["entity"] or "") in own.values() else next(iter(own.values()))
            corrected = node | {"confidence": 1.0, "decider": Decider.CORRECTION}
            for span in map(tuple, node["spans"]):
                yield corrected | {"spans": [span], "entity": own.get(span, usual) or None}
        elif node["decider"] != Decider.CORRECTION:
            yield node


def names_in(node: Node, content: str) -> list[str]:
    return list(dict.fromkeys(content[start:end] for start, end in node["spans"]))


def listing(words: Iterable[str]) -> str:
    *others, last = [f"“{word}”" for word in words][:LISTED]
    return f"{', '.join(others)} and {last}" if others else last


def evidence(node: Node, pooled: bool) -> Iterator[str]:
    chosen, *rivals = node["candidates"]
    usual = max(node["candidates"], key=lambda candidate: candidate["prior"])
    if not rivals:
        yield f"It is the only entity that goes by {'any of these names' if pooled else 'this name'}."
    elif usual is not chosen:
        yield f"By name alone it would be {usual['label']}, but that fits this text less well."
    elif pooled:
        yield "It is the likeliest meaning of these names together."
    else:
        yield f"It is the name’s commonest meaning, at {min(chosen['prior'], 0.99):.0%} of uses."
    if node["words"]:
        yield f"The text and the entity’s description share {listing(node['words'])}."
    if chosen["coherence"] - max((rival["coherence"] for rival in rivals), default=0) >= TELLING:
        yield "It is connected to other entities of this text."


def reasons(node: Node, content: str) -> list[str]:
    names, verdict = names_in(node, content), VERDICTS.get(node["decider"])
    sentences = [verdict] if verdict else list(evidence(node, pooled=len(names) > 1))
    if node["case"] and len(names) > 1:
        who = "People" if node["played"] else "The rules"
        weighed = "" if verdict else CASES.get(node["case"], "")
        sentences.append(f"{who} put {len(names)} names in one class. {weighed}".strip())
    spans = dict(zip(node["mentions"], node["spans"], strict=True))
    alone = {content[slice(*spans[mention])]: label for mention, label in node["alone"]}
    for name, label in list(alone.items())[:LISTED]:
        sentences.append(
            f"With the knowledge base alone, “{name}” would be {label or 'left without a link'}."
        )
    return sentences


def described(linked: LinkedText, nodes: Iterable[Node]) -> list[Node]:
    """Nodes as the page and the API show them. `corrected` is the span that the requester corrected."""
    content = linked.text.content
    corrections = set(linked.text.corrected_links.values_list("start", "end"))
    return [
        {
            **{name: value for name, value in node.items() if name != "alone"},
            "names": names_in(node, content),
            "emerging": is_emerging(node["entity"] or ""),
            "basis": link_basis(node),
            "doubtful": is_doubtful(node),
            "corrected": next((span for span in node["spans"] if tuple(span) in corrections), None),
            "reasons": reasons(node, content),
        }
        for node in nodes
    ]
