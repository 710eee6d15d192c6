"""Which columns mean the same across any number of sources. Pages call this, so it needs no NumPy."""

from collections.abc import Sequence
from itertools import combinations

from inference.matching.fields import align_fields
from inference.records import Record

Row = Sequence[str | None]
"""A column of each source in turn. None says that the source has none. A short row leaves the rest open."""


def name_in(row: Row, source: int) -> str | None:
    return row[source] if source < len(row) else None


def align_sources(tables: Sequence[Sequence[Record]], decided: Sequence[Row] = ()) -> list[list[str | None]]:
    """The `decided` rows with their open places filled, and then the other rows that two sources share."""
    rows = [list(row) for row in decided]
    for first, second in sorted(combinations(range(len(tables)), 2), key=lambda both: both[1]):
        taken = {name_in(row, second) for row in rows}
        if not tables[first] or all(name in taken for record in tables[second] for name, _ in record.fields):
            continue
        row_of = {name_in(row, first): row for row in rows}
        for a, b in align_fields(tables[first], tables[second]):
            if not (a and b) or b in taken:
                continue
            if a not in row_of:
                row_of[a] = [*[None] * first, a]
                rows.append(row_of[a])
            if len(row_of[a]) <= second:
                row_of[a] += [*[None] * (second - len(row_of[a])), b]
    return rows
