"""Terms for Turtle that is written as a stream. A library's graph would hold a whole export in memory."""

import re
from urllib.parse import quote

BASE = "urn:crowdlink:"


def literal(text: str) -> str:
    from pyoxigraph import Literal

    return str(Literal(text))


def iri(name: str, kind: str = "entity") -> str:
    """`name` with what an IRI cannot hold escaped. An id that is no IRI goes under `urn:crowdlink:KIND:`."""
    from pyoxigraph import NamedNode

    escaped = re.sub(r'[\s\0-\x1f\x7f<>"{}|\\^`]|%(?![0-9a-fA-F]{2})', lambda found: quote(found[0]), name)
    try:
        return NamedNode(escaped).value
    except ValueError:
        return f"{BASE}{kind}:{quote(name, safe='')}"
