from django.db import migrations, models

INDEXED = {"entity": "digest", "alias": "key", "node": "digest"}
BASE = models.ForeignKey("linking.base", models.SET_NULL, null=True, related_name="versions")
SEEN = models.TextField(blank=True, help_text="The `input_fingerprint` that the last run started from.")
STATE = models.TextField(help_text="A fingerprint of the inputs that `observations` were made from.")


class Migration(migrations.Migration):
    dependencies = [("linking", "0002_reword_help_text")]

    operations = [
        migrations.RenameField("linkedtext", "sightings", "observations"),
        *(migrations.RemoveIndex(f"loaded{kind}", f"loaded_{kind}") for kind in INDEXED),
        migrations.RenameModel("Edition", "Version"),
        migrations.RenameField("base", "edition", "version"),
        *(migrations.RenameField(f"loaded{kind}", "edition", "version") for kind in INDEXED),
        *(
            migrations.AddIndex(f"loaded{kind}", models.Index(fields=["version", key], name=f"loaded_{kind}"))
            for kind, key in INDEXED.items()
        ),
        migrations.AlterField("version", "base", BASE),
        migrations.AlterField("linking", "seen", SEEN),
        migrations.AlterField("linkedtext", "state", STATE),
    ]
