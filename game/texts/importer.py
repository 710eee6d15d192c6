"""Importing documents: check the whole file first, then find mentions and store what is new."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from itertools import chain
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ValidationError

from crowd.accounts.models import User
from crowd.core import members
from crowd.core.items import set_truths
from crowd.core.models import Project
from crowd.core.people.imported_workers import Roster, members_by_name
from crowd.core.projects import start_import
from crowd.core.task_types import Answer
from crowd.db.transactions import batched, writing
from crowd.formats.documents.files import document_lines, read_documents
from crowd.formats.documents.json_fields import FieldError, document_fields, parse_document, parse_mentions
from crowd.formats.errors import InputError, quoted
from crowd.formats.source import Source
from crowd.jobs.models import Job
from crowd.jobs.runner import Run
from crowd.jobs.spool import Spool
from crowd.jobs.stored_files import store_file
from game.models import Passage, Text
from game.play import points
from game.play.plays import Details, answer_of, details_of, matching, moved, renumbered, truth_of
from game.texts import storage
from game.texts.hints import Resolver
from game.texts.known_names import update_game
from inference.documents import Document, Play

if TYPE_CHECKING:
    from inference.coref.mention_detection import MentionFinder

TEXTS_A_BATCH = 100
CHARACTERS_A_BATCH = 200_000


def import_pasted(project: Project, user: User, pasted: str) -> Job:
    """Blank lines separate texts. Each gets a hash of its words as id, so pasting it again adds nothing."""
    found = dict.fromkeys(filter(None, map(str.strip, re.split(r"\n\s*\n", pasted.replace("\r\n", "\n")))))
    if not found:
        raise ValidationError("Paste at least one text.")
    documents = (Document(f"pasted-{sha256(text.encode()).hexdigest()[:10]}", text) for text in found)
    file = store_file("pasted texts.jsonl", io.BytesIO(b"".join(document_lines(documents))))
    return start_import(project, user, {"documents": file})


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == TEXTS_A_BATCH or characters >= CHARACTERS_A_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def stored_texts(project: Project, documents: Sequence[Document]) -> dict[str, Text]:
    return {text.key: text for text in project.texts.filter(key__in=[document.id for document in documents])}


def missed_in(play: Play, text: str) -> list[list[int]]:
    listed = (play.extra or {}).get("missed") or []
    return [[mention.start, mention.end] for mention in parse_mentions(listed, text)]


class Import:
    def __init__(self, run: Run, project: Project, simulated: bool) -> None:
        self.run, self.project, self.simulated = run, project, simulated
        self.spool = Spool()
        self.workers: dict[str, None] = {}
        self.roster = Roster(project)
        self.old_ids: set[str] = set()
        self.resolver = Resolver(project)
        self.added: Counter[str] = Counter()
        self.unplayable = self.kept = 0

    def check(self, source: Source) -> None:
        lines: dict[str, int] = {}

        def read() -> Iterator[Document]:
            for line, document in read_documents(source):
                lines[document.id] = line
                yield document

        for batch in in_batches(read()):
            stored = stored_texts(self.project, batch)
            self.old_ids.update(stored)
            for document in batch:
                line = lines.pop(document.id)
                try:
                    self.accept(document, stored.get(document.id))
                except FieldError as error:
                    raise InputError(source.name, line, f"document {quoted(document.id)}: {error}") from None
            self.compare_plays(batch, stored)
            count = len(self.spool)
            self.run.report(0.2 * count / (count + 20_000), f"Checking {source.name}, text {count:,}")

    def compare_plays(self, batch: Sequence[Document], stored: dict[str, Text]) -> None:
        """Where a file's worker has a site worker's name, compare plays to see if they are one person."""
        doubtful = [d for d in batch if any(self.roster.is_on_site(play.worker) for play in d.plays)]
        passages = self.stored_passages({d.id: stored[d.id] for d in doubtful if d.id in stored})
        for document in doubtful:
            if document.id not in passages:
                self.roster.namesakes.update(
                    filter(self.roster.is_on_site, (p.worker for p in document.plays))
                )
            for item_id, name, play in plays_of(document, passages.get(document.id, ())):
                if self.roster.is_on_site(name):
                    self.roster.compare(name, item_id, play)

    def accept(self, document: Document, stored: Text | None) -> None:
        if storage.PASSAGE_MARK in document.id:
            raise FieldError(
                f"an id cannot hold {quoted(storage.PASSAGE_MARK)}, which names a part of a text"
            )
        if stored and stored.content != document.text:
            raise FieldError("the project has another text with this id. Give this one an id of its own")
        if document.mentions is None and (document.plays or document.gold is not None):
            raise FieldError('it has plays or gold, but no "mentions" for them to refer to')
        if not (stored or document.plays):
            storage.refuse_long_overlaps(document)
        for play in document.plays:
            missed_in(play, document.text)
            self.workers[play.worker] = None
        self.spool.append((json.dumps(document_fields(document)),))

    @cached_property
    def finder(self) -> "MentionFinder":
        from inference.coref.mention_detection import MentionFinder

        names, pronouns = self.resolver.lexicon.names, self.project.options["pronouns"]
        finder = MentionFinder(settings.SPACY_MODEL, names, pronouns=pronouns)
        update_game(self.project, finder=finder.description)
        return finder

    def with_mentions(self, documents: Sequence[Document]) -> list[Document]:
        bare = [document.text for document in documents if document.mentions is None]
        found = self.finder.find(bare) if bare else iter(())
        return [d if d.mentions is not None else replace(d, mentions=next(found)) for d in documents]

    def store(self) -> None:
        member = members_by_name(
            self.project, list(filter(self.roster.is_outsider, self.workers)), self.simulated
        )
        documents = (parse_document(json.loads(fields), "") for (fields,) in self.spool)
        done = 0
        for batch in in_batches(documents):
            self.run.report(0.2 + 0.8 * done / len(self.spool), "Finding mentions and storing texts")
            plays = [
                (item_id, member[name], play)
                for item_id, name, play in self.store_texts(batch)
                if name in member and not self.roster.is_repeat(name, item_id)
            ]
            for some in batched(plays):
                with writing():
                    self.added["play"] += members.add_answers(self.project, some)
                    if self.simulated:
                        points.await_points(self.project, {item_id for item_id, _, _ in some})
            done += len(batch)

    def store_texts(self, batch: Sequence[Document]) -> list[tuple[int, str, Answer]]:
        """Returns their plays, as (item id, worker, play)."""
        # Look up only ids known to exist. PostgreSQL would scan the table, by a plan made while it was small.
        old = [d for d in batch if d.id in self.old_ids]
        stored = stored_texts(self.project, old) if old else {}
        new = [(d, storage.cuts_of(d)) for d in self.with_mentions([d for d in batch if d.id not in stored])]
        drafts = {d.id: storage.playable(storage.drafts_of(d, cuts)) for d, cuts in new}
        storage.prepare(chain(*drafts.values()), self.resolver)
        passages = {key: [passage for _, passage in own] for key, own in drafts.items()}
        passages |= self.stored_passages(stored)
        self.added["text"] += len(new)
        self.unplayable += sum(not own for own in drafts.values())
        self.kept += sum(
            d.id in stored
            and d.mentions is not None
            and storage.spans_of(d) != storage.spans_of(stored[d.id].document())
            for d in batch
        )
        # One transaction, so that a gold passage is never handed out as an ordinary item.
        with writing():
            for key, text_id in storage.add_texts(self.project, new).items():
                for passage in passages[key]:
                    passage.text_id = text_id
            storage.add_passages(self.project, chain(*drafts.values()))
            truths = [truth for d in batch for truth in gold_of(d, passages[d.id])]
            set_truths(self.project, truths, gold=True)
        self.added["gold passage"] += len(truths)
        return [play for document in batch for play in plays_of(document, passages[document.id])]

    def stored_passages(self, stored: dict[str, Text]) -> dict[str, list[Passage]]:
        by_text = defaultdict(list)
        passages = Passage.objects.filter(text__in=stored.values())
        for passage in passages.only("text", "start", "spans", "content"):
            by_text[passage.text_id].append(passage)
        return {key: by_text[text.pk] for key, text in stored.items()}

    def summary(self) -> str:
        added = ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in self.added.items() if n)
        notes = {
            "Texts with no two mentions to link, which need no play": self.unplayable,
            "Texts that keep the mentions they have here, though the file's differ": self.kept,
        }
        opening = f"Added {added}." if added else "The project already has these texts and plays."
        return " ".join([opening, *(f"{note}: {count:,}." for note, count in notes.items() if count)])


def places_in(document: Document, passage: Passage) -> dict[int, int]:
    """Map the file's mention indexes to the passage's, by span: the stored ones may have been corrected."""
    own = [(start + passage.start, end + passage.start) for start, end, _ in passage.spans]
    return matching(storage.spans_of(document), own)


def gold_of(document: Document, passages: Iterable[Passage]) -> Iterator[tuple[int, Answer, str]]:
    explanation = (document.extra or {}).get("explanation")
    explanation = explanation.replace("\0", "") if isinstance(explanation, str) else ""
    for passage in passages if document.gold is not None else ():
        place = places_in(document, passage)
        if len(place) == len(passage.spans) > 1:
            yield passage.pk, truth_of(moved(document.gold or (), place), len(place)), explanation


def plays_of(document: Document, passages: Iterable[Passage]) -> Iterator[tuple[int, str, Answer]]:
    count = len(document.mentions or ())
    for passage in passages if document.plays else ():
        place, offset = places_in(document, passage), passage.start
        unmoved = len(passage.spans) == count and all(place.get(index) == index for index in range(count))
        for play in document.plays if len(place) > 1 else ():
            details: Details = details_of(play, count)
            if not unmoved:
                details = renumbered(details, place, len(passage.spans))
            spans = ([start - offset, end - offset] for start, end in missed_in(play, document.text))
            if missed := [span for span in spans if span[0] >= 0 and span[1] <= len(passage.content)]:
                details["missed"] = missed
            yield passage.pk, play.worker, answer_of(details)


def import_documents(run: Run, project: Project, source: Source, simulated: bool) -> str:
    work = Import(run, project, simulated)
    work.check(source)
    work.store()
    return work.summary() + work.roster.summary()
