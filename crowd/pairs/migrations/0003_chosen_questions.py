from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pairs", "0002_preview_proposal_table"),
    ]

    operations = [
        migrations.AddField(
            model_name="proposal",
            name="later_only",
            field=models.BooleanField(
                default=False, help_text="Records that came with pairs were not searched."
            ),
        ),
        migrations.AddField(
            model_name="proposal",
            name="planned",
            field=models.IntegerField(help_text="The answers that the model expects to ask for.", null=True),
        ),
        migrations.AddField(
            model_name="proposal",
            name="questions",
            field=models.JSONField(
                default=list, help_text="The places in the file of the first pairs to ask."
            ),
        ),
    ]
