from typing import Any

from django.db import migrations, models
from django.db.models import F, Max
from django.utils import timezone

CODES = {
    "Too many of your answers": "failed_checks",
    "You kept giving the same answer": "one_answer",
    "You answered faster": "too_fast",
    "You did not pass the entry test": "failed_test",
}
FADE = 0.995


def store_codes(apps: Any, schema_editor: Any) -> None:
    for member in apps.get_model("core", "Member").objects.exclude(user=None).iterator():
        member.reason = next((code for start, code in CODES.items() if member.reason.startswith(start)), "")
        checks = member.conduct.get("checks", [[0, 0], [0, 0]])
        member.conduct = {
            "hurried": member.conduct.get("hurried", 0),
            "checks": [{"wrong": wrong, "right": right} for wrong, right in checks],
        }
        # Letting somebody work again used to leave one trace: fewer checks than their gold adds up to.
        gold = member.assignments.exclude(correct=None).exclude(state="practice").exclude(leased_at=None)
        if sum(map(sum, checks)) + 0.5 < (1 - FADE ** gold.count()) / (1 - FADE):
            member.cleared = timezone.now()
        member.save(update_fields=["reason", "conduct", "cleared"])


def drop_groundless_estimates(apps: Any, schema_editor: Any) -> None:
    for row in list(apps.get_model("core", "Expertise").objects.annotate(status=F("member__status"))):
        if row.status == "excluded" or not any(row.evidence):
            row.delete()


def ungrade_earlier_answers(apps: Any, schema_editor: Any) -> None:
    """Gold that came from a decision had graded the imported answers for which it was chosen."""
    members = apps.get_model("core", "Member").objects
    for item in apps.get_model("core", "Item").objects.filter(gold=True, decision__isnull=False):
        item.gold_after = item.assignments.aggregate(last=Max("pk", default=0))["last"]
        item.save(update_fields=["gold_after"])
        imported = item.assignments.filter(leased_at=None).exclude(correct=None)
        for member_id, correct in imported.values_list("member", "correct"):
            members.filter(pk=member_id).update(
                gold_answers=F("gold_answers") - 1, gold_right=F("gold_right") - int(correct)
            )
        imported.update(correct=None)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0011_item_known"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="agreement",
            field=models.CharField(
                blank=True,
                choices=[
                    ("agreed", "as the model expected"),
                    ("disputed", "against the model, which people have not confirmed"),
                    ("outvoted", "against the model, and against other workers or a reviewer"),
                ],
                db_default="",
                default="",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="expected",
            field=models.SmallIntegerField(
                help_text="The label that the model was sure of before this answer, if the item was no gold.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="gold_after",
            field=models.BigIntegerField(
                help_text="If it was made gold for its answers: the id of the last one, which it cannot grade.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="member",
            name="cleared",
            field=models.DateTimeField(help_text="When the requester last let them work again.", null=True),
        ),
        migrations.AlterField(
            model_name="member",
            name="reason",
            field=models.TextField(
                blank=True,
                choices=[
                    (
                        "failed_checks",
                        "Too many of your answers to our check questions were wrong, so your work here is paused.",
                    ),
                    (
                        "one_answer",
                        "You kept giving the same answer, also where it was wrong, so your work here is paused.",
                    ),
                    (
                        "too_fast",
                        "You answered faster than the questions can be read, so your work here is paused.",
                    ),
                    (
                        "failed_test",
                        "You did not pass the entry test in two tries, so this project has no work for you.",
                    ),
                ],
                help_text="Empty if the requester set the status.",
            ),
        ),
        migrations.RunPython(store_codes, migrations.RunPython.noop),
        migrations.RunPython(drop_groundless_estimates, migrations.RunPython.noop),
        migrations.RunPython(ungrade_earlier_answers, migrations.RunPython.noop),
    ]
