"""Keep the cluster ids that release 1.0 exported: the lowest database id among a cluster's records."""

import io
import uuid
from collections.abc import Iterable
from typing import Any

from django.db import migrations


def keep_ids(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("core", "Project").objects.filter(kind="pairs"):
        records = apps.get_model("pairs", "Record").objects.filter(project=project).order_by("pk")
        if records.exists():
            chunks = apps.get_model("jobs", "Chunk").objects.filter(file=project.model_file_id or 0)
            model_file = b"".join(chunks.order_by("number").values_list("content", flat=True))
            content = ledger_of(records.values_list("pk", "side", "key").iterator(), model_file)
            ledgers = apps.get_model("pairs", "ClusterIdLedger").objects
            ledgers.update_or_create(project=project, defaults={"version": uuid.uuid4(), "content": content})


def ledger_of(records: Iterable[tuple[int, int, str]], model_file: bytes) -> bytes:
    import numpy as np

    from crowd.pairs.clusters.id_ledger import Ledger, identities, positions
    from inference.stable_ids import Ids

    record_ids, hashes = identities(records).T
    held, none = record_ids.copy(), np.empty((0, 2), int)
    if model_file:
        arrays = np.load(io.BytesIO(model_file))
        members, starts = arrays["members"], arrays["starts"]
        held[positions(record_ids, members)] = np.repeat(members[starts[:-1]], np.diff(starts))
    # The record that gave a cluster its id counts as having had it first.
    ids = Ids(held, (held != record_ids).astype(int), none, none, int(record_ids.max()) + 1, 1)
    return Ledger(hashes, record_ids, ids, {}).to_bytes()


class Migration(migrations.Migration):
    dependencies = [("pairs", "0005_cluster_ids"), ("jobs", "0001_initial")]

    operations = [migrations.RunPython(keep_ids, migrations.RunPython.noop)]
