"""The database as the linker's `Store`."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson
from django.db.models import QuerySet

from crowd.core.models import Project
from crowd.db import sql
from crowd.db.transactions import batched
from game.linking.models import Emerging, Linking, LoadedEntity, LoadedNode, Version, digest
from inference.linking.knowledge import Alias, Entity, Link, is_emerging


def among(rows: QuerySet[Any, Any], field: str, values: Iterable[Any]) -> Iterator[Any]:
    """The rows whose `field` is one of `values`, however many values there are."""
    for batch in batched(values):
        yield from rows.filter(**{f"{field}__in": batch})


def alias_rows(statement: str, owner: int, keys: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Plain SQL, because hints look up one name at a time: that takes 0.05 ms, and 0.48 ms by the ORM."""
    for batch in batched(keys):
        yield from sql.query(f"{statement} ({sql.marks(len(batch))})", [owner, *batch])


class LoadedStore:
    """One version of a knowledge base as its files gave it, without any project's learned aliases."""

    def __init__(self, version: Version) -> None:
        self.version = version

    def entity_count(self) -> int:
        return self.version.entities

    def aliases(self, keys: Collection[str]) -> list[Alias]:
        statement = "SELECT name, entity, uses FROM linking_loadedalias WHERE version_id = %s AND key IN"
        return [Alias(*row) for row in alias_rows(statement, self.version.pk, map(str.encode, keys))]

    def entities(self, iris: Collection[str]) -> list[Entity]:
        rows = LoadedEntity.objects.filter(version=self.version)
        found = among(rows.values_list("iri", "label", "description", "types"), "digest", map(digest, iris))
        return [Entity(iri, label, about, tuple(orjson.loads(types))) for iri, label, about, types in found]

    def links(self, sources: Collection[str]) -> list[Link]:
        found = self._nodes("targets", sources)
        return [Link(source, target) for source, targets in found for target in orjson.loads(targets)]

    def inlink_counts(self, targets: Collection[str]) -> dict[str, int]:
        return dict(self._nodes("inlinks", targets))

    def _nodes(self, column: str, iris: Collection[str]) -> Iterator[tuple[str, Any]]:
        named = {digest(iri): iri for iri in iris}
        rows = LoadedNode.objects.filter(version=self.version).values_list("digest", column)
        return ((named[number], value) for number, value in among(rows, "digest", named))


class ProjectStore(LoadedStore):
    """A version, with one project's learned aliases and emerging entities."""

    def __init__(self, version: Version, project_id: int) -> None:
        super().__init__(version)
        self.project_id = project_id

    def aliases(self, keys: Collection[str]) -> list[Alias]:
        statement = "SELECT name, entity, texts FROM linking_learned WHERE project_id = %s AND key IN"
        learned = alias_rows(statement, self.project_id, keys)
        return super().aliases(keys) + [Alias(name, iri, max(1, n), learned=True) for name, iri, n in learned]

    def entities(self, iris: Collection[str]) -> list[Entity]:
        rows = Emerging.objects.filter(project=self.project_id, successor="").values_list("iri", "label")
        emerging = {row[0]: Entity(*row) for row in among(rows, "iri", filter(is_emerging, iris))}
        return [*emerging.values(), *super().entities([iri for iri in iris if iri not in emerging])]

    def entity(self, iri: str) -> Entity | None:
        return next(iter(self.entities([iri])), None)

    def successors(self, iris: Iterable[str]) -> dict[str, str]:
        """Where those of the ids that have been merged now lead."""
        merged = Emerging.objects.filter(project=self.project_id).exclude(successor="")
        return dict(among(merged.values_list("iri", "successor"), "iri", set(filter(is_emerging, iris))))


def linking_of(project: Project) -> Linking:
    found = Linking.objects.select_related("base__version").filter(project=project).first()
    return found or Linking(project=project)


def store_of(project: Project) -> ProjectStore | None:
    """None until the project has a knowledge base that has loaded."""
    version = linking_of(project).version
    return ProjectStore(version, project.pk) if version else None
