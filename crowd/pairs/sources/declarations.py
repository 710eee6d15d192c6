"""A project's sources and what is declared about them, as the models take it."""

from collections.abc import Sequence

import numpy as np

from crowd.core.models import Project
from crowd.db import sql
from crowd.pairs.models import Record, Table, tables_by_side
from inference.matching.sources.rules import Sources
from inference.truth.problem import Ints


def sources_of(project: Project) -> Sources:
    return declared_sources(project, tables_by_side(project))


def declared_sources(project: Project, tables: Sequence[Table]) -> Sources:
    return Sources.declared(
        [not table.across_only for table in tables],
        [table.name in project.options["duplicate_free"] for table in tables],
        project.options["one_to_one"],
    )


def sides_of(record_ids: Ints) -> Ints:
    """The number of each record's source."""
    return np.fromiter((side for _, side in sql.by_id(Record, "side", record_ids.tolist())), int)
