from django.conf import settings
from django.db import models

from crowd.core.models import Item, Project
from crowd.core.quality.models import Reviewed


class ClusterIdLedger(models.Model):
    """The cluster id of each of a project's records. See `id_ledger.py`."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    version = models.UUIDField(help_text="New with each change of the content.")
    content = models.BinaryField()


class ClusterIdChanges(models.Model):
    """The merges, splits, new and retired ids of one change to the ledger."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    time = models.DateTimeField()
    content = models.BinaryField()


class ClusterEdit(Reviewed):
    """Something that a reviewer did on a cluster's page. Its `pairs` are the decisions that it made."""

    class Action(models.TextChoices):
        MOVE_OUT = "move_out"
        JOIN = "join"
        CONFIRM = "confirm"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    request = models.CharField(max_length=24, help_text="A digest of what was asked, which a repeat shares.")
    action = models.CharField(max_length=10, choices=Action)
    cluster = models.TextField(help_text="The cluster's id at the time.")
    subject = models.TextField(blank=True, help_text="The id of the record moved out, or the cluster joined.")
    kept_record = models.BigIntegerField(help_text="The database id of a record that stayed in the cluster.")
    made = models.DateTimeField(auto_now_add=True)
    undone = models.BooleanField(default=False)


class EditedPair(models.Model):
    edit = models.ForeignKey(ClusterEdit, models.CASCADE, related_name="pairs")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    label = models.SmallIntegerField()
    added = models.BooleanField(help_text="The project did not have the pair before.")
    earlier_label = models.SmallIntegerField(null=True, help_text="The decision that the edit overruled.")
    earlier_reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )


class MergeRules(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    rules = models.JSONField(help_text="By column, the fields of an `inference.matching.merge.Rule`.")
