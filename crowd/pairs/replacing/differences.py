"""How the files of an upload differ from the tables that the project has."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

from crowd.formats.errors import quoted
from crowd.formats.pairs.dataset import Mismatch, fingerprint
from crowd.pairs import side_by_side
from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.replacing.versions import NewValues
from inference.records import Fields

EXAMPLES = 5
"""Of each kind of difference, in a preview."""


class Differences:
    """Every row of a table's file passes through it, on its way to the plan."""

    def __init__(self, plan: ImportPlan) -> None:
        self.plan, self.replacing = plan, False
        self.needs_replacing = False
        """A row was refused because it has changed."""
        self.unseen: dict[int, dict[str, int]] = {}
        """For each side that is replaced: the stored records that its file has not had, by their own ids."""
        self.changed: dict[int, dict[int, Fields]] = defaultdict(dict)
        """The new values, by side and then by database id."""

    def begin(self, side: int) -> None:
        """Call it before a table's file is read."""
        if self.replacing and self.plan.record_ids[side]:
            self.unseen[side] = dict(self.plan.record_ids[side])
            self.plan.columns[side].clear()

    def add(self, side: int, key: str, fields: Fields) -> None:
        plan = self.plan
        if key not in plan.record_ids[side]:
            return plan.add_record(side, key, fields)
        is_changed = plan.fingerprints[side][key] != (now := fingerprint(fields))
        if self.replacing:
            self.unseen[side].pop(key, None)
            plan.columns[side].update(fields)
            if is_changed:
                plan.fingerprints[side][key] = now
                self.changed[side][plan.record_ids[side][key]] = fields
        elif is_changed:
            self.needs_replacing = True
            raise Mismatch(
                f"the id {quoted(key)} already belongs to a record with other values. If this is the table's"
                " new version, replace the table with it (replace=true)"
            )
        return None

    def end(self, side: int) -> None:
        """From here on, a file of pairs cannot name the rows that have gone."""
        for key in self.unseen.get(side, ()):
            del self.plan.fingerprints[side][key], self.plan.record_ids[side][key]
            self.plan.from_tables[side].discard(key)

    @property
    def gone(self) -> set[int]:
        return {pk for records in self.unseen.values() for pk in records.values()}

    @property
    def new_values(self) -> NewValues:
        values = {pk: fields for records in self.changed.values() for pk, fields in records.items()}
        return NewValues(self.plan.project, values, dict(enumerate(self.plan.columns)))

    def preview(self) -> dict[str, Any]:
        if not self.unseen:
            return {}
        tables = [self.preview_of(side) for side in self.unseen]
        return {"tables": tables, **vars(self.new_values.foresee(without=self.gone))}

    def preview_of(self, side: int) -> dict[str, Any]:
        plan, changed, gone = self.plan, self.changed[side], self.unseen[side]
        added = ((key, side_by_side.decode(text)) for _, its, key, text, _ in plan.new_records if its == side)
        stored_changed, stored_gone = (
            side_by_side.records_in(islice(ids, EXAMPLES)) for ids in (changed, gone.values())
        )
        return {
            "source": plan.source_name(side),
            "added": len(plan.fingerprints[side]) - len(plan.record_ids[side]),
            "changed": len(changed),
            "gone": len(gone),
            "unchanged": len(plan.record_ids[side]) - len(changed),
            "examples": {
                "added": [example(key, (), fields) for key, fields in islice(added, EXAMPLES)],
                "changed": [example(*record, changed[pk]) for pk, _, record in stored_changed],
                "gone": [example(*record, ()) for _, _, record in stored_gone],
            },
        }


def example(key: str, before: Iterable[tuple[str, str]], after: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A row's id, and the columns in which it differs."""
    old, new = (side_by_side.by_property(tuple(fields), ()) for fields in (before, after))
    values = [
        {"column": name, "before": ", ".join(old.get(name, ())), "after": ", ".join(new.get(name, ()))}
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    return {"id": key, "values": values}
