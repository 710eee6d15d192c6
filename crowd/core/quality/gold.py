"""Keeping gold sound: making, correcting and retiring it, flagging the suspect, and adding more."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import F, Max, QuerySet

from crowd.core.errors import Refused
from crowd.core.items import change_items, lock_items, set_truths
from crowd.core.models import Assignment, Item, Member, Project
from crowd.core.quality.models import Decision
from crowd.core.screening import auto_pause, entry_test
from crowd.core.task_types import Answer, task_type
from crowd.core.work import tally
from crowd.core.work.leases import lock_member
from crowd.db import sql
from crowd.db.transactions import batched, writing

Vetting = Item.Vetting

# The figures here are set by judgement, and not fitted to any data.
USUAL_FAILURE = 0.2
"""How often a good worker may be expected to fail sound gold."""
FLAG_BELOW_CHANCE = 0.01
SURELY_NO_BAD_LUCK = 20
"""Beyond this many answers, a majority of failures is always less likely than `FLAG_BELOW_CHANCE`."""
SPARE_GOLD = 10
"""How much gold of each label to keep in hand, beyond what the busiest worker has had."""
NEWEST_WORKERS = 50
"""The pass rate that a page shows rests on at most this many answers."""
LATEST_DECISIONS = 300
"""New gold is chosen among this many decisions of each label, which bounds the cost of looking."""
FAIR_AGREEMENT = 2 / 3
"""Reviewed items are the hard ones. One is fair as gold only if this share of its answers were right."""

# For each gold item, how many good workers answered it and how many of them failed. A good worker has 75%
# of their other gold right, or an estimated accuracy of 80% while they have had too little gold to tell.
GOOD_WORKERS = """
SELECT i.id, COUNT(*), SUM(1 - CAST(a.correct AS INTEGER))
FROM core_item i JOIN core_assignment a ON a.item_id = i.id JOIN core_member m ON m.id = a.member_id
LEFT JOIN core_expertise e ON e.member_id = m.id
WHERE i.project_id = %s AND i.gold AND a.correct IS NOT NULL AND m.counted AND CASE
    WHEN m.gold_answers > 3 THEN m.gold_right - CAST(a.correct AS INTEGER) >= 0.75 * (m.gold_answers - 1)
    ELSE e.overall >= 0.8 END
GROUP BY i.id
"""
ADD_TO_SCORE = (
    "UPDATE core_member SET gold_answers = gold_answers + %s, gold_right = gold_right + %s WHERE id = %s"
)


def make_gold(project: Project, item: Item, truth: Answer, explanation: str | None = None) -> None:
    """Make an item gold, or correct it. Giving flagged gold the truth that it has is standing by it."""
    with writing():
        item = lock_items([item.pk])[0]
        unchanged = item.gold and truth == (item.known, item.truth)
        disputed = item.vetting in (Vetting.FLAGGED, Vetting.KEPT)
        item.vetting = Vetting.KEPT if unchanged and disputed else ""
        item.explanation = item.explanation if explanation is None else explanation
        sql.save([item], "vetting", "explanation")
        set_truths(project, [(item.pk, truth, "")], gold=True)
    regrade(project, [item.pk])


def retire(project: Project, item: Item) -> None:
    """Stop checking workers with an item. It keeps a reviewer's decision, or else goes back to the crowd."""
    with writing():
        item = lock_items([item.pk])[0]
        if not item.gold and item.vetting != Vetting.RETIRED:
            raise Refused("This is not gold.", "not_gold")
        item.vetting = Vetting.RETIRED
        sql.save([item], "vetting")
        decided = item.known is not None and Decision.objects.filter(item=item).exists()
        truth = Answer(item.known or 0, item.truth) if decided else None
        set_truths(project, [(item.pk, truth, "")], gold=False)
    regrade(project, [item.pk])


def grade(project: Project, assignment: Assignment) -> bool | None:
    answer = Answer(*assignment.graded_answer)
    return task_type(project).is_right(assignment.item, answer) if assignment.item.gold else None


def graded(item_ids: Sequence[int]) -> QuerySet[Assignment]:
    return Assignment.objects.filter(item__in=item_ids, correct__isnull=False).select_related("item")


def grade_imported(project: Project, item_ids: Sequence[int]) -> None:
    """Grade the imported answers to those of these items that are gold, whichever of the two came first."""
    ungraded = Assignment.objects.filter(item__in=item_ids, item__gold=True, correct=None, leased_at=None)
    ungraded = ungraded.exclude(item__gold_after__gte=F("pk"))
    for batch in batched(list(ungraded.order_by("member").values_list("pk", "member"))):
        with writing():
            # Read again under the workers' locks: a page and an import may both have found these.
            sql.lock(Member, {member_id for _, member_id in batch})
            answers = list(ungraded.filter(pk__in=[pk for pk, _ in batch]).select_related("item"))
            scores = defaultdict(list)
            for assignment in answers:
                assignment.correct = bool(grade(project, assignment))
                scores[assignment.member_id].append(assignment.correct)
            sql.repeat(ADD_TO_SCORE, [(len(marks), sum(marks), pk) for pk, marks in scores.items()])
            sql.save(answers, "correct")


def regrade(project: Project, item_ids: Collection[int]) -> None:
    """Bring the marks given on these items into line with their truth now, and with them who is paused."""
    for batch in batched(item_ids, 50):
        stale = {a.member_id for a in graded(batch) if a.correct != grade(project, a)}
        for member_id in sorted(stale):
            with writing():
                regrade_member(project, lock_member(member_id), batch)
        grade_imported(project, batch)


