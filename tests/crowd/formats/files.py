"""Small files for the readers' tests."""

import io

import openpyxl
import pytest

from crowd.formats.errors import InputError
from crowd.formats.source import Source


def file(content, name="upload.csv"):
    return Source.from_bytes(name, content.encode() if isinstance(content, str) else content)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def refusal(read, source):
    """The error that reading all of `source` ends in."""
    with pytest.raises(InputError) as caught:
        list(read(source))
    assert caught.value.file == source.name
    return caught.value
