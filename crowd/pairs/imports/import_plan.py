"""A project's records and pairs, and what an import would add to them. `PlanWriter` stores that."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from django.db.models import QuerySet

from crowd.core.models import MAX_NAME, Item, Project
from crowd.db.streaming import stream
from crowd.formats.pairs.dataset import Mismatch, Sides, fingerprint
from crowd.jobs.spool import Spool
from crowd.pairs import side_by_side
from crowd.pairs.sources.named_dataset import NamedDataset
from inference.records import Fields


def check_name(name: str, what: str) -> None:
    if len(name) > MAX_NAME or "\0" in name:
        raise Mismatch(f"{what} must be text of at most {MAX_NAME} characters")


class ImportPlan(NamedDataset):
    """It starts with the stored records and pairs. Its gold and judgments are only those to be added."""

    def __init__(self, project: Project, every_pair: bool = True) -> None:
        """Without `every_pair`, the caller must load those that it might add again."""
        super().__init__(project)
        self.stored_keys: dict[int, tuple[str, int]] = {}
        """The own id and the side of each stored record."""
        records = stream(project.records.all(), "side", "key", "fields", "inline", wide=["fields"])
        for pk, side, key, fields, inline in records:
            self.stored_keys[pk], self.record_ids[side][key] = (key, side), pk
            self.fingerprints[side][key] = fingerprint(side_by_side.decode(fields))
            if not inline:
                self.from_tables[side].add(key)

        self.item_ids: dict[str, int] = {}
        self.names.update(project.other_names.values_list("name", "key"))
        self.new_records = Spool()
        # Even tables alone need to know whether there are pairs.
        self.load_pairs(
            project.items.all() if every_pair else Item.objects.filter(pk__in=project.items.all()[:1])
        )

    def load_pairs(self, items: QuerySet[Item]) -> None:
        """Call it before any pair is added."""
        for pk, task, left, right in stream(items, "key", "pair__left", "pair__right"):
            (a, a_side), (b, b_side) = self.stored_keys[left], self.stored_keys[right]
            self.item_ids[task], self.tasks[a, b, a_side, b_side], self.names[task] = pk, task, task
        self.stored_pairs, self.stored_names = len(self.tasks), len(self.names)

    def keep_record(self, side: int, key: str, fields: Fields, inline: bool) -> None:
        if not self.tables[side].name:  # The first record of a pairs file that holds its records.
            self.side_for_role(self.source_name(side))
        check_name(key, "an id")
        self.columns[side].update(fields)
        self.new_records.append((self.project.pk, side, key, side_by_side.encode(fields), inline))

    def add_pair(self, name: str | None, left: str, right: str, sides: Sides | None = None) -> str:
        task = super().add_pair(name, left, right, sides)
        check_name(name or task, "a task's name")
        return task

    @cached_property
    def stored_sides(self) -> set[Sides]:
        """Each two sources that have a stored pair."""
        return {key[2:] for key in islice(self.tasks, self.stored_pairs)}

    @property
    def new_pair_count(self) -> int:
        return len(self.tasks) - self.stored_pairs

    def new_pairs(self) -> Iterator[tuple[str, str, str, int, int]]:
        """The task name, the two records' ids and their sides."""
        return ((task, *ids) for ids, task in islice(self.tasks.items(), self.stored_pairs, None))

    def new_aliases(self) -> Iterator[tuple[str, str]]:
        """Each further name that was given to a pair, and the pair's task name."""
        added = islice(self.names.items(), self.stored_names, None)
        return ((name, task) for name, task in added if name != task)
