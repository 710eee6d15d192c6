"""An XML parser that keeps to the limits and opens nothing that a document names.

Not defusedxml: it allows all entities or none, and RDF/XML commonly shortens its IRIs with small ones.
"""

import re
from collections.abc import Callable, Iterator
from xml.parsers import expat

from crowd.formats import limits
from crowd.formats.decoding import BLOCK, open_text
from crowd.formats.errors import InputError, quoted
from crowd.formats.source import Source

# Line, name without its prefix, attributes, and the text after the last child.
Element = tuple[int, str, dict[str, str], str]


def xml_pieces(source: Source) -> Iterator[str]:
    """The text without its declaration, which may name an encoding that it no longer has."""
    with open_text(source) as stream:
        yield re.sub(r"\A(\s*)<\?xml\s[^>]*\?>", r"\1", stream.read(BLOCK))
        yield from iter(lambda: stream.read(BLOCK), "")


def xml_elements(source: Source) -> Iterator[Element]:
    """Each element as it closes."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    opened: list[tuple[int, dict[str, str]]] = []
    closed: list[Element] = []
    text = ""

    def refuse(cause: str) -> InputError:
        return InputError(source.name, parser.CurrentLineNumber, cause)

    def start(_: str, attributes: dict[str, str]) -> None:
        nonlocal text
        text = ""
        opened.append((parser.CurrentLineNumber, attributes))
        if len(opened) > limits.NESTING:
            raise refuse(limits.TOO_DEEP)

    def characters(more: str) -> None:
        nonlocal text
        text += more
        if len(text) > limits.FIELD_CHARACTERS:
            raise refuse(limits.TOO_LONG)

    def end(name: str) -> None:
        nonlocal text
        line, attributes = opened.pop()
        closed.append((line, name.rpartition(":")[2], attributes, text))
        text = ""

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = _entity_check(refuse)
    try:
        for number, piece in enumerate(xml_pieces(source)):
            # The RDF parser takes entities from anywhere in the DOCTYPE, comments included.
            if number == 0:
                _check_declarations(piece, refuse)
            parser.Parse(piece)
            if number == 0 and not opened and not closed and len(piece) > BLOCK // 2:
                raise refuse(f"has no element within its first {BLOCK:,} characters")
            yield from closed
            closed.clear()
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise InputError(
            source.name, error.lineno, f"is not valid XML: {expat.ErrorString(error.code)}"
        ) from None
    yield from closed


def _entity_check(refuse: Callable[[str], InputError]) -> Callable[..., None]:
    def check(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            raise refuse(f"the entity {quoted(name)} names another file, which is never opened")

    return check


def _check_declarations(start: str, refuse: Callable[[str], InputError]) -> None:
    lengths: dict[str, int] = {}
    for name, value in re.findall(r"<\s*!ENTITY\s*%?\s*(\S+)([^<]*)", start):
        inner = sum(lengths.get(used, 0) for used in re.findall(r"&([^;&]+);", value))
        lengths[name] = len(value.rstrip()) + inner
        if lengths[name] > limits.XML_ENTITY_CHARACTERS:
            most = limits.XML_ENTITY_CHARACTERS
            raise refuse(f"the entity {quoted(name)} expands past the limit of {most:,} characters")
