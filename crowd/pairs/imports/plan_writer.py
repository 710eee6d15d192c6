"""Storing what an import plan adds, in short transactions. After a crash, the same import adds the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from crowd.core import members
from crowd.core.imports.shelving import bring_items_back
from crowd.core.items import add_items, set_truths
from crowd.core.models import Member
from crowd.core.task_types import Answer
from crowd.db import sql
from crowd.db.transactions import batched, writing
from crowd.formats.pairs.judgments import LOOKS
from crowd.jobs.runner import Run
from crowd.pairs import side_by_side
from crowd.pairs.imports.import_plan import ImportPlan
from crowd.pairs.imports.shelving import Shelved, move_records
from crowd.pairs.models import OtherName, Pair, Record

NewPair = tuple[str, str, str, int, int]
Vote = tuple[int, Member, Answer, int]
"""The item's id, the worker, the answer and the look."""

ANSWERS = (Answer(0), Answer(1))


class PlanWriter:
    def __init__(
        self, run: Run, plan: ImportPlan, workers: Mapping[str, Member], optional: bool = False
    ) -> None:
        """`optional` pairs are candidates, which people need not all see."""
        self.run, self.plan, self.workers, self.optional = run, plan, workers, optional
        self.project = plan.project
        self.answers = 0
        self.shelved = Shelved(plan.project)

    def store(self, start: float) -> int:
        """Returns how many answers were new. The progress bar moves on from `start`."""
        plan, ids = self.plan, self.plan.item_ids
        # Stored pairs come first, since workers may be answering them meanwhile.
        self.store_gold([task for task in plan.gold if task in ids])
        old = [task for task in dict.fromkeys(chain(*plan.judgments)) if task in ids]
        old_rows = sum(1 for task in old for _ in plan.answers_to(task))
        new_rows = plan.new_pair_count + plan.answer_count - old_rows
        share = (1 - start) / (old_rows + len(plan.new_records) + new_rows + 1)
        first, second = start + share * old_rows, 1 - share * new_rows
        for votes in self.run.batches(self.votes(old), old_rows, "Storing answers", (start, first)):
            self.store_answers(votes)

        self.store_records((first, second))
        aligned = False
        for batch in self.run.batches(self.padded_pairs(), new_rows, "Storing pairs", (second, 1)):
            if pairs := list(filter(None, batch)):
                self.store_pairs(pairs)
                if not aligned:
                    side_by_side.align_stored(self.project)
                    aligned = True
        for aliases in batched(plan.new_aliases()):
            with writing():
                OtherName.objects.bulk_create(
                    OtherName(project=self.project, name=n, key=k) for n, k in aliases
                )
        return self.answers

    def store_records(self, span: tuple[float, float]) -> None:
        plan = self.plan
        for table, columns, records in zip(plan.tables, plan.columns, plan.fingerprints, strict=True):
            if records:
                table.columns, table.size = list(columns), len(records)
                with writing():
                    table.save()
        for batch in self.run.batches(plan.new_records, len(plan.new_records), "Storing records", span):
            if all(inline for *_, inline in batch):
                batch.sort()  # Inline records have no order to keep, and sorted keys fill the index faster.
            found = [(row, self.shelved.record(*row[1:4])) for row in batch]
            back = [(row[1], row[2], pk) for row, pk in found if pk]
            new = [row for row, pk in found if not pk]
            with writing():
                added = sql.insert(
                    Record, "project_id, side, key, fields, inline", new, "RETURNING side, key, id"
                )
                move_records(self.project, [pk for _, _, pk in back], self.project)
            for side, key, pk in chain(added, back):
                plan.record_ids[side][key] = pk

    def padded_pairs(self) -> Iterator[NewPair | None]:
        """The new pairs and a None for each of their answers, so that a batch's size limits all its rows."""
        for pair in self.plan.new_pairs():
            yield from (None for _ in self.plan.answers_to(pair[0]))
            yield pair

    def store_pairs(self, pairs: Sequence[NewPair]) -> None:
        """With their gold and answers, in one transaction, so that nobody is asked a settled pair."""
        plan, tasks = self.plan, [task for task, *_ in pairs]
        pks = plan.record_ids
        with writing():
            back = {t: pk for t, a, b, i, j in pairs if (pk := self.shelved.item(pks[i][a], pks[j][b]))}
            bring_items_back(self.project, {pk: task for task, pk in back.items()})
            ids = add_items(self.project, [task for task in tasks if task not in back], self.optional)
            ends = [(ids[t], pks[i][a], pks[j][b]) for t, a, b, i, j in pairs if t in ids]
            sql.insert(Pair, "item_id, left_id, right_id", ends)
            plan.item_ids.update(ids | back)
            self.store_gold([task for task in tasks if task in plan.gold])
            self.store_answers(list(self.votes(tasks)))

    def store_answers(self, votes: Sequence[Vote]) -> None:
        for look in LOOKS:
            if answers := [vote[:3] for vote in votes if vote[3] == look]:
                self.answers += members.add_answers(self.project, answers, look)

    def store_gold(self, tasks: Iterable[str]) -> None:
        ids, gold = self.plan.item_ids, self.plan.gold
        set_truths(self.project, ((ids[t], ANSWERS[gold[t][0]], gold[t][1]) for t in tasks), gold=True)

    def votes(self, tasks: Iterable[str]) -> Iterator[Vote]:
        for task in tasks:
            for name, label, look in self.plan.answers_to(task):
                yield self.plan.item_ids[task], self.workers[name], ANSWERS[label], look
