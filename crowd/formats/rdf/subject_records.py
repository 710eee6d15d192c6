"""RDF subjects as records that a person can read."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from crowd.formats.errors import InputError, quoted
from crowd.formats.rdf.reader import read_statements
from crowd.formats.source import Source
from inference.records import Fields, Record

ALL_CLASSES = "*"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_FIRST, _REST, _NIL = (_TYPE.replace("type", name) for name in ("first", "rest", "nil"))
_VOCABULARY = re.compile(r"http://www\.w3\.org/.*#(\w*Class|\w*Property|Ontology|Restriction|Datatype)$")
_SAYS_NOTHING = re.compile(r"http://www\.w3\.org/.*#(Thing|NamedIndividual|Resource)$")
_LABEL_NAMES = ("pref label", "label", "name", "title")
_DEPTH = 3
_NESTED_FIELDS = 200  # taken in from other subjects, for one record


class RdfClass(NamedTuple):
    iri: str
    label: str
    count: int  # type: ignore[assignment]
    default: bool  # whether its members are records when no class is chosen


class _Value(NamedTuple):
    property: str
    text: str  # a literal's text, an IRI, or `_:` and the name of a blank node
    language: str | None  # None unless it is a literal


@lru_cache(maxsize=4096)
def property_name(iri: str) -> str:
    """`http://example.org/ns#birthPlace` gives `birth place`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _local_name(iri)).lower()


def _local_name(iri: str) -> str:
    last = re.split("[/#]", iri.rstrip("/#"))[-1]
    return unquote(last).replace("_", " ").replace("\0", "").strip() or iri


