from django.db import models

from crowd.core.models import Project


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
