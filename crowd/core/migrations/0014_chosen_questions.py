from typing import Any

from django.db import migrations, models

COUNT = """
UPDATE core_item SET site_answers = (
    SELECT COUNT(*) FROM core_assignment a
    WHERE a.item_id = core_item.id AND a.state = 'answered' AND a.leased_at IS NOT NULL
) WHERE answers > 0
"""


def keep_asking_everything(apps: Any, schema_editor: Any) -> None:
    """A project that has begun goes on as it began."""
    for project in apps.get_model("core", "Project").objects.filter(kind="pairs"):
        project.every_item = True if project.min_answers > 1 or project.items.exists() else None
        project.options |= {"quality": 0.98, "threshold": 0.5}
        project.save(update_fields=["every_item", "options"])


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0013_item_queues"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="assignment",
            name="one_answer_a_worker",
        ),
        migrations.AddField(
            model_name="assignment",
            name="look",
            field=models.SmallIntegerField(
                db_default=0, default=0, help_text="1 if the worker was asked a second time."
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="look",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="required",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="It gets its fewest answers even where not every item does.",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="site_answers",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="wanted",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="project",
            name="every_item",
            field=models.BooleanField(
                blank=True,
                help_text="If not, they are asked only what would change the result. Until you choose, it follows the first data: uploaded items are all asked, and candidates that Crowdlink finds are not.",
                null=True,
                verbose_name="people see every item",
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="outlook",
            field=models.JSONField(default=dict, help_text="How good the result is, and what is left to do."),
        ),
        migrations.AddField(
            model_name="project",
            name="team",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="guessed",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="item",
            name="state",
            field=models.CharField(
                choices=[("open", "Open"), ("done", "Done"), ("review", "Review"), ("guessed", "Guessed")],
                db_default="open",
                default="open",
                max_length=7,
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("wanted__gt", 0)), fields=["project", "id"], name="item_wanted"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("item"), models.F("member"), models.F("look"), name="one_answer_a_look"
            ),
        ),
        migrations.RunSQL(COUNT, migrations.RunSQL.noop),
        migrations.RunPython(keep_asking_everything, migrations.RunPython.noop),
    ]
