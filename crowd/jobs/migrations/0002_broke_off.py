from typing import Any

from django.db import migrations, models


def mark_broken_imports(apps: Any, schema_editor: Any) -> None:
    imports = apps.get_model("jobs", "Job").objects.filter(kind="import")
    imports.filter(error__endswith="to add the rest: nothing is stored twice.").update(broke_off=True)


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="broke_off",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="It failed partway, so some of its work may be stored.",
            ),
        ),
        migrations.RunPython(mark_broken_imports, migrations.RunPython.noop),
    ]
