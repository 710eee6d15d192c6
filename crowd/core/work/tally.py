"""Running totals of a project, kept in the transactions that change them."""

import time
from dataclasses import dataclass

from django.db.models import Sum

from crowd.core.models import Project, Tally
from crowd.db import sql

PERIOD_MINUTES = 5
COUNTS = ("items", "done", "review", "guessed", "gold", "answers", "imported", "changes")


def count(project: Project, **changes: int) -> None:
    """Add the changes to an unlocked `Tally` row of the current period, or to a new one.

    With a single row, the answers of a project would queue for it, and be flushed to disk one by one.
    """
    changes = {name: change for name, change in changes.items() if change}
    if not changes:
        return
    place = project.pk, int(time.time()) // 60 // PERIOD_MINUTES * PERIOD_MINUTES
    sums = ", ".join(f"{name} = {name} + %s" for name in changes)
    free = f"SELECT id FROM core_tally WHERE project_id = %s AND period = %s LIMIT 1{sql.locking(wait=False)}"
    update = f"UPDATE core_tally SET {sums} WHERE id = ({free}) RETURNING id"
    if not sql.query(update, [*changes.values(), *place]):
        sql.insert(Tally, f"project_id, period, {', '.join(changes)}", [(*place, *changes.values())])


@dataclass(frozen=True)
class Totals:
    """`answers` were given on this site; `imported` ones elsewhere. Gold items are among the `done`."""

    items: int
    done: int
    review: int
    guessed: int
    gold: int
    answers: int
    imported: int
    changes: int

    @property
    def open(self) -> int:
        return self.items - self.done - self.review - self.guessed

    @property
    def all_answers(self) -> int:
        return self.answers + self.imported


def totals(project: Project) -> Totals:
    sums = project.tallies.aggregate(**{f"all_{name}": Sum(name, default=0) for name in COUNTS})
    return Totals(*(sums[f"all_{name}"] for name in COUNTS))