def regrade_member(project: Project, member: Member, item_ids: Sequence[int]) -> None:
    for assignment in graded(item_ids).filter(member=member):
        was, assignment.correct = bool(assignment.correct), grade(project, assignment)
        member.gold_answers -= assignment.correct is None
        member.gold_right += bool(assignment.correct) - was
        sql.save([assignment], "correct")
    sql.save([member], "gold_answers", "gold_right")
    auto_pause.reassess(project, member)
    entry_test.reconsider(project, member)
    tally.count(project, changes=1)


def regrade_all(project: Project) -> None:
    """After an import, which may have brought gold, answers to gold, or other truths for old gold."""
    regrade(project, list(project.items.filter(gold=True).values_list("pk", flat=True)))


def keeps_failing(asked: int, failed: int) -> bool:
    """Most failed, and bad luck would bring that about less than once in a hundred."""
    if 2 * failed <= asked:
        return False
    chances = (
        math.comb(asked, n) * USUAL_FAILURE**n * (1 - USUAL_FAILURE) ** (asked - n)
        for n in range(failed, asked + 1)
    )
    return asked > SURELY_NO_BAD_LUCK or sum(chances) < FLAG_BELOW_CHANCE


def vetted(project: Project, vetting: str) -> QuerySet[Item]:
    # The first condition is the index's own, which SQLite must see spelled out.
    return project.items.filter(vetting__gt="", vetting=vetting)


def flagged(project: Project) -> QuerySet[Item]:
    return vetted(project, Vetting.FLAGGED)


def pass_rates(item_ids: Sequence[int]) -> dict[int, tuple[int, int]]:
    """(right, asked) for each item, among the newest workers, so that a crowd's size costs a page nothing."""
    one = (
        "SELECT item_id, SUM(CAST(correct AS INTEGER)), COUNT(*) FROM (SELECT item_id, correct"
        " FROM core_assignment WHERE item_id = %s AND correct IS NOT NULL"
        f" ORDER BY member_id DESC LIMIT {NEWEST_WORKERS}) marks GROUP BY item_id"
    )
    found = sql.query(" UNION ALL ".join([one] * len(item_ids)), item_ids) if item_ids else []
    return {item_id: (right, asked) for item_id, right, asked in found}


def flag(project: Project) -> None:
    failing = {pk for pk, *marks in sql.query(GOOD_WORKERS, [project.pk]) if keeps_failing(*marks)}
    failing -= set(vetted(project, Vetting.KEPT).values_list("pk", flat=True))
    before = set(flagged(project).values_list("pk", flat=True))

    def review_flag(item: Item) -> None:
        # The requester may have dealt with it since it was read.
        if item.vetting not in (Vetting.KEPT, Vetting.RETIRED):
            item.vetting = Vetting.FLAGGED if item.gold and item.pk in failing else ""

    for batch in batched(failing ^ before):
        change_items(project, batch, review_flag, "vetting")


def fair_items(project: Project, label: int) -> list[Item]:
    """The latest reviewed items with this label that would be fair as gold."""
    decisions = project.decisions.filter(item__known=label, item__gold=False, item__vetting="")
    items = {d.item_id: d.item for d in decisions.select_related("item").order_by("-pk")[:LATEST_DECISIONS]}
    task, marks = task_type(project), defaultdict(list)
    for vote in Assignment.objects.filter(item__in=list(items), state=Assignment.State.ANSWERED):
        marks[vote.item_id].append(task.is_right(items[vote.item_id], Answer(vote.label or 0, vote.details)))
    return [items[pk] for pk, right in marks.items() if sum(right) >= FAIR_AGREEMENT * len(right)]


def replenish(project: Project, contradictory: Collection[int]) -> None:
    """Make reviewed items gold. The answers that an item was chosen for are not graded by it."""
    busiest = project.members.filter(status=Member.Status.ACTIVE).aggregate(n=Max("gold_answers", default=0))
    wanted = (busiest["n"] + project.tutorial_items) // 2 + project.test_items + SPARE_GOLD

    def promote(item: Item) -> None:
        # A decision may have been undone since it was read.
        if item.known is not None and not item.gold:
            item.gold, item.gold_after = True, item.assignments.aggregate(last=Max("pk", default=0))["last"]

    for label in (0, 1):
        short = wanted - entry_test.usable_gold(project).filter(known=label).count()
        fair = fair_items(project, label) if short > 0 else []
        if chosen := [item.pk for item in fair if item.pk not in contradictory][:short]:
            change_items(project, chosen, promote, "gold", "gold_after")


def withdraw(project: Project, contradictory: Collection[int]) -> None:
    """Replenished gold that a later decision contradicts goes back to being a decision."""
    replenished = project.items.filter(
        gold=True, gold_after__isnull=False, decision__isnull=False, vetting=""
    )
    for batch in batched([pk for pk in replenished.values_list("pk", flat=True) if pk in contradictory]):
        change_items(project, batch, lambda item: setattr(item, "gold", False), "gold")
        regrade(project, batch)


def tend(project: Project) -> None:
    """After each inference run."""
    flag(project)
    if project.replenish_gold and project.decisions.exists():
        contradictory = task_type(project).contradictory(project)
        withdraw(project, contradictory)
        replenish(project, contradictory)
