"""What has happened in a project since its last run, from a few numbers for each passage and play."""

import zlib
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

import numpy as np
import orjson

from crowd.core.models import Project
from crowd.core.results import Array, read_array
from crowd.db import sql
from crowd.db.transactions import batched
from crowd.jobs.stored_files import open_file
from game.texts.storage import update_many

SMALL = 300
"""With no more played passages than this, weighing them all takes a second or two."""
REFIT_AFTER = 0.1
"""Everything is weighed again once the plays have changed by this share."""
RERATE_AFTER = 0.5
"""In between, a player is rated again once their own plays have grown by this share."""
WELL_KNOWN = 200
"""A rating from this many plays can wait for the next time that everything is weighed."""
PASSAGES = (
    "SELECT i.id, i.answers, i.topic, i.log_odds, i.run, i.gold, CAST(i.truth AS TEXT), p.stamp, p.weighed,"
    " p.text_id FROM core_item i JOIN game_passage p ON p.item_id = i.id WHERE i.project_id = %s"
)
PLAYS = "SELECT id, item_id, member_id FROM core_assignment WHERE project_id = %s AND state = 'answered'"


@dataclass
class Memory:
    """What one run leaves for the next. Members are keyed by their id as text, as JSON has it."""

    passages: int = 0
    plays: int = 0
    gold: int = 0
    """These three are as of the last run that weighed everything. `gold` is a checksum."""
    topic_words: list[list[str]] = field(default_factory=list)
    rated_on: dict[str, int] = field(default_factory=dict)
    """How many plays each member's rating rests on."""
    accuracy: dict[str, list[float]] = field(default_factory=dict)
    """Each member's, (K,)."""

    @classmethod
    def of(cls, project: Project) -> Self:
        state = orjson.loads(open_file(project.model_file).read()) if project.model_file else {}
        return cls(**state.get("memory", {}))


def numbers_of(row: tuple) -> tuple[float, ...]:
    pk, answers, topic, log_odds, run, gold, truth, stamp, weighed, text_id = row
    told = zlib.crc32(f"{pk} {truth}".encode()) if truth else 0
    fingerprint = zlib.crc32(f"{answers} {stamp} {told}".encode()) if answers or stamp or told else 0
    return pk, answers, topic, run, bool(truth), told * gold, fingerprint, weighed, text_id, log_odds


class Census:
    """T passages, P plays that count, and the U members who made them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        # Plays are read first, so that the passage of each is among those read next.
        _, played, player = read_array(PLAYS, project, "id", columns=3).T  # (P,) each
        found = map(numbers_of, sql.stream(PASSAGES, [project.pk], "i.id"))
        table = np.fromiter(chain.from_iterable(found), float).reshape(-1, 10).T
        self.item_ids, self.answers, self.topic, run, known, gold, *rest = table[:-1].astype(int)  # (T,) each
        self.fingerprint, weighed, self.text_ids = rest  # (T,) each
        self.log_odds, self.known, self.touched = table[-1], known > 0, self.fingerprint != weighed  # (T,)
        self.gold, self.cut_short = int(gold.sum()), bool((run > project.run).any())
        self.passage = np.searchsorted(self.item_ids, played)  # (P,)
        self.member_ids, self.member, self.plays = np.unique(player, return_inverse=True, return_counts=True)

    def needs_refit(self, memory: Memory) -> bool:
        return bool(
            int(np.count_nonzero(self.answers)) <= SMALL
            or self.cut_short
            or (len(self.item_ids), self.gold) != (memory.passages, memory.gold)
            or abs(len(self.member) - memory.plays) > REFIT_AFTER * memory.plays
        )

    def to_rerate(self, memory: Memory) -> Array:
        """(U,) whether each member's plays have outgrown their rating."""
        rated_on = np.array([memory.rated_on.get(str(pk), 0) for pk in self.member_ids], int)
        return (rated_on < WELL_KNOWN) & (self.plays >= (1 + RERATE_AFTER) * rated_on)

    def played_by(self, members: Array) -> Array:
        """(T,) whether any of the (U,) marked members has played each passage."""
        return np.bincount(self.passage[members[self.member]], minlength=len(self.item_ids)) > 0

    def evidence(self, topic_count: int) -> Array:
        """(U, K) each member's plays in each topic."""
        counts = np.zeros((len(self.member_ids), topic_count))
        np.add.at(counts, (self.member, self.topic[self.passage]), 1)
        return counts

    def mark_weighed(self) -> None:
        """A run's last step, so that one that is cut short leaves its passages to the next."""
        marks = np.column_stack((self.fingerprint, self.item_ids))[self.touched]
        for batch in batched(map(np.ndarray.tolist, marks)):
            update_many("UPDATE game_passage SET weighed = %s WHERE item_id = %s", batch)
