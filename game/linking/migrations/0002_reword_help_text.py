from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("linking", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="linkedtext",
            name="nodes",
            field=models.JSONField(default=list, help_text="The mentions that were decided together."),
        ),
    ]
