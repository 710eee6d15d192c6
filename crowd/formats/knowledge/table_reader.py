"""A knowledge base's three tables: entities, aliases and links."""

import re
from collections.abc import Iterator, Sequence
from math import inf

from crowd.formats import limits
from crowd.formats.decoding import read_blocks, read_start
from crowd.formats.errors import InputError, quoted
from crowd.formats.source import Source
from crowd.formats.tables.csv_writer import unprotect
from crowd.formats.tables.reader import is_binary_table, read_table
from inference.linking.knowledge import Alias, Entity, Link, Row
from inference.linking.names import bare_label

ENTITY_COLUMNS = ("entity", "label", "description")
ALIAS_COLUMNS = ("alias", "entity", "count")
LINK_COLUMNS = ("source", "target")
_REQUIRED = 2

# Spreadsheets quote only a cell that has a comma or a quotation mark, so `"Heroes"` stays as it is.
_SPREADSHEET_QUOTES = re.compile(r'"([^",]*+(?:,|"")(?:[^"]|"")*+)"')
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_Cells = Iterator[tuple[int, list[str]]]


def table_rows(entities: Source, aliases: Source, links: Source | None) -> Iterator[Row]:
    known: dict[str, str] = {}  # Also lets all rows of an entity share one string.
    unlisted: dict[str, str] = {}
    for line, (iri, label, description) in _cells(entities, ENTITY_COLUMNS):
        if iri in known or not 0 < len(iri) <= limits.ID_CHARACTERS:
            cause = f"entity {quoted(iri)} is listed twice" if iri in known else _bad_id("entity", iri)
            raise InputError(entities.name, line, cause)
        known[iri], unlisted[iri] = iri, label
        yield Entity(iri, label, description)
    if not known:
        raise InputError(entities.name, None, "has no entities")

    for line, (name, given, count) in _cells(aliases, ALIAS_COLUMNS):
        try:
            iri, uses = known[given], float(count or 1)
        except KeyError:
            raise InputError(
                aliases.name, line, f"entity {quoted(given)} is not in {entities.name}"
            ) from None
        except ValueError:
            uses = -1
        if not name:
            raise InputError(aliases.name, line, "the alias is empty")
        if not 0 <= uses < inf:
            raise InputError(aliases.name, line, f"count {quoted(count)} is not a plain number of 0 or more")
        if "." in count and _THOUSANDS.fullmatch(count):
            cause = f"count {quoted(count)} could be in thousands; write {count.replace('.', '')} or {count}0"
            raise InputError(aliases.name, line, cause)
        if unlisted.get(iri) == name:
            del unlisted[iri]
        yield Alias(name, iri, uses)
    # A label is an alias too, with a lower prior than any alias that has a count.
    yield from (Alias(bare_label(label), iri, 0) for iri, label in unlisted.items() if label)

    if links is not None:
        for line, (source, target) in _cells(links, LINK_COLUMNS):
            if not 0 < len(source) <= limits.ID_CHARACTERS:
                raise InputError(links.name, line, _bad_id("source", source))
            if not 0 < len(target) <= limits.ID_CHARACTERS:
                raise InputError(links.name, line, _bad_id("target", target))
            yield Link(known.get(source, source), known.get(target, target))


def _bad_id(column: str, iri: str) -> str:
    return f"the {column} is " + (f"longer than {limits.ID_CHARACTERS:,} characters" if iri else "empty")


def _cells(source: Source, columns: Sequence[str]) -> _Cells:
    """The cells of these columns. The first two are required."""
    header = (
        []
        if is_binary_table(source)
        else read_start(source).partition("\n")[0].removesuffix("\r").split("\t")
    )
    if header[: len(columns)] == list(columns) and "\r" not in "".join(header):
        rows = _unquoted_cells(source, len(header))
        return (
            rows if len(header) == len(columns) else ((line, cells[: len(columns)]) for line, cells in rows)
        )
    table = read_table(source)
    places = [table.index(name) if i < _REQUIRED else table.find(name) for i, name in enumerate(columns)]
    return (
        (line, ["" if place is None else cells[place].strip() for place in places])
        for line, cells in table.rows
    )


def _unquoted_cells(source: Source, width: int) -> _Cells:
    """The format has no quoting: in `"Toto" Riina` the marks belong to the name."""
    line = 0
    for block in read_blocks(source):
        if "\0" in block:
            raise InputError(
                source.name, line + block.count("\n", 0, block.index("\0")) + 1, "has a zero byte"
            )
        for row in block.removesuffix("\n").split("\n"):
            line += 1
            cells = [*map(str.strip, row.split("\t"))]
            if len(cells) != width or not cells[0]:
                if not any(cells):
                    continue
                # Editors drop a last tab, and only the last column may be left empty.
                if len(cells) < max(_REQUIRED, width - 1) or any(cells[width:]):
                    raise InputError(source.name, line, f"has {len(cells)} cells for {width} columns")
                cells = (cells + [""])[:width]
            if len(row) > limits.FIELD_CHARACTERS:
                raise InputError(source.name, line, limits.TOO_LONG)
            if '"' in row or "'" in row:
                cells = [_as_typed(cell) for cell in cells]
            if line > 1:
                yield line, cells


def _as_typed(cell: str) -> str:
    enclosed = cell.startswith('"') and _SPREADSHEET_QUOTES.fullmatch(cell)
    return unprotect(enclosed[1].replace('""', '"') if enclosed else cell)
