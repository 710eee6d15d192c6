"""The rows of a knowledge base, and the part of one that is held in memory."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Protocol

from inference.linking.names import lookup_key

EMERGING_PREFIX = "urn:crowdlink:emerging:"


class Entity(NamedTuple):
    iri: str
    label: str
    description: str = ""
    types: tuple[str, ...] = ()


class Alias(NamedTuple):
    """A name of an entity. Rows may repeat a pair, and then their counts add up.

    `uses` is how often the name means the entity, in any unit. For a learned alias it counts texts.
    """

    name: str
    entity: str
    uses: float = 1
    learned: bool = False


class Link(NamedTuple):
    source: str
    target: str


Row = Entity | Alias | Link


def is_emerging(iri: str) -> bool:
    return iri.startswith(EMERGING_PREFIX)


class Store(Protocol):
    """Wherever a whole knowledge base is kept. Rows may come in any order."""

    def entity_count(self) -> int:
        """How many entities there are, emerging ones aside."""

    def aliases(self, keys: Collection[str]) -> Iterable[Alias]:
        """The aliases whose `lookup_key(name)` is one of the keys."""

    def entities(self, iris: Collection[str]) -> Iterable[Entity]: ...

    def links(self, sources: Collection[str]) -> Iterable[Link]: ...

    def inlink_counts(self, targets: Collection[str]) -> Mapping[str, int]:
        """How many distinct entities link to each target. Zeros may be left out."""


class KnowledgeBase:
    """A `Store` in memory: a whole knowledge base, or a slice from `fetch_slice`."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._entities: dict[str, Entity] = {}
        self._aliases: dict[str, list[Alias]] = {}
        self._targets: dict[str, list[str]] = {}
        for row in rows:
            if type(row) is Alias:
                self._aliases.setdefault(lookup_key(row.name), []).append(row)
            elif type(row) is Link:
                self._targets.setdefault(row.source, []).append(row.target)
            elif type(row) is Entity:
                self._entities[row.iri] = row
        self._inlinks = Counter(target for targets in self._targets.values() for target in set(targets))
        self._entity_count = sum(not is_emerging(iri) for iri in self._entities)

    def entity_count(self) -> int:
        return self._entity_count

    def aliases(self, keys: Collection[str]) -> list[Alias]:
        return [alias for key in keys for alias in self._aliases.get(key, ())]

    def entities(self, iris: Collection[str]) -> list[Entity]:
        return [self._entities[iri] for iri in iris if iri in self._entities]

    def links(self, sources: Collection[str]) -> list[Link]:
        return [Link(source, target) for source in sources for target in self._targets.get(source, ())]

    def inlink_counts(self, targets: Collection[str]) -> dict[str, int]:
        return {target: self._inlinks[target] for target in targets}

    def entity(self, iri: str) -> Entity:
        """The entity, or one with no label if only an alias or a correction names it."""
        return self._entities.get(iri) or Entity(iri, "")


def fetch_slice(store: Store, keys: Collection[str], iris: Iterable[str] = ()) -> KnowledgeBase:
    """All that texts with these lookup keys need, in five requests. `iris` are their corrected links."""
    aliases = list(store.aliases(keys))
    candidates = {alias.entity for alias in aliases}.union(iris)
    links = list(store.links(candidates))
    part = KnowledgeBase([*store.entities(candidates), *aliases, *links])
    # A link's weight depends on the whole graph, so take these counts from the store, not from the slice.
    part._inlinks = Counter(store.inlink_counts(candidates.union(link.target for link in links)))
    part._entity_count = store.entity_count()
    return part


def select_slice(rows: Iterable[Row], keys: Collection[str]) -> KnowledgeBase:
    """The same slice from a stream of all rows, without indexing the aliases that no text uses."""
    wanted = (row for row in rows if type(row) is not Alias or lookup_key(row.name) in keys)
    return fetch_slice(KnowledgeBase(wanted), keys)
