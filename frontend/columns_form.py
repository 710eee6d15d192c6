"""The form that matches up columns and hides private ones, in a preview and in a running project."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.http import QueryDict

from crowd.pairs.side_by_side import visible

MOST_ROWS = 60
"""The most columns in the form. Each lists all the others, and RDF can have thousands of properties."""


def layout_rows(properties: Sequence[Sequence[str]], options: Mapping[str, Any]) -> dict[str, Any]:
    """What pairs/layout.html shows."""
    lefts, rights = properties
    partner = {left: right for left, right in options["columns"] if left in lefts}
    order = list(dict.fromkeys([*partner, *lefts]))
    names = list(dict.fromkeys([*lefts, *rights, *options["hidden"]]))
    return {
        "rows": [(name, partner.get(name, name if name in rights else None)) for name in order[:MOST_ROWS]],
        "unlisted": len(order[MOST_ROWS:]),
        "rights": rights,
        "names": names,
        "hidden": set(names).difference(visible(names, options["hidden"])),
    }


def chosen_layout(sent: QueryDict, before: Sequence[Sequence[str]]) -> dict[str, Any]:
    """A right column goes with the first left column that chose it. Rows not in the form stay as `before`."""
    chosen = dict(zip(sent.getlist("left"), sent.getlist("right"), strict=False))
    columns: list[list[str | None]] = []
    for left, right in [*chosen.items(), *(row for row in before if row[0] not in chosen)]:
        columns.append([left, right if right and all(right != taken for _, taken in columns) else None])
    return {
        "columns": sorted(columns, key=lambda column: column[1] is None),
        "hidden": sent.getlist("hidden"),
    }
