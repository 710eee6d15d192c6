from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0012_worker_standing")]

    operations = [
        migrations.RemoveIndex("item", "item_lanes"),
        migrations.RenameField("item", "lane", "queue"),
        migrations.RenameField("item", "ticket", "queued_at"),
        migrations.AlterField(
            "item",
            "queued_at",
            models.BigIntegerField(
                default=0, help_text="Its place in its queue: when it joined, in microseconds."
            ),
        ),
        migrations.AlterField(
            "member",
            "cursors",
            models.JSONField(default=dict, help_text="How far they have worked through each queue."),
        ),
        migrations.AddIndex(
            "item",
            models.Index(
                condition=models.Q(places__gt=0), fields=["project", "queue", "queued_at"], name="item_queues"
            ),
        ),
    ]
