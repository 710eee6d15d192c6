"""The form that matches up columns and hides private ones, in a preview and in a running project."""

from collections.abc import Mapping, Sequence
from itertools import chain, count, takewhile
from typing import Any

from django.http import QueryDict

from crowd.pairs.side_by_side import visible
from inference.matching.sources.columns import name_in

MOST_ROWS = 60
"""The most columns in the form. Each lists all the others, and RDF can have thousands of properties."""


def field_name(place: int) -> str:
    return ("left", "right")[place] if place < 2 else f"source_{place}"


def layout_rows(
    properties: Sequence[Sequence[str]], options: Mapping[str, Any], sources: Sequence[str]
) -> dict[str, Any]:
    """What pairs/layout.html shows. A row starts with a column that no earlier source has a partner for."""
    rows: list[tuple[int, Sequence[str | None]]] = []
    for place, own in enumerate(properties[:-1]):
        stored = {name_in(row, place): row for row in options["columns"] if not any(row[:place])}
        taken = {name_in(row, place) for _, row in rows}
        for name in dict.fromkeys([*stored, *own]):
            if name in own and name not in taken:
                by_name = [name if at >= place and name in its else None for at, its in enumerate(properties)]
                rows.append((place, [*stored.get(name, ()), *by_name[len(stored.get(name, ())) :]]))
    names = list(dict.fromkeys([*chain(*properties), *options["hidden"]]))
    labels = sources if len(sources) > 2 else ["", ""]

    def cells(first: int, row: Sequence[str | None]) -> list[dict[str, Any]]:
        return [
            {
                "field": field_name(at),
                "source": labels[at],
                "name": row[at] or "",
                "choices": at > first and its,
            }
            for at, its in enumerate(properties)
        ]

    return {
        "rows": [cells(*row) for row in rows[:MOST_ROWS]],
        "unlisted": len(rows[MOST_ROWS:]),
        "names": names,
        "hidden": set(names).difference(visible(names, options["hidden"])),
    }


def chosen_layout(sent: QueryDict, before: Sequence[Sequence[str]]) -> dict[str, Any]:
    """A column goes with the first row that chose it. Rows that are not in the form stay as `before`."""
    fields = takewhile(sent.__contains__, map(field_name, count()))
    columns: list[list[str | None]] = []
    taken: set[tuple[int, str]] = set()
    for row in [*zip(*map(sent.getlist, fields), strict=False), *before]:
        named = [entry for entry in enumerate(row) if entry[1]]
        if named and named[0] not in taken:
            columns.append(
                [name if name and (at, name) not in taken else None for at, name in enumerate(row)]
            )
            taken.update(named)
    return {
        "columns": sorted(columns, key=lambda row: len(row) - row.count(None) < 2),
        "hidden": sent.getlist("hidden"),
    }
