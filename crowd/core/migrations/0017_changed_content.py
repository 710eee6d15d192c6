from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0016_companions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="assignment",
            name="state",
            field=models.CharField(
                choices=[
                    ("leased", "Leased"),
                    ("expired", "Expired"),
                    ("skipped", "Skipped"),
                    ("answered", "Answered"),
                    ("surplus", "came after the item had all its answers"),
                    ("void", "from an excluded worker"),
                    ("outdated", "about content that has changed since"),
                    ("practice", "from the tutorial or the entry test"),
                ],
                default="leased",
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="vetting",
            field=models.CharField(
                blank=True,
                choices=[
                    ("flagged", "good workers keep failing it, so it is not asked"),
                    ("kept", "the requester stands by it"),
                    ("retired", "no longer gold"),
                    (
                        "changed",
                        "its content has changed against the known truth, which waits to be confirmed",
                    ),
                ],
                db_default="",
                default="",
                max_length=7,
            ),
        ),
    ]
