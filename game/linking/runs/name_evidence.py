"""The first step of a run: what each new or changed text says about names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import Any

from crowd.core.models import Project
from crowd.db import sql
from crowd.db.transactions import batched, writing
from crowd.jobs.runner import Run
from game.linking.knowledge.store import LoadedStore
from game.linking.models import Correction, LinkedText, Posting, digest
from game.linking.runs.batches import Subject, post, slice_for, subject_batches
from game.models import Passage
from game.play.plays import play_of
from game.play.verdicts import plays_on
from game.texts.known_names import game_of
from inference.linking.evidence import Board, Observer, board_of
from inference.linking.evidence_records import Sighting, Usage

STATES = """
SELECT t.id, t.revision, SUM(p.stamp), COUNT(p.verdict) < COUNT(*), l.state FROM game_text t
LEFT JOIN game_passage p ON p.text_id = t.id LEFT JOIN linking_linkedtext l ON l.text_id = t.id
WHERE t.project_id = %s GROUP BY t.id, t.revision, l.state
"""


def changed_texts(project: Project, edition_id: int) -> dict[int, str]:
    """The new state of each text whose mentions, classes, plays, corrections or knowledge base changed.

    One with unplayed passages also depends on the machine's coreference.
    States are read before the texts, so a change in between shows in the next run.
    """
    corrected: dict[int, str] = defaultdict(str)
    corrections = Correction.objects.filter(text__project=project).order_by("pk")
    for text_id, *correction in corrections.values_list("text", "start", "end", "entity"):
        corrected[text_id] += repr(correction)
    game = game_of(project)
    machine = digest(
        repr((game.names, game.learning.get("takes_over") and game.learning["examples"] or None))
    )
    changed = {}
    for text_id, revision, stamps, unplayed, stored in sql.query(STATES, [project.pk]):
        state = (
            f"{edition_id} {revision} {stamps} {unplayed and machine} {digest(corrected.get(text_id, ''))}"
        )
        if state != stored:
            changed[text_id] = state
    return changed


def boards_of(subjects: Sequence[Subject]) -> dict[int, list[Board]]:
    """The plays that count, in their texts' mention indexes, by text id."""
    played = [subject.text.pk for subject in subjects if subject.document.groups]
    found: dict[int, list[Board]] = defaultdict(list)
    for passages in batched(Passage.objects.filter(text__in=played).values_list("item", "text", "indexes")):
        plays = plays_on([item_id for item_id, _, _ in passages])
        for item_id, text_id, indexes in passages:
            for member_id, details in plays[item_id].items():
                # The mentions may have been corrected between the two queries. The next run sees that.
                if sum(map(len, details["groups"])) == len(indexes):
                    found[text_id].append(board_of(play_of(member_id, details), len(indexes)).placed(indexes))
    return found


def sightings_in(observer: Observer, subject: Subject, boards: Sequence[Board]) -> list[Sighting]:
    """The requester vouches for the classes that are known, and players must stand behind the others."""
    return [
        sighting
        for vouched in ((False, True) if subject.known else (False,))
        for sighting in observer.sightings(subject.document, subject.corrections, vouched, boards)
        if subject.known.issuperset(sighting.mentions) == vouched
    ]


def observe(run: Run, project: Project, store: LoadedStore, span: tuple[float, float]) -> None:
    states = changed_texts(project, store.edition.pk)
    for subjects in subject_batches(run, sorted(states), "Reading the classes", span):
        telling = [subject for subject in subjects if subject.document.groups or subject.corrections]
        observer, boards = Observer(slice_for(store, telling)), boards_of(telling)
        seen = {s.text.pk: sightings_in(observer, s, boards[s.text.pk]) for s in telling}
        fresh = [
            LinkedText(
                text_id=pk,
                project=project,
                state=states[pk],
                sightings=[astuple(sighting)[1:] for sighting in seen.get(pk, ())] or None,
            )
            for pk in (subject.text.pk for subject in subjects)
        ]
        with writing():
            run.update()
            LinkedText.objects.bulk_create(
                fresh,
                update_conflicts=True,
                unique_fields=["text"],
                update_fields=["state", "sightings", "stale"],
            )
            post(project.pk, Posting.KEY, {subject.text.pk: subject.keys for subject in subjects})


def stored_sightings(project: Project) -> Iterator[Sighting]:
    found: Any = project.linked_texts.filter(sightings__isnull=False).values_list("text", "sightings")
    for text_id, sightings in found.iterator():
        for mentions, entity, usages in sightings:
            used = tuple(Usage(name, tuple(players), *rest) for name, players, *rest in usages)
            yield Sighting(str(text_id), tuple(mentions), entity, used)
