"""Tokens for the formats that need them. Every mention starts and ends at a token boundary."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

from inference.coref.groups import labels_of
from inference.documents import Document

_TOKEN = re.compile(r"\w+(?:[-'’.]\w+)*|\S")


def token_spans(document: Document) -> list[tuple[int, int]]:
    """Everything but white space."""
    edges = {edge for mention in document.mentions or () for edge in (mention.start, mention.end)}
    cuts = sorted({0, len(document.text), *edges})
    return [
        token.span() for start, end in pairwise(cuts) for token in _TOKEN.finditer(document.text, start, end)
    ]


def token_ranges(document: Document, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """For each mention, its first token and the one after its last."""
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    return [(bisect_left(starts, one.start), bisect_right(ends, one.end)) for one in document.mentions or ()]


def class_labels(document: Document) -> list[int]:
    """For each mention, the first mention of its class. Without groups, one entity makes one class."""
    mentions = document.mentions or ()
    if document.groups is not None:
        return labels_of(document.groups, len(mentions))
    first: dict[str, int] = {}
    return [
        first.setdefault(one.entity, index) if one.entity else index for index, one in enumerate(mentions)
    ]
