"""Documents from JSON Lines, JSON, NIF, CoNLL-U, tables and plain text, and back to JSON Lines.

Texts are kept exactly as they are, line ends too, because mentions are offsets into them.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from crowd.formats.decoding import open_text, read_start
from crowd.formats.documents.conllu import conll_documents, is_conll
from crowd.formats.documents.json_fields import FieldError, document_fields, parse_document
from crowd.formats.documents.nif import nif_documents
from crowd.formats.errors import InputError, quoted
from crowd.formats.json_values import json_values
from crowd.formats.rdf.reader import is_rdf
from crowd.formats.source import Source
from crowd.formats.tables.csv_writer import write_atomically
from crowd.formats.tables.reader import is_binary_table, read_table
from inference.documents import MAX_CHARACTERS, Document

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_JSON_COLUMNS = ("mentions", "plays", "groups", "gold")
# NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None if name == "NaN" else float(name))
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)

_Found = Iterator[tuple[int, Any]]


def read_documents(source: Source) -> Iterator[tuple[int, Document]]:
    """Each document, with the line on which it starts. JSON and CSV are streamed.

    A table has a `text` column, and JSON in any of `mentions`, `plays`, `groups` and `gold`. A plain text
    file is one document, named after the file. Other documents without an id get the file's name and
    their place in it.
    """
    stem = Path(source.name.removesuffix(".gz")).stem[:150] or "text"
    if is_binary_table(source):
        found = _table_rows(source)
    elif is_conll(source):
        found = conll_documents(source)
    elif source.suffix == ".nif" or (source.suffix not in (".txt", ".jsonl") and is_rdf(source)):
        found = nif_documents(source)
    elif source.suffix in _JSON_SUFFIXES or _JSON_START.match(read_start(source)):
        found = _json_values(source)
    elif source.suffix in _TABLE_SUFFIXES:
        found = _table_rows(source)
    else:
        found = _plain_text(source, stem)
    first_lines: dict[str, int] = {}
    for line, fields in found:
        try:
            document = parse_document(fields, f"{stem}-{len(first_lines) + 1}")
        except FieldError as error:
            raise InputError(source.name, line, str(error)) from None
        if document.id in first_lines:
            cause = (
                f"document {quoted(document.id)} is also on line {first_lines[document.id]}; ids must differ"
            )
            raise InputError(source.name, line, cause)
        first_lines[document.id] = line
        yield line, document
    if not first_lines:
        raise InputError(source.name, None, "has no documents")


def document_lines(documents: Iterable[Document], *, linked: bool = False) -> Iterator[bytes]:
    """JSON Lines with every key that was read. With `linked`, a mention without an entity gets null."""
    for document in documents:
        line = _ENCODER.encode(document_fields(document, linked=linked))
        # JSON allows these bare, but some readers split lines at them.
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield line.encode() + b"\n"


def write_documents(path: str | Path, documents: Iterable[Document], *, linked: bool = False) -> None:
    write_atomically(path, document_lines(documents, linked=linked))


def _plain_text(source: Source, name: str) -> _Found:
    with open_text(source) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            source.name, None, f"is over the limit of {MAX_CHARACTERS:,} characters for one text"
        )
    if text.strip():
        yield 1, {"id": name, "text": text}


def _table_rows(source: Source) -> _Found:
    table = read_table(source)
    names = list(table.columns)
    names[table.index("text")] = "text"
    for name in ("id", *_JSON_COLUMNS):
        if (place := table.find(name)) is not None:
            names[place] = name
    for line, cells in table.rows:
        fields: dict[str, Any] = dict(zip(names, cells, strict=True))
        if not fields.get("id", "").strip():
            fields.pop("id", None)
        for name in _JSON_COLUMNS:
            if cell := fields.pop(name, "").strip():
                fields[name] = _json_cell(source, line, name, cell)
        yield line, fields


def _json_values(source: Source) -> _Found:
    with open_text(source) as stream:
        yield from json_values(source.name, stream, _DECODER)


def _json_cell(source: Source, line: int, name: str, cell: str) -> Any:
    try:
        values = [value for _, value in json_values(source.name, io.StringIO(cell), _DECODER, unwrap=False)]
    except InputError as error:
        raise InputError(source.name, line, f"the {quoted(name)} cell {error.cause}") from None
    if len(values) > 1:
        raise InputError(source.name, line, f"the {quoted(name)} cell must be one list, in brackets")
    return values[0] if values else None
