"""A table as xlsx. Opening a CSV file, Excel guesses the encoding and turns `007` into 7."""

from collections.abc import Iterable, Sequence
from typing import IO, Any

from crowd.formats.tables.csv_writer import protect

SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767


class TooLong(ValueError):
    """A cell that Excel would cut short."""


def write_workbook(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text stays text, and is never a formula. Rows that a sheet has no room for go on to the next."""
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet, line = _new_sheet(book, header), 1
        for row in rows:
            if line == SHEET_ROWS:
                sheet, line = _new_sheet(book, header), 1
            _write_row(sheet, line, row)
            line += 1


def _new_sheet(book: Any, header: Sequence[str]) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 18)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    _write_row(sheet, 0, header)
    return sheet


def _write_row(sheet: Any, line: int, row: Sequence[object]) -> None:
    for column, cell in enumerate(row):
        if isinstance(cell, int | float):
            sheet.write_number(line, column, cell)
        elif cell:
            # Our readers remove one apostrophe before a formula, so add one for the text to import unchanged.
            text = protect(text) if (text := str(cell)).startswith("'") else text
            if len(text) > CELL_CHARACTERS:
                raise TooLong(
                    f"Row {line + 1:,}, column {column + 1} has more than the {CELL_CHARACTERS:,} characters"
                    " that a cell of Excel holds. Take the CSV file."
                )
            sheet.write_string(line, column, text)
