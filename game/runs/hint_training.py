"""Retraining the machine's coreference on the crowd's confident classes, and renewing hints."""

from collections.abc import Iterator

from crowd.core.models import Item, Project
from crowd.db import sql
from crowd.db.transactions import batched
from game.models import Passage
from game.play.plays import frozen
from game.runs.screen_comparison import figures
from game.texts.hints import Machine
from game.texts.known_names import game_of, update_game
from game.texts.storage import as_json, update_many
from inference.coref.resolver.classifier import MIN_SOURCES, Example, train_coreference
from inference.coref.resolver.rules import EntitiesOf

TAUGHT = "i.project_id = %s AND (i.known IS NOT NULL OR i.answers > 1)"
GROWTH = 1.25
"""It is retrained once the examples have grown or shrunk by this factor, since new hints mean many writes."""


def passages_where(project: Project, condition: str, *params: object) -> Iterator[list[Passage]]:
    statement = f"SELECT i.id FROM core_item i JOIN game_passage p ON p.item_id = i.id WHERE {condition}"
    for ids in batched(pk for (pk,) in sql.stream(statement, [project.pk, *params], "i.id")):
        yield sql.fetch(Passage, f"item_id IN ({sql.marks(len(ids))}) ORDER BY item_id", *ids)


def examples(project: Project) -> Iterator[Example]:
    for passages in passages_where(project, TAUGHT):
        known = Item.objects.filter(pk__in=[passage.pk for passage in passages], known__isnull=False)
        truths = dict(known.values_list("pk", "truth"))
        for p in passages:
            if classes := truths.get(p.pk) or p.verdict:
                groups = frozen(classes["groups"])
                yield Example(p.content, p.mentions, groups, classes.get("membership"), str(p.text_id))


def retrain(project: Project, entities_of: EntitiesOf) -> None:
    [(count,)] = sql.query(f"SELECT COUNT(*) FROM core_item i WHERE {TAUGHT}", [project.pk])
    before = game_of(project).learning.get("examples", 0)
    if count < MIN_SOURCES:
        if before:
            update_game(project, learning={})
    elif not before / GROWTH < count < before * GROWTH:
        training = train_coreference(examples(project), entities_of)
        learning = {
            "examples": count,
            "passages": training.n_texts,
            "takes_over": training.takes_over,
            "learned": figures(training.learned),
            "rules": figures(training.rules),
            "model": training.model.to_json(),
        }
        update_game(project, learning=learning)


def renew_hints(project: Project) -> None:
    """On all that can still be asked, since gold would otherwise stand out by its kind of hints.

    Never while a player has the passage, since their play is stored with the hints that it has by then.
    """
    machine = Machine(project)
    free = "i.leased = 0 AND (i.gold OR i.state = 'open')"
    for passages in passages_where(
        project, f"i.project_id = %s AND {free} AND p.hinter <> %s", machine.version
    ):
        machine.give_hints(passages)
        values = [(as_json(p.hints), p.hinter, p.pk, p.stamp) for p in passages]
        update_many(
            "UPDATE game_passage SET hints = %s, hinter = %s WHERE item_id = %s AND stamp = %s"
            " AND (SELECT leased FROM core_item WHERE id = item_id) = 0",
            values,
        )
