"""The rows of a spreadsheet workbook, as text."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crowd.formats import limits
from crowd.formats.errors import InputError
from crowd.formats.source import Source
from crowd.formats.tables.csv_reader import Row
from crowd.formats.tables.csv_writer import unprotect

_CELL_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)([0-9]{1,12})""")
_SHARED_TEXT_USE = re.compile(rb"""\st\s*=\s*["']s["'][^<]*<(?:\w+:)?v>\s*([0-9]{1,12})""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


def workbook_rows(source: Source) -> Iterator[Row]:
    """The rows that hold anything, by the sheet's own numbers, from the one visible sheet with a table."""
    import python_calamine as calamine

    with source.open() as stream:
        content = stream.read(limits.WORKBOOK_BYTES + 1)
    try:
        _check_size(source, content)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
        sheets = list(islice((sheet for sheet in loaded if sheet.height), 3))
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = f"is not an xlsx workbook that can be read ({error}); if it is a zip archive, unpack it"
        raise InputError(source.name, None, cause) from error
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        names = ", ".join(sheet.name for sheet in tables)
        raise InputError(source.name, None, f"has several sheets with tables ({names}); keep only one")
    for sheet in tables:
        for line, values in enumerate(sheet.iter_rows(), 1):
            cells = [unprotect(value) if type(value) is str else _text(value) for value in values]
            if max(map(len, cells), default=0) > limits.FIELD_CHARACTERS:
                raise InputError(source.name, line, limits.TOO_LONG)
            if "".join(cells).strip():
                yield line, cells


def _check_size(source: Source, content: bytes) -> None:
    """The library lays a sheet out as a full rectangle, and copies a shared text into each cell that uses it.

    So two far-apart cells, or one long text used often, could exhaust memory from a file of a few kilobytes.
    """

    def check_expansion(unpacked: int) -> None:
        if fault := limits.expansion_fault(len(content), unpacked, limits.WORKBOOK_BYTES):
            raise InputError(source.name, None, fault)

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_expansion(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if not any(name.endswith("workbook.xml") for name in names):
            raise zipfile.BadZipFile("it holds no xlsx sheets")
        shared = next((name for name in names if name.lower().endswith("sharedstrings.xml")), None)
        lengths = dict(enumerate(map(len, _SHARED_TEXT_END.split(archive.read(shared))))) if shared else {}
        copied = 0
        for name in names:
            if name == shared:
                continue
            height = width = 0
            for block in _blocks(archive, name):
                copied += sum(lengths.get(int(number), 0) for number in _SHARED_TEXT_USE.findall(block))
                check_expansion(copied)
                if places := _CELL_PLACE.findall(block):
                    columns, rows = map(set, zip(*places, strict=True))
                    unnumbered = max(row.count(b"<c") for row in block.split(b"<row")[1:] or [b""])
                    width = max(width, unnumbered * (columns == {b""}), *map(_column_number, columns))
                    height = max(height, *map(int, rows))
            if height * width > limits.WORKBOOK_CELLS:
                cause = (
                    f"a sheet spans {height:,} rows by {width:,} columns, over the limit of "
                    f"{limits.WORKBOOK_CELLS:,} cells; delete stray cells or save it as CSV"
                )
                raise InputError(source.name, None, cause)


def _blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Read a file of the archive in blocks, which overlap a little so that no cell's tag is cut in two."""
    with archive.open(name) as part:
        tail = b""
        while block := part.read(limits.MEGABYTE):
            yield tail + block
            tail = block[-64:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        # A spreadsheet shows 15 digits; those beyond are the noise of binary fractions.
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)
