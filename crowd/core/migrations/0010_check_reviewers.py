"""A check that decided its item was made by that decision's reviewer."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def copy_reviewers(apps: Any, schema_editor: Any) -> None:
    decision = apps.get_model("core", "Decision").objects.filter(item=OuterRef("item"))
    checks = apps.get_model("core", "Check").objects.filter(decided=True)
    checks.update(reviewer=Subquery(decision.values("reviewer")))


class Migration(migrations.Migration):
    dependencies = [("core", "0009_review_claims")]

    operations = [migrations.RunPython(copy_reviewers, migrations.RunPython.noop)]
