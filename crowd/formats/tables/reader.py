"""One reader for every kind of table. Every cell is text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from crowd.formats import limits
from crowd.formats.decoding import read_start
from crowd.formats.errors import InputError, quoted
from crowd.formats.source import Source
from crowd.formats.tables.csv_reader import Row, delimited_rows
from crowd.formats.tables.json_reader import json_rows
from crowd.formats.tables.parquet_reader import parquet_rows
from crowd.formats.tables.workbook_reader import workbook_rows

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]"])')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"%PDF": "a PDF",
    b"SQLite format 3": "a database",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x1f\x8b": "gzipped twice",
}
_USUAL_COLUMNS = {"id", "task", "worker", "left_id", "name", "left_name"}
_LOOK_AHEAD = 50


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column's name, normalised for case and separators: `Left ID` gives `left_id`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


@dataclass(frozen=True)
class Table:
    """`rows` can be read once. Each is the line on which it starts, and one cell for each column."""

    name: str
    columns: tuple[str, ...]
    rows: Iterator[Row]
    header_line: int = 1

    def find(self, *names: str) -> int | None:
        """The index of the first of `names` that is a column, or None."""
        keys = [column_key(column).replace("_", "") for column in self.columns]
        for name in names:
            wanted = column_key(name).replace("_", "")
            places = [i for i, column in enumerate(self.columns) if column == name]
            places = places or [i for i, key in enumerate(keys) if key == wanted]
            if len(places) > 1:
                raise self.error(f"has {len(places)} columns called {quoted(name)}; rename all but one")
            if places:
                return places[0]
        return None

    def index(self, name: str, *aliases: str) -> int:
        """Like `find`, but a missing column is an error."""
        place = self.find(name, *aliases)
        if place is None:
            raise self.error(f"needs a column called {quoted(name)}; {self.found}")
        return place

    @property
    def found(self) -> str:
        return "its columns are " + ", ".join(map(quoted, self.columns[:20]))

    def error(self, cause: str) -> InputError:
        return InputError(self.name, self.header_line, cause)


def read_table(source: Source, required: Iterable[str] = ()) -> Table:
    """Read CSV, TSV, xlsx, Parquet, JSON or JSON Lines, told apart by content."""
    rows = _all_rows(source)
    start = list(islice(rows, _LOOK_AHEAD))
    if not start:
        raise InputError(source.name, None, "is empty")
    del start[: _title_rows(start)]
    line, header = start.pop(0)
    names = [name.strip() for name in header]
    if not any(names):
        raise InputError(source.name, line, "has no column names")
    if len(names) > limits.COLUMNS:
        raise InputError(source.name, line, limits.TOO_WIDE)

    # Allow a trailing separator only if every line has one. On just some lines, it means a stray comma.
    if start and all(len(cells) == len(names) + 1 and not cells[-1].strip() for _, cells in start):
        names += [""] * (len(start) > 1)
    kept = [i for i, name in enumerate(names) if name or any("".join(c[i : i + 1]).strip() for _, c in start)]
    body = _checked(source, chain(start, rows), len(names), kept)
    table = Table(source.name, tuple(names[i] or f"column {i + 1}" for i in kept), body, line)
    for name in required:
        table.index(name)
    return table


def is_binary_table(source: Source) -> bool:
    return _binary_reader(source) is not None


def _binary_reader(source: Source) -> Callable[[Source], Iterator[Row]] | None:
    """The reader for xlsx or Parquet, or None for text. Other binary formats are refused here, by name."""
    with source.open() as stream:
        magic = stream.read(16)
    for signature, kind in _OTHER_FORMATS.items():
        if magic.startswith(signature):
            raise InputError(source.name, None, f"is {kind}; save it as CSV or xlsx")
    return {b"PK\x03\x04": workbook_rows, b"PAR1": parquet_rows}.get(magic[:4])


def _all_rows(source: Source) -> Iterator[Row]:
    if read_rows := _binary_reader(source):
        return read_rows(source)
    start = read_start(source)
    if _JSON_START.match(start) or source.suffix in (".json", ".jsonl", ".ndjson"):
        return json_rows(source)
    if start.startswith("```"):
        raise InputError(source.name, 1, "starts with a Markdown code fence; delete the ``` lines")
    if re.match(r"\s*<(\?xml|!doctype|html|rdf:|https?:)", start, re.IGNORECASE):
        raise InputError(source.name, 1, "is HTML, XML or RDF, where a table is needed; save it as CSV")
    return delimited_rows(source)


def _title_rows(start: list[Row]) -> int:
    """How many rows of title or comment stand above the header."""
    usual = Counter(len(cells) for _, cells in start[len(start) // 2 :]).most_common(1)[0][0]
    for count, (line, cells) in enumerate(start[:-1]):
        filled = sum(bool(cell.strip()) for cell in cells)
        below = [row for _, row in start[count + 1 : count + 8]]
        comment = cells[0].startswith("#") and len(cells) != usual
        if _is_surely_header(cells) and not comment:
            return count
        above_header = filled < usual and any(_is_surely_header(row) and len(row) == usual for row in below)
        # A lone cell right above the rest may be the header of a single column whose values hold commas.
        apart = (len(cells) > 1 and cells[0]) or start[count + 1][0] > line + 1
        title = filled == 1 and apart and usual > 1 and any(sum(map(bool, row)) > 1 for row in below)
        if not (comment or above_header or title):
            return count
    return 0


def _is_surely_header(cells: list[str]) -> bool:
    return any(column_key(cell) in _USUAL_COLUMNS for cell in cells[: limits.COLUMNS] if len(cell) < 12)


def _checked(source: Source, rows: Iterator[Row], width: int, kept: list[int]) -> Iterator[Row]:
    unnamed = sorted(set(range(width)) - set(kept))
    for row in rows:
        if len(row[1]) == width and not unnamed:
            yield row
            continue
        line, cells = row
        if not kept[-1] < len(cells) <= width or any("".join(cells[i : i + 1]).strip() for i in unnamed):
            hint = (
                "a cell is missing, or a cell with a line break is not in quotation marks"
                if len(cells) <= kept[-1]
                else "put a cell that holds the separator in quotation marks, and name every column"
            )
            raise InputError(source.name, line, f"has {len(cells)} cells for {len(kept)} columns; {hint}")
        yield line, [cells[i] for i in kept]
