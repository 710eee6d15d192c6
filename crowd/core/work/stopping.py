"""When an item has had enough answers."""

from crowd.core.models import Item, Project, probability
from crowd.core.task_types import task_type

STOPPING_SETTINGS = ("min_answers", "max_answers", "confidence")
OVERRULED_FOR_REVIEW = 3
"""When the model overrules this many unanimous answers, it needs a reviewer and not one more worker."""


def is_sure(project: Project, item: Item) -> bool:
    return probability(abs(item.log_odds)) >= project.confidence


def state_of(project: Project, item: Item) -> Item.State:
    if item.known is not None:
        return Item.State.DONE
    if item.answers < project.min_answers:
        return Item.State.OPEN
    if task_type(project).overrules_answers(item):
        enough = min(project.max_answers, OVERRULED_FOR_REVIEW)
        return Item.State.REVIEW if item.answers >= enough else Item.State.OPEN
    sure = is_sure(project, item)
    if item.answers < project.max_answers and not (sure and project.trusted):
        return Item.State.OPEN
    return Item.State.DONE if sure and not item.conflict else Item.State.REVIEW


def places_of(project: Project, item: Item) -> int:
    """Past the fewest answers they are bought one at a time, since each may be the last."""
    if item.gold:
        return int(item.vetting != Item.Vetting.FLAGGED)
    if item.state != Item.State.OPEN:
        return 0
    return max(0, max(project.min_answers, item.answers + 1) - item.answers - item.leased)