class Graph:
    """A file's statements by subject. They come in any order, so all are held in memory."""

    def __init__(self, source: Source) -> None:
        from pyoxigraph import Literal, NamedNode

        self._name = source.name
        self._about: dict[str, list[_Value]] = defaultdict(list)
        self._types: dict[str, set[str]] = defaultdict(set)
        self._labels: dict[str, str | None] = {}
        properties: dict[str, str] = {}
        for statement in read_statements(source):
            subject, value, iri = statement.subject, statement.object, statement.predicate.value
            key = subject.value if isinstance(subject, NamedNode) else str(subject)
            iri = properties.setdefault(iri, iri)
            if isinstance(value, Literal):
                if value.value.strip():
                    self._about[key].append(_Value(iri, value.value.replace("\0", ""), value.language or ""))
                continue
            target = value.value if isinstance(value, NamedNode) else str(value)
            if iri == _TYPE:
                if _SAYS_NOTHING.match(target):
                    continue
                self._types[key].add(target)
            self._about[key].append(_Value(iri, target, None))
        self._subjects = sorted(
            subject
            for subject in self._about
            if not subject.startswith(("_:", "<"))
            and subject not in properties
            and not any(map(_VOCABULARY.match, self._types[subject]))
        )
        self._default = self._main_subjects()

    def classes(self) -> list[RdfClass]:
        counts = Counter(iri for subject in self._subjects for iri in self._types[subject])
        main = Counter(iri for subject in self._default for iri in self._types[subject])
        return [
            RdfClass(iri, self._label(iri) or _local_name(iri), count, main[iri] == count)
            for iri, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        ]

    def records(self, classes: Collection[str] = ()) -> Iterator[Record]:
        """The members of `classes`, named by IRI or label, in the order of their ids."""
        if ALL_CLASSES in classes:
            subjects = self._subjects
        elif classes:
            wanted = set().union(*map(self._classes_called, classes))
            subjects = sorted(s for s, types in self._types.items() if types & wanted and s[:2] != "_:")
        else:
            subjects = self._default
        if not subjects:
            raise InputError(self._name, None, "describes nothing that has an IRI")
        for subject in subjects:
            yield Record(subject, self._describe(subject))

    def _classes_called(self, name: str) -> set[str]:
        known = self.classes()
        found = {c.iri for c in known if name.lower() in (c.label.lower(), _local_name(c.iri).lower())}
        found = found or {name for types in self._types.values() if name in types}
        if not found:
            listed = ", ".join(c.label for c in known[:20]) or "none"
            raise InputError(self._name, None, f"has no class {quoted(name)}; its classes are: {listed}")
        return found

    def _main_subjects(self) -> list[str]:
        """The subjects that become records by default: restaurants, for example, but not their addresses.

        A class counts if it is described nearly as fully as the fullest one, or if little else points to it.
        """
        groups = {s: self._types[s] or {""} for s in self._subjects}
        pointed_at = {
            value.text
            for subject, values in self._about.items()
            for value in values
            if value.language is None and value.text in groups
            if value.property == _TYPE or groups.get(subject, {""}).isdisjoint(groups[value.text] - {""})
        }
        size: Counter[str] = Counter()
        free: Counter[str] = Counter()
        detail: Counter[str] = Counter()
        for subject, types in groups.items():
            properties = len({value.property for value in self._about[subject]} - {_TYPE})
            for iri in types:
                size[iri] += 1
                free[iri] += subject not in pointed_at
                detail[iri] += properties
        # Ignore rare classes here, such as one detailed description of the data set, in finding the fullest.
        common = [iri for iri in size if size[iri] * 20 >= max(size.values())]
        richest = max((detail[iri] / size[iri] for iri in common), default=0)
        rich = {iri for iri in size if detail[iri] / size[iri] >= 0.75 * richest}
        main = rich | {iri for iri in size if iri and free[iri] * 2 > size[iri]}
        return [s for s, types in groups.items() if types & main or ("" in types and s not in pointed_at)]

    def _label(self, node: str) -> str | None:
        if node not in self._labels:
            labels = (
                (_LABEL_NAMES.index(name), value.language[:2] not in ("", "en"), value.text)
                for value in self._about.get(node, ())
                if value.language is not None and (name := property_name(value.property)) in _LABEL_NAMES
            )
            self._labels[node] = min(labels, default=(0, 0, None))[2]
        return self._labels[node]

    def _describe(self, subject: str) -> Fields:
        """Sorted, names first, so that every syntax of one graph gives the same record."""
        fields: set[tuple[str, str]] = set()
        seen, level = {subject}, [("", subject)]
        for depth in range(_DEPTH + 1):
            below = []
            for path, node in level:
                if depth and len(fields) > _NESTED_FIELDS:
                    break
                if depth and len(self._about[node]) > _NESTED_FIELDS:
                    continue  # a node that many subjects point to does not distinguish them
                for value in self._values(node):
                    if depth and value.property == _TYPE:
                        continue
                    name = path + (self._label(value.property) or property_name(value.property))
                    if value.language is not None:
                        fields.add((name, value.text))
                    elif not value.text.startswith("_:") and (label := self._label(value.text)):
                        fields.add((name, label))
                    elif value.text not in self._about or value.property == _TYPE:
                        if not value.text.startswith("_:"):
                            fields.add((name, _readable(value.text)))
                    elif value.text not in seen and (not depth or value.text.startswith("_:")):
                        seen.add(value.text)
                        below.append((name + " / ", value.text))
            level = sorted(below)
        return tuple(sorted(fields, key=lambda field: (field[0] not in _LABEL_NAMES, field)))

    def _values(self, node: str) -> Iterator[_Value]:
        """A node's values, with each RDF list replaced by its items."""
        for value in self._about[node]:
            cell, seen = value.text, set()
            while value.language is None and cell.startswith("_:") and cell not in seen:
                parts = {part.property: part for part in self._about.get(cell, ())}
                if _FIRST not in parts or _REST not in parts:
                    break
                seen.add(cell)
                yield parts[_FIRST]._replace(property=value.property)
                cell = parts[_REST].text
            if not seen and value.text != _NIL:
                yield value


def _readable(iri: str) -> str:
    """An IRI's local name if that reads as a name. A web page's address or a bare code is kept whole."""
    name = _local_name(iri)
    is_name = iri.count("/") > 3 or "#" in iri or (iri.count("/") == 3 and not iri.endswith("/"))
    return (
        name if is_name and re.search(r"[^\W\d]{3}", name) and not re.search(r"\.\w{3,4}$|\?", name) else iri
    )
