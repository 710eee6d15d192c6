from typing import Any

from django.db import migrations, models


def name_sources(apps: Any, schema_editor: Any) -> None:
    tables = apps.get_model("pairs", "Table").objects
    rights = tables.filter(project=models.OuterRef("project"), side=1)
    for side, name in enumerate(("left", "right")):
        tables.filter(side=side).update(name=name, across_only=models.Exists(rights))
    for project in apps.get_model("core", "Project").objects.filter(kind="pairs").only("options"):
        project.options = {"duplicate_free": [], **project.options}
        project.save(update_fields=["options"])


class Migration(migrations.Migration):
    dependencies = [
        ("pairs", "0003_chosen_questions"),
    ]

    operations = [
        migrations.AddField(
            model_name="table",
            name="name",
            field=models.CharField(default="", max_length=500),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="table",
            name="across_only",
            field=models.BooleanField(
                default=False,
                help_text="It came as `left` or `right` of two, so it is not searched within itself.",
            ),
        ),
        migrations.AlterField(
            model_name="record",
            name="side",
            field=models.SmallIntegerField(help_text="The number of its source: see `Table`."),
        ),
        migrations.RunPython(name_sources, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="table",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("name"), name="one_table_a_name"
            ),
        ),
    ]
