"""The alias dictionary as TSV and as SKOS. Both stream: they take each entity with its aliases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from crowd.formats.knowledge.table_reader import ALIAS_COLUMNS
from crowd.formats.rdf.turtle_writer import BASE, iri, literal
from crowd.formats.tables.csv_writer import protect
from inference.linking.dictionary import Dictionary
from inference.linking.knowledge import Alias, Entity, KnowledgeBase, is_emerging

Entry = tuple[Entity, Iterable[Alias]]


def learned_entries(dictionary: Dictionary, knowledge: KnowledgeBase) -> list[Entry]:
    """What has been learned, with the labels of the known entities."""
    aliases: dict[str, list[Alias]] = defaultdict(list)
    emerging = {}
    for row in dictionary.rows():
        if isinstance(row, Alias):
            aliases[row.entity].append(row)
        else:
            emerging[row.iri] = row
    return [
        (emerging.get(name) or knowledge.entity(name), aliases[name])
        for name in sorted({*aliases, *emerging})
    ]


def tsv_chunks(entries: Iterable[Entry]) -> Iterator[bytes]:
    """The columns of aliases.tsv, then the entity's label and where the alias came from. No quoting."""
    yield _line(*ALIAS_COLUMNS, "label", "origin")
    for entity, aliases in entries:
        origins = ("loaded", "emerging" if is_emerging(entity.iri) else "learned")
        yield b"".join(
            _line(alias.name, entity.iri, f"{alias.uses:.15g}", entity.label, origins[alias.learned])
            for alias in aliases
        )


def _line(*cells: str) -> bytes:
    return ("\t".join(_cell(" ".join(cell.split())) for cell in cells) + "\n").encode()


def _cell(text: str) -> str:
    # A spreadsheet takes a leading quotation mark for quoting, and would run a formula that follows it.
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else protect(text)


def skos_chunks(
    entries: Iterable[Entry], title: str = "Alias dictionary", merged: Mapping[str, str] | None = None
) -> Iterator[bytes]:
    """Turtle. `merged` gives the emerging ids that now lead to another entity."""
    scheme = f"<{BASE}dictionary>"
    yield (
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        "@prefix dct: <http://purl.org/dc/terms/> .\n\n"
        f"{scheme} a skos:ConceptScheme ;\n    dct:title {literal(title)} .\n"
    ).encode()
    for entity, aliases in entries:
        # SKOS forbids a label that is both preferred and alternative.
        texts = [("altLabel", name) for name in sorted({alias.name for alias in aliases} - {entity.label})]
        texts = [("prefLabel", entity.label), *texts, ("definition", entity.description)]
        lines = "".join(f"    skos:{name} {literal(text)} ;\n" for name, text in texts if text)
        yield f"\n<{iri(entity.iri)}> a skos:Concept ;\n{lines}    skos:inScheme {scheme} .\n".encode()
    for old, new in (merged or {}).items():
        yield f"\n<{iri(old)}> dct:isReplacedBy <{iri(new)}> .\n".encode()
