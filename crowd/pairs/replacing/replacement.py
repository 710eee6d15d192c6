"""The steps that an import has besides when it replaces a table."""

from collections.abc import Collection
from functools import cached_property

from crowd.core.changed_content import Reconsidered
from crowd.core.imports.drafts import Draft
from crowd.core.imports.shelving import hold_still, shelved_keys
from crowd.core.models import Item
from crowd.core.work.tally import totals
from crowd.db.transactions import batched
from crowd.formats.pairs.dataset import Mismatch
from crowd.jobs.runner import JobError, Run
from crowd.pairs.imports import candidates
from crowd.pairs.imports.shelving import Shelved, pairs_of, set_aside
from crowd.pairs.replacing.differences import Differences
from crowd.pairs.replacing.versions import last_answer_id

SEARCH_PROGRESS = 0.3


class Replacement:
    """Each step does nothing unless a file takes the place of a stored table."""

    def __init__(self, run: Run, differences: Differences) -> None:
        self.run, self.differences, self.plan = run, differences, differences.plan
        self.last_answer = last_answer_id()
        self.counts = Reconsidered()
        self.has_searched = False

    def add_pairs(self, has_pairs_file: bool) -> None:
        """Complete the plan: with the pairs of rows that return, and with candidates if nobody must accept
        them."""
        if not self.differences.unseen:
            return
        project = self.plan.project
        try:
            self.load_pairs_of_searched_rows()
            self.add_returning_pairs()
            counts = totals(project)
            if project.every_item is False and counts.items > counts.gold and not has_pairs_file:
                from crowd.pairs.replacing.search import add_candidates

                per_record = self.plan.tables[0].per_record or candidates.PER_RECORD
                add_candidates(
                    self.differences,
                    per_record,
                    lambda _: self.run.report(SEARCH_PROGRESS, "Looking for similar records"),
                )
                self.has_searched = True
        except Mismatch as mismatch:
            raise JobError(f"Nothing was stored: {mismatch}.") from mismatch

    def load_pairs_of_searched_rows(self) -> None:
        """An upload of tables alone reads no other stored pairs."""
        plan, searched = self.plan, set(self.changed_ids)
        if plan.stored_pairs < totals(plan.project).items:
            for table, ids in zip(plan.tables, self.stored_ids, strict=True):
                searched.update(ids[table.matched :])
            for batch in batched(pairs_of(plan.project, searched)):
                plan.load_pairs(Item.objects.filter(pk__in=batch))

    @cached_property
    def stored_ids(self) -> list[list[int]]:
        """Those of each side's records before the import, the oldest first."""
        keys = self.plan.stored_keys
        return [[pk for pk, (_, side) in keys.items() if side == table.side] for table in self.plan.tables]

    def add_returning_pairs(self) -> None:
        """A row that was dropped and is back brings its pairs, whether or not a search would find them."""
        plan, shelved = self.plan, Shelved(self.plan.project)
        rows = ((shelved.record(side, key, text), (key, side)) for _, side, key, text, _ in plan.new_records)
        returning = {pk: row for pk, row in rows if pk}
        if not returning:
            return
        gone = self.differences.gone
        present = {pk: row for pk, row in plan.stored_keys.items() if pk not in gone} | returning
        back = {
            pk: ends
            for ends, pk in shelved.pairs.items()
            if returning.keys() & ends and all(end in present for end in ends)
        }
        for pk, name in shelved_keys(plan.project, back).items():
            (left, left_side), (right, right_side) = (present[end] for end in back[pk])
            if left_side != right_side or not plan.is_duplicate_free(left_side):
                is_taken = name in plan.names or plan.project.items.filter(key=name).exists()
                plan.add_pair(None if is_taken else name, left, right, (left_side, right_side))

    def publish(self, draft: Draft) -> None:
        """In the import's last transaction, before the new rows are revealed."""
        if not self.differences.unseen:
            return
        project, values = self.plan.project, self.differences.new_values
        candidates.discard(project)
        if gone := self.differences.gone:
            set_aside(project, draft.shelf, gone)
        if values.values:
            version_ids, self.counts = values.store(self.last_answer)
            draft.journal.own["versions"] = version_ids
        elif self.plan.new_pair_count:
            hold_still(project)
        for side, unseen in self.differences.unseen.items():
            # The plan saves its tables after this, and those that have gone no longer count as searched.
            table = self.plan.tables[side]
            searched = self.stored_ids[side][: table.matched]
            table.matched = len(searched) - len(set(unseen.values()).intersection(searched))

    @property
    def changed_ids(self) -> Collection[int]:
        return self.differences.new_values.values.keys()

    def removals(self) -> dict[str, int]:
        return {"record": len(self.differences.gone), "earlier version": len(self.changed_ids)}

    def summary(self) -> str:
        if not self.changed_ids:
            return ""
        return (
            f" Records changed: {len(self.changed_ids):,}. Pairs reopened: {self.counts.reopened:,}."
            f" Decisions and gold to confirm in Review: {self.counts.flagged:,}."
        )
