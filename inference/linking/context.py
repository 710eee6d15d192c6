"""Mention-entity edges: how well an entity's label, description and types fit the words of a text."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import log, sqrt
from typing import Self

from rapidfuzz.fuzz import ratio

from inference.coref.resolver.word_lists import acronym
from inference.documents import Mention
from inference.linking.candidates import is_namesake
from inference.linking.knowledge import Entity
from inference.linking.name_phrases import (
    FUNCTION_WORDS,
    Phrase,
    is_acronym,
    own_name,
    phrase_kind,
    proper_words,
)
from inference.linking.names import bare_label, lookup_key, words

# Each weight is in log odds. A conditional logit gave them, and they were rounded and adjusted by hand.
LABEL = 1.0
DESCRIPTION = 1.2
NEARBY = 1.4
QUALIFIER = 1.2
FULL_NAME = 1.8
SPELLING = 1.6
INITIALS = 2.7
COMMON_NOUN = -2.0
NAMESAKE = -3.5
DESCRIBED = 3.0
"""Not fitted: the corpora mark names, and hardly any phrase such as `the French capital`."""

_STEM_LENGTH = 6
_NEARBY_WORDS = 2
_NEARBY_REACH = 30
_SHORT_DESCRIPTION = 4


def stems(tokens: Iterable[str]) -> frozenset[str]:
    """Cutting words short joins German with Germany, and needs no model of the language."""
    return frozenset([word[:_STEM_LENGTH] for word in tokens if len(word) > 1 and word not in FUNCTION_WORDS])


@dataclass(frozen=True, slots=True)
class Profile:
    """An entity's words, computed once and then compared with the context of many mentions."""

    name: str
    key: str
    initials: str
    label: frozenset[str]
    qualifier: frozenset[str]
    description: frozenset[str]
    vocabulary: frozenset[str]

    @classmethod
    def of(cls, entity: Entity) -> Self:
        name = bare_label(entity.label)
        label = stems(words(entity.label))
        description = stems(words(" ".join((entity.description, *entity.types)))) - label
        qualifier = label - stems(words(name)) if name != entity.label else frozenset()
        return cls(
            name, lookup_key(name), acronym(name.split()), label, qualifier, description, label | description
        )


@dataclass(frozen=True, slots=True)
class Wording:
    """How a text refers to one thing."""

    keys: frozenset[str]
    longest: str
    capitalised: frozenset[str]
    acronyms: frozenset[str]
    own: frozenset[str]
    nearby: frozenset[str]
    describing: frozenset[str]
    """What the class's other phrases call it: `the French capital`."""
    fuller_names: tuple[str, ...]
    """Unlisted full names of a class of which only one word is listed: `Petra Voss`, if only `Voss` is."""

    @classmethod
    def of(
        cls, text: str, mentions: Sequence[Mention], names: Sequence[str], listed: Collection[str]
    ) -> Self:
        own = stems(words(" ".join(names)))
        around = []
        for mention in mentions:
            around += words(text[max(0, mention.start - _NEARBY_REACH) : mention.start])[-_NEARBY_WORDS:]
            around += words(text[mention.end : mention.end + _NEARBY_REACH])[:_NEARBY_WORDS]
        known = {word for name in listed for word in own_name(name)}
        fuller = [name for name in names if len(known) == 1 and known < set(own_name(name))]
        phrases = [name for name in names if name not in listed and phrase_kind(name) != Phrase.NAME]
        return cls(
            keys=frozenset(map(lookup_key, names)),
            longest=lookup_key(max(fuller or listed or names, key=len)),
            capitalised=frozenset(lookup_key(name) for name in names if len(proper_words(name)) > 1),
            acronyms=frozenset(lookup_key(name) for name in names if is_acronym(name)),
            own=own,
            nearby=stems(around) - own,
            describing=stems(words(" ".join(phrases))) - stems(words(" ".join(listed))),
            fuller_names=tuple(fuller),
        )


class Context:
    """A text's words, each weighted by how few of the text's candidates have it."""

    def __init__(self, text: str, candidates: Collection[Profile]) -> None:
        self._words = words(text)
        self._pairs = set(zip(self._words, self._words[1:], strict=False))
        self._running = f" {' '.join(self._words)} "
        self._stems = stems(set(self._words))
        # Rarity among this text's candidates needs no figures from the rest of the knowledge base.
        having = Counter(stem for profile in candidates for stem in profile.vocabulary & self._stems)
        total = len(candidates) + 1
        # Stored in thousandths, because a sum of integers does not depend on the order of a set.
        self._rarity = {stem: round(1000 * log(total / n) / log(total + 1)) for stem, n in having.items()}

    def fit(self, wording: Wording, profile: Profile) -> float:
        score = SPELLING * max(0.0, ratio(wording.longest, profile.key) / 50 - 1)
        if shared := (profile.vocabulary & self._stems) - wording.own:
            if found := shared & profile.label:
                score += LABEL * self._weight(found) / len(profile.label - wording.own)
            if found := shared & profile.description:
                score += (
                    DESCRIPTION * self._weight(found) / sqrt(len(profile.description) + _SHORT_DESCRIPTION)
                )
            if found := shared & wording.nearby:
                score += NEARBY * min(1.0, self._weight(found))
        if found := wording.describing & profile.vocabulary & self._stems:
            score += DESCRIBED * min(1.0, self._weight(found))
        if profile.qualifier:
            score += -QUALIFIER if self._stems.isdisjoint(profile.qualifier) else QUALIFIER
        # `Islamic state` is a kind of thing, and `Islamic State` is one thing.
        if profile.key in wording.capitalised and profile.name[1:].islower():
            score += COMMON_NOUN
        if profile.initials in wording.acronyms:
            score += INITIALS
        if profile.key not in wording.keys and self._spells_out(profile.key):
            score += FULL_NAME
        if wording.fuller_names and any(is_namesake(name, profile.name) for name in wording.fuller_names):
            score += NAMESAKE
        return score

    def shared_words(self, wording: Wording, profile: Profile, limit: int = 5) -> tuple[str, ...]:
        shared = (profile.vocabulary & self._stems) - (wording.own - wording.describing)
        rarest = sorted(shared, key=lambda stem: (-self._rarity[stem], stem))[:limit]
        return tuple(map(self._first_word, rarest))

    def _first_word(self, stem: str) -> str:
        if len(stem) < _STEM_LENGTH:
            return stem
        start = self._running.index(f" {stem}") + 1
        return self._running[start : self._running.index(" ", start)]

    def _weight(self, found: Iterable[str]) -> float:
        return sum(map(self._rarity.__getitem__, found)) / 1000

    def _spells_out(self, key: str) -> bool:
        return " " in key and tuple(key.split()[:2]) in self._pairs and f" {key} " in self._running
