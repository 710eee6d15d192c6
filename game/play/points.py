"""Crediting points, at once or after others have played. The timing must not reveal which texts are gold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta
from random import SystemRandom
from typing import Any, NamedTuple

import orjson
from django.db.models import Q
from django.utils import timezone

from crowd.core.models import Assignment, Item, Member, Project, probability
from crowd.core.work.leases import lock_member
from crowd.db import sql
from crowd.db.streaming import stream
from crowd.db.transactions import batched, writing
from game.models import Award, Passage, Player
from game.play import players, verdicts
from game.play.plays import frozen, play_of
from inference.coref.plays.aggregation import Crowd
from inference.coref.plays.points import Score, others_verdict, score_play
from inference.documents import Document

SURE_ENOUGH = 0.75
"""While a passage still takes plays, the others' classes need this confidence to be scored against."""
STREAK_AGREEMENT = 0.7
"""The agreement that keeps a streak going."""
MAX_BONUS = 5
RECENT_PLAYS = 5
MAX_GOLD_DELAY = timedelta(days=1)
"""Delayed points for gold are paid with other delayed points, to hide their source, or after this long."""
COUNTERS = [field.name for field in Player._meta.fields if not field.is_relation]


def credit(player: Player, score: Score) -> dict[str, Any]:
    """Add a score to a player whose member is locked. The caller saves them."""
    player.streak = player.streak + 1 if score.agreement >= STREAK_AGREEMENT else 0
    player.best_streak = max(player.best_streak, player.streak)
    bonus = min(max(player.streak - 1, 0), MAX_BONUS)
    if player.week != players.week_now():
        player.week, player.week_points = players.week_now(), 0
    player.points += score.points + bonus
    player.week_points += score.points + bonus
    return {"points": score.points + bonus, "bonus": bonus, "agreed": player.streak > 0}


def note_timing(player: Player, at_once: bool) -> None:
    history = max(player.recent_timing, 1) << 1 | at_once
    player.recent_timing = (
        history if history < 2 << RECENT_PLAYS else 1 << RECENT_PLAYS | history % (1 << RECENT_PLAYS)
    )


def share_scored_at_once(player: Player) -> float:
    """The share of this player's recent plays that were scored at once.

    Only recent plays count, because the share changes as a project fills up. For a new player it is estimated
    from the next passages in the queue.
    """
    if player.recent_timing > 1:
        return (player.recent_timing.bit_count() - 1) / (player.recent_timing.bit_length() - 1)
    statement = "SELECT log_odds FROM core_item WHERE project_id = %s AND places > 0 AND queue >= 0"
    ahead = sql.query(f"{statement} ORDER BY queue, queued_at LIMIT 5", [player.project_id])
    return sum(probability(log_odds) >= SURE_ENOUGH for (log_odds,) in ahead) / max(len(ahead), 1)


def reference_now(item: Item, player: Player) -> list[list[int]] | None:
    if item.truth:
        # Gold could always be scored at once, which would give it away. Delay it as often as other texts.
        return item.truth["groups"] if SystemRandom().random() < share_scored_at_once(player) else None
    others = verdicts.passage_of(item).verdict
    return others["groups"] if others and others["sure"] >= SURE_ENOUGH else None


def reward(item: Item, assignment: Assignment, member: Member) -> dict[str, Any]:
    """`earned` is None while the play waits for other players."""
    player, earned = players.locked_player(member), None
    if assignment.state != Assignment.State.SKIPPED and assignment.details:
        before = {name: getattr(player, name) for name in COUNTERS}
        if reference := reference_now(item, player):
            count = sum(map(len, reference))
            earned = credit(player, score_play(play_of("", assignment.details), frozen(reference), count))
        player.plays += 1
        if not item.truth:
            note_timing(player, earned is not None)
        player.waiting += earned is None
        values = (assignment.pk, earned is None, earned and orjson.dumps(earned).decode())
        if sql.insert(
            Award, "assignment_id, waiting, result", [values], "ON CONFLICT DO NOTHING RETURNING 1"
        ):
            sql.save([player], *COUNTERS)
        else:
            vars(player).update(before)
            earned = Award.objects.get(pk=assignment.pk).result
    return {"assignment": assignment.pk, "earned": earned, "score": players.score_of(player)}


