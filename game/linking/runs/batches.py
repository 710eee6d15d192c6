"""Texts a batch at a time, with what the linker needs to know about each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from crowd.db import sql
from crowd.db.transactions import batched
from crowd.jobs.runner import Run
from game.linking.knowledge.store import LoadedStore, among
from game.linking.models import Base, Correction, Posting, digest
from game.models import Text
from game.play.plays import frozen
from inference.documents import Document, Groups, Mention
from inference.linking.knowledge import KnowledgeBase, fetch_slice
from inference.linking.linker import confident_groups, lookup_keys

BATCH_TEXTS = 100


class Superseded(Exception):
    """The knowledge base got a new version during the run, and the old one is being removed."""


@dataclass(frozen=True)
class TextToLink:
    """A text with everything that collecting its observations and linking it need."""

    text: Text
    document: Document
    """Its id is the text's number, and its groups are people's confident classes, if there are any."""
    known: frozenset[int]
    """Mentions whose class comes from gold or a review."""
    unplayed: frozenset[int]
    corrections: dict[int, str | None]
    keys: set[str]

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return self.document.mentions or ()


def subject_of(text: Text, corrected: dict[tuple[int, int], str]) -> TextToLink:
    document = text.document()
    mentions = document.mentions or ()
    everything = frozenset(range(len(mentions)))
    groups: Groups | None = None
    known, unplayed = frozenset[int](), everything
    if text.classes:
        membership = [0.0] * len(mentions)
        for one in text.classes:
            for mention, chance in zip(one["mentions"], one["membership"], strict=True):
                membership[mention] = chance
        groups = confident_groups(frozen(one["mentions"] for one in text.classes), membership)
        known = frozenset(mention for one in text.classes if one["known"] for mention in one["mentions"])
        unplayed = frozenset(mention for mention in everything if not membership[mention])
    elif text.given is not None:
        # A file's groups may come from a program, so they are used for linking but not to learn aliases.
        groups, unplayed = frozen(text.given), frozenset()
    corrections = {
        index: corrected[span] or None
        for index, mention in enumerate(mentions)
        if (span := (mention.start, mention.end)) in corrected
    }
    document = replace(document, id=str(text.pk), groups=groups)
    return TextToLink(text, document, known, unplayed, corrections, lookup_keys(text.content, mentions))


def subject_batches(
    run: Run, text_ids: Sequence[int], message: str, span: tuple[float, float]
) -> Iterator[list[TextToLink]]:
    for ids in run.batches(text_ids, len(text_ids), message, span, BATCH_TEXTS):
        corrected: dict[int, dict[tuple[int, int], str]] = defaultdict(dict)
        for one in Correction.objects.filter(text__in=ids):
            corrected[one.text_id][one.start, one.end] = one.entity
        texts = Text.objects.filter(pk__in=ids).order_by("pk")
        yield [subject_of(text, corrected[text.pk]) for text in texts]


def slice_for(store: LoadedStore, subjects: Sequence[TextToLink]) -> KnowledgeBase:
    keys = set().union(*(subject.keys for subject in subjects))
    part = fetch_slice(store, keys, {iri for s in subjects for iri in s.corrections.values() if iri})
    require_current(store)
    return part


def require_current(store: LoadedStore) -> None:
    """Call it after reading. Rows are deleted only from replaced versions, so passing means none was lost."""
    if not Base.objects.filter(version=store.version).exists():
        raise Superseded


def store_postings(project_id: int, kind: int, wanted: dict[int, Collection[str]]) -> None:
    """Make these the postings of each text. Most are there already."""
    fresh = {(text_id, digest(name)) for text_id, names in wanted.items() for name in names}
    found = Posting.objects.filter(text__in=wanted).values_list("pk", "text", "digest", "kind")
    stored = {(text_id, number): pk for pk, text_id, number, its_kind in found if its_kind == kind}
    for gone in batched(pk for pair, pk in stored.items() if pair not in fresh):
        Posting.objects.filter(pk__in=gone).delete()
    for new in batched(sorted(fresh - stored.keys())):
        sql.insert(Posting, "project_id, kind, text_id, digest", [(project_id, kind, *pair) for pair in new])


def texts_with(project_id: int, kind: int, names: Iterable[str]) -> set[int]:
    postings = Posting.objects.filter(project_id=project_id, kind=kind).values_list("text", flat=True)
    return set(among(postings, "digest", map(digest, names)))
