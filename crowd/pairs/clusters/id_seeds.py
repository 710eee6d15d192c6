"""Taking a project's first cluster ids from the `cluster_id` column of a table's first upload."""

from dataclasses import replace

import numpy as np

from crowd.core.models import Project
from crowd.formats.pairs.records import is_verdict
from crowd.pairs import side_by_side
from crowd.pairs.clusters.id_ledger import Ledger, plain_number
from inference.stable_ids import NO_ID
from inference.truth.problem import Ints


def read_seeds(project: Project, new: Ints) -> dict[int, str]:
    """The id that each of the new records came with, if it is of a table that the ledger has not seen."""
    seeds, arrived = {}, set(new.tolist())
    for table in project.tables.all():
        # An export adds its column after any that the table had, so the last is the newest.
        column = next(filter(is_verdict, reversed(table.columns)), None)
        own = project.records.filter(side=table.side).order_by("pk").values_list("pk", flat=True)
        if column is None or own.first() not in arrived:
            continue
        for pk, _, record in side_by_side.records_of(project, table.side):
            seed = record.id if column == table.id_column else dict(record.fields).get(column, "").strip()
            if seed and pk in arrived:
                seeds[pk] = seed
    return seeds


def with_seeds(project: Project, ledger: Ledger, new: Ints) -> Ledger:
    """Add the new records to the ledger's ids. A seed is ignored if the project has made up that id
    itself."""
    seeds, ids = read_seeds(project, new) if len(new) else {}, ledger.ids
    numbers = {text: number for number, text in ledger.names.items()}
    earlier = set(ids.seeded[:, 0].tolist()).difference(ledger.names) if seeds else set()
    plain = {text: plain_number(text) for text in seeds.values() if text not in numbers}
    start = max(ids.next_id, 1 + max(filter(None, plain.values()), default=0))
    names = dict(enumerate((text for text, number in plain.items() if number is None), start))
    numbers |= {text: number for number, text in names.items()}
    numbers |= {text: n for text, n in plain.items() if n and (n >= ids.next_id or n in earlier)}
    given = np.array([numbers.get(seeds.get(pk, ""), NO_ID) for pk in new.tolist()], int)
    return replace(ledger, ids=ids.with_records(given), names=ledger.names | names)
