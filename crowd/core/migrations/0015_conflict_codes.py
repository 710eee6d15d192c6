from typing import Any

from django.db import migrations, models


def store_codes(apps: Any, schema_editor: Any) -> None:
    contradicted = apps.get_model("core", "Item").objects.filter(conflict__gt="")
    contradicted.filter(conflict__startswith="It was judged the same").update(conflict="kept_apart")
    contradicted.filter(conflict__startswith="It was judged different").update(conflict="joined")


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0014_chosen_questions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="conflict",
            field=models.TextField(
                blank=True,
                choices=[
                    (
                        "kept_apart",
                        "It was judged the same, but stronger verdicts on other pairs keep these two records apart.",
                    ),
                    (
                        "joined",
                        "It was judged different, but stronger verdicts on other pairs join these two records.",
                    ),
                ],
                db_default="",
                default="",
            ),
        ),
        migrations.RunPython(store_codes, migrations.RunPython.noop),
    ]
