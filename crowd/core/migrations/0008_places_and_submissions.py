from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


def add_places_already_taken(apps: Any, schema_editor: Any) -> None:
    """A study under way gets the default number of places beyond those who have come."""
    for study in apps.get_model("core", "Study").objects.all():
        study.places += study.participants.count()
        study.save(update_fields=["places"])


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0007_first_answer"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="participant",
            name="one_participant_an_id",
        ),
        migrations.AddField(
            model_name="participant",
            name="browser",
            field=models.CharField(
                blank=True,
                help_text="The mark of the browser that consented, in its signed cookie.",
                max_length=32,
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="closing",
            field=models.JSONField(help_text="The member's `Work` when the next one began.", null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="opening",
            field=models.JSONField(
                help_text="The member's `Work` before it, unless it is their first.", null=True
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="places",
            field=models.IntegerField(
                default=100,
                help_text="Nobody is admitted beyond this many submissions. Give a few more than on Prolific, since one that is returned there keeps its place here.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="secure_workspace",
            field=models.CharField(
                blank=True,
                help_text="If the study has “secure external URL” on, give its Prolific workspace’s ID. Then only links that Prolific signed for that workspace are admitted.",
                max_length=64,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A[A-Za-z0-9]{1,64}\\Z", "Give only the ID: letters and digits."
                    )
                ],
                verbose_name="workspace ID, for secure URLs",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="member",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="submissions", to="core.member"
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("completed", "Completed"),
                    ("no_work", "Ran out of work"),
                    ("paused", "Paused"),
                    ("screened_out", "Screened Out"),
                    ("skipped", "Skipped most questions"),
                    ("abandoned", "Left for a new submission"),
                    ("repeat", "Repeat with no work"),
                ],
                help_text="Set when they leave.",
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["study", "prolific_pid"], name="submissions_by_id"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("prolific_pid"),
                condition=models.Q(("closing__isnull", True)),
                name="one_latest_submission",
            ),
        ),
        migrations.RunPython(add_places_already_taken, migrations.RunPython.noop),
    ]
