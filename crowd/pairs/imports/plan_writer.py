"""Writing what a catalog would add, with its gold and answers. After a crash, a repeat adds the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat

from crowd.core import members
from crowd.core.items import set_truths
from crowd.core.models import Member
from crowd.core.task_types import Answer
from crowd.db.transactions import writing
from crowd.jobs.runner import Run
from crowd.pairs import side_by_side
from crowd.pairs.imports.import_plan import Catalog

NewPair = tuple[str, str, str]
Vote = tuple[int, Member, Answer]

ANSWERS = (Answer(0), Answer(1))


@dataclass
class Labels:
    """By task: (truth, explanation), and each worker's label."""

    gold: dict[str, tuple[int, str]] = field(default_factory=dict)
    judgments: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def answers(self) -> int:
        return sum(map(len, self.judgments.values()))


class Storing:
    def __init__(self, run: Run, catalog: Catalog, labels: Labels, workers: Mapping[str, Member]) -> None:
        self.run, self.catalog, self.labels, self.workers = run, catalog, labels, workers
        self.project = catalog.project
        self.answers = 0

    def store(self, start: float) -> int:
        """Returns how many answers were new. The progress bar moves on from `start`."""
        catalog, ids = self.catalog, self.catalog.item_ids
        # Pairs that are being asked already get their labels first.
        self.add_gold([task for task in self.labels.gold if task in ids])
        old = [task for task in self.labels.judgments if task in ids]
        to_old = sum(len(self.labels.judgments[task]) for task in old)
        with_new = len(catalog.new_pairs) + self.labels.answers - to_old
        share = (1 - start) / (to_old + len(catalog.new_records) + with_new + 1)
        first, second = start + share * to_old, 1 - share * with_new
        for votes in self.run.batches(self.votes(old), to_old, "Storing answers", (start, first)):
            self.answers += members.add_answers(self.project, votes)

        catalog.store_records(self.run, (first, second))
        aligned = False
        for batch in self.run.batches(self.spaced_pairs(), with_new, "Storing pairs", (second, 1)):
            if pairs := list(filter(None, batch)):
                self.add_pairs(pairs)
                if not aligned:
                    side_by_side.align_stored(self.project)
                    aligned = True
        catalog.store_names()
        return self.answers

    def spaced_pairs(self) -> Iterator[NewPair | None]:
        """With a None for each answer, so that the size of a batch bounds all the rows that it writes."""
        for pair in self.catalog.new_pairs:
            yield from repeat(None, len(self.labels.judgments.get(pair[0], ())))
            yield pair

    def add_pairs(self, pairs: Sequence[NewPair]) -> None:
        """In one transaction, or a worker could be handed gold as work, or a pair that has its answers."""
        tasks = [task for task, _, _ in pairs]
        with writing():
            self.catalog.store_pairs(pairs)
            self.add_gold([task for task in tasks if task in self.labels.gold])
            if votes := list(self.votes(tasks)):
                self.answers += members.add_answers(self.project, votes)

    def add_gold(self, tasks: Iterable[str]) -> None:
        ids, gold = self.catalog.item_ids, self.labels.gold
        set_truths(self.project, ((ids[t], ANSWERS[gold[t][0]], gold[t][1]) for t in tasks), gold=True)

    def votes(self, tasks: Iterable[str]) -> Iterator[Vote]:
        for task in tasks:
            for name, label in self.labels.judgments.get(task, {}).items():
                yield self.catalog.item_ids[task], self.workers[name], ANSWERS[label]
