"""Finding the first item of each lane that a worker has not had, without rescanning those they have.

Items join a lane at the back, with the time as their ticket. Each worker keeps a cursor in each lane,
behind which they have had everything, so they step over an item that they answered at most once.
"""

from collections.abc import Sequence

from crowd.core.items import now_ticket
from crowd.core.models import Item, Member
from crowd.db import sql

# A ticket is drawn before its transaction commits, perhaps on another host, so cursors stay this far back.
GRACE_MICROSECONDS = 2_000_000
# In case a transaction took longer even than that, an idle worker starts from the front now and then.
RESCAN_MICROSECONDS = 300_000_000

FIRST_IN_LANE = """
    project_id = %s AND places > 0 AND lane = {} AND ticket >= {}
    AND (SELECT a.id FROM core_assignment a WHERE a.item_id = core_item.id AND a.member_id = %s) IS NULL
    ORDER BY ticket LIMIT 1"""
HEADS = (
    "WITH wanted (number, behind) AS (VALUES {}) SELECT number,"
    f" (SELECT ticket FROM core_item WHERE {FIRST_IN_LANE.format('number', 'behind')}) FROM wanted"
)


def with_work(member: Member, lanes: Sequence[int]) -> set[int]:
    """The lanes that hold an item for this worker. Moves `member.cursors`; the caller saves them."""
    cursors, settled = member.cursors, now_ticket() - GRACE_MICROSECONDS
    wanted = ", ".join(f"({lane}, CAST(%s AS BIGINT))" for lane in sorted(lanes))
    behind = [cursors.get(str(lane), 0) for lane in sorted(lanes)]
    heads = sql.query(HEADS.format(wanted), [*behind, member.project_id, member.pk])
    cursors.setdefault("since", settled)
    cursors.update({str(lane): settled if ticket is None else min(ticket, settled) for lane, ticket in heads})
    return {lane for lane, ticket in heads if ticket is not None}


def take(member: Member, lane: int) -> Item | None:
    """Lock the lane's first item that nobody is taking right now. Only if there is none, wait for one."""
    params = member.project_id, lane, member.cursors[str(lane)], member.pk
    for wait in (False, True):
        for item in sql.fetch(Item, FIRST_IN_LANE.format("%s", "%s"), *params, lock=True, wait=wait):
            return item
    return None


def rewind_if_old(member: Member) -> None:
    if now_ticket() - member.cursors.get("since", 0) > RESCAN_MICROSECONDS:
        member.cursors = {}