def await_points(project: Project, item_ids: Collection[int]) -> None:
    """Let simulated players' imported plays earn points. Those of people who played elsewhere earn none."""
    new = Assignment.objects.filter(item__in=item_ids, member__simulated=True, award=None)
    found = list(new.values_list("pk", "member"))
    counts = Counter(member_id for _, member_id in found)
    sql.lock(Member, counts)
    sql.insert(Award, "assignment_id, waiting", [(pk, True) for pk, _ in found])
    sql.insert(
        Player,
        "member_id, project_id, plays, waiting",
        [(member_id, project.pk, count, count) for member_id, count in counts.items()],
        "ON CONFLICT (member_id) DO UPDATE SET plays = game_player.plays + excluded.plays,"
        " waiting = game_player.waiting + excluded.waiting",
    )


class LateScore(NamedTuple):
    assignment_id: int
    score: Score | None
    """None if the play was taken back for a skip."""
    is_recent_gold: bool
    """If so, it is credited only together with the points of an ordinary text."""


def late_score_of(play: Assignment, item: Item, document: Document, crowd: Crowd) -> LateScore | None:
    if play.state == Assignment.State.SKIPPED or not play.details:
        return LateScore(play.pk, None, False)
    if item.truth:
        reference = frozen(item.truth["groups"])
    else:
        found = others_verdict(document, str(play.member_id), crowd)
        if not found or (found.confidence < SURE_ENOUGH and item.state == Item.State.OPEN):
            return None
        reference = found.groups
    recent = play.answered_at is not None and play.answered_at > timezone.now() - MAX_GOLD_DELAY
    score = score_play(play_of("", play.details), reference, len(document.mentions or ()))
    return LateScore(play.pk, score, item.gold and recent)


def late_scores(project: Project, crowd: Crowd, merged: Collection[int]) -> Iterator[tuple[int, LateScore]]:
    """Yield (member id, score) for each waiting play that can be scored now.

    Open items are skipped unless this run `merged` them, since their confidence has not changed.
    """
    answered = Q(state=Assignment.State.ANSWERED)
    ready = Q(item__answers__gt=1) | Q(item__known__isnull=False) | ~answered
    waiting_plays = Assignment.objects.filter(ready, project=project, award__waiting=True)
    ended = waiting_plays.exclude(state__in=("leased", "expired"))
    found = stream(ended, "item", answered & Q(item__state=Item.State.OPEN))
    for batch in batched((pk for pk, item_id, is_open in found if item_id in merged or not is_open), 200):
        waiting = Assignment.objects.filter(pk__in=batch).order_by("pk")
        items = Item.objects.in_bulk({play.item_id for play in waiting})
        passages = Passage.objects.in_bulk(list(items))
        plays = verdicts.plays_on([pk for pk, item in items.items() if not item.truth])
        documents = {pk: verdicts.played(passage, plays[pk]) for pk, passage in passages.items()}
        for play in waiting:
            if late := late_score_of(play, items[play.item_id], documents[play.item_id], crowd):
                yield play.member_id, late


def credit_waiting(project: Project, crowd: Crowd, merged: Collection[int]) -> None:
    by_member: dict[int, list[LateScore]] = defaultdict(list)
    for member_id, late in late_scores(project, crowd, merged):
        by_member[member_id].append(late)
    for member_id, own in by_member.items():
        has_other_points = any(late.score and not late.is_recent_gold for late in own)
        for batch in batched(late for late in own if has_other_points or not late.is_recent_gold):
            with writing():
                credit_late(players.locked_player(lock_member(member_id)), batch)


def credit_late(player: Player, own: list[LateScore]) -> None:
    awards = Award.objects.filter(pk__in=[late.assignment_id for late in own], waiting=True)
    claimed = set(awards.select_for_update().values_list("pk", flat=True))
    awards.update(waiting=False)
    for late in own:
        if late.assignment_id in claimed and late.score:
            player.late_points += credit(player, late.score)["points"]
    player.waiting -= len(claimed)
    player.save(update_fields=COUNTERS)
