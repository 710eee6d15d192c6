"""Which columns mean the same across any number of sources. Pages call this, so it needs no NumPy."""

from collections.abc import Mapping, Sequence

from inference.matching.fields import align_fields
from inference.records import Record

Row = Sequence[str | None]
"""A column of each source in turn. None says that the source has none. A short row leaves the rest open."""
Samples = Mapping[tuple[int, int], Sequence[Sequence[Record]]]
"""For two sources, some records of each. It helps if those at the same index are a pair."""


def name_in(row: Row, source: int) -> str | None:
    return row[source] if source < len(row) else None


def align_sources(samples: Samples, decided: Sequence[Row] = ()) -> list[list[str | None]]:
    """The `decided` rows with their open places filled, and then the other rows that two sources share."""
    rows = [list(row) for row in decided]
    for first, second in sorted(samples, key=lambda both: both[::-1]):
        lefts, rights = samples[first, second]
        taken = {name_in(row, second) for row in rows}
        if not lefts or all(name in taken for record in rights for name, _ in record.fields):
            continue
        row_of = {name_in(row, first): row for row in rows}
        for a, b in align_fields(lefts, rights):
            if not (a and b) or b in taken:
                continue
            if a not in row_of:
                row_of[a] = [*[None] * first, a]
                rows.append(row_of[a])
            if len(row_of[a]) <= second:
                row_of[a] += [*[None] * (second - len(row_of[a])), b]
    return rows


def compared_columns(
    tables: Sequence[Sequence[Record]], within: Sequence[bool], samples: Samples
) -> list[tuple[str, ...]]:
    """Full rows, with "" for no column. A source's unshared columns count if it is searched within itself."""
    rows = align_sources(samples or {(0, 1): [*tables, *tables]})
    for source, table in enumerate(tables):
        if within[source]:
            own = dict.fromkeys(name for record in table for name, _ in record.fields)
            taken = {name_in(row, source) for row in rows}
            rows += [[*[None] * source, name] for name in own if name not in taken]
    return [tuple(name_in(row, place) or "" for place in range(max(2, len(tables)))) for row in rows]
