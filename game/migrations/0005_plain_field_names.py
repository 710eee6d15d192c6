from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("game", "0004_reword_help_text")]

    operations = [
        migrations.RenameField("passage", "former", "earlier_spans"),
        migrations.RenameField("passage", "hinter", "hints_version"),
        migrations.RenameField("passage", "stamp", "change_count"),
        migrations.RenameField("passage", "weighed", "merged_fingerprint"),
        migrations.RenameField("player", "prompt", "recent_timing"),
    ]
