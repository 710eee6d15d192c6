from typing import Any

from django.db import migrations, models
from django.db.models import F, Q

COUNT = """
UPDATE core_item SET yes_answers = (
    SELECT COUNT(*) FROM core_assignment a WHERE a.item_id = core_item.id AND a.state = 'answered' AND a.label = 1
) WHERE answers > 0
"""


def reopen_overruled(apps: Any, schema_editor: Any) -> None:
    """Pairs that were closed against all their answers get their right state from a job."""
    against = Q(log_odds__gt=0, yes_answers=0) | Q(log_odds__lt=0, yes_answers=F("answers"))
    items = apps.get_model("core", "Item").objects.filter(against, state="done", known=None)
    for pk in set(items.filter(project__kind="pairs").values_list("project", flat=True)):
        apps.get_model("jobs", "Job").objects.create(
            kind="settle", queue="imports", lock=f"imports:{pk}", project_id=pk
        )


class Migration(migrations.Migration):
    dependencies = [("core", "0005_item_topics"), ("jobs", "0001_initial")]

    operations = [
        migrations.AddField("item", "yes_answers", models.IntegerField(db_default=0, default=0)),
        migrations.RunSQL(COUNT, migrations.RunSQL.noop),
        migrations.RunPython(reopen_overruled, migrations.RunPython.noop),
    ]
