"""The database as the linker's `Store`."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson

from crowd.core.models import Project
from crowd.db import sql
from crowd.db.transactions import batched
from game.linking.models import Edition, Linking, digest
from inference.linking.knowledge import Alias, Entity, Link, is_emerging


def among(statement: str, owner: int, values: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Run a query that has one parameter and ends in `IN`, for any number of values."""
    for batch in batched(values):
        yield from sql.query(f"{statement} ({sql.marks(len(batch))})", [owner, *batch])


class LoadedStore:
    """An edition alone, with nothing learned."""

    def __init__(self, edition: Edition) -> None:
        self.edition = edition

    def entity_count(self) -> int:
        return self.edition.entities

    def aliases(self, keys: Collection[str]) -> list[Alias]:
        statement = "SELECT name, entity, uses FROM linking_loadedalias WHERE edition_id = %s AND key IN"
        return [Alias(*row) for row in among(statement, self.edition.pk, map(str.encode, keys))]

    def entities(self, iris: Collection[str]) -> list[Entity]:
        statement = "SELECT iri, label, description, types FROM linking_loadedentity"
        found = among(f"{statement} WHERE edition_id = %s AND digest IN", self.edition.pk, map(digest, iris))
        return [Entity(iri, label, about, tuple(orjson.loads(types))) for iri, label, about, types in found]

    def links(self, sources: Collection[str]) -> list[Link]:
        found = self._nodes("targets", sources)
        return [Link(source, target) for source, targets in found for target in orjson.loads(targets)]

    def inlink_counts(self, targets: Collection[str]) -> dict[str, int]:
        return dict(self._nodes("inlinks", targets))

    def _nodes(self, column: str, iris: Collection[str]) -> Iterator[tuple[str, Any]]:
        named = {digest(iri): iri for iri in iris}
        statement = f"SELECT digest, {column} FROM linking_loadednode WHERE edition_id = %s AND digest IN"
        return ((named[number], value) for number, value in among(statement, self.edition.pk, named))


class ProjectStore(LoadedStore):
    """An edition, with one project's learned aliases and emerging entities."""

    def __init__(self, edition: Edition, project_id: int) -> None:
        super().__init__(edition)
        self.project_id = project_id

    def aliases(self, keys: Collection[str]) -> list[Alias]:
        statement = "SELECT name, entity, texts FROM linking_learned WHERE project_id = %s AND key IN"
        learned = among(statement, self.project_id, keys)
        return super().aliases(keys) + [Alias(name, iri, max(1, n), learned=True) for name, iri, n in learned]

    def entities(self, iris: Collection[str]) -> list[Entity]:
        statement = (
            "SELECT iri, label FROM linking_emerging WHERE project_id = %s AND successor = '' AND iri IN"
        )
        emerging = {
            row[0]: Entity(*row) for row in among(statement, self.project_id, filter(is_emerging, iris))
        }
        return [*emerging.values(), *super().entities([iri for iri in iris if iri not in emerging])]

    def entity(self, iri: str) -> Entity | None:
        return next(iter(self.entities([iri])), None)

    def successors(self, iris: Iterable[str]) -> dict[str, str]:
        """Where those of the ids that have been merged now lead."""
        statement = (
            "SELECT iri, successor FROM linking_emerging WHERE project_id = %s AND successor <> '' AND iri IN"
        )
        return dict(among(statement, self.project_id, set(filter(is_emerging, iris))))


def linking_of(project: Project) -> Linking:
    found = Linking.objects.select_related("base__edition").filter(project=project).first()
    return found or Linking(project=project)


def store_of(project: Project) -> ProjectStore | None:
    """None until the project has a knowledge base that has loaded."""
    edition = linking_of(project).edition
    return ProjectStore(edition, project.pk) if edition else None
