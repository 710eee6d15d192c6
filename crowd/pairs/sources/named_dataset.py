"""A dataset whose records are of a project's named sources, and finding the sources that a row means."""

from abc import ABC
from itertools import product

from crowd.core.models import Project
from crowd.formats.errors import quoted
from crowd.formats.pairs.dataset import LEFT, MISSING_RECORD, RIGHT, Dataset, Mismatch, Sides
from crowd.formats.pairs.reader import SourceNames
from crowd.pairs.models import Table, duplicate_free_sides

ROLES = ("left", "right")
"""The roles of files that are also the names of their sources."""


class NamedDataset(Dataset, ABC):
    """Its lists have an entry for each side, and at least two. A table without a name is a free place."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.fingerprints, self.from_tables = [], []
        self.tables: list[Table] = []
        self.columns: list[dict[str, object]] = []
        self.record_ids: list[dict[str, int]] = []
        """The database id of each stored record, by the record's own id."""
        stored = {table.side: table for table in project.tables.all()}
        self.stored_sources = len(stored)
        for side in range(max([RIGHT, *stored]) + 1):
            self.add_side(stored.get(side))

    def add_side(self, table: Table | None = None) -> Table:
        table = table or Table(project=self.project, side=len(self.tables))
        self.tables.append(table)
        self.columns.append(dict.fromkeys(table.columns))
        self.record_ids.append({})
        self.fingerprints.append({})
        self.from_tables.append(set())
        return table

    @property
    def source_names(self) -> list[str]:
        return [table.name for table in self.tables if table.name]

    @property
    def gains_second_source(self) -> bool:
        return self.stored_sources == 1 < len(self.source_names)

    @property
    def properties(self) -> list[list[str]]:
        """The columns of each place in a row of aligned columns, without the ids."""
        sides = (LEFT, self.second_side, *range(RIGHT + 1, len(self.tables)))
        return [
            [name for name in self.columns[side] if name != self.tables[side].id_column] for side in sides
        ]

    def source_name(self, side: int) -> str:
        return self.tables[side].name or super().source_name(side)

    def table_named(self, name: str) -> Table | None:
        return next((table for table in self.tables if table.name.casefold() == name.casefold()), None)

    def side_for_name(self, name: str) -> int:
        """The source of that name in any case, which is added if there is none."""
        table = self.table_named(name) or self.table_named("") or self.add_side()
        table.name = table.name or name
        return table.side

    def side_for_role(self, role: str) -> int:
        """As `side_for_name`. `right` is only matched across sources, and so is a `left` beside it."""
        if table := self.table_named(role):
            return table.side
        if role == "right" and self.source_names == ["left"] and self.tasks and self.record_ids[LEFT]:
            raise Mismatch(
                "this project's pairs are within one table. Upload the file as one of `tables` to add a"
                " source, or start a new project to match two"
            )
        if not (usual := self.tables[ROLES.index(role)]).name:
            usual.name = role
        side = self.side_for_name(role)
        if right := self.table_named("right"):
            right.across_only |= role == "right"
            if left := self.table_named("left"):
                left.across_only |= right.across_only
        return side

    @property
    def usual_sides(self) -> Sides | None:
        if self.tables[RIGHT].name == "right" and self.source_name(LEFT) == "left":
            return LEFT, RIGHT
        return None if any(table.name for table in self.tables[RIGHT:]) else (LEFT, LEFT)

    def is_duplicate_free(self, side: int) -> bool:
        return side in duplicate_free_sides(self.tables, self.project.options)

    def side_named(self, name: str) -> int:
        if not (table := self.table_named(name)):
            raise Mismatch(f"no source is called {quoted(name)}. There are: {', '.join(self.source_names)}")
        return table.side

    def holders(self, key: str, source: str) -> list[int]:
        """The sides that have this id: of all, or of the one named."""
        sides = [self.side_named(source)] if source else range(len(self.tables))
        if found := [side for side in sides if key in self.fingerprints[side]]:
            return found
        where = f" of {quoted(source)}" if source else ""
        raise Mismatch(f"no record{where} has the id {quoted(key)}. {MISSING_RECORD}")

    @property
    def has_only_usual_sides(self) -> bool:
        return (
            len(self.tables) == len(ROLES)
            and self.usual_sides is not None
            and (self.tables[RIGHT].across_only or not self.tables[RIGHT].name)
        )

    def sides_of(self, left: str, right: str, sources: SourceNames) -> Sides:
        if (
            self.has_only_usual_sides
            and (not sources or {*sources} <= {*ROLES, ""})
            and sources != ROLES[::-1]
        ):
            found = [super().sides_of(left, right, None)]
        else:
            first, second = sources or ("", "")
            found = list(product(self.holders(left, first), self.holders(right, second)))
        if len(found) > 1:
            found = (
                [self.usual_sides]
                if self.usual_sides in found
                else [(a, b) for a, b in found if a != b or not (left == right or self.is_duplicate_free(a))]
            )
        if len(found) != 1:
            raise Mismatch(
                f"several sources have the id {quoted(left)} or {quoted(right)}. Say which are meant, in the"
                " columns left_source and right_source"
            )
        return found[0]

    def inline_sides(self, left: str, right: str, sources: SourceNames) -> Sides | None:
        if self.has_only_usual_sides and sources != ROLES[::-1]:
            return None
        if sources and self.source_names:
            return self.side_named(sources[0]), self.side_named(sources[1])
        return self.usual_sides or self.sides_of(left, right, None)

    def add_pair(self, name: str | None, left: str, right: str, sides: Sides | None = None) -> str:
        a, b = sides = sides or self.sides_of(left, right, None)
        if a == b and self.is_duplicate_free(a) and not self.task_of(left, right, sides):
            raise Mismatch(
                f"both records are of {quoted(self.source_name(a))}, which is declared free of duplicates"
            )
        return super().add_pair(name, left, right, sides)
