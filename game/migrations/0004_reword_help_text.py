from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("game", "0003_kept_features"),
    ]

    operations = [
        migrations.AlterField(
            model_name="passage",
            name="verdict",
            field=models.JSONField(help_text="What its plays add up to: see game.play.verdicts.", null=True),
        ),
        migrations.AlterField(
            model_name="text",
            name="classes",
            field=models.JSONField(
                help_text="As of the last run. Empty until it is played or its truth is known.", null=True
            ),
        ),
    ]
