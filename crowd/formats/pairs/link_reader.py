"""Pairs stated as RDF: `owl:sameAs` and its kin, and the Alignment format."""

from collections import defaultdict
from collections.abc import Iterator

from crowd.formats.decoding import read_start
from crowd.formats.errors import InputError
from crowd.formats.rdf.reader import read_statements, syntax
from crowd.formats.safe_xml import xml_elements
from crowd.formats.source import Source

ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_PROPERTIES = {
    SAME_AS: 1,
    "http://www.w3.org/2004/02/skos/core#exactMatch": 1,
    "http://www.w3.org/2002/07/owl#differentFrom": 0,
}
# Other relations, such as `<` and `?`, name a pair but do not settle it.
_RELATIONS = {"=": 1, "equivalence": 1, "!=": 0, "%": 0}
_CELL_PARTS = ("entity1", "entity2", "relation")

Link = tuple[int | None, str, str, int | None]  # line, left IRI, right IRI, label


def read_links(source: Source) -> Iterator[Link]:
    # Published alignments are often not valid RDF/XML, so they are read as the plain XML that they are.
    plain = syntax(source) == "rdf" and ALIGNMENT in read_start(source)
    found = plain
    for link in _xml_cells(source) if plain else _stated_links(source):
        found = True
        yield link
    if not found:
        raise InputError(source.name, None, "has neither owl:sameAs statements nor Alignment cells")


def _xml_cells(source: Source) -> Iterator[Link]:
    cell: dict[str, str] = {}
    for line, name, attributes, text in xml_elements(source):
        if name in _CELL_PARTS:
            iris = (value for key, value in attributes.items() if key.endswith("resource"))
            cell[name] = next(iris, text).strip()
        elif name == "Cell":
            yield _link(source, line, cell)
            cell = {}


def _stated_links(source: Source) -> Iterator[Link]:
    from pyoxigraph import Literal, NamedNode

    cells: dict[object, dict[str, str]] = defaultdict(dict)
    for statement in read_statements(source):
        subject, iri, value = statement.subject, statement.predicate.value, statement.object
        if iri in _PROPERTIES and isinstance(subject, NamedNode) and isinstance(value, NamedNode):
            yield None, subject.value, value.value, _PROPERTIES[iri]
        elif (part := iri.removeprefix(ALIGNMENT).lstrip("#")) in _CELL_PARTS:
            cells[subject][part] = value.value if isinstance(value, NamedNode | Literal) else ""
    for cell in cells.values():
        yield _link(source, None, cell)


def _link(source: Source, line: int | None, cell: dict[str, str]) -> Link:
    if not cell.get("entity1") or not cell.get("entity2"):
        raise InputError(
            source.name, line, "a Cell needs both entity1 and entity2, each with an rdf:resource"
        )
    return line, cell["entity1"], cell["entity2"], _RELATIONS.get(cell.get("relation", "=").lower())
